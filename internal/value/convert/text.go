package convert

import (
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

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

// UniqueNames returns the fields' names by the rule for a header's cells.
func UniqueNames(fields []arrow.Field, notice func(string)) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = strings.ToValidUTF8(field.Name, "\uFFFD")
	}
	return cell.UniqueNames(names, notice)
}
