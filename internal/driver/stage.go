package driver

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Stager is a Write that another process can commit later.
type Stager interface {
	// Stage follows Flush. Its commit is to the plan's first table, which then holds the staged load for
	// all of them, and shows none of its rows.
	Stage(ctx context.Context, commitRecord CommitRecord) (Committer, error)
}

// Staging is a Table of a path that can stage.
type Staging interface {
	// Staged returns the load that is staged under this id, or nil. AllStaged is oldest first.
	Staged(ctx context.Context, id string) (*Staged, error)
	AllStaged(ctx context.Context) ([]Staged, error)
	// ReadStaged reads the rows of a staged load.
	ReadStaged(ctx context.Context, id string, read Read) (array.RecordReader, error)
	// Discard removes a staged load and its files.
	Discard(id string) Update
	// Publish returns staged loads as one write into tables, of which this is the first.
	Publish(ctx context.Context, ids []string, tables []Table, memory int64) (Publication, error)
}

// Staged is a load that waits to be published.
type Staged struct {
	CommitRecord CommitRecord
	// Key and ResetSchema are those of its first change.
	Key         []string
	ResetSchema bool
	Bytes       int64
	// Begun means that the first of several tables has been given the rows.
	Begun bool
}

// Publication is staged loads on their way into their tables.
type Publication interface {
	// Changes are those of the loads together, against the tables as they are now.
	Changes() []Change
	// Prepare makes the rows ready to commit, and returns the commit records to commit them with.
	Prepare(ctx context.Context) ([]CommitRecord, error)
	// Committer and Close are as in Write.
	Committer(change int) Committer
	Close(ctx context.Context) error
	// Unstage follows the commits, and removes what is left of the staged loads.
	Unstage() Update
}

// NotStaged is the error for a staged load that a table does not have.
func NotStaged(table Name, id string) error {
	return errs.Hint(errs.New(lakeql.ErrNotFound, "table %s has no staged load %s", table, errs.Quote(id)), "`lakeql history` shows those that it has.")
}
