package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeqlgo/lakeql-go/internal/base/decimalbytes"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// appendValues appends the values of a leaf's open slots.
func (v *view) appendValues(dst []byte, s *slots) []byte {
	if len(s.rows) == 0 {
		return dst
	}
	width := v.leaf.width
	if width == 0 {
		return v.appendStrings(dst, s)
	}
	dst, out := extend(dst, len(s.rows)*width)
	switch {
	case v.leaf.physical == booleanType:
		for i, row := range s.rows {
			bit := uint(v.offset) + uint(row)
			out[i] = v.values[bit/8] >> (bit % 8) & 1
		}
	case v.Type.Kind == schema.Decimal:
		gatherDecimals(out, arrow.GetData[decimal128.Num](v.values)[v.offset:], s.rows, width)
	case s.dense:
		copy(out, v.values[v.offset*width:])
	case width == 4:
		gather[uint32](out, v.values[v.offset*width:], s.rows)
	case width == 8:
		gather[uint64](out, v.values[v.offset*width:], s.rows)
	default:
		gather[decimal128.Num](out, v.values[v.offset*width:], s.rows) // any 16 bytes
	}
	return dst
}

// extend lengthens dst by size bytes, and returns those too.
func extend(dst []byte, size int) (whole, added []byte) {
	whole = slices.Grow(dst, size)[:len(dst)+size]
	return whole, whole[len(dst):]
}

func gather[T uint32 | uint64 | decimal128.Num](out, values []byte, rows []int32) {
	to, from := arrow.GetData[T](out)[:len(rows)], arrow.GetData[T](values)
	for i, row := range rows {
		to[i] = from[row]
	}
}

func gatherDecimals(out []byte, values []decimal128.Num, rows []int32, width int) {
	var scratch [16]byte
	for i, row := range rows {
		switch width {
		case 4:
			arrow.GetData[uint32](out)[i] = uint32(values[row].LowBits())
		case 8:
			arrow.GetData[uint64](out)[i] = values[row].LowBits()
		default:
			copy(out[i*width:], decimalbytes.Append(scratch[:0], values[row])[16-width:])
		}
	}
}

func (v *view) appendStrings(dst []byte, s *slots) []byte {
	dst, out := extend(dst, 4*len(s.rows))
	lengths, offsets, values, size := arrow.GetData[int32](out)[:len(s.rows)], v.offsets, v.values, 0
	for i, row := range s.rows {
		length := offsets[row+1] - offsets[row]
		lengths[i], size = length, size+int(length)
	}
	if s.dense {
		return append(dst, values[offsets[0]:offsets[len(s.rows)]]...)
	}
	// A short string is moved with whatever follows it, which is quicker than a call to copy.
	const short = 16
	dst, out = extend(dst, size+short)
	at := 0
	for i, row := range s.rows {
		start, length := int(offsets[row]), int(lengths[i])
		if length <= short && start+short <= len(values) {
			*(*[short]byte)(out[at:]) = [short]byte(values[start:])
		} else {
			copy(out[at:], values[start:start+length])
		}
		at += length
	}
	return dst[:len(dst)-short]
}
