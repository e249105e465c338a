package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

// showing returns the RunE of a command that prints what read returns for a table.
func showing[T any](a *app, read func(*source.Source, context.Context, string) (T, error), show func(T)) func(*cobra.Command, []string) error {
	return a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
		found, err := read(src, ctx, args[0])
		if err == nil {
			show(found)
		}
		return err
	})
}

func (a *app) describeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "describe TABLE",
		Short:   "Print a table's columns, partitioning and size",
		Example: "  lakeql describe shop.sales",
		Args:    operands(1, 1),
		RunE: showing(a, (*source.Source).Describe, func(info lakeql.TableInfo) {
			if a.json {
				info.Partitioning = list(info.Partitioning)
				a.printJSON(info)
				return
			}
			a.table(tableFacts(info)...)
			a.say("")
			a.printColumns(info.Columns)
		}),
	}
}

func tableFacts(info lakeql.TableInfo) [][]string {
	facts := [][]string{
		{"table", driver.Name{Catalog: info.Catalog, Schema: info.Schema, Table: info.Name}.String()},
		{"location", info.Location},
		{"partitioning", cmp.Or(info.Partitioning.String(), "none")},
		{"rows", humanize.Comma(info.Rows)},
	}
	add := func(known bool, name, fact string) {
		if known {
			facts = append(facts, []string{name, fact})
		}
	}
	add(len(info.SortOrder) > 0, "sorted by", info.SortOrder.String())
	add(info.Files > 0, "files", humanize.Comma(info.Files))
	add(info.Bytes > 0, "bytes", display.Bytes(info.Bytes))
	add(len(info.Key) > 0, "key", strings.Join(info.Key, ", "))
	add(info.Snapshot != 0, "snapshot", strconv.FormatInt(info.Snapshot, 10))
	return facts
}

func (a *app) listColumnsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list-columns TABLE",
		Short:   "List a table's columns and their types",
		Example: "  lakeql list-columns shop.sales --json",
		Args:    operands(1, 1),
		RunE: showing(a, (*source.Source).Describe, func(info lakeql.TableInfo) {
			if a.json {
				a.printJSON(map[string]any{"columns": info.Columns})
			} else {
				a.printColumns(info.Columns)
			}
		}),
	}
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history TABLE",
		Short:   "List a table's loads and other changes, oldest first",
		Example: "  lakeql history shop.sales",
		Args:    operands(1, 1),
		RunE: showing(a, (*source.Source).History, func(history []lakeql.HistoryEntry) {
			if a.json {
				a.printJSON(map[string]any{"history": list(history)})
				return
			}
			rows := [][]string{{"time", "snapshot", "load id", "change", "rows added", "rows deleted", "bytes added", "state"}}
			for _, entry := range history {
				rows = append(rows, historyRow(entry))
			}
			a.table(rows...)
		}),
	}
}

func historyRow(entry lakeql.HistoryEntry) []string {
	snapshot, state := "-", ""
	if entry.Snapshot != 0 {
		snapshot = strconv.FormatInt(entry.Snapshot, 10)
	}
	switch {
	case entry.Staged:
		state = "staged"
	case entry.RolledBack:
		state = "rolled back"
	case entry.Current:
		state = "current"
	}
	return []string{
		entry.Time.UTC().Format("2006-01-02T15:04:05.000Z"), snapshot, cmp.Or(entry.LoadID, "-"),
		cmp.Or(string(entry.Strategy), entry.Operation),
		humanize.Comma(entry.RowsAdded), humanize.Comma(entry.RowsDeleted), display.Bytes(entry.BytesAdded), state,
	}
}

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
