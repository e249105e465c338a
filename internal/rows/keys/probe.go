package keys

import (
	"context"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"
)

// Probe finds the rows whose key is in a Set. Against a set that fits in memory it looks each key
// up at once; otherwise it spills them too, and joins the two shard by shard.
type Probe struct {
	set      *Set
	encoders sync.Pool
	log      shards

	mu   sync.Mutex
	hits *roaring64.Bitmap
}

// NewProbe starts a search. The caller closes it.
func (s *Set) NewProbe() *Probe {
	return &Probe{set: s, hits: roaring64.New(), encoders: sync.Pool{New: func() any { return &encoder{} }}}
}

// Add takes the key columns of some rows, which the caller numbers from first. It is safe for
// concurrent use.
func (p *Probe) Add(columns []arrow.Array, first uint64) error {
	whole, err := p.set.resident()
	if err != nil {
		return err
	}
	keys := p.encoders.Get().(*encoder)
	defer p.encoders.Put(keys)
	if err := keys.encode(columns, nil); err != nil {
		return err
	}
	if whole == nil {
		return p.log.add(keys, first, nil)
	}
	var hits []uint64
	for row := range keys.rows() {
		key := keys.key(row)
		if hash := xxh3.Hash(key); p.set.sieve.passes(hash) && whole.has(key, hash) {
			hits = append(hits, first+uint64(row))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hits.AddMany(hits)
	return nil
}

// AddHits takes rows that are known to have a key of the set, by their distance from first.
func (p *Probe) AddHits(first uint64, rows []uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range rows {
		p.hits.Add(first + uint64(row))
	}
}

// Hits follows the last Add, and returns the numbers of the rows whose key is in the set.
func (p *Probe) Hits(ctx context.Context) (*roaring64.Bitmap, error) {
	if waiting, _ := p.log.total(); waiting == 0 {
		return p.hits, nil
	}
	return p.hits, p.set.piecewise(ctx, func(uint64) {}, func(shard int, piece *table) error {
		return p.log.each(shard, func(key []byte, hash uint64, r rank) {
			if piece.has(key, hash) {
				p.hits.Add(r.row)
			}
		})
	})
}

// Close frees the temporary file.
func (p *Probe) Close() error { return p.log.spilled.Close() }
