package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/display"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/source"
)

// mirrorLine is the flags that say which tables have mirrors.
type mirrorLine struct {
	origin string
	tables []string
	shapes map[string]lakeql.Shape
}

func (o *mirrorLine) addTo(f *pflag.FlagSet) {
	o.shapes = map[string]lakeql.Shape{}
	f.SortFlags = false
	f.StringVar(&o.origin, "from", "", fromUsage)
	f.StringSliceVar(&o.tables, "tables", nil, "the `TABLES` there, as [SCHEMA.]NAME, in which * stands for any text")
	f.Func("exclude", "leave out these columns, each as `[SCHEMA.]TABLE.COLUMN`; may be repeated", func(text string) error {
		for path := range strings.SplitSeq(text, ",") {
			if err := o.shape(path, func(s *lakeql.Shape, column string) { s.Exclude = append(s.Exclude, column) }); err != nil {
				return err
			}
		}
		return nil
	})
	f.Func("type", "a column's type, as `[SCHEMA.]TABLE.COLUMN=TYPE`; may be repeated", func(text string) error {
		path, name, _ := strings.Cut(text, "=")
		t, err := schema.ParseType(name)
		if err != nil {
			return err
		}
		return o.shape(path, func(s *lakeql.Shape, column string) {
			if s.Types == nil {
				s.Types = map[string]schema.Type{}
			}
			s.Types[column] = t
		})
	})
}

// shape changes the shape of the table that has a column.
func (o *mirrorLine) shape(path string, change func(shape *lakeql.Shape, column string)) error {
	dot := strings.LastIndex(path, ".")
	if dot < 1 {
		return errors.New("name the column with its table, as in public.orders.note")
	}
	table := strings.TrimSpace(path[:dot])
	shape := o.shapes[table]
	change(&shape, path[dot+1:])
	o.shapes[table] = shape
	return nil
}

// usingBoth opens the source that has the mirrors, and the one that has their tables.
func (a *app) usingBoth(ctx context.Context, origin string, do func(to, from *source.Source) error) error {
	settings, err := config.Resolve(a.settings, "")
	if err != nil {
		return err
	}
	return using(ctx, settings, func(to *source.Source) error {
		return a.usingOrigin(ctx, origin, func(from *source.Source) error { return do(to, from) })
	})
}

// replicateLine is the flags of replicate.
type replicateLine struct {
	mirrorLine
	options lakeql.Replicate
}

func (o *replicateLine) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	o.mirrorLine.addTo(f)
	f.BoolVar(&o.options.Follow, "follow", false, "go on applying changes until it is interrupted")
	value(f, &o.options.CommitEvery, "commit-every", "with --follow, commit once every `DURATION` (default 30s)", positive(units.Duration))
	f.StringVar(&o.options.Slot, "slot", "", "the `NAME` of the replication slot and the publication (default derived from the database, the lake and the schema)")
	f.BoolVar(&o.options.Remove, "remove", false, "drop the slot and the publication, and keep the mirrors")
}

func (o *replicateLine) check() error {
	if o.origin == "" || len(o.tables) == 0 && !o.options.Remove {
		return errors.New("name the database with --from, and its tables with --tables")
	}
	return nil
}

func (a *app) replicateCommand() *cobra.Command {
	var o replicateLine
	cmd := &cobra.Command{
		Use:   "replicate --from SOURCE --tables TABLES [--schema SCHEMA]",
		Short: "Mirror PostgreSQL tables, by copying them and then applying their changes",
		Long: `Mirror PostgreSQL tables, by copying them and then applying their changes, each exactly once.

It creates a publication and a replication slot. The slot holds back the server's log until the next
run, so run it often, or with --follow, and use --remove once the mirror is no longer needed.`,
		Example: `  lakeql replicate --from shop --tables 'public.*' --schema mirror
  lakeql replicate --from shop --tables 'public.*' --schema mirror --follow --commit-every 5s
  lakeql replicate --from shop --schema mirror --remove`,
		Args: operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			a.started = true
			var stop <-chan struct{}
			if o.options.Follow {
				stop = a.interrupts.flushFirst()
			}
			result, err := a.replicate(cmd.Context(), &o, stop)
			if err == nil {
				a.printReplicated(result, o.options.Remove)
			}
			return err
		},
	}
	o.addTo(cmd)
	return cmd
}

func (a *app) replicate(ctx context.Context, o *replicateLine, stop <-chan struct{}) (result lakeql.Replicated, err error) {
	options := o.options
	options.Tables, options.Shapes, options.Memory, options.DryRun = o.tables, o.shapes, a.memory, a.dryRun
	if options.Follow {
		options.Stop = stop
	}
	options.Progress = func(step lakeql.Replicated) {
		a.tell(step.Notices...)
		switch {
		case a.json && options.Follow:
			_, _ = a.out.WriteString(encodeJSON(withShownNotices(step), "") + "\n")
			_ = a.out.Flush() // the next one fails too, and run reports that
		case len(step.Tables) == 0 || a.dryRun:
		case step.Position == "":
			a.tell(fmt.Sprintf("copied %s: %s", step.Tables[0].From, display.Count(step.Tables[0].RowsWritten, "row")))
		case options.Follow:
			a.tell(replicatedSummary(step))
		}
	}
	err = a.usingBoth(ctx, o.origin, func(to, from *source.Source) error {
		result, err = to.Replicate(ctx, from, options)
		return err
	})
	return result, err
}

func withShownNotices(result lakeql.Replicated) lakeql.Replicated {
	result.Notices = noticesOf(result.Notices)
	return result
}

func replicatedSummary(result lakeql.Replicated) string {
	var total lakeql.Result
	for _, table := range result.Tables {
		total.RowsWritten += table.RowsWritten
		total.RowsDeleted += table.RowsDeleted
	}
	return fmt.Sprintf("%s in %s; lag %.1f s, %s", rowCounts(total), display.Count(int64(len(result.Tables)), "table"),
		result.LagSeconds, humanize.IBytes(uint64(result.LagBytes)))
}

func (a *app) printReplicated(result lakeql.Replicated, removed bool) {
	switch {
	case a.json:
		a.printJSON(struct {
			lakeql.Replicated
			DryRun bool `json:"dry_run"`
		}{withShownNotices(result), a.dryRun})
		return
	case removed:
		_ = a.printReport(lakeql.Report{Tables: []string{"the slot " + result.Slot}, Steps: result.Steps}, nil)
		return
	case a.dryRun:
		a.say("Dry run; nothing changed. It would copy %s.", display.Count(int64(len(result.Tables)), "table"))
	default:
		a.say("Replicated: %s.", replicatedSummary(result))
	}
	var facts [][]string
	for _, table := range result.Tables {
		how := "changed"
		if table.Copied {
			how = "copied"
		}
		facts = append(facts, []string{"  " + table.Table, how + ", " + rowCounts(lakeql.Result{RowsWritten: table.RowsWritten, RowsDeleted: table.RowsDeleted})})
	}
	a.table(append(facts, []string{"  slot", strings.TrimSuffix(result.Slot+" at "+result.Position, " at ")})...)
}
