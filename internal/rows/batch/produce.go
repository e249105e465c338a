package batch

import (
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
)

var errEnough = errors.New("no more batches are wanted")

// Produce turns a function that emits batches into a sequence. Once the consumer stops, emit returns
// an error, which produce passes on.
func Produce(produce func(emit func(arrow.RecordBatch) error) error) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		stopped := false
		err := produce(func(record arrow.RecordBatch) error {
			if stopped = stopped || !yield(record, nil); stopped {
				return errEnough
			}
			return nil
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}
