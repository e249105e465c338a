package driver

import (
	"context"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Table is a table as it was at one moment, or the place for one. No method changes anything: those
// that are about a change return an Update, which the engine may then commit.
type Table interface {
	State() State
	// Find returns the commit record of a committed load, or nil. A load that was rolled back has none. If
	// it cannot tell whether an earlier attempt committed, it returns lakeql.ErrOutcomeUnknown.
	Find(ctx context.Context, id string) (*CommitRecord, error)
	// Last returns the ids of the loads in the last commit that the table's rows stem from, no older than
	// what Find has shown. It returns none if it can tell that something else has changed the rows since.
	Last(ctx context.Context) ([]string, error)
	// KeySetter returns the last commit record with a Key, or nil if that is forgotten. The table exists.
	KeySetter(ctx context.Context) (*CommitRecord, error)
	// Ledger returns the newest entry for each location in the Files of the committed commit records.
	Ledger(ctx context.Context) (map[string]rows.File, error)
	// Rows counts the table's rows.
	Rows(ctx context.Context) (int64, error)

	// The other methods need a table that exists.

	// Measure fills in what State does not say: the rows, and any files, bytes and snapshot.
	Measure(ctx context.Context, info *lakeql.TableInfo) error
	// Lineage returns the changes that the table still knows of.
	Lineage(ctx context.Context) (lineage.Lineage, error)
	// Read returns batches of schema.Schema.Arrow's types. The caller releases the reader.
	Read(ctx context.Context, read Read) (array.RecordReader, error)
	// Drop removes the table, the files that are surely its own, and the record of its loads.
	Drop(ctx context.Context) (Update, error)
	// Upkeep yields its steps in order. Each is planned once the one before has ended.
	Upkeep(ctx context.Context, upkeep Upkeep) iter.Seq2[Update, error]
}

// State is what every command needs to know of a table.
type State struct {
	Name   Name
	Exists bool
	// Location is the table's folder or server, or where it would be created. It holds no secret.
	Location string
	// Schema has the types that loads gave the columns, even where they are stored otherwise.
	Schema       schema.Schema
	Partitioning partition.Spec
	// SortOrder is that of new files. Sortable means that a change can set it.
	SortOrder partition.Order
	Sortable  bool
	// OwnFolders hold the destination's own files, which a folder or a pattern never loads.
	OwnFolders []string
	// AnyPartitioning marks a table that does not record its partitioning, and takes the load's.
	AnyPartitioning bool
	// LakeQLLayout marks a table of plain files, or the place for one, that LakeQL may write to as well.
	LakeQLLayout bool
	// Versioned means that the table keeps snapshots. Snapshot is its current one.
	Versioned  bool
	Snapshot   int64
	Checkpoint Checkpoint
}

// Read says which rows to read. The zero value means all that the table has now.
type Read struct {
	// Snapshot is one of the table's lineage. It is read with the columns that it had.
	Snapshot int64
	// Columns names those to read, in this order.
	Columns []string
	// Where keeps the rows that meet it, after LatestBy. It may be nil, and may name any column.
	Where *condition.Condition
	// Keys, unless nil, lets the read pass over rows whose Key columns are not in the set.
	Key  []string
	Keys *keys.Set
	// LatestBy keeps, for each value of these columns, the row that was loaded last.
	LatestBy []string
	// LastWins refuses the read if sorting or compaction has hidden which row was loaded last for a value of these columns.
	LastWins []string
	// Loose lets a column with a value that its type cannot hold come as JSON text.
	Loose bool
	// Limit is the most rows, and Memory the bytes that the read may hold.
	Limit, Memory int64
}

// Upkeep says how to look after a table.
type Upkeep struct {
	// The rows whose TimeColumn is before Cutoff go first, unless that is zero. A date is before it
	// once its whole day is, in UTC. A row without a time stays.
	TimeColumn string
	Cutoff     time.Time
	// KeepSnapshots, KeepFor, MinAge, RewriteAll and ForgetDamaged are as in lakeql.Maintain.
	KeepSnapshots             int
	KeepFor, MinAge           *time.Duration
	RewriteAll, ForgetDamaged bool
	// ByEngine leaves the heavy work to Routes.Engine.
	ByEngine bool
	// StagedBy names other tables whose staged loads may have files in this table's folder.
	StagedBy []Name
	Memory   int64
}

// Abandoned returns how old a thing must be to be taken as abandoned.
func (u Upkeep) Abandoned() time.Duration {
	if u.MinAge == nil {
		return 24 * time.Hour
	}
	return *u.MinAge
}

// Alterer is a Table that changes its own columns. Its update refuses to change any value.
type Alterer interface {
	Alter(ctx context.Context, alteration Alteration) (Update, error)
}

// Rewriter is a Table that is no Alterer. The engine converts its rows, and writes them anew by Path.
type Rewriter interface {
	Path() Path
}

// Versioned is a Table whose State says that it keeps snapshots.
type Versioned interface {
	// SnapshotAt returns the snapshot that was the current one at a time, or 0.
	SnapshotAt(ctx context.Context, at time.Time) (int64, error)
	// Revert makes an earlier snapshot the current one again. The loads that this undoes are no longer
	// found, and their positions and files go back too.
	Revert(ctx context.Context, snapshot int64) (Update, error)
}

// Recoverer is a Table on a path whose commit takes several steps, so that a writer can leave one
// unfinished. The engine recovers a table only just before it changes it, and then opens it again.
type Recoverer interface {
	// Unfinished returns the commit record of a change that may be under way or cut off, or nil.
	Unfinished() *CommitRecord
	// Recover finishes or undoes that change. It waits for a statement that is still running, and with
	// stop, ends it.
	Recover(ctx context.Context, stop bool) error
}

// Respeller is a Table that may give a row back otherwise than it got it. In a Tx, it shows what Apply has done.
type Respeller interface {
	// Respells reports whether it has a default, a trigger, or a type that spells values in its own way.
	Respells() bool
}

// Refuser is a Table that cannot hold every value of every type.
type Refuser interface {
	// Refuse reports each row of column with a value that the destination would have to alter. The
	// reason is a clause such as "PostgreSQL cannot store NUL in text". Name is that of the table's
	// column, which may hold less than its type says, or "" if the load makes the column anew.
	Refuse(name string, column arrow.Array, report func(row int, reason string))
}
