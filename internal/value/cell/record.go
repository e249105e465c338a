package cell

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Record collects a batch of whole rows.
type Record struct {
	root   *Column
	schema *arrow.Schema
	// absences is nil until NoteLacks.
	absences []absence
}

// NewRecord returns an empty batch. The rule is that of a struct of the columns.
func NewRecord(columns schema.Schema, rule *Rule) *Record {
	root := schema.Field{Type: schema.Type{Kind: schema.Struct, Fields: columns}}
	return &Record{root: NewColumn(root, rule), schema: columns.Arrow()}
}

// Column returns a column by its position.
func (r *Record) Column(i int) *Column { return r.root.children[i] }

// SetObject sets a row from the JSON object that s is at. One whose keys the table lacks all is a misfit.
func (r *Record) SetObject(row int, s *jsonscan.Scanner) *Misfit {
	misfit := r.root.setObject(row, s)
	r.root.noteLacks(row, r.absences)
	k := &r.root.keys
	if misfit != nil || k.passed != k.objects || k.omitted == k.objects || len(k.fields) == 0 {
		return misfit
	}
	if slices.ContainsFunc(k.fields, func(field fieldUse) bool { return field.object == k.objects }) {
		return nil
	}
	return &Misfit{Bad: rows.Bad{Reason: "the record shares no column with the table"}}
}

// Keyed marks each column whose key SetObject has met since the last call, and reports whether it has
// met any object.
func (r *Record) Keyed(columns []bool) bool {
	k := &r.root.keys
	for i, field := range k.fields {
		columns[i] = columns[i] || field.object > k.reported
	}
	met := k.objects > k.reported
	k.reported = k.objects
	return met
}

// Batch returns the first rows. It is good until Reset, and needs no Release.
func (r *Record) Batch(rows int) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(r.root.children))
	for i, column := range r.root.children {
		arrays[i] = column.Array(rows)
	}
	return array.NewRecordBatch(r.schema, arrays, int64(rows))
}

// Reset starts the next batch.
func (r *Record) Reset() { r.root.Reset() }
