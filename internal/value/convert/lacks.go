package convert

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Lacking names the member of a union, of the null type, that stands for a key which a record does not have.
const Lacking = "lacking"

// lacks returns the columns and struct fields of the target that some of n rows do not have.
func (e *Emitter) lacks(columns []arrow.Array, n int) (lacks []rows.Lack) {
	for i, f := range e.target {
		if position := e.positions[i]; position < 0 {
			lacks = append(lacks, rows.Lack{Path: []string{f.Name}})
		} else {
			lacks = cells{from: columns[position], n: n}.lacks(lacks, []string{f.Name}, f.Type, e.options[i].Mapping)
		}
	}
	return lacks
}

// lacks appends what the cells, which are bound for the field at a path, do not have of it.
func (c cells) lacks(lacks []rows.Lack, path []string, to schema.Type, m *mapping.Map) []rows.Lack {
	switch from := c.from.(type) {
	case array.Union:
		member := slices.IndexFunc(from.UnionType().Fields(), func(f arrow.Field) bool { return f.Name == Lacking && f.Type.ID() == arrow.NULL })
		if member >= 0 {
			lacks = append(lacks, c.lack(path, func(at int) bool { return from.ChildID(at) == member }))
		}
		if to.Kind != schema.Struct {
			return lacks
		}
		for _, variant := range c.variants(from) {
			lacks = variant.lacks(lacks, path, to, m)
		}
	case *array.Struct:
		if to.Kind != schema.Struct {
			return lacks
		}
		for i, position := range Match(from.DataType().(*arrow.StructType).Fields(), to.Fields, m) {
			f := to.Fields[i]
			inner := append(slices.Clip(path), f.Name)
			if position < 0 {
				lacks = append(lacks, c.lack(inner, func(int) bool { return true }))
			} else {
				lacks = c.through(from.Field(position), func(at int) int { return at }).lacks(lacks, inner, f.Type, m.Inner(f.Name))
			}
		}
	}
	return lacks
}

func (c cells) lack(path []string, lacking func(at int) bool) rows.Lack {
	lack := rows.Lack{Path: path, Rows: make([]bool, c.n)}
	for row := range lack.Rows {
		at := c.at(row)
		lack.Rows[row] = at >= 0 && lacking(at)
	}
	return lack
}
