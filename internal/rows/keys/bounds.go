package keys

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// span is the least and the greatest encoding of a column. Nil stands for no limit.
type span struct{ low, high []byte }

func (s *span) widen(value []byte) {
	if s.high == nil || bytes.Compare(value, s.high) > 0 {
		s.high = append(s.high[:0], value...)
	}
	if s.low == nil || bytes.Compare(value, s.low) < 0 {
		s.low = append(s.low[:0], value...)
	}
}

// holds reports whether the first value of key lies in the span.
func (s span) holds(key []byte) bool {
	return bytes.Compare(key, s.low) >= 0 && (s.high == nil || bytes.Compare(key, s.high) <= 0 || bytes.HasPrefix(key, s.high))
}

// Bounds are the limits of one key column in some rows, in Iceberg's binary form. Nil means unknown.
type Bounds struct{ Lower, Upper []byte }

// MayHold reports whether rows with these bounds, one for each key column, can have a key of the set.
func (s *Set) MayHold(bounds []Bounds) bool {
	if s.Empty() {
		return false
	}
	var first span
	for i, b := range bounds {
		held := s.ranges[i]
		if held.low[0] == null {
			continue // bounds say nothing about nulls
		}
		kind := s.columns[i].Type.Kind
		limits := span{low: encodeBound(kind, b.Lower), high: encodeBound(kind, b.Upper)}
		if bytes.Compare(held.high, limits.low) < 0 || limits.high != nil && bytes.Compare(held.low, limits.high) > 0 {
			return false
		}
		if i == 0 {
			first = limits
		}
	}
	return s.anyWithin(first)
}

// anyWithin looks for a key whose first column lies in limits. A few old keys beside many new ones
// span the whole table, yet most of its files hold none of them.
func (s *Set) anyWithin(limits span) bool {
	whole, _ := s.resident() // a failure shows in the probe that follows
	if whole == nil {
		return true
	}
	// Entries are in the order of their hashes, so the first few are a fair sample that often saves the sort.
	for i := range min(len(whole.entries), 1024) {
		if limits.holds(whole.key(i)) {
			return true
		}
	}
	s.sorting.Do(func() {
		s.sorted = make([]int32, len(whole.entries))
		for i := range s.sorted {
			s.sorted[i] = int32(i)
		}
		slices.SortFunc(s.sorted, func(a, b int32) int { return bytes.Compare(whole.key(int(a)), whole.key(int(b))) })
	})
	at, _ := slices.BinarySearchFunc(s.sorted, limits.low, func(i int32, low []byte) int { return bytes.Compare(whole.key(int(i)), low) })
	return at < len(s.sorted) && limits.holds(whole.key(int(s.sorted[at])))
}

// encodeBound returns nil for a bound that is missing or of no use. Those of floats leave out NaN.
func encodeBound(kind schema.Kind, bound []byte) []byte {
	if len(bound) == 0 {
		return nil
	}
	switch kind {
	case schema.Boolean:
		return appendBool(nil, bound[0] != 0)
	case schema.String, schema.Binary, schema.UUID:
		return appendBytes(nil, bound)
	case schema.Int, schema.Long, schema.Date, schema.Time, schema.Timestamp, schema.Timestamptz:
		switch len(bound) {
		case 4: // also in a long column that was once an int
			return appendInt(nil, int64(int32(binary.LittleEndian.Uint32(bound))))
		case 8:
			return appendInt(nil, int64(binary.LittleEndian.Uint64(bound)))
		}
	case schema.Decimal:
		if len(bound) <= 16 {
			wide := append(bytes.Repeat([]byte{byte(int8(bound[0]) >> 7)}, 16-len(bound)), bound...)
			return appendDecimal(nil, decimal128.New(int64(binary.BigEndian.Uint64(wide)), binary.BigEndian.Uint64(wide[8:])))
		}
	}
	return nil
}
