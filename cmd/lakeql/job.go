package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/config"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// job is one of lakeql.yaml, whose keys have been read as the flags of load, or with `tables` of replicate.
type job struct {
	app
	load      loadLine
	files     []string
	replicate *replicateLine
}

var errNoSuchKey = errors.New("no such key; a job has the flags of its command as keys, and files")

func (a *app) newJob(described config.Job) (*job, error) {
	j := &job{}
	j.job = described.Name
	loads, replicates, global := &cobra.Command{}, &cobra.Command{}, &cobra.Command{}
	var replicate replicateLine
	j.load.addTo(loads)
	replicate.addTo(replicates)
	j.globalFlags(global)
	own, other := loads.Flags(), replicates.Flags()
	if slices.ContainsFunc(described.Settings, func(s config.Setting) bool { return s.Key == "tables" }) {
		j.replicate, own, other = &replicate, other, own
	}
	for _, s := range described.Settings {
		flag := cmp.Or(own.Lookup(s.Key), global.PersistentFlags().Lookup(s.Key))
		switch {
		case slices.Contains([]string{"config", "json", "dry-run", "memory", "remove"}, s.Key):
			return nil, s.Fail(fmt.Errorf("give --%s on the command line", s.Key))
		case s.Key == "files" && j.replicate == nil:
			j.files = s.Values
		case flag != nil:
			if err := setFlag(flag, s); err != nil {
				return nil, err
			}
		case s.Default && j.replicate != nil && shapeKeys[s.Key]:
			return nil, s.Fail(fmt.Errorf("the job %s replicates, and takes this under shapes; give it there, and to each load", j.job))
		case !s.Default || other.Lookup(s.Key) == nil && s.Key != "files":
			return nil, s.Fail(errNoSuchKey)
		}
	}
	j.inherit(a)
	if err := j.addShapes(described.Shapes); err != nil {
		return nil, err
	}
	if err := j.check(); err != nil {
		return nil, errs.Config("job %s: %w", j.job, err)
	}
	return j, nil
}

func setFlag(flag *pflag.Flag, s config.Setting) error {
	values := s.Values
	repeats := strings.HasPrefix(flag.Value.Type(), "string") && flag.Value.Type() != "string" || strings.Contains(flag.Usage, "=") || strings.Contains(flag.Usage, "repeat")
	switch {
	case (flag.Name == "partition-by" || flag.Name == "sort-by") && len(values) > 1:
		values = []string{strings.Join(values, ",")}
	case len(values) > 1 && !repeats:
		return s.Fail(errors.New("expected a single value"))
	}
	for _, value := range values {
		if value == "" && strings.HasPrefix(flag.Value.Type(), "string") && flag.Value.Type() != "stringArray" {
			return s.Fail(errors.New("it is empty"))
		}
		if err := flag.Value.Set(value); err != nil {
			return s.Fail(err)
		}
	}
	return nil
}

// inherit lets the command line beat the job's keys.
func (j *job) inherit(a *app) {
	own, given := &j.settings, a.settings
	if given.Source != "" || given.Lake != "" {
		own.Source, own.Lake = given.Source, given.Lake
	}
	own.Config, own.Schema = given.Config, cmp.Or(given.Schema, own.Schema)
	own.Catalog, own.CatalogName = cmp.Or(given.Catalog, own.Catalog), cmp.Or(given.CatalogName, own.CatalogName)
	own.S3Endpoint, own.Storage = cmp.Or(given.S3Endpoint, own.S3Endpoint), cmp.Or(given.Storage, own.Storage)
	j.dryRun = a.dryRun
}

// shapeKeys are the flags of load that a lakeql.Shape has.
var shapeKeys = map[string]bool{
	"select": true, "exclude": true, "rename": true, "snake-case": true, "set": true, "unit": true, "type": true, "partition-by": true,
	"sort-by": true, "table-property": true,
}

func (j *job) addShapes(shapes map[string][]config.Setting) error {
	if j.replicate == nil && len(shapes) > 0 {
		return errs.Config("job %s: shapes is for a job with tables; a load has such keys itself", j.job)
	}
	for table, settings := range shapes {
		var o loadFlags
		cmd := &cobra.Command{}
		o.addTo(cmd)
		for _, s := range settings {
			if !shapeKeys[s.Key] {
				return s.Fail(errors.New("a shape has select, exclude, rename, snake_case, set, unit, type, partition_by, sort_by and table_property"))
			}
			if err := setFlag(cmd.Flags().Lookup(s.Key), s); err != nil {
				return err
			}
		}
		l := o.load
		j.replicate.shapes[table] = lakeql.Shape{
			Select: l.Select, Exclude: l.Exclude, Renames: l.Renames, SnakeCase: l.SnakeCase, Set: l.Set, Units: l.Units, Types: l.Types,
			PartitionBy: l.PartitionBy, SortBy: l.SortBy, TableProperties: l.TableProperties,
		}
	}
	return nil
}

func (j *job) check() error {
	switch {
	case j.replicate != nil:
		return j.replicate.check()
	case slices.Contains(j.files, "-") || j.load.commitEvery > 0:
		return errors.New("a job cannot be a stream, or read standard input")
	}
	return j.load.check(j.files)
}

func (j *job) follows() bool { return j.replicate != nil && j.replicate.options.Follow }

// needs reports whether a job may read or write a table that an earlier one writes.
func (j *job) needs(earlier *job) bool {
	last := func(table string) string { return strings.ToLower(table[strings.LastIndex(table, ".")+1:]) }
	written := last(earlier.load.load.Table)
	switch {
	case earlier.follows() || j.replicate != nil:
		return false
	case earlier.replicate != nil:
		return j.load.origin != "" && j.load.origin != earlier.replicate.origin
	}
	return written == last(j.load.load.Table) || strings.Contains(strings.ToLower(j.load.from.Table+" "+j.load.from.Query), written)
}

func (j *job) run(ctx context.Context, stop <-chan struct{}) outcome {
	if j.replicate != nil {
		result, err := j.app.replicate(ctx, j.replicate, stop)
		return outcomeOf(j.job, "replicated", replicatedSummary(result), withShownNotices(result), err)
	}
	result, err := j.app.load(ctx, &j.load, j.files)
	j.tell(result.Notices...)
	result.Tables, result.Notices = list(result.Tables), noticesOf(result.Notices)
	return outcomeOf(j.job, string(result.Status), rowCounts(result), result, err)
}

// tell prints notices, with the name of the job if they are one's.
func (a *app) tell(notices ...string) {
	for _, notice := range notices {
		if a.job != "" {
			notice = a.job + ": " + notice
		}
		notify(notice)
	}
}
