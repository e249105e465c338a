package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/pipe"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/producer"
	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/rejects"
	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/source"
)

func (a *app) loadCommand() *cobra.Command {
	var o loadLine
	cmd := &cobra.Command{
		Use:   "load (FILE... | --exec COMMAND | --from SOURCE) (--table [SCHEMA.]NAME | --endpoint FILE)",
		Short: "Load files or a database's rows into a table, all or nothing",
		Long: `Load files or a database's rows into a table, all or nothing.

A FILE is a file, a folder, a pattern, an s3:// URL, or - for standard input. CSV, JSON, Parquet,
Arrow and Excel are recognised, also inside gzip or zstd.`,
		Example: `  lakeql load sales.csv --table shop.sales --partition-by 'month(sold_at)'
  lakeql load stats.csv --table stats --strategy full_load_append --load-id 2025-01-16
  lakeql load changes.jsonl --table customers --strategy upsert --key id
  lakeql load export.csv --table sales --on-bad-row skip --rejects bad.jsonl
  lakeql load s3://inbox/events/ --table events --new-files-only
  lakeql load --exec 'curl -fsS https://example.com/rates.csv' --table rates --strategy full_load
  lakeql load --from shop --from-table public.orders --table orders --strategy upsert --cursor updated_at
  tail -f app.jsonl | lakeql load - --table logs --commit-every 30s`,
		Args: func(cmd *cobra.Command, files []string) error {
			if cmd.Flags().Changed("exec") || cmd.Flags().Changed("from") {
				return nil
			}
			return operands(1, math.MaxInt)(cmd, files)
		},
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := o.check(files); err != nil {
				return err
			}
			a.started = true
			result, err := a.load(cmd.Context(), &o, files)
			if err == nil {
				a.printResult(result, o.rejects)
			}
			return err
		},
	}
	o.addTo(cmd)
	return cmd
}

// check refuses what only the command line can get wrong. The library checks the rest.
func (o *loadLine) check(files []string) error {
	if err := o.checkFrom(files); err != nil {
		return err
	}
	switch {
	case o.load.Table == "" && o.endpoint == "":
		return errors.New("name the table with --table, or give an --endpoint")
	case o.exec != "" && len(files) > 0:
		return errors.New("--exec takes the place of FILE; put quotes around its whole command")
	case slices.Contains(files, ""):
		return errors.New("a file name is empty")
	case slices.Contains(files, "-") && len(files) > 1:
		return errors.New("standard input (-) cannot be loaded together with files")
	case o.commitEvery > 0 && o.exec == "" && files[0] != "-":
		return errors.New("--commit-every is for standard input (-) and --exec; for a folder that fills up, use --new-files-only")
	}
	return nil
}

func (a *app) load(ctx context.Context, o *loadLine, files []string) (result lakeql.Result, err error) {
	if err := errs.NoLogin(append([]string{o.rejects}, files...)...); err != nil {
		return result, err
	}
	load, dataSource, err := o.request()
	if err != nil {
		return result, err
	}
	settings, err := config.Resolve(a.settings, dataSource)
	if err != nil {
		return result, err
	}
	load.DryRun, load.Memory, o.input.Storage = a.dryRun, a.memory, settings.Storage
	var rejected *rejects.File
	if o.rejects != "" {
		rejected, err = openRejects(ctx, o.rejects, files, settings)
		if err != nil {
			return result, err
		}
		load.Rejects = rejected
	}
	err = using(ctx, settings, func(src *source.Source) (err error) {
		switch {
		case o.commitEvery > 0:
			result, err = a.loadStream(ctx, src, load, &o.loadFlags, rejected)
		case o.origin != "":
			err = a.usingOrigin(ctx, o.origin, func(from *source.Source) (err error) {
				result, err = a.loadInput(ctx, src, load, from.Input(o.from))
				return err
			})
		default:
			result, err = a.loadFiles(ctx, src, load, &o.loadFlags, files)
		}
		return err
	})
	if rejected != nil && !a.dryRun {
		closeRejects(rejected, result, err)
	}
	if err != nil {
		return result, loadError{err, result, o.commitEvery > 0 && result.RowsWritten+result.RowsDeleted > 0}
	}
	if rejected == nil || !rejected.Written() {
		o.rejects = ""
	}
	return result, nil
}

func (a *app) loadFiles(ctx context.Context, src *source.Source, load lakeql.Load, o *loadFlags, files []string) (lakeql.Result, error) {
	in := o.input.Files(files...)
	switch {
	case o.exec != "":
		command := producer.New(ctx, o.exec)
		defer command.Stop()
		in = o.input.Stream(command.Whole())
	case files[0] == "-":
		in = o.input.Stream(stdin(ctx))
	}
	return a.loadInput(ctx, src, load, in)
}

func (a *app) loadInput(ctx context.Context, src *source.Source, load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	if a.job != "" { // its notices come with its result
		return src.Load(ctx, load, in)
	}
	var bar progress
	load.Progress = bar.callback()
	result, err := src.Load(ctx, load, in)
	bar.clear()
	notify(result.Notices...)
	return result, err
}

// loadStream reports each batch as it commits, and each notice the first time that it comes.
func (a *app) loadStream(ctx context.Context, src *source.Source, load lakeql.Load, o *loadFlags, rejected *rejects.File) (lakeql.Result, error) {
	told := map[string]bool{}
	tell := func(notices []string) {
		for _, notice := range notices {
			if !told[notice] {
				notify(notice)
			}
			told[notice] = true
		}
	}
	config := pipe.Config{
		Input: o.input,
		Every: o.commitEvery,
		Whole: o.exec != "" || stdinIsFile(),
		OnCommit: func(batch lakeql.Result) {
			tell(batch.Notices)
			notify("batch: " + rowCounts(batch))
		},
	}
	if rejected != nil && !a.dryRun { // a stream may run for weeks before it has rejects of its own
		if err := rejected.Clear(); err != nil {
			return lakeql.Result{}, err
		}
	}
	var text io.Reader = os.Stdin
	stop := a.interrupts.flushFirst()
	if o.exec == "" {
		config.Stop = stop
	} else {
		// The signal ends the command, and the stream ends after the last that it printed.
		command := producer.New(ctx, o.exec)
		defer command.Stop()
		go func() {
			<-stop
			command.Stop()
		}()
		text = command
	}
	total, err := pipe.Load(ctx, src, load, text, config)
	tell(total.Notices)
	return total, err
}

// request returns the load that the flags ask for, and the source that their endpoint names, if
// they have one. A flag beats what the endpoint says.
func (o *loadFlags) request() (load lakeql.Load, dataSource string, err error) {
	if o.endpoint == "" {
		return o.load, "", nil
	}
	e, err := endpoint.Read(o.endpoint)
	if err != nil {
		return load, "", err
	}
	if load, err = e.Load(); err != nil {
		return load, "", err
	}
	if o.load.PartitionBy != nil {
		load.Folders = o.load.Folders
	}
	for field, given := range reflect.ValueOf(o.load).Fields() {
		if !given.IsZero() {
			reflect.ValueOf(&load).Elem().FieldByIndex(field.Index).Set(given)
		}
	}
	return load, cmp.Or(e.DataSource, config.DefaultSource), nil
}
