package source

import (
	"context"
	"iter"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/values"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Scanner is a [Source], or the type of an adapter.
type Scanner interface {
	Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error)
}

// ScanRecords yields a table's rows as [Records] does. It reads only the columns that a struct has fields
// for. If [lakeql.Scan.Select] names fewer, the other fields stay zero.
func ScanRecords[T any](ctx context.Context, src Scanner, table string, scan lakeql.Scan) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		names, err := values.ColumnsOf(reflect.TypeFor[T]())
		if err != nil {
			yield(none, errs.Config("%w", err))
			return
		}
		own := scan
		if len(own.Select) == 0 {
			own.Select = names
		}
		reader, err := src.Scan(ctx, table, own)
		if err != nil {
			yield(none, err)
			return
		}
		defer reader.Release()
		yieldRecords(reader, true, yield)
	}
}

// Records yields the rows of a scan or a query as structs, pointers to structs, or maps with string keys.
// The first error ends it. The caller still releases the reader.
//
// Fields have the tags that loads use, and each needs a column. A null needs a pointer, a slice, a map, a
// [database/sql.Scanner] or the tag omitzero. A value that its field cannot hold exactly is an error of
// kind [lakeql.ErrValidation]. Any value can be read into a string, and times are in UTC.
func Records[T any](reader array.RecordReader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if _, err := values.ColumnsOf(reflect.TypeFor[T]()); err != nil {
			var none T
			yield(none, errs.Config("%w", err))
			return
		}
		yieldRecords(reader, false, yield)
	}
}

func yieldRecords[T any](reader array.RecordReader, partial bool, yield func(T, error) bool) {
	var none T
	var count int64
	for reader.Next() {
		fill, err := values.NewFiller(reflect.TypeFor[T](), reader.RecordBatch(), partial)
		if err != nil {
			yield(none, errs.Config("%w", err))
			return
		}
		for row := range int(reader.RecordBatch().NumRows()) {
			var record T
			count++
			if err := fill(reflect.ValueOf(&record).Elem(), row); err != nil {
				yield(none, errs.Validation("row %d: %w", count, err))
				return
			}
			if !yield(record, nil) {
				return
			}
		}
	}
	if err := reader.Err(); err != nil {
		yield(none, err)
	}
}
