package render

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// JSONLines appends each row as a JSON object on a line of its own, which starts with lead.
func JSONLines(dst []byte, record arrow.RecordBatch, lead string) []byte {
	columns := record.Columns()
	names := make([][]byte, len(columns))
	for i := range names {
		names[i] = member(nil, i, record.ColumnName(i))
	}
	for row := range int(record.NumRows()) {
		dst = append(append(dst, lead...), '{')
		for i, column := range columns {
			dst = JSON(append(dst, names[i]...), column, row)
		}
		dst = append(dst, '}', '\n')
	}
	return dst
}

// CSVHeader appends a line of names.
func CSVHeader(dst []byte, names []string) []byte {
	for _, name := range names {
		dst = append(quoteCell(append(dst, name...), len(dst)), ',')
	}
	if len(names) > 0 {
		dst[len(dst)-1] = '\n'
	}
	return dst
}

// csvColumn is what holds for all cells of a column.
type csvColumn struct {
	values   arrow.Array
	hasNulls bool
	// bare means that no value needs quotes.
	bare bool
	end  byte
}

// CSV appends a line for each row. Null is an empty cell and the empty string a quoted one, as a load reads them.
func CSV(dst []byte, record arrow.RecordBatch) []byte {
	columns := make([]csvColumn, record.NumCols())
	for i, values := range record.Columns() {
		columns[i] = csvColumn{values: values, hasNulls: values.NullN() != 0, bare: isBare(values), end: ','}
	}
	if len(columns) > 0 {
		columns[len(columns)-1].end = '\n'
	}
	for row := range int(record.NumRows()) {
		for i := range columns {
			switch c := &columns[i]; {
			case c.hasNulls && c.values.IsNull(row):
			case c.bare:
				dst = Text(dst, c.values, row)
			default:
				dst = quoteCell(Text(dst, c.values, row), len(dst))
			}
			dst = append(dst, columns[i].end)
		}
	}
	return dst
}

func isBare(values arrow.Array) bool {
	switch c := values.(type) {
	case *array.Int32, *array.Int64, *array.Float32, *array.Float64, *array.Decimal128, *array.Boolean, *array.Date32, *array.Time64, *array.Timestamp:
		return true
	case *array.String:
		if c.Len() == 0 || !isPlain(c.ValueBytes()) {
			return false
		}
		offsets := c.ValueOffsets()
		for row := range c.Len() {
			if offsets[row] == offsets[row+1] && c.IsValid(row) {
				return false
			}
		}
		return true
	}
	return false
}

// isPlain reports whether all of text is ASCII and comes after the comma, which leaves out quotes and spaces too.
func isPlain(text []byte) bool {
	const ones = 0x0101010101010101
	for ; len(text) >= 8; text = text[8:] {
		if word := binary.LittleEndian.Uint64(text); (word-(','+1)*ones|word)&(utf8.RuneSelf*ones) != 0 {
			return false
		}
	}
	for _, c := range text {
		if c <= ',' || c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// quoteCell quotes the cell that ends line and begins at start, if it needs it.
func quoteCell(line []byte, start int) []byte {
	cell := line[start:]
	if len(cell) > 0 && (isPlain(cell) || !bytes.ContainsAny(cell, ",\"\r\n") && len(bytes.TrimSpace(cell)) == len(cell)) {
		return line
	}
	escaped := strings.ReplaceAll(string(cell), `"`, `""`)
	return append(append(append(line[:start], '"'), escaped...), '"')
}
