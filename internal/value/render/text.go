// Package render spells values as text and as JSON, so that reading them back loses nothing. It
// takes the Arrow types that package schema uses.
package render

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

const clock = "15:04:05.999999"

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
		return strconv.AppendInt(dst, c.Value(row), 10)
	case *array.Int32:
		return strconv.AppendInt(dst, int64(c.Value(row)), 10)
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
		return decimal(dst, c.Value(row).BigInt(), int(c.DataType().(*arrow.Decimal128Type).Scale))
	case *array.Date32:
		if name := infinity(int64(c.Value(row)), math.MaxInt32); name != "" {
			return append(dst, name...)
		}
		return time.Unix(int64(c.Value(row))*86400, 0).UTC().AppendFormat(dst, time.DateOnly)
	case *array.Time64:
		if c.Value(row) == EndOfDay {
			return append(dst, "24:00:00"...)
		}
		return time.UnixMicro(int64(c.Value(row))).UTC().AppendFormat(dst, clock)
	case *array.Timestamp:
		if name := infinity(int64(c.Value(row)), math.MaxInt64); name != "" {
			return append(dst, name...)
		}
		dst = time.UnixMicro(int64(c.Value(row))).UTC().AppendFormat(dst, time.DateOnly+"T"+clock)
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

// float keeps a point or an exponent in every finite number, so that it is read back as one.
func float(dst []byte, value float64, bits int) []byte {
	size := math.Abs(value)
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(value), size >= 1e15, size != 0 && size < 1e-6:
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, value, 'f', -1, bits); !bytes.ContainsRune(dst[start:], '.') {
		dst = append(dst, ".0"...)
	}
	return dst
}

func decimal(dst []byte, unscaled *big.Int, scale int) []byte {
	if unscaled.Sign() < 0 {
		dst = append(dst, '-')
	}
	digits := unscaled.Abs(unscaled).Append(nil, 10)
	if scale <= 0 {
		return append(dst, digits...)
	}
	if short := scale + 1 - len(digits); short > 0 {
		digits = append(bytes.Repeat([]byte{'0'}, short), digits...)
	}
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}
