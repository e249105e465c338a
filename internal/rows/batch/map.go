package batch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Map returns a reader of what change makes of each batch of in, but for empty batches. It takes over in.
func Map(in array.RecordReader, columns *arrow.Schema, change func(arrow.RecordBatch) (arrow.RecordBatch, error)) array.RecordReader {
	return newReader(columns, func() (arrow.RecordBatch, error, bool) {
		for in.Next() {
			record, err := change(in.RecordBatch())
			if err != nil || record.NumRows() > 0 {
				return record, err, true
			}
		}
		return nil, in.Err(), false
	}, in.Release)
}
