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
	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/internal/pipe"
	"github.com/lakeqlgo/lakeql-go/internal/source"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (a *app) loadCommand() *cobra.Command {
	var o loadFlags
	cmd := &cobra.Command{
		Use:   "load FILE... (--table [SCHEMA.]NAME | --endpoint FILE)",
		Short: "Load files into a table, all or nothing",
		Long: `Load files into a table, all or nothing.

A FILE is a file, a folder, a pattern, an s3:// URL, or - for standard input. CSV, JSON, Parquet,
Arrow and Excel are recognised, also inside gzip or zstd.`,
		Example: `  lakeql load sales.csv --table shop.sales --partition-by 'month(sold_at)'
  lakeql load stats.csv --table stats --strategy full_load_append --load-id 2025-01-16
  lakeql load changes.jsonl --table customers --strategy upsert --key id
  lakeql load export.csv --table sales --on-bad-row skip --rejects bad.jsonl
  lakeql load s3://inbox/events/ --table events --new-files-only
  tail -f app.jsonl | lakeql load - --table logs --commit-every 30s`,
		Args: operands(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := o.check(files); err != nil {
				return err
			}
			a.started = true
			return a.load(cmd.Context(), &o, files)
		},
	}
	o.addTo(cmd)
	return cmd
}

// check refuses what only the command line can get wrong. The library checks the rest.
func (o *loadFlags) check(files []string) error {
	switch {
	case o.load.Table == "" && o.endpoint == "":
		return errors.New("name the table with --table, or give an --endpoint")
	case slices.Contains(files, ""):
		return errors.New("a file name is empty")
	case slices.Contains(files, "-") && len(files) > 1:
		return errors.New("standard input (-) cannot be loaded together with files")
	case o.commitEvery > 0 && files[0] != "-":
		return errors.New("--commit-every is for standard input (-); for a folder that fills up, use --new-files-only")
	}
	return checkRejects(o.rejects, files)
}

func (a *app) load(ctx context.Context, o *loadFlags, files []string) error {
	load, dataSource, err := o.request()
	if err != nil {
		return err
	}
	settings, err := config.Resolve(a.settings, dataSource)
	if err != nil {
		return err
	}
	load.DryRun, load.Memory, o.input.Storage = a.dryRun, a.memory, settings.Storage
	rejects := &rejectsFile{ctx: ctx, location: o.rejects, storage: settings.Storage}
	if o.rejects != "" {
		if load.Rejects = rejects; a.dryRun {
			load.Rejects = io.Discard
		}
	}
	var result lakeql.Result
	err = using(ctx, settings, func(src source.Source) (err error) {
		if o.commitEvery > 0 {
			result, err = a.loadStream(ctx, src, load, o)
		} else {
			result, err = a.loadOnce(ctx, src, load, o, files)
		}
		return err
	})
	rejected := rejects.close()
	if err != nil {
		return loadError{err, result, o.commitEvery > 0 && result.RowsWritten+result.RowsDeleted > 0}
	}
	a.printResult(result, rejected)
	return nil
}

func (a *app) loadOnce(ctx context.Context, src source.Source, load lakeql.Load, o *loadFlags, files []string) (lakeql.Result, error) {
	in := o.input.Files(files...)
	if files[0] == "-" {
		in = o.input.Stream(stdin(ctx))
	}
	var bar progress
	load.Progress = bar.callback()
	result, err := src.Load(ctx, load, in)
	bar.clear()
	notify(result.Notices...)
	return result, err
}

// loadStream reports each batch as it commits, and each notice the first time that it comes.
func (a *app) loadStream(ctx context.Context, src source.Source, load lakeql.Load, o *loadFlags) (lakeql.Result, error) {
	told := map[string]bool{}
	tell := func(notices []string) {
		for _, notice := range notices {
			if !told[notice] {
				notify(notice)
			}
			told[notice] = true
		}
	}
	total, err := pipe.Load(ctx, src, load, os.Stdin, pipe.Config{
		Input: o.input,
		Every: o.commitEvery,
		Stop:  a.interrupts.flushFirst(),
		OnCommit: func(batch lakeql.Result) {
			tell(batch.Notices)
			notify("batch: " + rowCounts(batch))
		},
	})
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
