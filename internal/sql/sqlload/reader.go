package sqlload

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A batch of a result ends at so many rows, or bytes of text.
const (
	resultRows  = 4096
	resultBytes = 4 << 20
)

// Read runs a query and streams its rows as columns, or as Dialect.ResultType says if that is nil.
// A failure before the first batch is its own error, and releasing the reader ends the query.
func (e Server) Read(ctx context.Context, query Statement, columns schema.Schema) (array.RecordReader, error) {
	rows, err := e.Conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		_ = rows.Close()
		return nil, err
	}
	if columns == nil {
		for _, column := range types {
			columns = append(columns, schema.Field{Name: column.Name(), Type: e.ResultType(column)})
		}
	}
	r := &reader{server: e, rows: rows, columns: columns, asJSON: make([]func(string) (string, error), len(columns))}
	fields := columns.Arrow().Fields()
	if lister, ok := e.Dialect.(Lister); ok {
		for i, column := range types {
			r.asJSON[i] = lister.ListJSON(column)
			if r.asJSON[i] != nil {
				fields[i].Type = jsonText
			}
		}
	}
	r.builder = array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	batches := batch.Reader(r.builder.Schema(), r.batches)
	if !batches.Next() {
		batches.Release()
		return nil, batches.Err()
	}
	return batches, nil
}

var jsonText, _ = extensions.NewJSONType(arrow.BinaryTypes.String) // fails only for a type that is no text

type reader struct {
	server  Server
	rows    Rows
	columns schema.Schema
	// asJSON has the function of Lister for each column, or nil.
	asJSON  []func(string) (string, error)
	builder *array.RecordBuilder
	ended   bool
}

// batches first yields no batch, but the error of reading the first.
func (r *reader) batches(yield func(arrow.RecordBatch, error) bool) {
	defer r.end()
	count, err := r.fill()
	if !yield(nil, err) {
		return
	}
	for count > 0 && len(r.columns) > 0 && yield(r.builder.NewRecordBatch(), nil) && !r.ended {
		count, err = r.fill()
		if err != nil {
			r.end()
			yield(nil, err)
			return
		}
	}
}

func (r *reader) end() {
	if !r.ended {
		r.ended = true
		_ = r.rows.Close() // whatever went wrong before the end is in Err
	}
}

func (r *reader) fill() (count int, err error) {
	values, dest := make([]any, len(r.columns)), make([]any, len(r.columns))
	for i := range dest {
		dest[i] = &values[i]
	}
	for size := 0; count < resultRows && size < resultBytes; count++ {
		if !r.rows.Next() {
			defer r.end()
			return count, r.rows.Err()
		}
		if err := r.rows.Scan(dest...); err != nil {
			return 0, err
		}
		for i, value := range values {
			size += sizeOf(value)
			if err := r.append(i, value); err != nil {
				return 0, fmt.Errorf("column %s: %w", errs.Quote(r.columns[i].Name), err)
			}
		}
	}
	return count, nil
}

func (r *reader) append(column int, value any) (err error) {
	if asJSON := r.asJSON[column]; asJSON != nil && value != nil {
		text, err := asJSON(Text(value))
		add(r.builder.Field(column).(*array.ExtensionBuilder).StorageBuilder(), text)
		return err
	}
	t := r.columns[column].Type
	if value != nil {
		if value, err = r.server.Value(value, t); err != nil {
			return err
		}
	}
	return Append(r.builder.Field(column), t, value)
}

func sizeOf(value any) int {
	switch v := value.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	}
	return 8
}
