package cell

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// absence is the rows of a batch whose JSON object lacks a key.
type absence struct {
	path   []string
	rows   []bool
	fields []absence
}

func newAbsences(above []string, fields schema.Schema) []absence {
	absences := make([]absence, len(fields))
	for i, f := range fields {
		absences[i].path = append(slices.Clip(above), f.Name)
		if f.Type.Kind == schema.Struct {
			absences[i].fields = newAbsences(absences[i].path, f.Type.Fields)
		}
	}
	return absences
}

// NoteLacks makes SetObject note the keys that each object lacks.
func (r *Record) NoteLacks() {
	if r.absences == nil {
		r.absences = newAbsences(nil, r.root.typ.Fields)
	}
}

// noteLacks follows the setObject of a row.
func (c *Column) noteLacks(row int, absences []absence) {
	for i := range absences {
		a, child := &absences[i], c.children[i]
		switch {
		case c.keys.fields == nil || c.keys.fields[i].object != c.keys.objects:
			a.rows = append(padded(a.rows, row), true)
		case a.fields != nil && row < child.capacity && child.valid[row/8]>>(row%8)&1 == 1:
			child.noteLacks(row, a.fields)
		}
	}
}

func padded(marks []bool, length int) []bool {
	return append(marks, make([]bool, length-len(marks))...)
}

// Lacks returns what the objects of a batch of so many rows have lacked, and starts to note anew.
func (r *Record) Lacks(count int) []rows.Lack { return takeLacks(nil, r.absences, count) }

func takeLacks(lacks []rows.Lack, absences []absence, count int) []rows.Lack {
	for i := range absences {
		a := &absences[i]
		if len(a.rows) > 0 {
			lacks = append(lacks, rows.Lack{Path: a.path, Rows: padded(a.rows, count)})
		}
		a.rows, lacks = nil, takeLacks(lacks, a.fields, count)
	}
	return lacks
}
