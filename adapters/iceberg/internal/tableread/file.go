package tableread

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/convert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// A file up to smallFile is fetched in one request.
	smallFile = 1 << 20
	// A batch starts at leastRows and grows while it is small. A footer cannot say how large the
	// values are once their dictionary is undone.
	leastRows, mostRows = 16, 8192
)

// dataFile is an open Parquet file, and the way from its columns to the table's.
type dataFile struct {
	path    string
	object  io.Closer // nil if the file is in memory
	parquet *file.Reader
	arrow   *pqarrow.FileReader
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
		settings := parquet.NewReaderProperties(memory.DefaultAllocator)
		if err := f.readFooter(content, settings, entry.Count()); err != nil {
			return err
		}
		p := projector{file: f, constants: r.constants(entry)}
		if f.columns, err = p.fields(columns, f.arrow.Manifest.Fields, r.Mapping); err != nil {
			return err
		}
		settings.BufferedStreamEnabled = true
		settings.BufferSize = min(max(r.Memory/int64(4*max(r.Workers, 1)*max(len(f.leaves), 1)), 16<<10), 4<<20)
		return nil
	})
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (r *Reader) fetch(ctx context.Context, entry ice.DataFile, f *dataFile) (parquet.ReaderAtSeeker, error) {
	if entry.FileSizeBytes() > smallFile {
		object, err := r.Store.Open(ctx, f.path)
		if err != nil {
			return nil, err
		}
		f.object = object
		return io.NewSectionReader(object, 0, object.Info().Size), nil
	}
	body, err := r.Store.Get(ctx, f.path)
	if err != nil {
		return nil, err
	}
	defer body.Close() //nolint:errcheck // it was only read
	content, err := io.ReadAll(body)
	return bytes.NewReader(content), err
}

func (f *dataFile) readFooter(content parquet.ReaderAtSeeker, settings *parquet.ReaderProperties, rowCount int64) (err error) {
	if f.parquet, err = file.NewParquetReader(content, file.WithReadProps(settings)); err != nil {
		return err
	}
	// The table says what the columns are, whatever Arrow types the writer noted for itself.
	f.parquet.MetaData().FileMetaData.KeyValueMetadata = nil
	var start int64
	for _, group := range f.parquet.MetaData().RowGroups {
		f.starts, start = append(f.starts, uint64(start)), start+group.NumRows
	}
	if start != rowCount {
		return fmt.Errorf("it has %d rows, and the table's metadata says %d", start, rowCount)
	}
	f.arrow, err = pqarrow.NewFileReader(f.parquet, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	return err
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

// readGroup is read for one row group. Several may be read at once.
func (f *dataFile) readGroup(ctx context.Context, group int, emit func(arrow.RecordBatch, uint64) error) error {
	total := f.parquet.MetaData().RowGroups[group].NumRows
	var cursors []*pqarrow.ColumnReader
	defer func() {
		for _, cursor := range cursors {
			if cursor != nil {
				cursor.Release()
			}
		}
	}()
	if err := f.guard(func() (err error) { cursors, err = f.cursors(ctx, group); return err }); err != nil {
		return err
	}
	for done, step := int64(0), int64(leastRows); done < total; {
		if err := ctx.Err(); err != nil {
			return err
		}
		var record arrow.RecordBatch
		n := min(step, total-done)
		if err := f.guard(func() (err error) { record, err = f.next(cursors, int(n)); return err }); err != nil {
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
	return nil
}

func (f *dataFile) cursors(ctx context.Context, group int) ([]*pqarrow.ColumnReader, error) {
	cursors := make([]*pqarrow.ColumnReader, len(f.columns))
	for i, column := range f.columns {
		if column.source < 0 {
			continue
		}
		var err error
		if cursors[i], err = f.arrow.GetFieldReader(ctx, column.source, f.leaves, []int{group}); err != nil {
			return cursors, err
		}
	}
	return cursors, nil
}

func (f *dataFile) next(cursors []*pqarrow.ColumnReader, n int) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(f.columns))
	for i, column := range f.columns {
		var stored arrow.Array
		var err error
		if cursors[i] != nil {
			stored, err = nextValues(cursors[i], n)
		}
		if err == nil {
			columns[i], err = column.apply(stored, n)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", errs.Quote(column.field.Name), err)
		}
	}
	return array.NewRecordBatch(f.layout, columns, int64(n)), nil
}

func nextValues(cursor *pqarrow.ColumnReader, n int) (arrow.Array, error) {
	values, err := cursor.NextBatch(int64(n))
	switch {
	case err != nil:
		return nil, err
	case values.Len() != n:
		return nil, fmt.Errorf("it has %d values where %d are due", values.Len(), n)
	case len(values.Chunks()) == 1:
		return values.Chunk(0), nil
	}
	return array.Concatenate(values.Chunks(), memory.DefaultAllocator)
}
