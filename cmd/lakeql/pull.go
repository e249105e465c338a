package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pull TABLE",
		Short:   "Print an endpoint.json that describes a table",
		Example: "  lakeql pull shop.sales --source trino > endpoint.json",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			e, notices, err := endpoint.Pull(ctx, src, args[0])
			notify(notices...)
			if err != nil {
				return err
			}
			if a.settings.Source != config.DefaultSource {
				e.DataSource = a.settings.Source
			}
			_, err = a.out.WriteString(encodeJSON(e, "  ") + "\n")
			return err
		}),
	}
}
