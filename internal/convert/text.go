package convert

import (
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func renderText(text []byte, column arrow.Array, row int) []byte {
	return append(text, column.ValueStr(row)...)
}

func renderJSON(text []byte, column arrow.Array, row int) []byte {
	return appendQuoted(text, column.ValueStr(row))
}

// parsed reads text as a file's cells are read, but only in the spellings that read one way.
func (c *conversion) parsed(text func(int) []byte) arrow.ArrayData {
	rule := &cell.Rule{Declared: c.Declared, Truncate: c.TruncateTimestamps, Table: c.Table}
	column := cell.NewColumn(schema.Field{Name: c.Name, Type: c.to}, rule)
	for i := range c.n {
		position := c.at(i)
		if position < 0 {
			continue
		}
		if !utf8.Valid(text(position)) {
			c.reject(i, notUTF8)
		} else if misfit := column.Set(i, text(position)); misfit != nil {
			misfit.Row = i
			c.bad(misfit.Bad)
		}
	}
	return column.Array(c.n).Data()
}

func UniqueNames(fields []arrow.Field, _ func(string)) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = field.Name; field.Name == "" {
			names[i] = "column_" + strconv.Itoa(i+1)
		}
	}
	return names
}
