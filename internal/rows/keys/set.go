// Package keys compares the keys of a load, exactly and in bounded memory. What does not fit in the
// memory given goes to an unnamed temporary file. Beyond that it holds at most a bit for each row.
package keys

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Set is the distinct keys of an input. It is filled first and asked afterwards; either may be done
// from several goroutines. In a Set, null equals null.
type Set struct {
	columns schema.Schema
	// tableRoom is how many bytes a hash table may take.
	tableRoom int64
	log       shards

	mu     sync.Mutex
	ranges []span

	loading sync.Once
	whole   *table // all keys, if they fit
	sieve   sieve
	loadErr error

	sorting sync.Once
	sorted  []int32 // whole's entries in the order of their keys

	places     sync.Map // a Part, to what Found was told of it
	foundBytes atomic.Int64
	wider      *Set
}

// NewSet returns an empty set of keys with these columns. The caller closes it.
func NewSet(columns schema.Schema, memory int64) *Set {
	s := &Set{columns: columns, tableRoom: min(max(memory*3/4, 1<<10), 1<<32), ranges: make([]span, len(columns))}
	s.log.spilled.Room = memory / 4
	return s
}

// Add adds the keys of a batch, given its key columns.
func (s *Set) Add(columns []arrow.Array) error { return s.add(&encoder{}, columns, 0, nil) }

func (s *Set) add(keys *encoder, columns []arrow.Array, first uint64, orders []int64) error {
	ranges := make([]span, len(columns))
	if err := keys.encode(columns, ranges); err != nil || keys.rows() == 0 {
		return err
	}
	s.mu.Lock()
	for i, r := range ranges {
		s.ranges[i].widen(r.low)
		s.ranges[i].widen(r.high)
	}
	s.mu.Unlock()
	return s.log.add(keys, first, orders)
}

// Empty reports whether the set has no key.
func (s *Set) Empty() bool { return s.ranges[0].low == nil }

// Close frees the temporary file.
func (s *Set) Close() error { return s.log.spilled.Close() }

// resident returns a table of all keys, or nil if they do not fit.
func (s *Set) resident() (*table, error) {
	s.loading.Do(func() {
		keys, weight := s.log.total()
		if weight > s.tableRoom {
			return
		}
		whole := &table{}
		whole.reset(keys)
		s.sieve = newSieve(keys)
		put := func(key []byte, hash uint64, r rank) {
			whole.put(key, hash, r)
			s.sieve.add(hash)
		}
		for i := range shardCount {
			if s.loadErr = s.log.each(i, put); s.loadErr != nil {
				return
			}
		}
		s.whole = whole
	})
	return s.whole, s.loadErr
}

// piecewise loads the keys into a table a piece at a time, and calls loaded after each. A piece is
// a shard, or a share of one that is too large. superseded gets each row that a later one replaces.
func (s *Set) piecewise(ctx context.Context, superseded func(row uint64), loaded func(shard int, piece *table) error) error {
	var piece table
	for i := range shardCount {
		part := &s.log.parts[i]
		passes := int((part.weight + s.tableRoom - 1) / s.tableRoom)
		for pass := range passes {
			if err := ctx.Err(); err != nil {
				return err
			}
			piece.reset(part.keys / passes)
			err := s.log.each(i, func(key []byte, hash uint64, r rank) {
				if passes > 1 && passOf(hash, uint64(passes)) != pass {
					return
				}
				if loser, repeated := piece.put(key, hash, r); repeated {
					superseded(loser.row)
				}
			})
			if err == nil {
				err = loaded(i, &piece)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
