package convert

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// parsed reads text as a file's cells are read, but only in the spellings that read one way.
func (c *conversion) parsed(text func(int) []byte) arrow.ArrayData {
	rule := &cell.Rule{Declared: c.Declared, Truncate: c.TruncateTimestamps, Table: c.Table, Mapping: c.Mapping}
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
			if misfit.Wider != nil {
				misfit.Wider.Name = cmp.Or(c.path, c.Name) + misfit.Wider.Name[len(c.Name):]
			}
			c.bad(misfit.Bad)
		}
	}
	return column.Array(c.n).Data()
}

// omitting returns the cells as strings, without those fields of their JSON that are left out.
func (c *conversion) omitting() (arrow.ArrayData, error) {
	whole := *c
	whole.Mapping = nil
	data, err := whole.run()
	if err != nil {
		return nil, err
	}
	texts := array.NewStringData(data)
	rest := conversion{cells: cells{from: texts, n: c.n}, to: c.to}
	return rest.variable(func(data []byte, _, position int) []byte {
		return append(data, cell.Omit([]byte(texts.Value(position)), c.Mapping)...)
	})
}

// UniqueNames returns the fields' names by the rule for a header's cells.
func UniqueNames(fields []arrow.Field, notice func(string)) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = strings.ToValidUTF8(field.Name, "\uFFFD")
	}
	return cell.UniqueNames(names, notice)
}
