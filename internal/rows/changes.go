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
// has that.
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

// Added returns the rows of a batch that are not marked in DeleteColumn, without that column.
func Added(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	last := int(record.NumCols()) - 1
	marks := record.Column(last).(*array.Boolean)
	columns := array.NewRecordBatch(arrow.NewSchema(record.Schema().Fields()[:last], nil), record.Columns()[:last], record.NumRows())
	return batch.Filter(columns, func(row int) bool { return !marks.Value(row) })
}
