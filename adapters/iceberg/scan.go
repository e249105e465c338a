package iceberg

import (
	"context"
	"iter"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Read gives the oldest load's rows first.
func (t *table) Read(ctx context.Context, read driver.Read) (_ array.RecordReader, err error) {
	snapshot, columns := t.current(), t.state.Schema
	if read.Snapshot != 0 {
		if snapshot, err = t.snapshot(read.Snapshot); err != nil {
			return nil, err
		}
		if columns, err = icetype.Columns(t.schemaOf(snapshot)); err != nil {
			return nil, err
		}
	}
	files, err := t.manifests.Files(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	return t.read(ctx, files, columns, read)
}

func (t *table) read(ctx context.Context, files []manifest.File, columns schema.Schema, read driver.Read) (_ array.RecordReader, err error) {
	var where *condition.Bound
	shown, needed := columns, columns
	loadedAt := driver.State{Schema: columns, Checkpoint: t.state.Checkpoint}.LoadedAtColumn()
	if len(read.Columns) > 0 {
		shown = pick(columns, read.Columns)
		needed = shown
	}
	if read.Where != nil {
		where, err = read.Where.Bind(columns)
		if err != nil {
			return nil, err
		}
		needed = withColumns(needed, where.Columns())
	}
	reader := t.lake.newReader(0, read.Memory/2)
	t.inform(reader)
	sieve := keySieve(columns, read)
	if len(read.LatestBy) == 0 {
		sieve.Where = where
		if err := t.checkLastWins(ctx, reader, files, columns, read.LastWins, sieve); err != nil {
			return nil, err
		}
		sieve.Paths = keys.LocateAll(needed, read.Key)
		records := batch.Reader(needed.Arrow(), reader.Sift(ctx, reader.Plan(files), needed, sieve))
		return batch.Limit(narrowed(records, where, shown), read.Limit), nil
	}
	if err := t.checkOrdered(read.LatestBy, loadedAt); err != nil {
		return nil, err
	}
	if err := t.checkLatest(ctx, reader, files, columns, read.LatestBy, loadedAt); err != nil {
		return nil, err
	}
	needed = withColumns(needed, pick(columns, read.LatestBy), pick(columns, []string{loadedAt}))
	records := batch.Reader(needed.Arrow(), reader.Sift(ctx, reader.Plan(files), needed, sieve))
	defer records.Release()
	latest, err := keys.Latest(ctx, records, needed, read.LatestBy, loadedAt, read.Memory/4)
	if err != nil {
		return nil, err
	}
	return batch.Limit(narrowed(latest, where, shown), read.Limit), nil
}

// checkOrdered refuses a key whose last row cannot be told: rows have an order only within a partition.
func (t *table) checkOrdered(key []string, loadedAt string) error {
	if loadedAt != "" || !slices.ContainsFunc(t.state.Partitioning, func(f partition.Field) bool {
		return !slices.ContainsFunc(key, func(name string) bool { return schema.SameName(name, f.Column) })
	}) {
		return nil
	}
	return errs.Hint(errs.Config("table %s has no column with the time of the load, and a key's rows may be in several of its partitions", t.name),
		"Name the columns that it is partitioned by as part of the key, or load it with the time of the load.")
}

// withColumns returns columns, and after them those of more that they lack.
func withColumns(columns schema.Schema, more ...schema.Schema) schema.Schema {
	columns = slices.Clone(columns)
	for _, column := range slices.Concat(more...) {
		if !slices.ContainsFunc(columns, func(f schema.Field) bool { return f.ID == column.ID }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// keySieve returns the sieve of a read's keys. It passes all if a column of the key is missing.
func keySieve(columns schema.Schema, read driver.Read) tableread.Sieve {
	key := keys.LocateAll(columns, read.Key)
	if key == nil {
		return tableread.Sieve{}
	}
	return tableread.Sieve{Key: key.Fields(), Keys: read.Keys}
}

// narrowed returns the rows of in that meet where, unless that is nil, with just their first columns.
// It takes over in.
func narrowed(in array.RecordReader, where *condition.Bound, shown schema.Schema) array.RecordReader {
	if where == nil && len(shown) == in.Schema().NumFields() {
		return in
	}
	layout := shown.Arrow()
	return batch.Map(in, layout, func(record arrow.RecordBatch) (arrow.RecordBatch, error) {
		part := array.NewRecordBatch(layout, record.Columns()[:len(shown)], record.NumRows())
		if where == nil {
			return part, nil
		}
		passed, err := where.Test(record)
		if err != nil {
			return nil, err
		}
		return batch.Filter(part, func(row int) bool { return passed[row] })
	})
}

// readFiles yields the live rows of the data files among files, in order.
func (t *table) readFiles(ctx context.Context, files []manifest.File, columns schema.Schema, memory int64) iter.Seq2[arrow.RecordBatch, error] {
	reader := t.lake.newReader(0, memory)
	t.inform(reader)
	return reader.Read(ctx, reader.Plan(files), columns)
}

// newReader returns a reader that a table has yet to inform. Zeros stand for defaults.
func (l *warehouse) newReader(workers int, memory int64) *tableread.Reader {
	if memory <= 0 {
		memory = 256 << 20
	}
	if workers <= 0 {
		workers = int(min(int64(runtime.GOMAXPROCS(0)), max(memory/(64<<20), 1)))
	}
	return &tableread.Reader{Store: l.store, Workers: workers, Memory: memory}
}

// inform tells a reader what it must know of the table's metadata.
func (t *table) inform(reader *tableread.Reader) {
	reader.Mapping, reader.Specs, reader.Schemas = t.meta.NameMapping(), map[int]ice.PartitionSpec{}, []schema.Schema{t.state.Schema}
	reader.Defaults = icetype.InitialDefaults(t.meta)
	for _, spec := range t.meta.PartitionSpecs() {
		reader.Specs[spec.ID()] = spec
	}
	for _, earlier := range slices.Backward(t.meta.Schemas()) {
		if columns, err := icetype.Columns(earlier); err == nil {
			reader.Schemas = append(reader.Schemas, columns)
		}
	}
}

// tasks informs reader, and plans the reading of the table's present rows. It also returns the
// table's delete files.
func (t *table) tasks(ctx context.Context, reader *tableread.Reader) (tasks []tableread.Task, deletes []manifest.File, err error) {
	if t.current() == nil {
		return nil, nil, nil
	}
	files, err := t.manifests.Files(ctx, t.current())
	if err != nil {
		return nil, nil, err
	}
	t.inform(reader)
	return reader.Plan(files), slices.DeleteFunc(slices.Clone(files), manifest.File.IsData), nil
}
