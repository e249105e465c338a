package keys

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func filter(record arrow.RecordBatch, keep func(int) bool) (arrow.RecordBatch, error) {
	mask := array.NewBooleanBuilder(memory.DefaultAllocator)
	for row := range int(record.NumRows()) {
		mask.Append(keep(row))
	}
	return compute.FilterRecordBatch(context.Background(), record, mask.NewArray(), compute.DefaultFilterOptions())
}
