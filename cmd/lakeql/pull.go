package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/source"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (a *app) pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pull TABLE",
		Short:   "Print an endpoint.json that describes a table",
		Example: "  lakeql pull shop.sales --source trino > endpoint.json",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src source.Source, args []string) error {
			info, pair, err := describeForPull(ctx, src, args[0])
			if err != nil {
				return err
			}
			e, notices, err := endpoint.FromTable(info)
			notify(notices...)
			if err != nil {
				return err
			}
			if pair {
				e.Mutation.LoadStrategy = lakeql.FullLoadAppend
			}
			if a.settings.Source != config.DefaultSource {
				e.DataSource = a.settings.Source
			}
			_, err = a.out.WriteString(encodeJSON(e, "  ") + "\n")
			return err
		}),
	}
}

// describeForPull describes the pair of a full_load_append under the pair's own name, and with the
// partitioning of T_all. An endpoint for T_latest alone would append to it and bypass the history.
func describeForPull(ctx context.Context, src source.Source, table string) (info lakeql.TableInfo, pair bool, err error) {
	name, err := load.ParseName(table)
	if err != nil {
		return info, false, err
	}
	if info, err = src.Describe(ctx, table); err != nil || !strings.EqualFold(info.Name, name.As(load.Latest).Table) {
		return info, false, err
	}
	info, err = src.Describe(ctx, name.As(load.All).String())
	info.Name = name.Table
	return info, true, err
}
