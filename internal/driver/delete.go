package driver

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
)

// Deletion says which rows to remove from a table.
type Deletion struct {
	Where *condition.Condition
	// StagedBy is as in Upkeep.
	StagedBy []Name
	Memory   int64
}

// Deleter is a Table that can remove the rows that meet a condition. The update's plan counts them.
type Deleter interface {
	Delete(ctx context.Context, deletion Deletion) (Update, error)
}

// Eraser is a Deleter that can also remove the rows from every file that the table has, and with that all
// its earlier snapshots. If files stay after the commit, Commit returns lakeql.ErrOutcomeUnknown, and
// another erasure removes them.
type Eraser interface {
	Erase(ctx context.Context, deletion Deletion) (Update, error)
}

// The operations that a table's history shows for them.
const (
	DeleteOperation = "delete"
	EraseOperation  = "erase"
)

// CannotDelete is the error for a table that is no Deleter.
func CannotDelete(table Name) error {
	return errs.Hint(errs.Unsupported("%s is a view or a table of plain files, which cannot lose single rows", table),
		"Load the rows that are to stay as the whole table, or keep them in an Iceberg table.")
}
