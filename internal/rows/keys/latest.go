package keys

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Latest returns one row for each key of in, in in's order: the one with the highest time in
// orderColumn, and of several such the last. Without an orderColumn the last row wins. Null is a key
// like any other, and the lowest time. Latest reads in to its end before it returns; the caller
// releases both readers.
func Latest(ctx context.Context, in array.RecordReader, columns schema.Schema, key []string, orderColumn string, memory int64) (array.RecordReader, error) {
	order, err := checkLatest(columns, key, orderColumn)
	if err != nil {
		return nil, err
	}
	spool := NewSpool(columns, key, memory)
	spool.order = order
	if err := spool.fill(ctx, in); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return batch.Reader(in.Schema(), batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		defer spool.Close() //nolint:errcheck // the file was only scratch
		for chunk := range spool.count {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := spool.read(chunk, emit); err != nil {
				return err
			}
		}
		return nil
	})), nil
}

func checkLatest(columns schema.Schema, key []string, orderColumn string) (order int, err error) {
	if len(key) == 0 {
		return 0, errs.Config("no key column is named")
	}
	for _, name := range key {
		i := columns.Index(name)
		if i < 0 {
			return 0, errs.Hint(errs.Config("the table has no column %s", errs.Quote(name)),
				"Its columns are %s.", errs.Quote(strings.Join(columns.Names(), ", ")))
		}
		if columns[i].Type.Nested() {
			return 0, errs.Config("column %s is a %s, which cannot be part of a key", errs.Quote(name), columns[i].Type.Kind)
		}
	}
	if orderColumn == "" {
		return -1, nil
	}
	order = columns.Index(orderColumn)
	if order < 0 || columns[order].Type.Arrow().ID() != arrow.TIMESTAMP {
		return 0, errs.Config("the table has no timestamp column %s", errs.Quote(orderColumn))
	}
	return order, nil
}

// fill writes all of in to the spool, and settles it.
func (s *Spool) fill(ctx context.Context, in array.RecordReader) error {
	const chunkRows = 1 << 20
	worker, chunk, held := s.Worker(), 0, int64(0)
	for in.Next() {
		if err := worker.Write(ctx, rows.Batch{Chunk: chunk, Record: in.RecordBatch()}); err != nil {
			return err
		}
		if held += in.RecordBatch().NumRows(); held >= chunkRows {
			if err := errors.Join(worker.EndChunk(ctx, chunk), ctx.Err()); err != nil {
				return err
			}
			chunk, held = chunk+1, 0
		}
	}
	if err := errors.Join(in.Err(), worker.EndChunk(ctx, chunk)); err != nil {
		return err
	}
	return s.findSuperseded(ctx)
}

func appendOrders(orders []int64, column arrow.Array) []int64 {
	for row, value := range column.(*array.Timestamp).Values() {
		if column.IsNull(row) {
			value = math.MinInt64
		}
		orders = append(orders, int64(value))
	}
	return orders
}
