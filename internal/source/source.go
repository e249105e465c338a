// Package source states the methods that the adapters have in common, for the command line and the
// conformance suite. It is internal so that later versions can add to it.
package source

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Source is what every adapter offers. Where a table argument names the pair of a full_load_append,
// Describe and Scan mean T_latest, History and Position mean T_all, and the rest mean both.
type Source interface {
	Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error)
	// Position returns what the stream writer of this name committed last, or "" (also if there is no table).
	Position(ctx context.Context, table, writer string) (string, error)

	Capabilities(ctx context.Context) (lakeql.Capabilities, error)
	// Doctor tries what a load needs, and leaves nothing behind.
	Doctor(ctx context.Context) []lakeql.Check

	// Schemas, Tables and Views are sorted, and hide the source's and lakeql's own. Tables and Views
	// return SCHEMA.NAME, from all schemas if schema is empty.
	Schemas(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, schema string) ([]string, error)
	Views(ctx context.Context, schema string) ([]string, error)

	Describe(ctx context.Context, table string) (lakeql.TableInfo, error)
	// Scan returns batches of schema.Schema.Arrow's types. The caller releases the reader.
	Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error)
	// History is oldest first, with staged loads last.
	History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error)

	Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error)
	Drop(ctx context.Context, table string, drop lakeql.Drop) (lakeql.Report, error)
	Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error)
	Close() error
}

// Snapshots is a Source whose tables can be Iceberg tables.
type Snapshots interface {
	Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error)
	Publish(ctx context.Context, table string, publish lakeql.Publish) (lakeql.Result, error)
	Discard(ctx context.Context, table string, discard lakeql.Discard) (lakeql.Report, error)
}

// SQL is a Source with an engine.
type SQL interface {
	// Query runs one statement. Types that lakeql does not have come back as strings.
	Query(ctx context.Context, sql string) (array.RecordReader, error)
	DedupeView(ctx context.Context, table string, view lakeql.DedupeView) (lakeql.Report, error)
}

// Transactional is all that a source on a SQL server with transactions offers.
type Transactional interface {
	Source
	SQL
}

// Own is an interface that only a type which embeds Mark can implement, so that interfaces which
// embed it can gain methods.
type Own interface{ own() }

// Mark implements Own.
type Mark struct{}

func (Mark) own() {}
