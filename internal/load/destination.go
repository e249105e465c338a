// Package load runs a load against any destination. Strategies, schema matching, bad rows, empty
// input, the order of T_all and T_latest, and retries are all decided here, once. A destination
// carries out changes and never acts on a strategy's name, which is why all paths agree.
package load

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/keys"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Destination is one write strategy of one source. It is safe for concurrent use.
type Destination interface {
	// Path says what the destination can do. Run refuses the rest.
	Path() lakeql.Path
	// Resolve fills in the default catalog and schema, spells the name as the source stores it, and
	// refuses one that the source cannot hold.
	Resolve(name Name) (Name, error)
	// Open reads a table's present state, and changes nothing that a reader sees. A missing table is
	// no error. Where the source stores several types in one way, such as timestamptz as timestamp,
	// declared (which may be empty) says which one the user means.
	Open(ctx context.Context, name Name, declared schema.Schema) (Table, error)
	// Explain returns the SQL that Begin and Commit would run, and refuses what they would refuse.
	Explain(ctx context.Context, plan Plan) ([]string, error)
	// Begin prepares to receive the rows. Nothing that it or the Write does shows before Commit.
	Begin(ctx context.Context, plan Plan) (Write, error)
}

// Refuser is a Destination that cannot hold every value of every type.
type Refuser interface {
	// Refuse reports each row of column with a value that the destination would have to alter. The
	// reason is a clause such as "PostgreSQL cannot store NUL in text".
	Refuse(column arrow.Array, report func(row int, reason string))
}

// ColumnRefuser is a Table with columns that hold less than their types say, such as varchar(10).
type ColumnRefuser interface {
	// RefuseIn is like Refuser's Refuse, for the column of this name.
	RefuseIn(name string, column arrow.Array, report func(row int, reason string))
}

// Table is a table as it was at one moment.
type Table interface {
	State() State
	// Find returns the receipt of a committed load, or nil. A load that was rolled back has none. If
	// it cannot tell whether an earlier attempt committed, it returns lakeql.ErrOutcomeUnknown.
	Find(ctx context.Context, id string) (*Receipt, error)
	// Last returns the ids of the loads in the last commit that the table's rows stem from, no older than
	// what Find has shown. It returns none if it can tell that something else has changed the rows since.
	Last(ctx context.Context) ([]string, error)
	// KeySetter returns the last receipt with a Key, or nil if that is forgotten. The table exists.
	KeySetter(ctx context.Context) (*Receipt, error)
	// Ledger returns the newest entry for each location in the Files of the committed receipts.
	Ledger(ctx context.Context) (map[string]rows.File, error)
	// Rows counts the table's rows.
	Rows(ctx context.Context) (int64, error)
}

// State is what a load needs to know of a table.
type State struct {
	Name   Name
	Exists bool
	// Location is the table's folder or server, or where it would be created. It holds no secret.
	Location string
	// Schema has the types that loads gave the columns, even where the source stores them otherwise.
	Schema       schema.Schema
	Partitioning partition.Spec
	// OwnFolders hold the destination's own files, which a folder or a pattern never loads.
	OwnFolders []string
	// AnyPartitioning marks a table that does not record its partitioning, and takes the load's.
	AnyPartitioning bool
	Memory          Memory
}

// Removal is what a change takes out of a table.
type Removal string

// The removals.
const (
	RemoveNothing    Removal = "nothing"
	RemoveAll        Removal = "all"
	RemoveKeys       Removal = "keys"       // the rows whose key is among the input's
	RemovePartitions Removal = "partitions" // the partitions that the input has a row for
)

// Role is a table's part in a load.
type Role string

// The roles.
const (
	Single Role = ""
	All    Role = "all"    // T_all
	Latest Role = "latest" // T_latest
)

// Change is what a load does to one table.
type Change struct {
	// Table is as Open returned it; its State is what the change was planned against.
	Table  Table
	Role   Role
	Remove Removal
	// Add is false for a delete, whose rows only name keys.
	Add bool
	// Key names the key columns of RemoveKeys, as Schema spells them.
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
	// Folders is endpoint.json's form of Partitioning, if the load gave it.
	Folders partition.Folders
}

// Plan is one pass of a load: the same rows, for one table or two.
type Plan struct {
	// ID is the load's id: any text.
	ID string
	// Changes are in the order in which they commit.
	Changes []Change
	// Columns is the schema of the batches. No required field is null in them, and with RemoveKeys
	// no key is null or comes twice.
	Columns schema.Schema
	// Keys holds the input's keys, for RemoveKeys. It is nil in Explain.
	Keys *keys.Set
	// LoadedAt is the time of the load, in UTC, and LoadedAtColumn the column that has it in every
	// row, if there is one. A column of the table may have that name and the input's own values.
	LoadedAt       time.Time
	LoadedAtColumn string
	BasePath       string
	// Stage means that the Write ends as a Stager, not in a Commit.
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

// Write is rows on their way into the tables of a Plan.
type Write interface {
	rows.Sink
	// Flush follows the last chunk, and makes every row durable and ready to commit.
	Flush(ctx context.Context) error
	// Commit makes the changes visible, in order, each in one step with its receipts, and stops at
	// the first that fails. With lakeql.Path.AtomicPair all of them are one step. It returns an
	// Outcome for each change that is settled, also beside an error.
	//
	// If the reply to a commit is lost, it finds out what happened, even when ctx has ended, and
	// failing that returns lakeql.ErrOutcomeUnknown. Any other error means that the change that it
	// stopped at is not visible, and never will be.
	Commit(ctx context.Context, judge Judge) ([]Outcome, error)
	// Close always follows, with a context that has not ended. It removes whatever was written for
	// changes that certainly did not commit, and keeps the rest.
	Close(ctx context.Context) error
}

// Stager is a Write that can be committed later, by another process.
type Stager interface {
	// Stage follows Flush in place of Commit. If a load is staged under the receipt's id already, it
	// keeps that one and returns its receipt.
	Stage(ctx context.Context, receipt Receipt) (earlier *Receipt, err error)
}

// Judge has the last word on each change.
type Judge interface {
	// Decide is called with the table as it is at the moment of the commit: under the destination's
	// lock, or as the base of its compare-and-swap, and again after each lost race. It returns the
	// receipts to store with the change, or none if the change is to be left out.
	Decide(ctx context.Context, change int, current Table) ([]Receipt, error)
	// Allow follows Decide once the destination knows how many rows the change removes, and before
	// that shows. removed is called only if the count is needed.
	Allow(ctx context.Context, change int, current Table, removed func() (int64, error)) error
}

// ErrStale is Commit's error when the table is no longer one that the written rows fit: another
// writer created it, or changed its schema or partitioning. The load then starts again if it can.
var ErrStale = errors.New("the table changed during the load")

// Outcome is what became of one change.
type Outcome struct {
	// Skipped means that Decide returned no receipt.
	Skipped     bool
	RowsDeleted int64
	// Snapshot, Files and Bytes are 0 where they do not apply.
	Snapshot, Files, Bytes int64
}
