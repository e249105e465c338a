package sqlload

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// RowEncoder appends one row of a record to dst.
type RowEncoder func(dst []byte, row int) []byte

// Format is how a dialect's rows travel to a pending table.
type Format struct {
	// Encode prepares for the rows of one record. It is called on all workers at once.
	Encode func(record arrow.RecordBatch) RowEncoder
	// Separator goes between two rows of a batch.
	Separator string
	// MaxBytes and MaxRows bound a batch. A row that is larger than MaxBytes is sent by itself.
	MaxBytes, MaxRows int
	// Ordered sends batches one at a time, in the input's order. Otherwise workers send at once.
	Ordered bool
}

// Batches is a rows.Sink that encodes rows on the workers, and sends them in batches.
type Batches struct {
	Format
	// Send gets a batch of so many rows. Its memory is reused afterwards.
	Send func(ctx context.Context, batch []byte, count int) error

	turns   rows.Turns
	sent    atomic.Int64
	mu      sync.Mutex
	workers []*batcher
}

// Worker implements rows.Sink.
func (b *Batches) Worker() rows.Worker {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.workers = append(b.workers, &batcher{Batches: b})
	return b.workers[len(b.workers)-1]
}

// Flush sends what the workers still hold, once they have ended.
func (b *Batches) Flush(ctx context.Context) error {
	for _, worker := range b.workers {
		if err := worker.send(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Sent counts the rows sent so far.
func (b *Batches) Sent() int64 { return b.sent.Load() }

type batcher struct {
	*Batches
	buffer []byte
	count  int
}

func (w *batcher) Write(ctx context.Context, batch rows.Batch) error {
	encode := w.Encode(batch.Record)
	for row := range int(batch.Record.NumRows()) {
		before := len(w.buffer)
		if w.count > 0 {
			w.buffer = append(w.buffer, w.Separator...)
		}
		w.buffer = encode(w.buffer, row)
		if w.count > 0 && (len(w.buffer) > w.MaxBytes || w.count == w.MaxRows) {
			w.buffer = w.buffer[:before]
			if err := w.sendInTurn(ctx, batch.Chunk); err != nil {
				return err
			}
			w.buffer = encode(w.buffer, row)
		}
		w.count++
	}
	return nil
}

func (w *batcher) EndChunk(ctx context.Context, chunk int) error {
	if !w.Ordered {
		return nil
	}
	return w.turns.Do(ctx, chunk, func() error { return w.send(ctx) })
}

// errMore keeps the turn with a chunk that has more to send.
var errMore = errors.New("the chunk goes on")

func (w *batcher) sendInTurn(ctx context.Context, chunk int) error {
	if w.Ordered {
		if err := w.turns.Do(ctx, chunk, func() error { return errMore }); !errors.Is(err, errMore) {
			return err
		}
	}
	return w.send(ctx)
}

func (w *batcher) send(ctx context.Context) error {
	if w.count == 0 {
		return nil
	}
	if err := w.Send(ctx, w.buffer, w.count); err != nil {
		return err
	}
	w.sent.Add(int64(w.count))
	w.buffer, w.count = w.buffer[:0], 0
	return nil
}
