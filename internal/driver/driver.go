// Package driver is the contract that a destination implements. The engine writes each command once
// over it, and calls the driver; a driver never calls back. A driver knows how to read, write and
// swap single tables, and nothing of what the user asked for.
package driver

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Driver is a lake or a server. It is safe for concurrent use.
type Driver interface {
	// Capabilities leaves Paths to the engine.
	Capabilities(ctx context.Context) (lakeql.Capabilities, error)
	// Doctor tries what a load needs, and leaves nothing behind.
	Doctor(ctx context.Context) []lakeql.Check

	// Schemas leaves out the server's own. Tables and Views list a schema, or all if it is empty.
	Schemas(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, schema string) ([]Name, error)
	Views(ctx context.Context, schema string) ([]Name, error)

	// Resolve fills in the default catalog and schema, spells the name as it is stored, and refuses one
	// that cannot be.
	Resolve(ctx context.Context, name Name) (Name, error)
	// Open reads a table's present state, and changes nothing at all. A missing table is no error.
	Open(ctx context.Context, name Name) (Table, error)
	// Routes returns the ways to write to the tables of a catalog, or of the default one.
	Routes(ctx context.Context, catalog string) (Routes, error)
	// Secrets returns the texts that no error may show.
	Secrets() []string
	Close() error
}

// Server is a Driver that runs SQL.
type Server interface {
	// Query runs one statement. Types that lakeql does not have come back as strings.
	Query(ctx context.Context, sql string) (array.RecordReader, error)
	// NewestView creates a view of a table that has the row loaded last for each key.
	NewestView(ctx context.Context, table Table, view Name, key []string) (Update, error)
	// Abandoned drops the pending tables in a table's schema that are at least so old.
	Abandoned(ctx context.Context, beside Name, age time.Duration) (Update, error)
}

// Routes is the paths to the tables of one catalog.
type Routes struct {
	// Paths has the default first, unless Default names another or is lakeql.WriteAuto. That takes SQL
	// for an input of up to AutoThreshold bytes.
	Paths         []Path
	Default       lakeql.WriteStrategy
	AutoThreshold int64
	// Engine is the one that can take over merges and compaction. ByEngine is the path for those
	// merges, or nil.
	Engine   lakeql.Engine
	ByEngine Path
	// NoCreate means that loads may not create tables.
	NoCreate bool
	// FoldsToCapitals means that the server takes names with the same capitals, such as ı and i, for one.
	FoldsToCapitals bool
}

// Path is one way for rows to reach tables. Each path keeps its own record of a table's loads.
type Path interface {
	Promises() Promises
	// Open is like Driver's, and returns the table as a write sees it.
	Open(ctx context.Context, name Name, hints Hints) (Table, error)
	// Explain returns the SQL that Write and its commits would run, and refuses what they would refuse.
	Explain(ctx context.Context, plan Plan) ([]string, error)
	// Write prepares to receive the rows. Nothing that it does shows before a commit.
	Write(ctx context.Context, plan Plan) (Write, error)
}

// Promises is what a path can do. The engine refuses the rest. Its booleans are those of lakeql.Path.
type Promises struct {
	WriteStrategy lakeql.WriteStrategy
	// Selective means that it has RemoveKeys and RemovePartitions.
	Selective bool
	// Joint means that its committers are Joiners.
	Joint bool
	// Properties means that it gives a new table those of Plan.Properties.
	Properties bool

	Atomic, AtomicSchemaChange, ConcurrentWriters, Stage bool
	Limits                                               []string
}

// Hints is what the user has said of a table that may not record it. Either may be empty.
type Hints struct {
	// Columns settle the types that are stored in one way, such as timestamptz and timestamp.
	Columns schema.Schema
	// Folders explain the partition columns of a table that lakeql did not create.
	Folders partition.Folders
}

// Holder is a public type that has a Driver, with no method that users could come to depend on.
type Holder interface{ driver() Driver }

// Handle implements Holder for the types that embed it.
type Handle struct{ hidden Driver }

func (h Handle) driver() Driver { return h.hidden }

// Hold hides a Driver.
func Hold(d Driver) Handle { return Handle{d} }

// Of returns what a Holder hides.
func Of(h Holder) Driver { return h.driver() }
