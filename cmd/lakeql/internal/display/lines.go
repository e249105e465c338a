package display

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// spellingBytes is the most that the batches which are being spelled may take together. A larger one goes alone.
const spellingBytes = 16 << 20

// lines spells batches on all cores, and writes their text in order. Spell gets the number of the batch.
func (r Rows) lines(ctx context.Context, reader array.RecordReader, spell func(dst []byte, record arrow.RecordBatch, number int) []byte) error {
	spelling, ctx := errgroup.WithContext(ctx)
	spelling.SetLimit(runtime.GOMAXPROCS(0) + 1)
	room := semaphore.NewWeighted(spellingBytes)
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	var turns rows.Turns
	var count int
	err := r.batches(reader, func(record arrow.RecordBatch) error {
		if record.NumRows() == 0 {
			return nil
		}
		size := min(sizeOf(record), spellingBytes)
		if err := room.Acquire(ctx, size); err != nil {
			return err
		}
		number := count
		count++
		record.Retain()
		spelling.Go(func() error {
			defer room.Release(size)
			defer record.Release()
			text := buffers.Get().(*[]byte)
			defer buffers.Put(text)
			*text = spell((*text)[:0], record, number)
			return turns.Do(ctx, number, func() error { return r.text(*text) })
		})
		return nil
	})
	return cmp.Or(spelling.Wait(), err)
}

func sizeOf(record arrow.RecordBatch) (size int64) {
	for _, column := range record.Columns() {
		size += convert.Size(column, 0, column.Len())
	}
	return size
}
