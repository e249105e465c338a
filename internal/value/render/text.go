// Package render spells values as text and as JSON, so that reading them back loses nothing. It
// takes the Arrow types that package schema uses.
package render

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

// EndOfDay stands for the time 24:00:00, which PostgreSQL has. The greatest and the least date and
// timestamp stand for its infinities.
const EndOfDay arrow.Time64 = 86400e6

// NaN stands for the decimal that is not a number. It is beyond every precision.
var NaN = decimal128.New(math.MaxInt64, math.MaxUint64)

// Text appends a value that is not null: times as in ISO 8601, binary in hexadecimal, NaN and the
// infinities by name, and nested values as JSON.
func Text(dst []byte, column arrow.Array, row int) []byte {
	switch c := column.(type) {
	case *array.String:
		return append(dst, c.Value(row)...)
	case *array.Int64:
		return integer(dst, c.Value(row))
	case *array.Int32:
		return integer(dst, int64(c.Value(row)))
	case *array.Float64:
		return float(dst, c.Value(row), 64)
	case *array.Float32:
		return float(dst, float64(c.Value(row)), 32)
	case *array.Boolean:
		return strconv.AppendBool(dst, c.Value(row))
	case *array.Decimal128:
		if c.Value(row) == NaN {
			return append(dst, "NaN"...)
		}
		return decimal(dst, c.Value(row), int(c.DataType().(*arrow.Decimal128Type).Scale))
	case *array.Date32:
		if name := infinity(int64(c.Value(row)), math.MaxInt32); name != "" {
			return append(dst, name...)
		}
		return date(dst, int64(c.Value(row)))
	case *array.Time64:
		if c.Value(row) == EndOfDay {
			return append(dst, "24:00:00"...)
		}
		_, within := split(int64(c.Value(row)))
		return clock(dst, within)
	case *array.Timestamp:
		if name := infinity(int64(c.Value(row)), math.MaxInt64); name != "" {
			return append(dst, name...)
		}
		days, within := split(int64(c.Value(row)))
		dst = clock(append(date(dst, days), 'T'), within)
		if c.DataType().(*arrow.TimestampType).TimeZone != "" {
			dst = append(dst, 'Z')
		}
		return dst
	case *array.Binary:
		return hex.AppendEncode(dst, c.Value(row))
	case *extensions.UUIDArray:
		return append(dst, c.Value(row).String()...)
	case *extensions.JSONArray:
		return Text(dst, c.Storage(), row)
	case *array.Struct, *array.List, *array.Map:
		return JSON(dst, column, row)
	}
	return append(dst, column.ValueStr(row)...)
}

func infinity(value, most int64) string {
	switch value {
	case most:
		return "infinity"
	case -most - 1:
		return "-infinity"
	}
	return ""
}
