package rows

import (
	"context"
	"io"
	"math"
	"sync"
)

// Decoder is one goroutine's share of a Pump, with the buffers that it reuses.
type Decoder interface {
	// Take claims the input's next chunk, or returns io.EOF. One decoder at a time is in Take, so it
	// should do as little as it can.
	Take(ctx context.Context, chunk int) error
	// Decode sends the claimed chunk's batches to emit, which sets their Chunk.
	Decode(ctx context.Context, emit func(Batch) error) error
}

// Pump moves an input's chunks to sink on so many goroutines. When chunks fail, it returns the
// error of the earliest, so the message does not depend on timing: later chunks are cancelled, and
// earlier ones run to their end.
func Pump(ctx context.Context, workers int, sink Sink, newDecoder func() Decoder) error {
	p := pump{failed: math.MaxInt, running: map[int]context.CancelFunc{}}
	var group sync.WaitGroup
	for range max(workers, 1) {
		group.Go(func() {
			decoder, worker := newDecoder(), sink.Worker()
			for p.step(ctx, decoder, worker) {
			}
		})
	}
	group.Wait()
	return p.err
}

type pump struct {
	taking sync.Mutex
	next   int
	ended  bool

	mu      sync.Mutex
	failed  int // the earliest chunk that failed
	err     error
	running map[int]context.CancelFunc
}

// step moves one chunk, and reports whether to go on.
func (p *pump) step(ctx context.Context, decoder Decoder, worker Worker) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chunk, ok := p.take(ctx, cancel, decoder)
	if !ok {
		return false
	}
	err := decoder.Decode(ctx, func(batch Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch.Chunk = chunk
		return worker.Write(ctx, batch)
	})
	if err == nil {
		err = worker.EndChunk(ctx, chunk)
	}
	p.finish(chunk, err)
	return err == nil
}

func (p *pump) take(ctx context.Context, cancel context.CancelFunc, decoder Decoder) (chunk int, ok bool) {
	p.taking.Lock()
	defer p.taking.Unlock()
	chunk = p.next
	if p.ended || !p.start(chunk, cancel) {
		return 0, false
	}
	err := ctx.Err()
	if err == nil {
		err = decoder.Take(ctx, chunk)
	}
	if err != nil {
		p.ended = true
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
			err = nil
		}
		p.finish(chunk, err)
		return 0, false
	}
	p.next++
	return chunk, true
}

func (p *pump) start(chunk int, cancel context.CancelFunc) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running[chunk] = cancel
	return p.err == nil
}

func (p *pump) finish(chunk int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, chunk)
	if err == nil || chunk > p.failed {
		return
	}
	p.failed, p.err = chunk, err
	for other, cancel := range p.running {
		if other > chunk {
			cancel()
		}
	}
}
