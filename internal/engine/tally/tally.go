// Package tally finds the keys under which two sets of rows differ, in bounded memory.
package tally

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

const (
	shardCount = 256
	// entryBytes is about what a key takes in a map, beside its label.
	entryBytes = 160
	// headBytes is an entry's side, its two hashes and the length of its label.
	headBytes = 1 + 16 + 16 + 4
)

// Side is one of the two sets.
type Side byte

// The sides.
const (
	Left Side = iota
	Right
)

// Entries is some rows on their way into a Tally.
type Entries struct{ data []byte }

// Add adds a row by the hashes of its key and of all its values. The label only names it.
func (e *Entries) Add(label []byte, key, row xxh3.Uint128) {
	e.data = append(e.data, 0)
	for _, word := range [...]uint64{key.Hi, key.Lo, row.Hi, row.Lo} {
		e.data = binary.LittleEndian.AppendUint64(e.data, word)
	}
	e.data = append(binary.LittleEndian.AppendUint32(e.data, uint32(len(label))), label...)
}

// AddKeyed adds a row whose label is its key.
func (e *Entries) AddKeyed(label []byte, row xxh3.Uint128) { e.Add(label, xxh3.Hash128(label), row) }

func word(entry []byte, i int) uint64 { return binary.LittleEndian.Uint64(entry[1+8*i:]) }

func cut(data []byte) (entry, rest []byte) {
	size := headBytes + int(binary.LittleEndian.Uint32(data[headBytes-4:]))
	return data[:size], data[size:]
}

// Tally is the rows of both sides, in shards by their keys. Add is safe for concurrent use.
type Tally struct {
	memory int64
	spill  spill.Buffer

	mu     sync.Mutex
	rows   int64
	shards [shardCount]shard
}

type shard struct {
	gathered []byte
	pieces   []spill.Piece
	// weight is what a map of all its entries would take.
	weight int64
}

// New returns a Tally that holds about so many bytes. The caller closes it.
func New(memory int64) *Tally { return &Tally{memory: memory, spill: spill.Buffer{Room: memory / 4}} }

// Close frees the temporary file.
func (t *Tally) Close() error { return t.spill.Close() }

// Rows counts those that were added.
func (t *Tally) Rows() int64 { return t.rows }

// Add adds rows to a side.
func (t *Tally) Add(side Side, entries *Entries) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for entry, rest := []byte(nil), entries.data; len(rest) > 0; {
		entry, rest = cut(rest)
		entry[0] = byte(side)
		s := &t.shards[word(entry, 0)%shardCount]
		s.gathered = append(s.gathered, entry...)
		s.weight += int64(entryBytes + len(entry))
		t.rows++
		if int64(len(s.gathered)) < t.memory/8/shardCount {
			continue
		}
		piece, err := t.spill.Put(s.gathered)
		if err != nil {
			return err
		}
		s.gathered, s.pieces = s.gathered[:0], append(s.pieces, piece)
	}
	return nil
}

// balance is one key's rows. Their hashes are added for the left side, and taken away for the right.
type balance struct {
	label  string
	counts [2]int64
	sum    [2]uint64
}

// Differences calls differ for each key whose rows are not the same on both sides, with their numbers.
func (t *Tally) Differences(ctx context.Context, differ func(label string, left, right int64)) error {
	var scratch []byte
	for i := range t.shards {
		s := &t.shards[i]
		passes := uint64(s.weight/(t.memory/2)) + 1
		for pass := range passes {
			balances := map[xxh3.Uint128]*balance{}
			for _, piece := range append(s.pieces, spill.Piece{Data: append([]byte{}, s.gathered...)}) {
				data, err := t.spill.Get(piece, &scratch)
				if err != nil {
					return err
				}
				weigh(balances, data, pass, passes)
			}
			for _, b := range balances {
				if b.counts[Left] != b.counts[Right] || b.sum != [2]uint64{} {
					differ(b.label, b.counts[Left], b.counts[Right])
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func weigh(balances map[xxh3.Uint128]*balance, data []byte, pass, passes uint64) {
	for len(data) > 0 {
		var entry []byte
		entry, data = cut(data)
		key := xxh3.Uint128{Hi: word(entry, 0), Lo: word(entry, 1)}
		if key.Lo%passes != pass {
			continue
		}
		b := balances[key]
		if b == nil {
			b = &balance{label: string(entry[headBytes:])}
			balances[key] = b
		}
		sign := 1 - 2*uint64(entry[0])
		b.counts[entry[0]]++
		b.sum[0] += sign * word(entry, 2)
		b.sum[1] += sign * word(entry, 3)
	}
}
