package convert

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

func renderText(text []byte, column arrow.Array, row int) []byte {
	return append(text, column.ValueStr(row)...)
}

func renderJSON(text []byte, column arrow.Array, row int) []byte {
	return appendQuoted(text, column.ValueStr(row))
}

func (c *conversion) parsed(func(int) []byte) arrow.ArrayData { return c.mismatch() }

func UniqueNames(fields []arrow.Field, _ func(string)) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = field.Name; field.Name == "" {
			names[i] = "column_" + strconv.Itoa(i+1)
		}
	}
	return names
}
