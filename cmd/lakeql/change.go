package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) publishCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "publish TABLE ID...",
		Short: "Commit staged loads, all in one commit",
		Example: `  lakeql load east.csv --table sales --strategy full_load --stage --load-id east
  lakeql load west.csv --table sales --strategy full_load --stage --load-id west
  lakeql publish sales east west`,
		Args: operands(2, math.MaxInt),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			result, err := src.Publish(ctx, args[0], lakeql.Publish{IDs: args[1:], Memory: a.memory, DryRun: a.dryRun})
			notify(result.Notices...)
			if err != nil {
				return loadError{error: err, result: result}
			}
			a.printResult(result, "")
			return nil
		}),
	}
}

func (a *app) discardCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "discard TABLE ID",
		Short:   "Remove a staged load",
		Example: "  lakeql discard sales east",
		Args:    operands(2, 2),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			return a.printReport(src.Discard(ctx, args[0], lakeql.Discard{ID: args[1], DryRun: a.dryRun}))
		}),
	}
}

func (a *app) rollbackCommand() *cobra.Command {
	var to int64
	cmd := &cobra.Command{
		Use:   "rollback TABLE",
		Short: "Undo a table's last change, or go back to a snapshot",
		Example: `  lakeql rollback sales
  lakeql rollback sales --to 4217751903264712345`,
		Args: operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			return a.printReport(src.Rollback(ctx, args[0], lakeql.Rollback{Snapshot: to, DryRun: a.dryRun}))
		}),
	}
	value(cmd.Flags(), &to, "to", "the `SNAPSHOT` to go back to, as lakeql history shows it", parseSnapshot)
	return cmd
}

func (a *app) dedupeViewCommand() *cobra.Command {
	var view lakeql.DedupeView
	cmd := &cobra.Command{
		Use:     "dedupe-view TABLE",
		Short:   "Create a view with the newest row for each key",
		Example: "  lakeql dedupe-view ads.stats --key day,campaign_id --source trino --view hive.ads.stats_unique",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			view.DryRun = a.dryRun
			return a.printReport(src.DedupeView(ctx, args[0], view))
		}),
	}
	cmd.Flags().StringSliceVar(&view.Key, "key", nil, "the key `COLUMNS` (default the table's own key)")
	cmd.Flags().StringVar(&view.View, "view", "", "the view, as `[[CATALOG.]SCHEMA.]NAME` (default TABLE_unique)")
	return cmd
}

func (a *app) dropCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:     "drop TABLE",
		Short:   "Remove a table and its data",
		Example: "  lakeql drop scratch.test --yes",
		Args:    operands(1, 1),
		RunE: a.withSource(func(ctx context.Context, src *source.Source, args []string) error {
			if !yes && !a.dryRun {
				plan, err := src.Drop(ctx, args[0], lakeql.Drop{DryRun: true})
				if err == nil {
					tables := strings.Join(plan.Tables, " and ")
					err = confirm(ctx, "dropping "+tables, "Drop "+tables+", with all rows and history?", "dropped")
				}
				if err != nil {
					return err
				}
			}
			return a.printReport(src.Drop(ctx, args[0], lakeql.Drop{DryRun: a.dryRun}))
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask first")
	return cmd
}

// confirm asks a question about what cannot be undone. Doing and done name that, as "dropping" and "dropped".
func confirm(ctx context.Context, doing, question, done string) error {
	if !isTerminal(os.Stdin) {
		return errs.Hint(errs.Config("there is no terminal on which to ask before %s", doing),
			"Nothing was %s. Add --yes if you mean it.", done)
	}
	fmt.Fprintf(os.Stderr, "%s This cannot be undone. [y/N] ", display.Escape(question))
	answer, _ := bufio.NewReader(stdin(ctx)).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errs.New(lakeql.ErrCancelled, "nothing was %s", done)
	}
	return nil
}
