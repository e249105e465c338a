package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

// withTable returns the RunE of a command that shows something of a table's description.
func (a *app) withTable(show func(lakeql.TableInfo) error) func(*cobra.Command, []string) error {
	return a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
		info, err := src.Describe(ctx, args[0])
		if err != nil {
			return err
		}
		return show(info)
	})
}

func (a *app) describeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "describe TABLE",
		Short:   "Print a table's columns, partitioning and size",
		Example: "  lakeql describe shop.sales",
		Args:    operands(1, 1),
		RunE: a.withTable(func(info lakeql.TableInfo) error {
			if info.Partitioning = list(info.Partitioning); a.json {
				a.printJSON(info)
				return nil
			}
			a.table(tableFacts(info)...)
			a.say("")
			a.printColumns(info.Columns)
			return nil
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
		RunE: a.withTable(func(info lakeql.TableInfo) error {
			if a.json {
				a.printJSON(map[string]any{"columns": info.Columns})
			} else {
				a.printColumns(info.Columns)
			}
			return nil
		}),
	}
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history TABLE",
		Short:   "List a table's loads and other changes, oldest first",
		Example: "  lakeql history shop.sales",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			history, err := src.History(ctx, args[0])
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(map[string]any{"history": list(history)})
				return nil
			}
			rows := [][]string{{"time", "snapshot", "load id", "change", "rows added", "rows deleted", "bytes added", "state"}}
			for _, entry := range history {
				rows = append(rows, historyRow(entry))
			}
			a.table(rows...)
			return nil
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
