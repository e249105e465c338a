package dialect

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Rows travel as one JSON literal, because Trino plans each cell of a VALUES list as an expression
// of its own. A row, a struct, a list and a map's entry are JSON arrays, and all other values are
// strings, which SQL casts: a JSON number would pass through a double.

// Literal is the query that reads a batch of rows, in two parts. The rows go between them, each as
// EncodeRows gives it, with commas.
type Literal struct{ Before, After string }

// NewLiteral returns the query for rows that are to have these columns. A time or a UUID can go to
// a string column, and a timestamptz to a timestamp.
func NewLiteral(columns schema.Schema) Literal {
	values, names := make([]string, len(columns)), make([]string, len(columns))
	for i, f := range columns {
		names[i] = "f" + strconv.Itoa(i)
		values[i] = decode(names[i], f.Type, 0) + " AS " + SQL.Quote(f.Name)
	}
	return Literal{
		Before: "SELECT " + strings.Join(values, ", ") + " FROM UNNEST(CAST(json_parse('[",
		After:  "]') AS array(" + wireRow(columns) + "))) AS batch(" + strings.Join(names, ", ") + ")",
	}
}

// Of returns the query for a batch.
func (l Literal) Of(batch string) string { return l.Before + batch + l.After }

func wireRow(fields schema.Schema) string {
	parts := make([]string, len(fields))
	for i, f := range fields {
		parts[i] = "f" + strconv.Itoa(i) + " " + wireType(f.Type)
	}
	return "row(" + strings.Join(parts, ", ") + ")"
}

func wireType(t schema.Type) string {
	switch t.Kind {
	case schema.Struct:
		return wireRow(t.Fields)
	case schema.List:
		return "array(" + wireType(t.Fields[0].Type) + ")"
	case schema.Map:
		return "array(" + wireRow(t.Fields) + ")"
	}
	return "varchar"
}

// decode turns a value of wireType(t) into a t.
func decode(value string, t schema.Type, depth int) string {
	item := "x" + strconv.Itoa(depth)
	row := func(of string) string {
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = decode(of+".f"+strconv.Itoa(i), f.Type, depth+1)
		}
		return "ROW(" + strings.Join(parts, ", ") + ")"
	}
	switch t.Kind {
	case schema.String:
		return value
	case schema.Binary:
		return "from_base64(" + value + ")"
	case schema.Struct:
		return "IF(" + value + " IS NOT NULL, CAST(" + row(value) + " AS " + SQL.Type(t) + "))"
	case schema.List:
		return "transform(" + value + ", " + item + " -> " + decode(item, t.Fields[0].Type, depth+1) + ")"
	case schema.Map:
		return "map_from_entries(transform(" + value + ", " + item + " -> " + row(item) + "))"
	}
	return "CAST(" + value + " AS " + SQL.Type(t) + ")"
}

// EncodeRows spells a record's rows for a Literal.
func EncodeRows(record arrow.RecordBatch) sqlload.RowEncoder {
	return func(dst []byte, row int) []byte {
		return appendArray(dst, 0, int(record.NumCols()), func(dst []byte, i int) []byte {
			return appendValue(dst, record.Column(i), row)
		})
	}
}

func appendArray(dst []byte, start, end int, item func(dst []byte, i int) []byte) []byte {
	dst = append(dst, '[')
	for i := start; i < end; i++ {
		if i > start {
			dst = append(dst, ',')
		}
		dst = item(dst, i)
	}
	return append(dst, ']')
}

func appendValue(dst []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(dst, "null"...)
	}
	switch c := column.(type) {
	case *array.Struct:
		return appendArray(dst, 0, c.NumField(), func(dst []byte, i int) []byte { return appendValue(dst, c.Field(i), row) })
	case array.ListLike: // a map, too
		start, end := c.ValueOffsets(row)
		return appendArray(dst, int(start), int(end), func(dst []byte, i int) []byte { return appendValue(dst, c.ListValues(), i) })
	case *array.String:
		return append(appendEscaped(append(dst, '"'), c.Value(row)), '"')
	}
	return append(AppendText(append(dst, '"'), column, row), '"')
}

// appendEscaped escapes text for a JSON string inside a SQL string.
func appendEscaped(dst []byte, text string) []byte {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\'':
			dst = append(dst, c, c)
		case c == '"', c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendText spells a value that is neither null nor nested as Trino's casts read it, but binary in
// base64. A timestamptz is in UTC, which is the session's zone, and does not say so.
func AppendText(dst []byte, column arrow.Array, row int) []byte {
	switch c := column.(type) {
	case *array.Float32:
		return appendFloat(dst, float64(c.Value(row)), 32)
	case *array.Float64:
		return appendFloat(dst, c.Value(row), 64)
	case *array.Binary:
		return base64.StdEncoding.AppendEncode(dst, c.Value(row))
	case *array.Date32:
		return c.Value(row).ToTime().AppendFormat(dst, "2006-01-02")
	case *array.Timestamp:
		return c.Value(row).ToTime(arrow.Microsecond).AppendFormat(dst, "2006-01-02 15:04:05.999999")
	}
	return render.Text(dst, column, row)
}

func appendFloat(dst []byte, value float64, bits int) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	}
	return strconv.AppendFloat(dst, value, 'g', -1, bits)
}

// HiveNull stands for null in the name of a Hive partition.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// CheckHivePartition refuses the strings that a Hive partition column would give back as null, or that no
// metastore takes.
func CheckHivePartition(name string, column arrow.Array) error {
	texts, ok := column.(*array.String)
	for row := 0; ok && row < texts.Len(); row++ {
		if value := texts.Value(row); texts.IsValid(row) && (value == "" || value == HiveNull || value == `\N` || strings.Contains(value, "\x00")) {
			return errs.Hint(errs.Validation("column %s: a Hive partition column cannot hold %s", errs.Quote(name), errs.Quote(value)),
				"Mend the value, or load it into a table that lakeql creates.")
		}
	}
	return nil
}
