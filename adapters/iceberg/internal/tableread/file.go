package tableread

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// A batch starts at leastRows and grows while it is small. A footer cannot say how large the
	// values are once their dictionary is undone.
	leastRows, mostRows = 16, 8192
)

// dataFile is an open Parquet file, and the way from its columns to the table's.
type dataFile struct {
	path    string
	object  io.Closer // nil if the file is in memory
	remote  *remote   // nil unless each read of it is a request
	parquet *parquetfile.Reader
	layout  *arrow.Schema
	columns []projection
	leaves  map[int]bool
	// starts holds the position of each row group's first row.
	starts []uint64
}

func (r *Reader) open(ctx context.Context, entry ice.DataFile, columns schema.Schema) (*dataFile, error) {
	if entry.FileFormat() != ice.ParquetFile {
		return nil, errs.Unsupported("%s is in the %s format, and lakeql reads only Parquet", entry.FilePath(), entry.FileFormat())
	}
	f := &dataFile{path: entry.FilePath(), layout: columns.Arrow(), leaves: map[int]bool{}}
	err := f.guard(func() error {
		content, err := r.fetch(ctx, entry, f)
		if err != nil {
			return err
		}
		if err := f.readFooter(content, entry.Count()); err != nil {
			return err
		}
		p := projector{file: f, constants: r.constants(entry)}
		if f.columns, err = p.fields(columns, f.parquet.Nodes(), r.Mapping); err != nil {
			return err
		}
		if f.remote != nil { // elsewhere a read is cheap, and a page larger than the buffer is not copied through it
			f.parquet.Settings.BufferSize = min(max(r.Memory/int64(4*max(r.Workers, 1)*max(len(f.leaves), 1)), 16<<10), 4<<20)
		}
		return nil
	})
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (r *Reader) fetch(ctx context.Context, entry ice.DataFile, f *dataFile) (parquet.ReaderAtSeeker, error) {
	if r.small(entry) {
		content, err := r.content(ctx, entry)
		return bytes.NewReader(content), err
	}
	opened, err := r.Store.Open(ctx, f.path)
	if err != nil {
		return nil, err
	}
	f.object = opened
	size := opened.Info().Size
	if objstore.IsLocal(f.path) {
		return io.NewSectionReader(opened, 0, size), nil
	}
	f.remote = &remote{object: opened, size: size}
	return io.NewSectionReader(f.remote, 0, size), f.remote.load(spans{{start: max(size-tailBytes, 0), end: size}})
}

func (f *dataFile) readFooter(content parquet.ReaderAtSeeker, rowCount int64) (err error) {
	if f.parquet, err = parquetfile.NewReader(content); err != nil {
		return err
	}
	var start int64
	for _, group := range f.parquet.Footer().RowGroups {
		f.starts, start = append(f.starts, uint64(start)), start+group.NumRows
	}
	if start != rowCount {
		return fmt.Errorf("it has %d rows, and the table's metadata says %d", start, rowCount)
	}
	return nil
}

func (f *dataFile) close() {
	if f.object != nil {
		_ = f.object.Close() // it was only read
	}
}

// guard names the file in step's error, and in the panic with which arrow-go meets some damage.
func (f *dataFile) guard(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("reading %s: %w", f.path, err)
		}
	}()
	return step()
}

// read emits all rows, each batch with the position of its first.
func (f *dataFile) read(ctx context.Context, emit func(arrow.RecordBatch, uint64) error) error {
	for group := range f.starts {
		if err := f.readGroup(ctx, group, emit); err != nil {
			return err
		}
	}
	return nil
}

// openGroup starts reading the wanted leaves of a row group.
func (f *dataFile) openGroup(group int) (stored *parquetfile.Rows, err error) {
	err = f.guard(func() (err error) {
		stored, err = f.parquet.Rows(group, slices.Sorted(maps.Keys(f.leaves)))
		return err
	})
	return stored, err
}

// readGroup is read for one row group. Several may be read at once.
func (f *dataFile) readGroup(ctx context.Context, group int, emit func(arrow.RecordBatch, uint64) error) error {
	total := f.parquet.Footer().RowGroups[group].NumRows
	if total == 0 {
		return nil
	}
	stored, err := f.openGroup(group)
	if err != nil {
		return err
	}
	for done, step := int64(0), int64(leastRows); done < total; {
		if err := ctx.Err(); err != nil {
			return err
		}
		var record arrow.RecordBatch
		n := min(step, total-done)
		if err := f.guard(func() (err error) { record, err = f.next(stored, int(n)); return err }); err != nil {
			return err
		}
		var size int64
		for _, column := range record.Columns() {
			size += convert.Size(column, 0, int(n))
		}
		if err := emit(record, f.starts[group]+uint64(done)); err != nil {
			return err
		}
		done, step = done+n, max(min(4*step, mostRows, n*convert.BatchBytes/max(size, 1)), 1)
	}
	return f.guard(stored.Close)
}

func (f *dataFile) next(stored *parquetfile.Rows, n int) (arrow.RecordBatch, error) {
	if err := stored.Next(n); err != nil {
		return nil, err
	}
	return f.assemble(stored, n)
}

// assemble returns the n rows that stored has moved on to.
func (f *dataFile) assemble(stored *parquetfile.Rows, n int) (arrow.RecordBatch, error) {
	// Two columns of a key may be parts of one struct.
	columns, built := make([]arrow.Array, len(f.columns)), map[int]arrow.Array{}
	for i, column := range f.columns {
		var err error
		if column.source >= 0 && built[column.source] == nil {
			built[column.source], err = stored.Column(f.parquet.Nodes()[column.source], n)
		}
		if err == nil {
			columns[i], err = column.apply(built[column.source], n)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", errs.Quote(column.field.Name), err)
		}
	}
	return array.NewRecordBatch(f.layout, columns, int64(n)), nil
}
