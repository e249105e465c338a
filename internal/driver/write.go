package driver

import (
	"context"
	"log/slog"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Removal is what a change takes out of a table.
type Removal string

// The removals.
const (
	RemoveNothing    Removal = "nothing"
	RemoveAll        Removal = "all"
	RemoveKeys       Removal = "keys"       // the rows whose key is among the input's
	RemovePartitions Removal = "partitions" // the partitions that the input has a row for
)

// Change is what a load does to one table.
type Change struct {
	// Table is as Path.Open returned it; its State is what the change was planned against.
	Table  Table
	Remove Removal
	// Add is false if the rows only name keys.
	Add bool
	// Key names the key columns of RemoveKeys, as Schema spells them. One may be a field of a
	// struct, which keys.Locate finds.
	Key []string
	// Schema is the table's after the change. Fields that it had keep their ID, and new ones, at any
	// depth, have ID 0 and come after the old ones of their struct. With Add, its columns are those
	// of Plan.Columns, in that order.
	Schema schema.Schema
	// NewSchema is set when the table is created or Schema differs from its own. With ResetSchema it
	// may differ in any way, and so may Partitioning.
	NewSchema, ResetSchema bool
	// Partitioning names columns as Schema spells them.
	Partitioning partition.Spec
	// SortBy is the new sort order of a Sortable table, as Schema spells it, or nil for no change.
	SortBy partition.Order
	// Folders is endpoint.json's form of Partitioning, if the load gave it.
	Folders partition.Folders
}

// Plan is one set of rows, and the changes that it makes to one table or more.
type Plan struct {
	// Name is the one that the user gave, after which folders that the tables share are named.
	Name Name
	// Changes are in the order in which they commit.
	Changes []Change
	// Columns is the schema of the batches. No required field is null in a row that is added, and with
	// RemoveKeys no key is null or comes twice.
	Columns schema.Schema
	// Mixed gives each row its own operation, in a change with RemoveKeys and Add: the batches end with
	// rows.DeleteColumn, and a row in which that is true only removes its key.
	Mixed bool
	// Keys holds the input's keys, for RemoveKeys. It is nil in Explain.
	Keys *keys.Set
	// LoadedAt is the time of the load, in UTC, and LoadedAtColumn the column that has it in every
	// row, if there is one. A column of the table may have that name and the input's own values.
	LoadedAt       time.Time
	LoadedAtColumn string
	BasePath       string
	// Properties are for the tables that the plan creates.
	Properties map[string]string
	// Stage means that the Write ends as a Stager.
	Stage bool

	MaxPartitions int
	// TargetFileSize is 0 for the destination's default.
	TargetFileSize int64
	// Workers is how many goroutines write at once, and Memory how many bytes the Write may hold.
	Workers int
	Memory  int64
	// Notice reports something that the user may want to know. It and Logger are never nil.
	Notice func(text string)
	Logger *slog.Logger
}

// Batch returns the schema of the plan's batches.
func (p Plan) Batch() schema.Schema {
	if p.Mixed {
		return append(p.Columns.Clone(), rows.DeleteColumn)
	}
	return p.Columns
}

// Freezer is a Tx on a table that other programs write to without the transaction's lock.
type Freezer interface {
	// Freeze keeps them out until the transaction ends, as far as the server can.
	Freeze(ctx context.Context) error
}

// Write is rows on their way into the tables of a Plan.
type Write interface {
	rows.Sink
	// Flush follows the last chunk, and makes every row durable and ready to commit.
	Flush(ctx context.Context) error
	// Committer returns that of one of the plan's changes.
	Committer(change int) Committer
	// Close always follows, with a context that has not ended. It removes whatever was written for
	// changes that certainly did not commit, and keeps the rest.
	Close(ctx context.Context) error
}
