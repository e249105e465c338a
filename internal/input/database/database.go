// Package database reads the rows of a database as its server sends them. Connections copy them into
// chunks, and a load's workers turn those into columns.
package database

import (
	"context"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
)

// Name is a table's name on its server.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// Server is a driver whose database is read in its own protocol. It changes nothing there.
type Server interface {
	DescribeTable(ctx context.Context, name Name) (*Relation, error)
	DescribeQuery(ctx context.Context, sql string) (*Relation, error)
}

// Watcher is a Server that can see its open transactions.
type Watcher interface {
	// OpenTransactions names each one that may yet commit rows, and ok says whether that is all of them.
	// A transaction that has changed its name starts with Renamed.
	OpenTransactions(ctx context.Context) (names []string, ok bool, err error)
}

// Renamed is described at Watcher.
const Renamed = "?"

// Relation is a table, a query's result, or a table's changes.
type Relation struct {
	// Name is for messages.
	Name    string
	Columns []Column
	Key     []string
	// Bytes is about its size, or -1.
	Bytes int64
	// Whole means that Fetch sends every column.
	Whole bool
	// Changes means that each row starts with its Operation, and Deletes that some remove their key.
	Changes, Deletes bool
	// Dialect spells conditions for Fetch.
	Dialect Dialect
	// Fetch sends the rows as they are at one moment.
	Fetch func(ctx context.Context, fetch Fetch, queue *Queue) error
}

// Fetch says what to send.
type Fetch struct {
	// Columns are wanted in this order, in binary if they have a parser for that.
	Columns []Column
	// Where is SQL, or "".
	Where       string
	Connections int
}

// Operation is what a row of changes does.
type Operation byte

// The operations. A row that changes its key is a Leave with the old key, and then an Arrive.
const (
	Put Operation = iota
	Delete
	Leave
	Arrive
)

// Narrower is a Reader that can leave rows out at their source.
type Narrower interface {
	// Only makes Read send just the rows that meet a condition, or else fails and changes nothing.
	Only(where *condition.Condition) error
}

// Publisher is a Server with a log of its changes.
type Publisher interface {
	// Database returns the name of the one that has the log.
	Database() string
	// Roots returns the tables that can be mirrored: a partition counts as part of its table.
	Roots(ctx context.Context) ([]Name, error)
	// DescribeLogged returns a table with just the rows, the columns and the key that the log has for it.
	DescribeLogged(ctx context.Context, name Name) (*Relation, error)
	// Replicate brings a mirror up to date, and with Follow keeps it so.
	Replicate(ctx context.Context, replication Replication) error
	// Unpublish removes what Replicate made on the server, and says what that is.
	Unpublish(ctx context.Context, slot string, dryRun bool) (steps []string, err error)
}

// Replication is one run of Replicate. Its fields are as in lakeql.Replicate.
type Replication struct {
	Slot           string
	Follow, DryRun bool
	Every          time.Duration
	Stop           <-chan struct{}
	// Memory is how many bytes of changes are kept out of the temporary file.
	Memory int64
	Mirror Mirror
}

// ErrMoved means that a mirror's table is not at the position that the changes follow.
var ErrMoved = errors.New("the table's position has moved")

// Mirror is the tables that get a server's rows. Each commits a position with them.
type Mirror interface {
	// Choose returns the tables to mirror. First means that nothing is published yet.
	Choose(ctx context.Context, all []Name, first bool) ([]Name, error)
	// Position returns "" for a table that has no mirror yet, and fails if another table is in the way.
	// Reshaped means that the mirror is to have other columns than it has.
	Position(ctx context.Context, table Name) (position string, reshaped bool, err error)
	// CheckKey fails if a table's mirror is to lack a part of its key. It follows Position.
	CheckKey(ctx context.Context, table Name, key []string) error
	// Copy replaces a table's rows and columns.
	Copy(ctx context.Context, table Name, source rows.Source, position string) error
	// Apply takes a table from one position to the next.
	Apply(ctx context.Context, table Name, changes *Relation, from, to string) error
	// Reached reports that every table is at a position, which is so far behind the server.
	Reached(position string, lagBytes int64, lag time.Duration)
	Notice(text string)
}
