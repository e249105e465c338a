// Package source has the commands of every lake and server. The type that each adapter's Open returns
// embeds a [Source], so they all have these methods, with one meaning.
package source

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Source is a lake or a server. It is safe for concurrent use, and connects when it is first used.
//
// A table argument is [[CATALOG.]SCHEMA.]NAME. Where it names the pair of a full_load_append, Describe
// and Scan mean NAME_latest, History and Position mean NAME_all, and the other methods mean both.
//
// Every error is a [*lakeql.Error], and holds no secret. What a source cannot do is
// [lakeql.ErrUnsupported].
type Source struct {
	engine  engine.Engine
	secrets []string
}

// New is for lakeql's adapters. Programs call the Open of one of those.
func New(d driver.Driver) *Source {
	return &Source{engine: engine.Engine{Driver: d}, secrets: d.Secrets()}
}

func (s *Source) public(err error) error { return errs.Public(err, s.secrets...) }

// Load writes one input to one table, all or nothing.
func (s *Source) Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	result, err := s.engine.Load(ctx, engine.WithCursor(load, in), in)
	return result, s.public(err)
}

// Position returns what the stream writer of this name committed last. It is "" if there is no such
// writer, or no such table.
func (s *Source) Position(ctx context.Context, table, writer string) (string, error) {
	position, err := s.engine.Position(ctx, table, writer)
	return position, s.public(err)
}

// Publish commits staged loads in one step, with their own strategy, and exactly once. It needs an
// Iceberg table on the storage path.
func (s *Source) Publish(ctx context.Context, table string, publish lakeql.Publish) (lakeql.Result, error) {
	result, err := s.engine.Publish(ctx, table, publish)
	return result, s.public(err)
}

// Discard removes a staged load and its files.
func (s *Source) Discard(ctx context.Context, table string, discard lakeql.Discard) (lakeql.Report, error) {
	report, err := s.engine.Discard(ctx, table, discard)
	return report, s.public(err)
}

// Scan reads a table's rows: on a lake the oldest load first, and through a server in no promised
// order. An earlier snapshot is read with the columns that it had. The reader lasts until ctx ends, and
// the caller releases it.
func (s *Source) Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error) {
	return s.rows(s.engine.Scan(ctx, table, scan))
}

// Query runs one statement, once, on a source that has SQL. Types that lakeql does not have come back
// as strings. Releasing the reader stops the query.
func (s *Source) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	return s.rows(s.engine.Query(ctx, sql))
}

func (s *Source) rows(records array.RecordReader, err error) (array.RecordReader, error) {
	if err != nil {
		return nil, s.public(err)
	}
	return reader{records, s}, nil
}

type reader struct {
	array.RecordReader
	source *Source
}

func (r reader) Err() error { return r.source.public(r.RecordReader.Err()) }

// Describe returns a table's columns, partitioning and size.
func (s *Source) Describe(ctx context.Context, table string) (lakeql.TableInfo, error) {
	info, err := s.engine.Describe(ctx, table)
	return info, s.public(err)
}

// History returns the changes that a table still knows of, oldest first, and then its staged loads.
func (s *Source) History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error) {
	history, err := s.engine.History(ctx, table)
	return history, s.public(err)
}

// Rollback gives an Iceberg table the rows of an earlier snapshot again. The ids of the loads that it
// undoes are free again, and streams' positions go back too.
func (s *Source) Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error) {
	report, err := s.engine.Rollback(ctx, table, rollback)
	return report, s.public(err)
}

// Alter renames columns and changes their types. If any value would not stay the same, it changes nothing.
func (s *Source) Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error) {
	report, err := s.engine.Alter(ctx, table, alter)
	return report, s.public(err)
}

// Maintain keeps a table healthy, and is safe beside running loads. As far as the source can, it removes
// rows that are too old, compacts, expires snapshots, and removes what has been abandoned.
func (s *Source) Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error) {
	result, err := s.engine.Maintain(ctx, table, maintain)
	return result, s.public(err)
}

// DedupeView creates a view with the newest row for each key of an append-only table, on a source that
// has SQL.
func (s *Source) DedupeView(ctx context.Context, table string, view lakeql.DedupeView) (lakeql.Report, error) {
	report, err := s.engine.DedupeView(ctx, table, view)
	return report, s.public(err)
}

// Drop removes a table with its files, its history and its load ids.
func (s *Source) Drop(ctx context.Context, table string, drop lakeql.Drop) (lakeql.Report, error) {
	report, err := s.engine.Drop(ctx, table, drop)
	return report, s.public(err)
}

// Schemas returns the names of the schemas, sorted, but for a server's own.
func (s *Source) Schemas(ctx context.Context) ([]string, error) {
	names, err := s.engine.Schemas(ctx)
	return names, s.public(err)
}

// Tables returns SCHEMA.NAME for each table of a schema, or of all if it is empty, sorted.
func (s *Source) Tables(ctx context.Context, schema string) ([]string, error) {
	names, err := s.engine.Tables(ctx, schema)
	return names, s.public(err)
}

// Views is like [Source.Tables]. A lake has none.
func (s *Source) Views(ctx context.Context, schema string) ([]string, error) {
	names, err := s.engine.Views(ctx, schema)
	return names, s.public(err)
}

// Capabilities says what the source can do, and what it cannot promise.
func (s *Source) Capabilities(ctx context.Context) (lakeql.Capabilities, error) {
	can, err := s.engine.Capabilities(ctx)
	return can, s.public(err)
}

// Doctor tries what a load needs, says what to fix, and leaves nothing behind.
func (s *Source) Doctor(ctx context.Context) []lakeql.Check {
	checks := s.engine.Driver.Doctor(ctx)
	for i, check := range checks {
		if !check.OK {
			checks[i].Detail, checks[i].Hint = errs.Redact(check.Detail, s.secrets...), errs.Redact(check.Hint, s.secrets...)
		}
	}
	return checks
}

// Close releases the source's connections. A Trino source first notes how each table's last load by SQL
// ended, so that its id outlives its snapshot.
func (s *Source) Close() error { return s.public(s.engine.Driver.Close()) }
