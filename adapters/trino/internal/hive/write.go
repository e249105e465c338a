package hive

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const defaultFileSize = 256 << 20

// write implements driver.Write.
type write struct {
	plan    driver.Plan
	stored  *arrow.Schema
	targets []*target
	spool   spool
	// Each target has a writer, but two that have no partition folders share the first.
	writers []*datafile.Writer
	files   [][]datafile.File
}

// Write implements driver.Path.
func (d *Path) Write(ctx context.Context, plan driver.Plan) (driver.Write, error) {
	w := &write{plan: plan}
	for _, change := range plan.Changes {
		to, err := newTarget(ctx, plan, change)
		if err != nil {
			return nil, err
		}
		w.targets = append(w.targets, to)
	}
	columns := make(schema.Schema, len(plan.Columns))
	for i, f := range plan.Columns {
		columns[i] = schema.Field{Name: f.Name, Type: dialect.HiveType(f.Type)}
	}
	w.stored = columns.Arrow()
	for i, to := range w.targets {
		if i > 0 && len(to.layout)+len(w.targets[0].layout) == 0 {
			break
		}
		w.writers = append(w.writers, datafile.NewWriter(ctx, &w.spool, datafile.Config{
			Schema: columns, Partition: paths(to.layout, columns, plan.LoadedAt),
			Locations: func([]any) []string {
				return []string{uuid.Must(uuid.NewV7()).String() + ".parquet"}
			},
			TargetFileSize: cmp.Or(plan.TargetFileSize, defaultFileSize), MaxPartitions: plan.MaxPartitions,
			Workers: plan.Workers, Memory: plan.Memory / int64(len(w.targets)),
		}))
	}
	return w, nil
}

// Worker implements rows.Sink.
func (w *write) Worker() rows.Worker {
	both := worker{stored: w.stored}
	for _, writer := range w.writers {
		both.workers = append(both.workers, writer.Worker())
	}
	return both
}

// Flush implements driver.Write.
func (w *write) Flush(ctx context.Context) error {
	for _, writer := range w.writers {
		files, err := writer.Close(ctx)
		if err != nil {
			return err
		}
		w.files = append(w.files, files)
	}
	return nil
}

// Close implements driver.Write. Commit has dealt with whatever reached the store.
func (w *write) Close(ctx context.Context) error {
	var err error
	for _, writer := range w.writers {
		err = errors.Join(err, writer.Abort(ctx))
	}
	return errors.Join(err, w.spool.buffer.Close())
}

// worker hands each batch to every writer, in the types that Hive has.
type worker struct {
	stored  *arrow.Schema
	workers []rows.Worker
}

func (w worker) Write(ctx context.Context, batch rows.Batch) error {
	columns := make([]arrow.Array, batch.Record.NumCols())
	for i, column := range batch.Record.Columns() {
		columns[i] = array.MakeFromData(retype(column.Data(), w.stored.Field(i).Type))
	}
	batch.Record = array.NewRecordBatch(w.stored, columns, batch.Record.NumRows())
	for _, next := range w.workers {
		if err := next.Write(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (w worker) EndChunk(ctx context.Context, chunk int) error {
	for _, next := range w.workers {
		if err := next.EndChunk(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

// retype turns values into their dialect.HiveType. Only times of day and UUIDs are copied.
func retype(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	if arrow.TypeEqual(data.DataType(), to) {
		return data
	}
	if to.ID() == arrow.STRING {
		column, texts := array.MakeFromData(data), array.NewStringBuilder(memory.DefaultAllocator)
		for row := range column.Len() {
			if column.IsNull(row) {
				texts.AppendNull()
			} else {
				texts.BinaryBuilder.Append(render.Text(nil, column, row))
			}
		}
		return texts.NewArray().Data()
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = retype(child, to.(arrow.NestedType).Fields()[i].Type)
	}
	return array.NewData(to, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}
