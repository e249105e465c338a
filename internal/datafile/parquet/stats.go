package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/decimalbytes"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// longestBound is how many characters of a string a row group's bounds have. It leaves room for the
// longest key of an object store, so the bounds of a position-delete file are exact.
const longestBound = 2048

// Stats describes a leaf's values in a row group or a file.
type Stats struct {
	// Values counts nulls and NaNs too.
	Bytes, Values, Nulls, NaNs int64
	// Min and Max are in PLAIN encoding, without a length. They hold only if Bounded.
	Min, Max []byte
	// Loose means that Min or Max may have been shortened, and so be none of the values.
	Loose bool
}

// Bounded reports whether there is a value other than null and NaN.
func (s *Stats) Bounded() bool { return s.Values > s.Nulls+s.NaNs }

func (s *Stats) setBounds(least, greatest []byte) {
	s.Min, s.Max = append(s.Min[:0], least...), append(s.Max[:0], greatest...)
}

// boundFixed bounds values of one width.
func (s *Stats) boundFixed(leaf *Leaf, data []byte) {
	switch leaf.physical {
	case booleanType:
		s.boundBooleans(data)
	case int32Type:
		boundIntegers(s, arrow.GetData[int32](data))
	case int64Type:
		boundIntegers(s, arrow.GetData[int64](data))
	case floatType:
		boundFloats(s, arrow.GetData[float32](data))
	case doubleType:
		boundFloats(s, arrow.GetData[float64](data))
	default:
		s.boundStrings(leaf, encoding.Strings{Lengths: slices.Repeat([]int32{int32(leaf.width)}, len(data)/leaf.width), Data: data})
	}
}

func (s *Stats) boundBooleans(flags []byte) {
	s.setBounds([]byte{1}, []byte{0})
	if bytes.IndexByte(flags, 0) >= 0 {
		s.Min[0] = 0
	}
	if bytes.IndexByte(flags, 1) >= 0 {
		s.Max[0] = 1
	}
}

func boundIntegers[T int32 | int64](s *Stats, values []T) {
	least, greatest := values[0], values[0]
	for _, v := range values {
		least, greatest = min(least, v), max(greatest, v)
	}
	s.setBounds(arrow.GetBytes([]T{least}), arrow.GetBytes([]T{greatest}))
}

func boundFloats[T float32 | float64](s *Stats, values []T) {
	least, greatest := T(math.Inf(1)), T(math.Inf(-1))
	for _, v := range values {
		if v >= least && v <= greatest {
			continue
		}
		if math.IsNaN(float64(v)) {
			s.NaNs++
		} else {
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	// Some readers put -0 before 0 and some do not, so a bound of zero covers both.
	if least == 0 {
		least = T(math.Copysign(0, -1))
	}
	if greatest == 0 {
		greatest = 0
	}
	s.setBounds(arrow.GetBytes([]T{least}), arrow.GetBytes([]T{greatest}))
}

func (s *Stats) boundStrings(leaf *Leaf, values encoding.Strings) {
	compare, sign := leaf.order(), uint64(0)
	if leaf.Type.Kind == schema.Decimal {
		sign = 1 << 63
	}
	least := values.Data[:values.Lengths[0]]
	greatest, data := least, values.Data
	// The first eight bytes settle most comparisons.
	leastHead := head(least) ^ sign
	greatestHead := leastHead
	for _, length := range values.Lengths {
		value := data[:length]
		if h := head(value) ^ sign; h <= leastHead && compare(value, least) < 0 {
			least, leastHead = value, h
		} else if h >= greatestHead && compare(value, greatest) > 0 {
			greatest, greatestHead = value, h
		}
		data = data[length:]
	}
	s.Loose = max(len(least), len(greatest)) > longestBound
	s.setBounds(leaf.shorten(least, greatest, longestBound))
}

// head returns the first eight bytes of value, padded with zeros, as a number.
func head(value []byte) uint64 {
	if cap(value) < 8 {
		value = append(make([]byte, 0, 8), value...)
	}
	return binary.BigEndian.Uint64(value[:8]) &^ (math.MaxUint64 >> (8 * uint(len(value))))
}

// order returns the comparison of the leaf's values, in PLAIN encoding.
func (l *Leaf) order() func(a, b []byte) int {
	switch {
	case l.physical == int32Type:
		return compareAs[int32]
	case l.physical == int64Type:
		return compareAs[int64]
	case l.physical == floatType:
		return compareAs[float32]
	case l.physical == doubleType:
		return compareAs[float64]
	case l.Type.Kind == schema.Decimal:
		return func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) }
	}
	return bytes.Compare
}

func compareAs[T int32 | int64 | float32 | float64](a, b []byte) int {
	return cmp.Compare(arrow.GetData[T](a)[0], arrow.GetData[T](b)[0])
}

func (s *Stats) merge(leaf *Leaf, other *Stats) {
	if compare := leaf.order(); other.Bounded() {
		if !s.Bounded() || compare(other.Min, s.Min) < 0 {
			s.Min = append(s.Min[:0], other.Min...)
		}
		if !s.Bounded() || compare(other.Max, s.Max) > 0 {
			s.Max = append(s.Max[:0], other.Max...)
		}
	}
	s.Loose = s.Loose || other.Loose
	s.Bytes, s.Values, s.Nulls, s.NaNs = s.Bytes+other.Bytes, s.Values+other.Values, s.Nulls+other.Nulls, s.NaNs+other.NaNs
}

// IcebergBounds returns copies of the bounds in Iceberg's binary form, those of strings and binaries
// shortened to length. s must be Bounded.
func (l *Leaf) IcebergBounds(s *Stats, length int) (lower, upper []byte) {
	lower, upper = l.shorten(s.Min, s.Max, length)
	lower, upper = append([]byte{}, lower...), append([]byte{}, upper...)
	if l.Type.Kind != schema.Decimal {
		return lower, upper
	}
	if l.physical != fixedType {
		slices.Reverse(lower)
		slices.Reverse(upper)
	}
	return decimalbytes.Shortest(lower), decimalbytes.Shortest(upper)
}

// shorten returns bounds of at most length characters (of a binary, bytes) that enclose the given
// ones. An upper bound stays whole if nothing that short is above it.
func (l *Leaf) shorten(lower, upper []byte, length int) (_, _ []byte) {
	switch l.Type.Kind {
	case schema.String:
		if start := firstRunes(upper, length); len(start) < len(upper) {
			upper = nextString(start, upper)
		}
		lower = firstRunes(lower, length)
	case schema.Binary:
		if len(upper) > length {
			upper = nextBinary(upper[:length], upper)
		}
		lower = lower[:min(length, len(lower))]
	}
	return lower, upper
}

func firstRunes(text []byte, count int) []byte {
	if len(text) <= count {
		return text
	}
	end := 0
	for ; count > 0 && end < len(text); count-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// nextString returns a string above all that begin with start, or else whole.
func nextString(start, whole []byte) []byte {
	for len(start) > 0 {
		last, size := utf8.DecodeLastRune(start)
		start = start[:len(start)-size]
		// Java orders strings by UTF-16 units, which agree with UTF-8 as long as the step does not
		// cross the surrogates or leave the basic plane.
		if last != utf8.RuneError && last != 0xFFFF && utf8.ValidRune(last+1) {
			return utf8.AppendRune(slices.Clip(start), last+1)
		}
	}
	return whole
}

func nextBinary(start, whole []byte) []byte {
	for i, b := range slices.Backward(start) {
		if b < 0xff {
			return append(start[:i:i], b+1)
		}
	}
	return whole
}
