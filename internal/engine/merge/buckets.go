package merge

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// batches emits some rows in order. Emit may keep a batch if it retains it.
type batches func(emit func(arrow.RecordBatch) error) error

// pile is batches that wait in a spill buffer.
type pile struct {
	buffer      *spill.Buffer
	pieces      []spill.Piece
	rows, bytes int64
}

func (p *pile) add(record arrow.RecordBatch) error {
	var data bytes.Buffer
	stream := ipc.NewWriter(&data, ipc.WithSchema(record.Schema()))
	if err := errors.Join(stream.Write(record), stream.Close()); err != nil {
		return err
	}
	piece, err := p.buffer.Put(data.Bytes())
	p.pieces, p.rows, p.bytes = append(p.pieces, piece), p.rows+record.NumRows(), p.bytes+int64(piece.Size)
	return err
}

func (p *pile) each(emit func(arrow.RecordBatch) error) error {
	for _, piece := range p.pieces {
		stream, err := ipc.NewReader(p.buffer.Reader(piece))
		if err != nil {
			return err
		}
		record, err := stream.Read()
		if err != nil {
			return err
		}
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}

// dealer deals rows into piles by their keys, and keeps their order within each.
type dealer struct {
	workers int
	piles   []pile
	// held are the batches that picks name, by pile.
	held      []arrow.RecordBatch
	heldBytes int64
	picks     [][]batch.Pick
}

// deal returns so many piles. The rows of one key, and of the keys that it has moved between, share one.
func (r *Round) deal(ctx context.Context, from batches, key keys.Paths, count int) ([]pile, error) {
	d := dealer{workers: r.Workers, piles: make([]pile, count), picks: make([][]batch.Pick, count)}
	for i := range d.piles {
		d.piles[i].buffer = &r.dealt
	}
	var encoded keys.Encoded
	err := from(func(record arrow.RecordBatch) error {
		if err := errors.Join(ctx.Err(), encoded.Encode(key.Values(record.Columns()))); err != nil {
			return err
		}
		for row := range int(record.NumRows()) {
			// The low half of the hash is left to the tables of keys.
			i := xxh3.Hash(r.moves.root(encoded.Key(row))) >> 32 % uint64(count)
			d.picks[i] = append(d.picks[i], batch.Pick{Source: int32(len(d.held)), Row: int32(row)})
		}
		d.hold(record)
		if d.heldBytes < r.room()/2 { // a flush holds them twice
			return nil
		}
		return d.flush()
	})
	if err != nil {
		return nil, err
	}
	return d.piles, d.flush()
}

func (d *dealer) hold(record arrow.RecordBatch) {
	record.Retain()
	d.held = append(d.held, record)
	for _, column := range record.Columns() {
		d.heldBytes += convert.Size(column, 0, column.Len())
	}
}

func (d *dealer) flush() error {
	if len(d.held) == 0 {
		return nil
	}
	layout := d.held[0].Schema()
	columns := make([][]arrow.Array, len(d.piles))
	for n := range columns {
		columns[n] = make([]arrow.Array, layout.NumFields())
	}
	// The piles take their parts of a column one after another, while that is in the processor's cache.
	inParallel(d.workers, layout.NumFields(), func(i int) {
		sources := make([]arrow.Array, len(d.held))
		for j, record := range d.held {
			sources[j] = record.Column(i)
		}
		kind := layout.Field(i).Type
		for n, picks := range d.picks {
			if len(picks) > 0 {
				columns[n][i] = batch.Gather(kind, sources, picks)
			}
		}
	})
	for n, picks := range d.picks {
		if len(picks) == 0 {
			continue
		}
		if err := d.piles[n].add(array.NewRecordBatch(layout, columns[n], int64(len(picks)))); err != nil {
			return err
		}
		d.picks[n] = picks[:0]
	}
	d.held, d.heldBytes = nil, 0
	return nil
}

// inParallel calls step with each number below count, on so many goroutines.
func inParallel(workers, count int, step func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
			step(i - 1)
		}
	}
	var others sync.WaitGroup
	for range min(workers, count) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// moves joins the keys between which rows have moved into sets. All links come before any root is asked for.
type moves struct {
	mu      sync.Mutex
	parents map[string]string
}

func (m *moves) link(from, to []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.parents == nil {
		m.parents = map[string]string{}
	}
	if a, b := string(m.root(from)), string(m.root(to)); a != b {
		m.parents[b] = a
	}
}

// root returns the key that stands for a key's set, and shortens the way to it.
func (m *moves) root(key []byte) []byte {
	for {
		parent, ok := m.parents[string(key)]
		if !ok {
			return key
		}
		if above, ok := m.parents[parent]; ok {
			m.parents[string(key)], parent = above, above
		}
		key = []byte(parent)
	}
}
