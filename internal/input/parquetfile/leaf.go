package parquetfile

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pq "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeqlgo/lakeql-go/internal/base/decimalbytes"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

// leafType says how a leaf column's values are kept.
type leafType struct {
	dataType arrow.DataType
	// width is the bytes that a value takes in a buffer, or 0 if that varies.
	width int
	open  func(file.ColumnChunkReader) cursor
}

var timeUnits = map[pq.TimeUnitType]arrow.TimeUnit{
	pq.TimeUnitMillis: arrow.Millisecond, pq.TimeUnitMicros: arrow.Microsecond, pq.TimeUnitNanos: arrow.Nanosecond,
}

func leafTypeOf(column *pq.Column) (t leafType, err error) {
	switch logical := column.LogicalType(); column.PhysicalType() {
	case parquet.Types.Boolean:
		t = fixed[bool](arrow.FixedWidthTypes.Boolean)
	case parquet.Types.Int32:
		t = fixed[int32](int32Type(logical))
	case parquet.Types.Int64:
		t = fixed[int64](int64Type(logical))
	case parquet.Types.Int96:
		t = fixed[parquet.Int96](&arrow.TimestampType{Unit: arrow.Microsecond})
	case parquet.Types.Float:
		t = fixed[float32](arrow.PrimitiveTypes.Float32)
	case parquet.Types.Double:
		t = fixed[float64](arrow.PrimitiveTypes.Float64)
	case parquet.Types.ByteArray:
		t, err = bytesType[parquet.ByteArray](logical)
	case parquet.Types.FixedLenByteArray:
		t, err = bytesType[parquet.FixedLenByteArray](logical)
	default:
		err = fmt.Errorf("its type %s is unknown", column.PhysicalType())
	}
	if _, isNull := column.LogicalType().(pq.NullLogicalType); isNull {
		t.dataType = arrow.Null
	}
	return t, err
}

func int32Type(logical pq.LogicalType) arrow.DataType {
	switch t := logical.(type) {
	case pq.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case pq.TimeLogicalType:
		return arrow.FixedWidthTypes.Time32ms
	case pq.DecimalLogicalType:
		return &arrow.Decimal32Type{Precision: t.Precision(), Scale: t.Scale()}
	case pq.IntLogicalType:
		if !t.IsSigned() && t.BitWidth() == 32 {
			return arrow.PrimitiveTypes.Uint32
		}
	}
	return arrow.PrimitiveTypes.Int32
}

func int64Type(logical pq.LogicalType) arrow.DataType {
	switch t := logical.(type) {
	case pq.TimeLogicalType:
		return &arrow.Time64Type{Unit: timeUnits[t.TimeUnit()]}
	case pq.TimestampLogicalType:
		if t.IsAdjustedToUTC() {
			return &arrow.TimestampType{Unit: timeUnits[t.TimeUnit()], TimeZone: "UTC"}
		}
		return &arrow.TimestampType{Unit: timeUnits[t.TimeUnit()]}
	case pq.DecimalLogicalType:
		return &arrow.Decimal64Type{Precision: t.Precision(), Scale: t.Scale()}
	case pq.IntLogicalType:
		if !t.IsSigned() {
			return arrow.PrimitiveTypes.Uint64
		}
	}
	return arrow.PrimitiveTypes.Int64
}

func fixed[T any](dataType arrow.DataType) leafType {
	var value T
	width := int(unsafe.Sizeof(value))
	return leafType{dataType, width, cursorFor(func(to *buffer, values []T) error {
		to.data = append(to.data, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*width)...)
		return nil
	})}
}

func bytesType[T ~[]byte](logical pq.LogicalType) (leafType, error) {
	switch t := logical.(type) {
	case pq.StringLogicalType, pq.EnumLogicalType, pq.JSONLogicalType:
		return leafType{arrow.BinaryTypes.String, 0, cursorFor(addVariable[T])}, nil
	case pq.IntervalLogicalType:
		return leafType{arrow.BinaryTypes.String, 0, cursorFor(addIntervals[T])}, nil
	case pq.UUIDLogicalType:
		return leafType{extensions.NewUUIDType(), 16, cursorFor(addJoined[T])}, nil
	case pq.Float16LogicalType:
		return leafType{arrow.FixedWidthTypes.Float16, 2, cursorFor(addJoined[T])}, nil
	case pq.DecimalLogicalType:
		switch {
		case t.Precision() <= 38:
			return leafType{&arrow.Decimal128Type{Precision: t.Precision(), Scale: t.Scale()}, 16, cursorFor(addDecimals[T](16))}, nil
		case t.Precision() <= 76:
			return leafType{&arrow.Decimal256Type{Precision: t.Precision(), Scale: t.Scale()}, 32, cursorFor(addDecimals[T](32))}, nil
		}
		return leafType{}, fmt.Errorf("its decimals have %d digits, and the most that can be read is 76", t.Precision())
	}
	return leafType{arrow.BinaryTypes.Binary, 0, cursorFor(addVariable[T])}, nil
}

func addJoined[T ~[]byte](to *buffer, values []T) error {
	for _, value := range values {
		to.data = append(to.data, value...)
	}
	return nil
}

func addVariable[T ~[]byte](to *buffer, values []T) error {
	for _, value := range values {
		if to.data = append(to.data, value...); len(to.data) > mostBuffered {
			return errTooLarge
		}
		to.offsets = append(to.offsets, int32(len(to.data)))
	}
	return nil
}

// addIntervals spells each interval's months, days and milliseconds.
func addIntervals[T ~[]byte](to *buffer, values []T) error {
	for _, value := range values {
		if len(value) != 12 {
			return fmt.Errorf("an interval has %d bytes", len(value))
		}
		text := records.Interval(binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:]), binary.LittleEndian.Uint32(value[8:]))
		if err := addVariable(to, [][]byte{[]byte(text)}); err != nil {
			return err
		}
	}
	return nil
}

// addDecimals turns big-endian numbers of any length into little-endian ones of one width.
func addDecimals[T ~[]byte](width int) func(*buffer, []T) error {
	return func(to *buffer, values []T) error {
		for _, value := range values {
			number := decimalbytes.Shortest(value)
			if len(number) == 0 || len(number) > width {
				return fmt.Errorf("a decimal has %d bytes", len(number))
			}
			start := len(to.data)
			for range width / 8 {
				to.data = binary.LittleEndian.AppendUint64(to.data, uint64(int8(number[0])>>7))
			}
			for i, b := range number {
				to.data[start+len(number)-1-i] = b
			}
		}
		return nil
	}
}
