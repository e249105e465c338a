package convert

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/cell"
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
	names, taken := make([]string, len(fields)), map[string]bool{}
	for i, field := range fields {
		base := strings.TrimSpace(field.Name)
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		name := base
		for n := 2; taken[cell.Fold(name)]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		if names[i], taken[cell.Fold(name)] = name, true; name != strings.TrimSpace(field.Name) {
			notice("column " + strconv.Itoa(i+1) + " is named " + strconv.Quote(name))
		}
	}
	return names
}
