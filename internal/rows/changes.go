package rows

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// DeleteColumn gives each row of a keyed load its own operation: where it is true, the row only
// removes its key. It is the last column of a batch, and never one of a table.
var DeleteColumn = schema.Field{Name: "_lakeql_delete", Type: schema.Type{Kind: schema.Boolean}}

// ChangeReader is a Reader of changes, such as a database's log. It fills DeleteColumn where a target
// has that, and leaves it out of Columns. A cell in Batch.Lacks keeps the value that it had.
type ChangeReader interface {
	Reader
	// HasDeletes reports whether any row may be one that removes its key.
	HasDeletes() bool
}

// PositionReader is a Reader that goes on from Options.Position.
type PositionReader interface {
	Reader
	// Position follows Read, and returns where the next load is to go on. That commits with the rows,
	// and only if the table is still at Options.Position.
	Position() string
}

// Lack is a column, or a field of a struct, that some rows of a batch do not have. Its cells are null.
type Lack struct {
	// Path is the column's name in the target, and those of the fields on the way.
	Path []string
	// Rows has an entry for each row, and is nil if all lack it.
	Rows []bool
}

// LacksOf returns the columns and struct fields of target that an input with these columns does not have.
func LacksOf(own, target schema.Schema) (lacks []Lack) {
	for _, f := range target {
		i := own.Index(f.Name)
		if i < 0 {
			lacks = append(lacks, Lack{Path: []string{f.Name}})
			continue
		}
		if f.Type.Kind != schema.Struct || own[i].Type.Kind != schema.Struct {
			continue
		}
		for _, inner := range LacksOf(own[i].Type.Fields, f.Type.Fields) {
			lacks = append(lacks, Lack{Path: append([]string{f.Name}, inner.Path...)})
		}
	}
	return lacks
}

// KeepMarks returns Lacks and Moved as they are for the batch of only these rows, which ascend.
func (b Batch) KeepMarks(kept []int) (lacks []Lack, moved []bool) {
	for _, lack := range b.Lacks {
		lacks = append(lacks, Lack{Path: lack.Path, Rows: pick(lack.Rows, kept)})
	}
	moved = pick(b.Moved, kept)
	for i := range moved {
		moved[i] = moved[i] && i > 0 && kept[i-1] == kept[i]-1
	}
	return lacks, moved
}

func pick(marks []bool, kept []int) []bool {
	if marks == nil {
		return nil
	}
	picked := make([]bool, len(kept))
	for i, row := range kept {
		picked[i] = marks[row]
	}
	return picked
}

// Added returns the rows of a batch that are not marked in DeleteColumn, without that column.
func Added(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	last := int(record.NumCols()) - 1
	marks := record.Column(last).(*array.Boolean)
	columns := array.NewRecordBatch(arrow.NewSchema(record.Schema().Fields()[:last], nil), record.Columns()[:last], record.NumRows())
	return batch.Filter(columns, func(row int) bool { return !marks.Value(row) })
}
