package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) maintainCommand() *cobra.Command {
	var m lakeql.Maintain
	var all bool
	cmd := &cobra.Command{
		Use:   "maintain (TABLE | --all [SCHEMA])",
		Short: "Compact files, expire snapshots and remove what was abandoned",
		Long:  "Compact files, expire snapshots and remove what was abandoned. It is safe beside running loads.",
		Example: `  lakeql maintain events --dry-run
  lakeql maintain events --keep-snapshots 10 --keep-for 7d
  lakeql maintain events --delete-older-than 90d
  lakeql maintain --all --schema mirror`,
		Args: func(cmd *cobra.Command, args []string) error {
			if all {
				return operands(0, 1)(cmd, args)
			}
			return operands(1, 1)(cmd, args)
		},
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			m.DryRun, m.Memory = a.dryRun, a.memory
			if all {
				return a.maintainAll(ctx, src, strings.Join(args, ""), m)
			}
			result, err := src.Maintain(ctx, args[0], m)
			notify(result.Notices...)
			if err == nil {
				a.printMaintained(result)
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&all, "all", false, "maintain each table of the schema, and go on past one that fails")
	value(f, &m.KeepSnapshots, "keep-snapshots", "keep the newest `N` snapshots", positive(parseCount[int]))
	value(f, &m.KeepFor, "keep-for", "keep the snapshots younger than this `DURATION`, such as 7d", optional(units.Duration))
	value(f, &m.MinAge, "min-age", "remove abandoned files only past this `DURATION`, which must outlast any load (default 24h)", optional(units.Duration))
	value(f, &m.DeleteOlderThan, "delete-older-than", "remove the rows older than this `DURATION`, such as 90d, 6mo or 1y", positive(func(text string) (time.Duration, error) {
		return units.Age(text, time.Now().UTC())
	}))
	f.StringVar(&m.TimeColumn, "time-column", "", "the `COLUMN` that gives a row's age (default the load time)")
	f.BoolVar(&m.RewriteAll, "rewrite-all", false, "write every data file anew, whatever its size")
	f.BoolVar(&m.ForgetDamaged, "forget-damaged", false, "do without missing or damaged records of loads, which can then land twice")
	choice(cmd, f, &m.Engine, "engine", "leave the compaction to the source's `trino` cluster", lakeql.EngineTrino)
	return cmd
}

func (a *app) printMaintained(result lakeql.MaintainResult) {
	if a.json {
		result.Notices = noticesOf(result.Notices)
		a.printJSON(struct {
			lakeql.MaintainResult
			DryRun bool `json:"dry_run"`
		}{result, a.dryRun})
		return
	}
	tables := strings.Join(result.Tables, " and ")
	if a.dryRun {
		a.say("Dry run; nothing changed. The plan for %s:", tables)
	} else {
		a.say("Maintained %s.", tables)
	}
	if !result.Cutoff.IsZero() {
		a.say("The cutoff for old rows is %s.", result.Cutoff.UTC().Format(time.RFC3339))
	}
	count := func(what string, n int64) []string { return []string{"  " + what, humanize.Comma(n)} }
	a.table(count("rows deleted", result.RowsDeleted), count("files compacted", result.FilesCompacted),
		count("files written", result.FilesWritten), count("snapshots expired", result.SnapshotsExpired),
		count("files removed", result.FilesRemoved), count("pending tables dropped", result.PendingDropped),
		count("uploads aborted", result.UploadsAborted))
	if a.dryRun {
		a.printSQL(result.SQL)
	}
}

// maintainAll takes the tables of the schema that is named, or set, or else of every one.
func (a *app) maintainAll(ctx context.Context, src *source.Source, schema string, m lakeql.Maintain) error {
	settings, err := config.Resolve(a.settings, "")
	if err != nil {
		return err
	}
	schema = cmp.Or(schema, settings.Schema)
	tables, err := src.Tables(ctx, schema)
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		return errs.New(lakeql.ErrNotFound, "there is no table to maintain in %s", cmp.Or(schema, "any schema"))
	}
	var outcomes []outcome
	for _, table := range tables {
		// The rows of T_latest are the present ones, however old, which only the pair's name tells maintain.
		pair, isLatest := strings.CutSuffix(table, "_latest")
		if isLatest && slices.Contains(tables, pair+"_all") && !slices.Contains(tables, pair) {
			continue
		}
		if pair, isAll := strings.CutSuffix(table, "_all"); isAll && slices.Contains(tables, pair+"_latest") && !slices.Contains(tables, pair) {
			table = pair
		}
		result, err := src.Maintain(ctx, table, m)
		notify(result.Notices...)
		result.Notices = noticesOf(result.Notices)
		summary := fmt.Sprintf("%s compacted, %s expired, %s deleted", display.Count(result.FilesCompacted, "file"),
			display.Count(result.SnapshotsExpired, "snapshot"), display.Count(result.RowsDeleted, "row"))
		outcomes = append(outcomes, outcomeOf(table, "maintained", summary, result, err))
	}
	return a.printOutcomes("table", outcomes)
}
