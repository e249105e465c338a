package merge

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// cell is a column or a struct's field: what a row can lack by itself.
type cell struct {
	keys.Path
	// bit is its place in Merge.all, and in a row's marks.
	bit    int
	parent *cell
	fields []*cell
	lacked atomic.Bool
}

func (m *Merge) newCells(parent *cell, fields schema.Schema) (cells []*cell) {
	var above keys.Path
	if parent != nil {
		above = parent.Path
	}
	for i, f := range fields {
		path := keys.Path{Places: append(slices.Clip(above.Places), i), Names: append(slices.Clip(above.Names), f.Name), Field: f}
		c := &cell{Path: path, bit: len(m.all), parent: parent}
		m.all, cells = append(m.all, c), append(cells, c)
		if f.Type.Kind == schema.Struct {
			c.fields = m.newCells(c, f.Type.Fields)
		}
	}
	return cells
}

// incomplete reports whether a row has lacked the cell, or a part of it.
func (c *cell) incomplete() bool {
	return c.lacked.Load() || slices.ContainsFunc(c.fields, (*cell).incomplete)
}

// defaultOf returns an array of the value that a cell gets when there is none to keep, or nil.
func (m *Merge) defaultOf(c *cell) arrow.Array {
	value := m.Defaults[c.Field.Name]
	if value == nil || c.parent != nil || c.fields != nil {
		return nil
	}
	// The load may widen the column, which holds every value that it held.
	widened, _ := convert.Column(value, c.Field.Type, convert.Options{Name: c.Field.Name, Declared: true}, func(rows.Bad) {})
	return widened
}

// in reports whether a row's marks say that it lacks the cell.
func (c *cell) in(lacks *array.Binary, row int) bool {
	bits := lacks.Value(row)
	return len(bits) > 0 && bits[c.bit/8]>>(c.bit%8)&1 == 1
}
