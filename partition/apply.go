package partition

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/murmur3"

	"github.com/lakeqlgo/lakeql-go/internal/base/decimalbytes"
)

const (
	microsPerHour = int64(time.Hour / time.Microsecond)
	microsPerDay  = 24 * microsPerHour
)

// Apply returns the partition value of each row of column, which has the Arrow type that
// schema.Type.Arrow gives. The values are dates for Day, ints for Bucket and for Year, Month and Hour
// (counted from 1970), and otherwise of column's type. The result is null where column is, and may
// share its memory. It needs no Release. A row that [Field.Overflows] lists is an error.
func (f Field) Apply(column arrow.Array) (arrow.Array, error) {
	if err := f.checkNumber(); err != nil {
		return nil, err
	}
	if rows := f.Overflows(column); len(rows) > 0 {
		return nil, fmt.Errorf("cannot partition by %s: the partition value of %s is out of range", f, column.ValueStr(rows[0]))
	}
	var result arrow.Array
	switch {
	case f.Transform == Identity:
		column.Retain()
		result = column
	case f.Transform == Bucket:
		result = bucket(column, uint32(f.N))
	case f.Transform == Truncate:
		result = truncate(column, f.N)
	case f.Transform.ofTime():
		result = countTime(column, f.Transform)
	}
	if result == nil {
		return nil, fmt.Errorf("cannot partition by %s: the column has type %s", f, column.DataType())
	}
	return result, nil
}

// mapRows returns an array with value(row) for each row of column that is not null.
func mapRows[T arrow.FixedWidthType](column arrow.Array, resultType arrow.DataType, value func(row int) T) arrow.Array {
	// The result starts at the same bit of a byte as the column, so that they can share a bitmap.
	offset := column.Data().Offset()
	lead, nulls := offset%8, column.NullN()
	values := make([]T, lead+column.Len())
	for row := range column.Len() {
		if nulls == 0 || column.IsValid(row) {
			values[lead+row] = value(row)
		}
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	if nulls > 0 {
		buffers[0] = memory.NewBufferBytes(column.NullBitmapBytes()[offset/8:])
	}
	return array.MakeFromData(array.NewData(resultType, column.Len(), buffers, nil, nulls, lead))
}

func floorMod[T int32 | int64](value, divisor T) T {
	rest := value % divisor
	if rest < 0 {
		rest += divisor
	}
	return rest
}

func floorDiv(value, divisor int64) int64 {
	if value%divisor < 0 {
		return value/divisor - 1
	}
	return value / divisor
}

func countTime(column arrow.Array, unit Transform) arrow.Array {
	var day func(row int) int64
	switch c := column.(type) {
	case *array.Date32:
		day = func(row int) int64 { return int64(c.Value(row)) }
	case *array.Timestamp:
		if c.DataType().(*arrow.TimestampType).Unit != arrow.Microsecond {
			return nil
		}
		if unit == Hour {
			return mapRows(c, arrow.PrimitiveTypes.Int32, func(row int) int32 {
				return int32(floorDiv(int64(c.Value(row)), microsPerHour))
			})
		}
		day = func(row int) int64 { return floorDiv(int64(c.Value(row)), microsPerDay) }
	}
	if day == nil || unit == Hour {
		return nil
	}
	if unit == Day {
		return mapRows(column, arrow.FixedWidthTypes.Date32, func(row int) int32 { return int32(day(row)) })
	}
	return mapRows(column, arrow.PrimitiveTypes.Int32, func(row int) int32 {
		year, month, _ := time.Unix(day(row)*24*60*60, 0).UTC().Date()
		if unit == Year {
			return int32(year - 1970)
		}
		return int32((year-1970)*12 + int(month) - 1)
	})
}

func bucket(column arrow.Array, buckets uint32) arrow.Array {
	hash := hasher(column)
	if hash == nil {
		return nil
	}
	return mapRows(column, arrow.PrimitiveTypes.Int32, func(row int) int32 {
		return int32(hash(row) & math.MaxInt32 % buckets)
	})
}

// hasher returns Iceberg's 32-bit hash of a row, or nil for a type that has none.
func hasher(column arrow.Array) func(row int) uint32 {
	var scratch [16]byte
	long := func(value int64) uint32 {
		return murmur3.Sum32(binary.LittleEndian.AppendUint64(scratch[:0], uint64(value)))
	}
	switch c := column.(type) {
	case *array.Int32, *array.Date32:
		values := arrow.GetValues[int32](c.Data(), 1)
		return func(row int) uint32 { return long(int64(values[row])) }
	case *array.Int64, *array.Time64, *array.Timestamp:
		values := arrow.GetValues[int64](c.Data(), 1)
		return func(row int) uint32 { return long(values[row]) }
	case *array.String:
		return func(row int) uint32 { return murmur3.StringSum32(c.Value(row)) }
	case *array.Binary:
		return func(row int) uint32 { return murmur3.Sum32(c.Value(row)) }
	case *extensions.UUIDArray:
		ids := c.Storage().(*array.FixedSizeBinary)
		return func(row int) uint32 { return murmur3.Sum32(ids.Value(row)) }
	case *array.Decimal128:
		return func(row int) uint32 {
			return murmur3.Sum32(decimalbytes.Shortest(decimalbytes.Append(scratch[:0], c.Value(row))))
		}
	}
	return nil
}

func truncate(column arrow.Array, width int) arrow.Array {
	switch c := column.(type) {
	case *array.Int32:
		return mapRows(c, c.DataType(), func(row int) int32 { return c.Value(row) - floorMod(c.Value(row), int32(width)) })
	case *array.Int64:
		return mapRows(c, c.DataType(), func(row int) int64 { return c.Value(row) - floorMod(c.Value(row), int64(width)) })
	case *array.Decimal128:
		divisor := big.NewInt(int64(width))
		return mapRows(c, c.DataType(), func(row int) decimal128.Num {
			rest := c.Value(row).BigInt()
			return c.Value(row).Sub(decimal128.FromI64(rest.Mod(rest, divisor).Int64()))
		})
	case *array.String:
		return mapText(c, func(row int) string { return firstRunes(c.Value(row), width) })
	case *array.Binary:
		return mapText(c, func(row int) string { return c.ValueString(row)[:min(width, c.ValueLen(row))] })
	}
	return nil
}

func mapText(column arrow.Array, value func(row int) string) arrow.Array {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, column.DataType().(arrow.BinaryDataType))
	builder.Reserve(column.Len())
	for row := range column.Len() {
		if column.IsNull(row) {
			builder.AppendNull()
		} else {
			builder.AppendString(value(row))
		}
	}
	return array.MakeFromData(builder.NewArray().Data())
}

func firstRunes(text string, count int) string {
	end := 0
	for ; count > 0 && end < len(text); count-- {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end]
}
