package keys

import (
	"bytes"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Exact returns a function that appends bytes for a row of columns, which may be nested. Two rows have
// the same bytes just if they have the same values. The two zeros differ, and the order of a map's
// entries does not count.
func Exact(columns []arrow.Array) (func(dst []byte, row int) []byte, error) {
	appenders := make([]appender, len(columns))
	for i, column := range columns {
		var err error
		appenders[i], err = exactOf(column)
		if err != nil {
			return nil, err
		}
	}
	return func(dst []byte, row int) []byte {
		for i, add := range appenders {
			if columns[i].IsNull(row) {
				dst = append(dst, null)
				continue
			}
			dst = add(append(dst, present), row)
		}
		return dst
	}, nil
}

func exactOf(column arrow.Array) (appender, error) {
	switch column := column.(type) {
	case *array.Float32:
		return func(dst []byte, row int) []byte { return appendSigned(dst, float64(column.Value(row))) }, nil
	case *array.Float64:
		return func(dst []byte, row int) []byte { return appendSigned(dst, column.Value(row)) }, nil
	case *array.Struct:
		fields := make([]arrow.Array, column.NumField())
		for i := range fields {
			fields[i] = column.Field(i)
		}
		return Exact(fields)
	case array.ListLike:
		return exactList(column)
	}
	return appenderOf(column)
}

func appendSigned(dst []byte, value float64) []byte {
	return appendBool(appendFloat(dst, value), value == 0 && math.Signbit(value))
}

func exactList(list array.ListLike) (appender, error) {
	element, err := Exact([]arrow.Array{list.ListValues()})
	return func(dst []byte, row int) []byte {
		start, end := list.ValueOffsets(row)
		elements := make([][]byte, end-start)
		for i := range elements {
			elements[i] = element(nil, int(start)+i)
		}
		if list.DataType().ID() == arrow.MAP {
			slices.SortFunc(elements, bytes.Compare)
		}
		return append(appendInt(dst, end-start), bytes.Join(elements, nil)...)
	}, err
}
