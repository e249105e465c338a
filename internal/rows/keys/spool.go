package keys

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Spool is a rows.Sink that keeps the rows of a keyed load, since only the end of the input shows
// which row is the last of its key.
type Spool struct {
	key Paths
	// order is the column whose highest value wins before the input's order does, or -1.
	order   int
	set     *Set
	spilled spill.Buffer

	mu     sync.Mutex
	chunks map[int][]spill.Piece // each an Arrow IPC stream
	count  int
	rows   int64

	// superseded holds the rowID of each row that is not the last of its key.
	superseded *roaring64.Bitmap
}

func rowID(chunk, row int) uint64 { return uint64(chunk)<<32 | uint64(row) }

// NewSpool returns a spool for batches of these columns, which include those that key names. The
// caller closes it.
func NewSpool(columns schema.Schema, key []string, memory int64) *Spool {
	s := &Spool{key: LocateAll(columns, key), order: -1, chunks: map[int][]spill.Piece{}}
	s.set = NewSet(s.key.Fields(), memory/2)
	s.spilled.Room = memory / 4
	return s
}

// Keys returns the keys of the rows written so far. It lasts until the spool is closed.
func (s *Spool) Keys() *Set { return s.set }

// Close frees the temporary files.
func (s *Spool) Close() error { return errors.Join(s.spilled.Close(), s.set.Close()) }

// Worker implements rows.Sink.
func (s *Spool) Worker() rows.Worker {
	w := &spoolWorker{spool: s, out: spill.Writer{Buffer: &s.spilled}}
	w.buffer = bufio.NewWriterSize(&w.out, 256<<10)
	return w
}

type spoolWorker struct {
	spool  *Spool
	keys   encoder
	orders []int64
	out    spill.Writer
	buffer *bufio.Writer
	stream *ipc.Writer // nil until the chunk has a row
	rows   int
}

func (w *spoolWorker) Write(_ context.Context, b rows.Batch) error {
	if b.Record.NumRows() == 0 {
		return nil
	}
	columns := w.spool.key.Values(b.Record.Columns())
	if w.spool.order >= 0 {
		w.orders = appendOrders(w.orders[:0], b.Record.Column(w.spool.order))
	}
	if err := w.spool.set.add(&w.keys, columns, rowID(b.Chunk, w.rows), w.orders); err != nil {
		return err
	}
	w.rows += int(b.Record.NumRows())
	if w.stream == nil {
		w.stream = ipc.NewWriter(w.buffer, ipc.WithSchema(b.Record.Schema()))
	}
	return w.stream.Write(b.Record)
}

func (w *spoolWorker) EndChunk(_ context.Context, chunk int) error {
	if w.stream != nil {
		if err := errors.Join(w.stream.Close(), w.buffer.Flush()); err != nil {
			return err
		}
	}
	s := w.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chunks[chunk], s.count, s.rows = w.out.Pieces, max(s.count, chunk+1), s.rows+int64(w.rows)
	w.stream, w.out.Pieces, w.rows = nil, nil, 0
	return nil
}

// Replay follows the last chunk, and sends the last row of each key to sink, in the input's order.
// It returns how many rows those are, and may be called again.
func (s *Spool) Replay(ctx context.Context, workers int, sink rows.Sink) (int64, error) {
	if err := s.findSuperseded(ctx); err != nil {
		return 0, err
	}
	if err := rows.Pump(ctx, workers, sink, func() rows.Decoder { return &replayer{spool: s} }); err != nil {
		return 0, err
	}
	return s.rows - int64(s.superseded.GetCardinality()), nil
}

// Repeats follows the last chunk, and returns how many rows are not the last of their key.
func (s *Spool) Repeats(ctx context.Context) (int64, error) {
	if err := s.findSuperseded(ctx); err != nil {
		return 0, err
	}
	return int64(s.superseded.GetCardinality()), nil
}

// Size returns how many rows the spool has, and the bytes that they take.
func (s *Spool) Size() (rows, bytes int64) {
	for _, pieces := range s.chunks {
		for _, piece := range pieces {
			bytes += int64(piece.Size)
		}
	}
	return s.rows, bytes
}

// Each follows the last chunk, and emits every row in the input's order. Emit may keep a batch if it retains it.
func (s *Spool) Each(emit func(arrow.RecordBatch) error) error {
	for chunk := range s.count {
		if err := s.readWithout(chunk, roaring64.New(), emit); err != nil {
			return err
		}
	}
	return nil
}

// findSuperseded finds the superseded rows, once.
func (s *Spool) findSuperseded(ctx context.Context) error {
	if s.superseded != nil {
		return nil
	}
	superseded := roaring64.New()
	if err := s.set.piecewise(ctx, superseded.Add, func(int, *table) error { return nil }); err != nil {
		return err
	}
	s.superseded = superseded
	return nil
}

// read emits the rows of a chunk that are the last of their keys.
func (s *Spool) read(chunk int, emit func(arrow.RecordBatch) error) error {
	return s.readWithout(chunk, s.superseded, emit)
}

func (s *Spool) readWithout(chunk int, gone *roaring64.Bitmap, emit func(arrow.RecordBatch) error) error {
	if len(s.chunks[chunk]) == 0 {
		return nil
	}
	stream, err := ipc.NewReader(s.spilled.Reader(s.chunks[chunk]...))
	if err != nil {
		return err
	}
	defer stream.Release()
	for first := rowID(chunk, 0); stream.Next(); first += uint64(stream.RecordBatch().NumRows()) {
		if err := Without(stream.RecordBatch(), first, gone, emit); err != nil {
			return err
		}
	}
	return stream.Err()
}

// Without emits record, whose rows are numbered from first, less the rows that gone holds. It emits
// nothing if none is left.
func Without(record arrow.RecordBatch, first uint64, gone *roaring64.Bitmap, emit func(arrow.RecordBatch) error) error {
	end := first + uint64(record.NumRows())
	numbers := gone.Iterator()
	if numbers.AdvanceIfNeeded(first); !numbers.HasNext() || numbers.PeekNext() >= end {
		return emit(record)
	}
	dropped := make([]bool, record.NumRows())
	for numbers.HasNext() && numbers.PeekNext() < end {
		dropped[numbers.Next()-first] = true
	}
	kept, err := batch.Filter(record, func(row int) bool { return !dropped[row] })
	if err != nil {
		return err
	}
	defer kept.Release()
	if kept.NumRows() == 0 {
		return nil
	}
	return emit(kept)
}

type replayer struct {
	spool *Spool
	chunk int
}

func (r *replayer) Take(_ context.Context, chunk int) error {
	if r.chunk = chunk; chunk >= r.spool.count {
		return io.EOF
	}
	return nil
}

func (r *replayer) Decode(_ context.Context, emit func(rows.Batch) error) error {
	return r.spool.read(r.chunk, func(record arrow.RecordBatch) error { return emit(rows.Batch{Record: record}) })
}
