package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/units"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// loadFlags is what the flags of the load command say.
type loadFlags struct {
	load        lakeql.Load
	input       input.Options
	endpoint    string
	exec        string
	rejects     string
	commitEvery time.Duration
}

// addTo adds the flags in the order in which the help shows them.
func (o *loadFlags) addTo(cmd *cobra.Command) {
	f := cmd.Flags()
	f.SortFlags = false
	o.tableFlags(cmd, f)
	o.retryFlags(cmd, f)
	o.schemaFlags(cmd, f)
	o.mergeFlags(cmd, f)
	o.shapeFlags(f)
	o.rowFlags(cmd, f)
	o.inputFlags(f)
	value(f, &o.load.MaxPartitions, "max-partitions", "refuse a load that touches more than `N` partitions (default 10000)", positive(parseCount[int]))
	value(f, &o.load.TargetFileSize, "target-file-size", "close a data file at this `SIZE` (default 256MiB)", units.Size)
}

func (o *loadFlags) tableFlags(cmd *cobra.Command, f *pflag.FlagSet) {
	l := &o.load
	f.StringVar(&l.Table, "table", "", "the table, as `[SCHEMA.]NAME`; the first load creates it")
	f.StringVar(&o.endpoint, "endpoint", "", "take the table, its fields and its strategy from this endpoint.json `FILE`")
	f.StringVar(&o.exec, "exec", "", "load what this shell `COMMAND` prints, and commit only if it exits with 0")
	choice(cmd, f, &l.Strategy, "strategy", "the load `STRATEGY`: append (default), full_load, full_load_append, upsert, delete, replace_partitions or scd2",
		lakeql.Append, lakeql.FullLoad, lakeql.FullLoadAppend, lakeql.Upsert, lakeql.Delete, lakeql.ReplacePartitions, lakeql.SCD2)
	f.StringSliceVar(&l.Key, "key", nil, "the key `COLUMNS` of upsert, scd2 and delete; the table remembers them")
	f.BoolVar(&l.AllowEmpty, "allow-empty", false, "let an empty input empty the table in a full load")
	value(f, &l.PartitionBy, "partition-by", "a new table's partitioning, as a `SPEC` such as 'day(occurred_at),country'", partition.Parse)
	value(f, &l.SortBy, "sort-by", "sort the table's files by these `COLUMNS` from now on, such as 'country,at desc'", partition.ParseOrder)
	f.BoolVar(&l.LoadedAt, "loaded-at", false, "add the column _loaded_at, with the time of the load")
	f.StringVar(&l.LoadedAtColumn, "loaded-at-column", "", "add that column under this `NAME`")
	choice(cmd, f, &l.WriteStrategy, "write-strategy", "the `WAY` that rows travel: storage, insert or auto", lakeql.WriteStorage, lakeql.WriteInsert, lakeql.WriteAuto)
	choice(cmd, f, &l.Engine, "engine", "leave an upsert, a delete or a replace_partitions to the source's `trino` cluster", lakeql.EngineTrino)
}

func (o *loadFlags) retryFlags(cmd *cobra.Command, f *pflag.FlagSet) {
	l := &o.load
	f.StringVar(&l.ID, "load-id", "", "make the load happen once, however often it is run with this `ID`")
	f.BoolVar(&l.Once, "once", false, "derive the id from the input's bytes, with --load-id as a prefix")
	f.BoolVar(&l.NewFilesOnly, "new-files-only", false, "leave out the files that an earlier such load took")
	choice(cmd, f, &l.ChangedFiles, "changed-files", "the `POLICY` for a loaded file that has changed, other than by growing: skip or reload", lakeql.Skip, lakeql.Reload)
	f.BoolVar(&l.Stage, "stage", false, "write and check the files, and leave the commit to lakeql publish")
	value(f, &o.commitEvery, "commit-every", "commit standard input, or the output of --exec, in batches, one every `DURATION`", positive(units.Duration))
}

func (o *loadFlags) schemaFlags(cmd *cobra.Command, f *pflag.FlagSet) {
	l := &o.load
	typeFlag(f, &l.Types, "the type of a new column, as `COLUMN=TYPE`; may be repeated")
	choice(cmd, f, &l.NewColumns, "new-columns", "the `POLICY` for a column that the table lacks: fail (default), add or ignore", lakeql.Fail, lakeql.Add, lakeql.Ignore)
	choice(cmd, f, &l.MissingColumns, "missing-columns", "the `POLICY` for a column that the input lacks: null (default) or fail", lakeql.Null, lakeql.Fail)
	f.BoolVar(&l.ResetSchema, "reset-schema", false, "let a full_load take the input's schema")
	f.BoolVar(&l.TruncateTimestamps, "truncate-timestamps", false, "cut digits below a microsecond instead of refusing them")
}

func (o *loadFlags) rowFlags(cmd *cobra.Command, f *pflag.FlagSet) {
	l := &o.load
	choice(cmd, f, &l.OnBadRow, "on-bad-row", "the `POLICY` for a row whose value does not fit: fail (default) or skip", lakeql.Fail, lakeql.Skip)
	f.StringVar(&o.rejects, "rejects", "", "write the skipped rows as JSON lines to this `FILE` or s3:// URL")
	value(f, &l.MaxBadRows, "max-bad-rows", "fail if more than `N` rows are skipped", optional(parseCount[int64]))
	f.Func("expect-rows", "refuse an input whose row count is outside `MIN..MAX`", func(text string) (err error) {
		l.MinRows, l.MaxRows, err = parseRange(text)
		return err
	})
	value(f, &l.MaxShrinkPercent, "max-shrink", "refuse a load that shrinks the table by more than this `PERCENT`", optional(parsePercent))
}
