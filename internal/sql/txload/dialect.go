// Package txload is the driver of a SQL server that has transactions. Rows go to a pending table, and
// then one transaction takes a lock, changes the tables and stores the commit records.
package txload

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Dialect is what differs between servers with transactions.
type Dialect interface {
	sqlload.Dialect
	// Refuse reports each row of column with a value that the server would have to alter, as driver.Refuser does.
	Refuse(column arrow.Array, report func(row int, reason string))
	// CheckName and CheckColumns refuse what the server cannot hold, or would shorten.
	CheckName(name driver.Name) error
	CheckColumns(columns schema.Schema) error
	// About returns the server's name and version, and whether it refuses all writes.
	About(ctx context.Context, conn sqlload.Conn) (version string, readOnly bool, err error)
	// Inspect reads a table's definition from the server's catalog.
	Inspect(ctx context.Context, conn sqlload.Conn, name driver.Name) (Shape, error)
	// Size returns the bytes that a table takes, or 0 if the server does not tell.
	Size(ctx context.Context, conn sqlload.Conn, table driver.Name) (int64, error)

	// Prepare creates what a pending table and Begin need in a table's schema, if it is missing.
	Prepare(beside driver.Name) []string
	// CreatePending creates a pending table. Unless it is to be kept, it need not survive a crash.
	CreatePending(pending driver.Name, columns schema.Schema, keep bool) string
	// Format is how rows travel, and Send the statement for a batch of them.
	Format() sqlload.Format
	Send(pending driver.Name, batch []byte) sqlload.Statement
	// Analyze prepares a pending table for a join.
	Analyze(pending driver.Name) []string

	// Begin starts a transaction. Of two that name the same table, the later one either waits for the
	// earlier, or one of them fails with lakeql.ErrConflict.
	Begin(tables []driver.Name) []string
	// CreateLog creates the loads table in a transaction, if Prepare has not.
	CreateLog(beside driver.Name) []string
	// Adopt gives a kept pending table the name of a new one. It is empty where rows are copied instead.
	Adopt(pending, table driver.Name) []string
	// Index helps to find a new table's rows by their key.
	Index(table driver.Name, key []string) []string
	// AddColumn adds an optional column.
	AddColumn(table driver.Name, column schema.Field) string
	// Reset gives an emptied table other columns.
	Reset(table driver.Name, from []Column, to schema.Schema) []string

	// Freeze keeps other programs from writing to a table until the transaction ends, if it can.
	Freeze(table driver.Name) []string
	// Cast converts a value to another type that is not nested. It may round.
	Cast(value string, from, to schema.Type) string
	// Retype gives columns the type that to has at the same position, by Cast.
	Retype(table driver.Name, from sqlload.Columns, to schema.Schema) []string
	RenameColumn(table driver.Name, from, to string) string
	// Compact reclaims the space of deleted rows, outside a transaction.
	Compact(table driver.Name) []string
}

// Nester is a Dialect that can match rows by a field of a struct.
type Nester interface {
	// Field returns an expression, which = compares, for the field at a path within a value.
	Field(value string, path []string) string
}

// Updater is a Dialect that has no UPDATE ... FROM.
type Updater interface {
	// Update gives columns of the table t their values, where a row of the pending table p meets the condition.
	Update(table, pending string, columns, values []string, condition string) string
}

// Speller is a Dialect whose server may take two spellings for one name.
type Speller interface {
	// Spell returns the one by which lakeql knows the table.
	Spell(ctx context.Context, conn sqlload.Conn, name driver.Name) (driver.Name, error)
}

// PendingIndexer is a Dialect that joins a pending table faster if its key has an index.
type PendingIndexer interface {
	IndexPending(pending driver.Name, key schema.Schema) []string
}

// Shape is a table as the server's catalog describes it.
type Shape struct {
	// ID tells the table from others that had its name. It is empty if there is no such table.
	ID      string
	View    bool
	Columns []Column
	// Definition is the statement that would create the table, if the Dialect has a use for that.
	Definition string
	// Position is as in sqlload.Relation.
	Position string
	// HasLog means that the schema has a loads table, and ReadsLog that this user may read it.
	HasLog, ReadsLog bool
	// ReadOnly means that the server refuses all writes.
	ReadOnly bool

	// InPlace means that a load by key must update rows, since deleting them would set something off.
	InPlace bool
	// Cascades means that deleting a row changes rows of other tables.
	Cascades bool
	// Spares means that a trigger or a rule may keep a row that is deleted.
	Spares bool
	// Watch, if not empty, is a statement to run before rows are updated in place, and one to run
	// afterwards, which fails if that has changed other tables.
	Watch []string
	// HidesRows means that the server may keep rows from this user's statements.
	HidesRows bool
	// BeforeRemoval is what the table needs before the server lets rows be deleted or updated.
	BeforeRemoval []string
	// Published means that a pending table which is kept would be sent to replicas under its own name.
	Published bool
	// Unsafe, unless nil, is why the table's rows must not be changed.
	Unsafe error
	// LostInRebuild, such as "its triggers", is what would go if the table were made anew.
	LostInRebuild string
	// Overriding goes before the SELECT of an INSERT.
	Overriding string
}

// Column is a column of a Shape. Its Type is the closest that lakeql has.
type Column struct {
	sqlload.Column
	// Native is the server's own name of the type, spelled as Dialect.Type would.
	Native string
	// Computed columns are read, and never written.
	Computed bool
	// Default fills a column that cannot be null where the input has no value.
	Default string
	// Numbered columns cannot be null either. The server fills one only if an INSERT leaves it out.
	// Those that are also Fixed cannot be updated.
	Numbered, Fixed bool
	// Respells means that the server takes several texts for one value, as 1.5 and 1.50.
	Respells bool
	// Refuse says why the column cannot hold a value of its Type that is not null, or returns "".
	Refuse func(values arrow.Array, row int) string
	// Lossy is a condition that holds for a value that Write would alter, where Refuse cannot tell.
	Lossy sqlload.Template
}
