package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) deleteCommand() *cobra.Command {
	var options lakeql.DeleteRows
	var yes bool
	cmd := &cobra.Command{
		Use:   "delete TABLE",
		Short: "Remove the rows that meet a condition",
		Example: `  lakeql delete sales --where "day < '2024-01-01'" --dry-run
  lakeql delete customers --where "id = 1042" --erase`,
		Args: operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			options.DryRun, options.Memory = a.dryRun, a.memory
			if options.Erase && !yes && !a.dryRun {
				if err := confirmErasure(ctx, src, args[0], options); err != nil {
					return err
				}
			}
			result, err := src.DeleteRows(ctx, args[0], options)
			notify(result.Notices...)
			if err == nil {
				a.printDeleted(result, options.Erase)
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&options.Where, "where", "", "remove the rows that meet this `CONDITION`, such as \"country = 'DE'\"")
	f.BoolVar(&options.Erase, "erase", false, "also remove them from every file of the table, whose history goes")
	f.BoolVar(&yes, "yes", false, "do not ask before erasing")
	return cmd
}

func confirmErasure(ctx context.Context, src *source.Source, table string, options lakeql.DeleteRows) error {
	options.DryRun = true
	plan, err := src.DeleteRows(ctx, table, options)
	if err != nil {
		return err
	}
	rows := rowsByTable(plan)
	return confirm(ctx, "erasing "+rows+", with all history", "Erase "+rows+"? All history goes too.", "erased")
}

func rowsByTable(result lakeql.DeleteResult) string {
	var parts []string
	for _, table := range result.Tables {
		parts = append(parts, fmt.Sprintf("%s from %s", errs.Rows(result.RowsByTable[table]), table))
	}
	if result.StagedRowsDeleted > 0 {
		parts = append(parts, errs.Rows(result.StagedRowsDeleted)+" from staged loads")
	}
	return english.WordSeries(parts, "and")
}

func (a *app) printDeleted(result lakeql.DeleteResult, erase bool) {
	snapshots := english.Plural(int(result.SnapshotsExpired), "snapshot", "")
	switch {
	case a.json:
		result.Notices = noticesOf(result.Notices)
		a.printJSON(struct {
			lakeql.DeleteResult
			DryRun bool `json:"dry_run"`
		}{result, a.dryRun})
	case a.dryRun && erase:
		a.say("Dry run; nothing changed. It would erase %s.", rowsByTable(result))
		a.say("All history would go: %s.", snapshots)
	case a.dryRun:
		a.say("Dry run; nothing changed. It would delete %s.", rowsByTable(result))
		a.printSQL(result.SQL)
	case erase:
		a.say("Erased %s.", rowsByTable(result))
		a.say("All history is gone: %s.", snapshots)
	default:
		a.say("Deleted %s.", rowsByTable(result))
	}
}
