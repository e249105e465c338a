package keys

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// A key is its columns' encodings, one after another. Two keys are equal just when their bytes are,
// and sort as their bytes do; no value's encoding is the start of another's.
const (
	null    = 0
	present = 1
	signBit = 1 << 63
)

// appender appends the encoding of one row's value, which is not null.
type appender func(dst []byte, row int) []byte

func appenderOf(column arrow.Array) (appender, error) {
	switch column := column.(type) {
	case array.ExtensionArray:
		return appenderOf(column.Storage())
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return appendBool(dst, column.Value(row)) }, nil
	case *array.Int32, *array.Date32:
		return integers(arrow.GetValues[int32](column.Data(), 1)), nil
	case *array.Int64, *array.Time64, *array.Timestamp:
		return integers(arrow.GetValues[int64](column.Data(), 1)), nil
	case *array.Float32:
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(column.Value(row))) }, nil
	case *array.Float64:
		return func(dst []byte, row int) []byte { return appendFloat(dst, column.Value(row)) }, nil
	case *array.Decimal128:
		return func(dst []byte, row int) []byte { return appendDecimal(dst, column.Value(row)) }, nil
	case *array.String:
		offsets, data := column.ValueOffsets(), column.ValueBytes()
		return func(dst []byte, row int) []byte {
			return appendBytes(dst, data[offsets[row]-offsets[0]:offsets[row+1]-offsets[0]])
		}, nil
	case *array.Binary:
		return func(dst []byte, row int) []byte { return appendBytes(dst, column.Value(row)) }, nil
	case *array.FixedSizeBinary:
		return func(dst []byte, row int) []byte { return appendBytes(dst, column.Value(row)) }, nil
	}
	return nil, errs.Config("a column of type %s cannot be part of a key", column.DataType())
}

func integers[T int32 | int64](values []T) appender {
	return func(dst []byte, row int) []byte { return appendInt(dst, int64(values[row])) }
}

func appendBool(dst []byte, value bool) []byte {
	if value {
		return append(dst, present, 1)
	}
	return append(dst, present, 0)
}

func appendInt(dst []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, present), uint64(value)^signBit)
}

// appendFloat makes all NaNs one key, and both zeros one key, as GROUP BY does. NaN sorts last.
func appendFloat(dst []byte, value float64) []byte {
	switch {
	case math.IsNaN(value):
		value = math.NaN()
	case value == 0:
		value = 0
	}
	bits := int64(math.Float64bits(value))
	if bits < 0 {
		bits ^= math.MaxInt64
	}
	return appendInt(dst, bits)
}

func appendDecimal(dst []byte, value decimal128.Num) []byte {
	return binary.BigEndian.AppendUint64(appendInt(dst, value.HighBits()), value.LowBits())
}

// appendBytes ends the value with 0 0, and writes a 0 within it as 0 255.
func appendBytes(dst, value []byte) []byte {
	dst = append(dst, present)
	for {
		zero := bytes.IndexByte(value, 0)
		if zero < 0 {
			return append(append(dst, value...), 0, 0)
		}
		dst, value = append(append(dst, value[:zero]...), 0, 255), value[zero+1:]
	}
}

// encoder holds the keys of one batch, in buffers that it reuses.
type encoder struct {
	data []byte
	ends []int
}

// encode takes the keys of a batch, and widens each column's range, if given, to hold its values.
func (e *encoder) encode(columns []arrow.Array, ranges []span) error {
	appenders, hasNulls := make([]appender, len(columns)), make([]bool, len(columns))
	for i, column := range columns {
		var err error
		if appenders[i], err = appenderOf(column); err != nil {
			return err
		}
		hasNulls[i] = column.NullN() > 0
	}
	data, ends := e.data[:0], e.ends[:0]
	for row := range columns[0].Len() {
		for i, add := range appenders {
			start := len(data)
			if hasNulls[i] && columns[i].IsNull(row) {
				data = append(data, null)
			} else {
				data = add(data, row)
			}
			if ranges != nil {
				ranges[i].widen(data[start:])
			}
		}
		ends = append(ends, len(data))
	}
	e.data, e.ends = data, ends
	return nil
}

func (e *encoder) rows() int { return len(e.ends) }

func (e *encoder) key(row int) []byte {
	if row == 0 {
		return e.data[:e.ends[0]]
	}
	return e.data[e.ends[row-1]:e.ends[row]]
}
