package condition

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// value is one of any type that is not nested, in a form that has the type's order and its equality.
// Strings, bytes and UUIDs are in text, and all else is a number of 128 bits.
type value struct {
	high int64
	low  uint64
	text string
}

func (v value) compare(other value) int {
	if v.high != other.high {
		return cmp.Compare(v.high, other.high)
	}
	if v.low != other.low {
		return cmp.Compare(v.low, other.low)
	}
	return strings.Compare(v.text, other.text)
}

func intValue(n int64) value              { return value{high: n >> 63, low: uint64(n)} }
func boolValue(b bool) value              { return intValue(pick[int64](b, 1, 0)) }
func decimalValue(n decimal128.Num) value { return value{high: n.HighBits(), low: n.LowBits()} }
func (v value) decimal() decimal128.Num   { return decimal128.New(v.high, v.low) }

var nan = intValue(math.MaxInt64)

// floatValue relies on the bits of a positive float growing with it.
func floatValue(f float64) value {
	if math.IsNaN(f) {
		return nan
	}
	size := int64(math.Float64bits(math.Abs(f)))
	return intValue(pick(f < 0, -size, size))
}

func (v value) float() float64 {
	n := int64(v.low)
	return math.Copysign(math.Float64frombits(uint64(max(n, -n))), float64(n))
}

func isFloat(t schema.Type) bool { return t.Kind == schema.Float || t.Kind == schema.Double }

func isExact(t schema.Type) bool {
	return t.Kind == schema.Int || t.Kind == schema.Long || t.Kind == schema.Decimal
}

func tenTo(power int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(power)), nil)
}

// valuesOf returns a function that reads the rows of a column that are not null.
func valuesOf(column arrow.Array) func(row int) value {
	switch c := column.(type) {
	case *array.Boolean:
		return func(row int) value { return boolValue(c.Value(row)) }
	case *array.Int32, *array.Date32:
		numbers := arrow.GetValues[int32](c.Data(), 1)
		return func(row int) value { return intValue(int64(numbers[row])) }
	case *array.Int64, *array.Time64, *array.Timestamp:
		numbers := arrow.GetValues[int64](c.Data(), 1)
		return func(row int) value { return intValue(numbers[row]) }
	case *array.Float32:
		return func(row int) value { return floatValue(float64(c.Value(row))) }
	case *array.Float64:
		return func(row int) value { return floatValue(c.Value(row)) }
	case *array.Decimal128:
		return func(row int) value { return decimalValue(c.Value(row)) }
	case *array.String:
		return func(row int) value { return value{text: c.Value(row)} }
	case *array.Binary:
		return func(row int) value { return value{text: c.ValueString(row)} }
	}
	ids := column.(*extensions.UUIDArray).Storage().(*array.FixedSizeBinary)
	return func(row int) value { return value{text: string(ids.Value(row))} }
}

// arrayOf is the reverse of valuesOf.
func arrayOf(t schema.Type, values []value) arrow.Array {
	builder := array.NewBuilder(memory.DefaultAllocator, t.Arrow())
	for _, v := range values {
		switch b := builder.(type) {
		case *array.BooleanBuilder:
			b.Append(v.low != 0)
		case *array.Int32Builder:
			b.Append(int32(v.low))
		case *array.Date32Builder:
			b.Append(arrow.Date32(v.low))
		case *array.Int64Builder:
			b.Append(int64(v.low))
		case *array.Time64Builder:
			b.Append(arrow.Time64(v.low))
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(v.low))
		case *array.Float32Builder:
			b.Append(float32(v.float()))
		case *array.Float64Builder:
			b.Append(v.float())
		case *array.Decimal128Builder:
			b.Append(v.decimal())
		case *array.StringBuilder:
			b.Append(v.text)
		case *array.BinaryBuilder:
			b.AppendString(v.text)
		case *extensions.UUIDBuilder:
			b.AppendBytes([16]byte([]byte(v.text)))
		}
	}
	return builder.NewArray()
}

// boundValue reads a bound in Iceberg's binary form. One of 4 bytes may be from before its column was
// widened. Some writers give NaN as a bound, which says nothing.
func boundValue(t schema.Type, bound []byte) (_ value, known bool) {
	switch {
	case len(bound) == 0:
		return value{}, false
	case t.Kind == schema.String || t.Kind == schema.Binary || t.Kind == schema.UUID:
		return value{text: string(bound)}, true
	case t.Kind == schema.Boolean:
		return boolValue(bound[0] != 0), true
	case t.Kind == schema.Decimal:
		v := intValue(int64(int8(bound[0])))
		for _, next := range bound[1:] {
			v.high, v.low = v.high<<8|int64(v.low>>56), v.low<<8|uint64(next)
		}
		return v, len(bound) <= 16
	case len(bound) == 4 && isFloat(t):
		v := floatValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(bound))))
		return v, v != nan
	case len(bound) == 8 && isFloat(t):
		v := floatValue(math.Float64frombits(binary.LittleEndian.Uint64(bound)))
		return v, v != nan
	case len(bound) == 4:
		return intValue(int64(int32(binary.LittleEndian.Uint32(bound)))), true
	case len(bound) == 8:
		return intValue(int64(binary.LittleEndian.Uint64(bound))), true
	}
	return value{}, false
}
