package keys

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"
)

// Encoded is the keys of one batch as bytes, which are equal and sort just as the keys do. Null sorts first.
type Encoded struct{ keys encoder }

// Encode takes a batch's key columns, in place of those before.
func (e *Encoded) Encode(columns []arrow.Array) error { return e.keys.encode(columns, nil) }

// Key returns a row's key. It is good until the next Encode.
func (e *Encoded) Key(row int) []byte { return e.keys.key(row) }

// Index numbers distinct keys from 0, in memory.
type Index struct{ table table }

// NewIndex returns an index with room for so many keys.
func NewIndex(keys int) *Index {
	x := &Index{}
	x.table.reset(keys)
	return x
}

// Add returns the number of an encoded key, which it adds if need be.
func (x *Index) Add(key []byte) int {
	hash := xxh3.Hash(key)
	if number, _ := x.table.find(key, hash); number >= 0 {
		return number
	}
	x.table.put(key, hash, rank{})
	return x.Len() - 1
}

// Find returns the number of an encoded key, or -1.
func (x *Index) Find(key []byte) int {
	number, _ := x.table.find(key, xxh3.Hash(key))
	return number
}

// Len returns how many keys there are.
func (x *Index) Len() int { return len(x.table.entries) }

// Holding appends the rows whose key is in the set. Of a set that does not fit in memory, that is every row.
func (s *Set) Holding(rows []int, e *Encoded) []int {
	whole, _ := s.resident() // without the table, the answer is still true
	for row := range e.keys.rows() {
		key := e.keys.key(row)
		if hash := xxh3.Hash(key); whole == nil || s.sieve.passes(hash) && whole.has(key, hash) {
			rows = append(rows, row)
		}
	}
	return rows
}
