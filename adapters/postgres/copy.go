package postgres

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// The binary format of COPY, whose dates and times count from the year 2000.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	nullLength  = math.MaxUint32
	epochDays   = 10957
	epochMicros = epochDays * 86400e6
)

var wire = binary.BigEndian

// Format keeps the input's order, and lets a batch hold a whole chunk: while the server takes one
// worker's, the others encode theirs.
func (dialect) Format() sqlload.Format {
	return sqlload.Format{Encode: encodeRows, MaxBytes: 48 << 20, MaxRows: math.MaxInt, Ordered: true}
}

func (dialect) Send(pending driver.Name, batch []byte) sqlload.Statement {
	return sqlload.Statement{SQL: "COPY " + sqlOf.Name(pending) + " FROM STDIN (FORMAT binary)", Data: batch}
}

func copyIn(ctx context.Context, conn *sql.Conn, statement sqlload.Statement) (count int64, err error) {
	err = conn.Raw(func(raw any) error {
		data := io.MultiReader(strings.NewReader(copyHeader), bytes.NewReader(statement.Data), strings.NewReader(copyTrailer))
		tag, err := raw.(connection).server().CopyFrom(ctx, data, statement.SQL)
		count = tag.RowsAffected()
		return err
	})
	return count, err
}

func encodeRows(record arrow.RecordBatch) sqlload.RowEncoder {
	fields := make([]sqlload.RowEncoder, record.NumCols())
	for i, column := range record.Columns() {
		fields[i] = encodeField(column)
		if value := fields[i]; column.NullN() > 0 {
			fields[i] = func(dst []byte, row int) []byte {
				if column.IsNull(row) {
					return wire.AppendUint32(dst, nullLength)
				}
				return value(dst, row)
			}
		}
	}
	return func(dst []byte, row int) []byte {
		dst = wire.AppendUint16(dst, uint16(len(fields)))
		for _, field := range fields {
			dst = field(dst, row)
		}
		return dst
	}
}

// encodeField returns the encoder of a column's values that are not null: a length, and the bytes.
func encodeField(column arrow.Array) sqlload.RowEncoder {
	switch c := column.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte {
			if c.Value(row) {
				return sized(dst, "\x01")
			}
			return sized(dst, "\x00")
		}
	case *array.Int32:
		return func(dst []byte, row int) []byte { return four(dst, uint32(c.Value(row))) }
	case *array.Int64:
		return func(dst []byte, row int) []byte { return eight(dst, uint64(c.Value(row))) }
	case *array.Float32:
		return func(dst []byte, row int) []byte { return four(dst, math.Float32bits(c.Value(row))) }
	case *array.Float64:
		return func(dst []byte, row int) []byte { return eight(dst, math.Float64bits(c.Value(row))) }
	case *array.Date32:
		return func(dst []byte, row int) []byte {
			return four(dst, uint32(since2000(c.Value(row), epochDays, math.MaxInt32)))
		}
	case *array.Time64:
		return func(dst []byte, row int) []byte { return eight(dst, uint64(c.Value(row))) }
	case *array.Timestamp:
		return func(dst []byte, row int) []byte {
			return eight(dst, uint64(since2000(c.Value(row), epochMicros, math.MaxInt64)))
		}
	case *array.String:
		return func(dst []byte, row int) []byte { return sized(dst, c.Value(row)) }
	case *array.Binary:
		return func(dst []byte, row int) []byte { return sized(dst, c.Value(row)) }
	case *extensions.UUIDArray:
		values := c.Storage().(*array.FixedSizeBinary)
		return func(dst []byte, row int) []byte { return sized(dst, values.Value(row)) }
	case *array.Decimal128:
		scale := int(c.DataType().(*arrow.Decimal128Type).Scale)
		return func(dst []byte, row int) []byte { return numeric(dst, c.Value(row), scale) }
	}
	return func(dst []byte, row int) []byte {
		const jsonbVersion = 1
		start := len(dst)
		dst = render.JSON(append(dst, 0, 0, 0, 0, jsonbVersion), column, row)
		wire.PutUint32(dst[start:], uint32(len(dst)-start-4))
		return dst
	}
}

// since2000 leaves the greatest and the least value alone, which stand for the infinities on both sides.
func since2000[T arrow.Date32 | arrow.Timestamp](value, epoch, most T) T {
	if value == most || value == -most-1 {
		return value
	}
	return value - epoch
}

func four(dst []byte, value uint32) []byte { return wire.AppendUint64(dst, 4<<32|uint64(value)) }

func eight(dst []byte, value uint64) []byte {
	return wire.AppendUint64(wire.AppendUint32(dst, 8), value)
}

func sized[T string | []byte](dst []byte, value T) []byte {
	return append(wire.AppendUint32(dst, uint32(len(value))), value...)
}

// numeric writes a number in digits of base 10,000, with the point between two of them.
func numeric(dst []byte, value decimal128.Num, scale int) []byte {
	const base, negative = 10_000, 0x4000
	if value == render.NaN {
		return sized(dst, "\x00\x00\x00\x00\xc0\x00\x00\x00")
	}
	var sign uint16
	if value.Sign() < 0 {
		sign, value = negative, value.Negate()
	}
	high, low := uint64(value.HighBits()), value.LowBits()
	var digits [11]uint16 // the lowest first
	count := 0
	for divisor := [4]uint64{base, 10, 100, 1000}[scale%4]; high|low != 0; divisor = base {
		var rest uint64
		low, rest = bits.Div64(high%divisor, low, divisor)
		high /= divisor
		digits[count] = uint16(rest * (base / divisor))
		count++
	}
	dst = wire.AppendUint32(dst, uint32(8+2*count))
	weight := count - (scale+3)/4 - 1
	for _, word := range [...]uint16{uint16(count), uint16(weight), sign, uint16(scale)} {
		dst = wire.AppendUint16(dst, word)
	}
	for i := count - 1; i >= 0; i-- {
		dst = wire.AppendUint16(dst, digits[i])
	}
	return dst
}
