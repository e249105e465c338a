package display

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Binary reports whether the format keeps the types of the columns, and is not for people.
func (f Format) Binary() bool { return f == Parquet || f == Arrow || f == ArrowFile }

// batches is each for whole batches.
func (r Rows) batches(reader array.RecordReader, visit func(arrow.RecordBatch) error) error {
	left := int64(math.MaxInt64)
	if r.Limit != nil {
		left = *r.Limit
	}
	for left > 0 && reader.Next() {
		record := reader.RecordBatch()
		if record.NumRows() > left {
			record = record.NewSlice(0, left)
		}
		left -= record.NumRows()
		if err := visit(record); err != nil {
			return err
		}
	}
	return reader.Err()
}

// typed is batches for a format that keeps the types. Its decimals have no NaN, which PostgreSQL's have.
func (r Rows) typed(reader array.RecordReader, visit func(arrow.RecordBatch) error) error {
	return r.batches(reader, func(record arrow.RecordBatch) error {
		for i, column := range record.Columns() {
			if hasNaN(column.Data()) {
				return errs.Hint(errs.Unsupported("column %s holds NaN, which a decimal of this format cannot", errs.Quote(record.ColumnName(i))),
					"Write CSV or JSON, or leave those rows out.")
			}
		}
		return visit(record)
	})
}

func hasNaN(values arrow.ArrayData) bool {
	if values.DataType().ID() == arrow.DECIMAL128 && values.Len() > 0 {
		return slices.Contains(arrow.GetValues[decimal128.Num](values, 1), render.NaN)
	}
	return slices.ContainsFunc(values.Children(), hasNaN)
}

// arrow writes the mark of the end only after the last row.
func (r Rows) arrow(reader array.RecordReader) (err error) {
	var writer interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	if r.Format == ArrowFile {
		writer, err = ipc.NewFileWriter(r.To, ipc.WithSchema(reader.Schema()))
	} else {
		writer = ipc.NewWriter(r.To, ipc.WithSchema(reader.Schema()))
	}
	if err != nil {
		return err
	}
	if err := r.typed(reader, writer.Write); err != nil {
		return err
	}
	return writer.Close()
}

// parquet writes one file, as a table's are written.
func (r Rows) parquet(ctx context.Context, reader array.RecordReader) error {
	const chunkBytes = 16 << 20
	columns, err := convert.Columns(reader.Schema(), func(string) {})
	if err != nil {
		return err
	}
	writer := datafile.NewWriter(ctx, onlyFile{r.To}, datafile.Config{
		Schema: columns, TargetFileSize: math.MaxInt64 / 2, Memory: 64 << 20, Locations: func([]any) []string { return []string{"the output"} },
	})
	worker, chunk, size := writer.Worker(), 0, int64(0)
	err = r.typed(reader, func(record arrow.RecordBatch) error {
		if err := worker.Write(ctx, rows.Batch{Chunk: chunk, Record: record}); err != nil {
			return err
		}
		size += sizeOf(record)
		if size < chunkBytes {
			return nil
		}
		chunk, size = chunk+1, 0
		return worker.EndChunk(ctx, chunk-1)
	})
	if err == nil {
		err = worker.EndChunk(ctx, chunk)
	}
	if err != nil {
		return errors.Join(err, writer.Abort(ctx))
	}
	files, err := writer.Close(ctx)
	if err != nil || len(files) > 0 {
		return err
	}
	_, err = r.To.Write(append([]byte(parquet.Magic), parquet.NewFile(parquet.NewLayout(columns)).Footer(nil)...))
	return err
}

// onlyFile is a datafile.Store whose one file is a writer that its owner closes.
type onlyFile struct{ io.Writer }

func (f onlyFile) Create(context.Context, string) (storage.Writer, error) { return f, nil }
func (onlyFile) Delete(context.Context, ...string) error                  { return nil }
func (onlyFile) Close() error                                             { return nil }
func (onlyFile) Abort() error                                             { return nil }
