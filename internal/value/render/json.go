package render

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

// Row appends a row as a JSON object.
func Row(dst []byte, record arrow.RecordBatch, row int) []byte {
	dst = append(dst, '{')
	for i, column := range record.Columns() {
		dst = JSON(member(dst, i, record.ColumnName(i)), column, row)
	}
	return append(dst, '}')
}

// JSON appends a value as JSON. Finite numbers and booleans are bare, a map is an object whose names
// are the Text of its keys, and every other value is a string of its Text.
func JSON(dst []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(dst, "null"...)
	}
	switch c := column.(type) {
	case *array.String:
		return Quote(dst, c.Value(row))
	case *array.Boolean, *array.Int32, *array.Int64, *extensions.JSONArray:
		return Text(dst, column, row)
	case *array.Date32, *array.Time64, *array.Timestamp, *array.Binary, *extensions.UUIDArray:
		return append(Text(append(dst, '"'), column, row), '"')
	case *array.Decimal128:
		if c.Value(row) != NaN {
			return Text(dst, column, row)
		}
	case *array.Float64:
		if finite(c.Value(row)) {
			return Text(dst, column, row)
		}
	case *array.Float32:
		if finite(float64(c.Value(row))) {
			return Text(dst, column, row)
		}
	case *array.Struct:
		fields := c.DataType().(*arrow.StructType)
		dst = append(dst, '{')
		for i := range c.NumField() {
			dst = JSON(member(dst, i, fields.Field(i).Name), c.Field(i), row)
		}
		return append(dst, '}')
	case *array.Map:
		start, end := c.ValueOffsets(row)
		dst = append(dst, '{')
		for i := int(start); i < int(end); i++ {
			dst = JSON(member(dst, i-int(start), string(Text(nil, c.Keys(), i))), c.Items(), i)
		}
		return append(dst, '}')
	case *array.List:
		start, end := c.ValueOffsets(row)
		dst = append(dst, '[')
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = JSON(dst, c.ListValues(), int(i))
		}
		return append(dst, ']')
	}
	return Quote(dst, string(Text(nil, column, row)))
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func member(dst []byte, index int, name string) []byte {
	if index > 0 {
		dst = append(dst, ',')
	}
	return append(Quote(dst, name), ':')
}

// Quote appends text as a JSON string. Beyond what JSON demands it escapes DEL and the C1 controls,
// on which terminals act.
func Quote(dst []byte, text string) []byte {
	plain := 0
	for plain < len(text) && text[plain]-' ' < 0x7f-' ' && text[plain] != '"' && text[plain] != '\\' {
		plain++
	}
	dst = append(append(dst, '"'), text[:plain]...)
	for i := plain; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c < ' ' || c == 0x7f:
			dst = fmt.Appendf(dst, `\u%04x`, c)
		case c == 0xc2 && i+1 < len(text) && text[i+1] < 0xa0:
			i++
			dst = fmt.Appendf(dst, `\u%04x`, text[i])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
