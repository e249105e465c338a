package pipe

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/input/files"
)

// intake reads a stream in the background, so that its writer goes on during a commit. It stops
// reading while it holds a whole batch, which holds the writer up in turn.
type intake struct {
	limit int
	// arrived and taken each hold a signal if that has happened since it was last looked at.
	arrived, taken chan struct{}
	// halted keeps another read of the stream from starting.
	halted atomic.Bool

	mu   sync.Mutex
	data []byte
	// err is why reading has ended: io.EOF, or a failure.
	err error
}

func startIntake(ctx context.Context, settings files.Settings, stream io.Reader, limit int) *intake {
	in := &intake{limit: limit, arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
	go func() {
		text, err := files.Plain(ctx, settings, gate{stream, &in.halted})
		if err != nil {
			in.add(nil, err)
			return
		}
		defer text.Close() //nolint:errcheck // it frees a decompressor, and leaves the stream open
		for block := make([]byte, 64<<10); err == nil; {
			var n int
			n, err = text.Read(block)
			in.add(block[:n], err)
			for in.full() && ctx.Err() == nil {
				select {
				case <-in.taken:
				case <-ctx.Done():
				}
			}
		}
	}()
	return in
}

// gate is below the decoders, so that what they have read ahead still arrives after a halt.
type gate struct {
	stream io.Reader
	halted *atomic.Bool
}

func (g gate) Read(data []byte) (int, error) {
	if g.halted.Load() {
		return 0, ErrStopped
	}
	return g.stream.Read(data)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (in *intake) add(data []byte, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.data, in.err = append(in.data, data...), err
	signal(in.arrived)
}

func (in *intake) full() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.data) >= in.limit
}

// idle reports whether nothing has happened since the last take.
func (in *intake) idle() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.data) == 0 && in.err == nil
}

// pressing reports whether there is no use in waiting for more.
func (in *intake) pressing() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.data) >= in.limit || in.err != nil
}

// take appends what has arrived to data, and returns why nothing more will, if that is so.
func (in *intake) take(data []byte) ([]byte, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	data, in.data = append(data, in.data...), in.data[:0]
	signal(in.taken)
	return data, in.err
}
