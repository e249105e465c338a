package iceberg

import (
	"cmp"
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
	"github.com/lakeqlgo/lakeql-go/internal/batch"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/keys"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Scan reads a table's rows, the oldest load first; for the pair of a full_load_append, those of
// T_latest. An earlier snapshot is read with the columns that it had. The reader lasts until ctx
// ends, and the caller releases it.
func (l *Lake) Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error) {
	records, err := l.scan(ctx, table, scan)
	return records, l.public(err)
}

func (l *Lake) scan(ctx context.Context, name string, scan lakeql.Scan) (array.RecordReader, error) {
	if err := checkScan(scan); err != nil {
		return nil, err
	}
	tables, err := l.lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(scan.LatestBy) > 0 && scan.Staged == "" {
		tables = tables[:1]
	}
	t := tables[len(tables)-1]
	files, columns, err := l.filesToScan(ctx, tables, scan)
	if err != nil {
		return nil, err
	}
	records := batch.Reader(columns.Arrow(), func(yield func(arrow.RecordBatch, error) bool) {
		for record, err := range l.readFiles(ctx, t, files, columns, scan.Memory/2) {
			if !yield(record, l.public(err)) {
				return
			}
		}
	})
	if len(scan.LatestBy) > 0 {
		all, then := records, load.State{Schema: columns, Memory: t.state.Memory}
		defer all.Release()
		if records, err = keys.Latest(ctx, all, columns, scan.LatestBy, then.LoadedAtColumn(), cmp.Or(scan.Memory, load.DefaultMemory())/4); err != nil {
			return nil, err
		}
	}
	if scan.Limit > 0 {
		records = batch.Limit(records, scan.Limit)
	}
	return records, nil
}

func checkScan(scan lakeql.Scan) error {
	atSnapshot, atTime := scan.Snapshot != 0, !scan.AsOf.IsZero()
	switch {
	case scan.Limit < 0:
		return errs.Config("the limit is %d, and cannot be negative", scan.Limit)
	case atSnapshot && atTime, scan.Staged != "" && (atSnapshot || atTime):
		return errs.Config("a scan takes only one of a snapshot, a time and a staged load")
	}
	return nil
}

func (l *Lake) filesToScan(ctx context.Context, tables []*table, scan lakeql.Scan) ([]manifest.File, schema.Schema, error) {
	if scan.Staged != "" {
		return l.stagedFiles(ctx, tables, scan.Staged)
	}
	t := tables[len(tables)-1]
	snapshot, err := t.snapshotAt(scan.Snapshot, scan.AsOf)
	// The history of a pair shows the snapshots and times of T_all, which commits a moment earlier.
	if all := tables[0]; all != t && (scan.Snapshot != 0 || !scan.AsOf.IsZero()) {
		if inAll, _ := all.snapshotAt(scan.Snapshot, scan.AsOf); inAll != nil && (err != nil || all.loadNumber(inAll) != t.loadNumber(snapshot)) {
			if snapshot, err = t.afterLoad(all.loadNumber(inAll)); err != nil {
				err = errs.Hint(err, "Scan each table of the pair by its own name.")
			}
		}
	}
	if err != nil || snapshot == nil {
		return nil, t.state.Schema, err
	}
	columns := t.state.Schema
	if scan.Snapshot != 0 || !scan.AsOf.IsZero() {
		if columns, err = t.schemaOf(snapshot); err != nil {
			return nil, nil, err
		}
	}
	files, err := t.files(ctx, snapshot)
	return files, columns, err
}

// readFiles yields the live rows of the data files among files, in order.
func (l *Lake) readFiles(ctx context.Context, t *table, files []manifest.File, columns schema.Schema, memory int64) iter.Seq2[arrow.RecordBatch, error] {
	reader := l.newReader(0, memory)
	t.inform(reader)
	return reader.Read(ctx, reader.Plan(files), columns)
}

// countRows counts the rows of the data files among files, less those that the delete files remove.
func (l *Lake) countRows(ctx context.Context, t *table, files []manifest.File) (int64, error) {
	reader := l.newReader(0, 0)
	t.inform(reader)
	tasks := reader.Plan(files)
	deleted, err := reader.AllDeleted(ctx, tasks)
	if err != nil {
		return 0, err
	}
	var count int64
	for i, task := range tasks {
		count += task.Data.Count() - int64(deleted[i].GetCardinality())
	}
	return count, nil
}

// newReader returns a reader that a table has yet to inform. Zeros stand for a load's defaults.
func (l *Lake) newReader(workers int, memory int64) *tableread.Reader {
	if memory <= 0 {
		memory = load.DefaultMemory() / 2
	}
	if workers <= 0 {
		workers = int(min(int64(runtime.GOMAXPROCS(0)), max(memory/(64<<20), 1)))
	}
	return &tableread.Reader{Store: l.store, Workers: workers, Memory: memory}
}

// inform tells a reader what it must know of the table's metadata.
func (t *table) inform(reader *tableread.Reader) {
	reader.Mapping, reader.Specs, reader.Schemas = t.meta.NameMapping(), map[int]ice.PartitionSpec{}, []schema.Schema{t.state.Schema}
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
	if !t.state.Exists || t.current() == nil {
		return nil, nil, nil
	}
	files, err := t.files(ctx, t.current())
	if err != nil {
		return nil, nil, err
	}
	t.inform(reader)
	return reader.Plan(files), slices.DeleteFunc(slices.Clone(files), manifest.File.IsData), nil
}
