package txload

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Source implements source.Transactional.
type Source struct{ dest *destination }

// New returns the source on a server. It does not connect.
func New(settings Settings) *Source {
	return &Source{&destination{Settings: settings, sql: sqlload.SQL{Dialect: settings.Dialect}}}
}

func (s *Source) public(err *error) { *err = errs.Public(*err, s.dest.Secrets...) }

func (s *Source) engine() sqlload.Engine { return s.dest.engine(s.dest.DB) }

func (s *Source) lookup(ctx context.Context, name string) ([]*table, error) {
	found, err := load.Lookup(ctx, s.dest, name)
	tables := make([]*table, len(found))
	for i, t := range found {
		tables[i] = t.(*table)
	}
	return tables, err
}

// Load writes an input to a table, all or nothing.
func (s *Source) Load(ctx context.Context, request lakeql.Load, in lakeql.Input) (result lakeql.Result, err error) {
	defer s.public(&err)
	if err := load.NoEngine(request.Engine); err != nil {
		return result, err
	}
	return load.Run(ctx, writable{s.dest}, request, in)
}

// Position returns what the stream writer of this name committed last, or "".
func (s *Source) Position(ctx context.Context, table, writer string) (position string, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, table)
	if errors.Is(err, lakeql.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return tables[0].state.Memory.Positions[writer], nil
}

// Capabilities says what the source can do. It asks the server whether it is read-only.
func (s *Source) Capabilities(ctx context.Context) (capabilities lakeql.Capabilities, err error) {
	defer s.public(&err)
	capabilities = lakeql.Capabilities{Type: s.dest.Kind, Paths: []lakeql.Path{}, Query: true, Views: true}
	if _, capabilities.ReadOnly, err = s.dest.Dialect.About(ctx, s.dest.DB); err == nil && !capabilities.ReadOnly {
		capabilities.Paths = append(capabilities.Paths, s.dest.Path())
	}
	return capabilities, err
}

// Schemas lists the schemas, but for the server's own.
func (s *Source) Schemas(ctx context.Context) (names []string, err error) {
	defer s.public(&err)
	return s.engine().Schemas(ctx, "")
}

// Tables lists SCHEMA.NAME of the tables in a schema, or in all if schema is empty.
func (s *Source) Tables(ctx context.Context, schema string) (names []string, err error) {
	defer s.public(&err)
	return s.engine().Tables(ctx, "", schema)
}

// Views lists views as Tables lists tables.
func (s *Source) Views(ctx context.Context, schema string) (names []string, err error) {
	defer s.public(&err)
	return s.engine().Views(ctx, "", schema)
}

// Describe describes a table or a view, and counts its rows.
func (s *Source) Describe(ctx context.Context, table string) (info lakeql.TableInfo, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, table)
	if err != nil {
		return info, err
	}
	t := tables[len(tables)-1]
	if info, err = s.engine().Describe(ctx, t.relation()); err != nil {
		return info, err
	}
	info.Catalog = s.dest.Catalog
	info.Bytes, err = s.dest.Dialect.Size(ctx, s.dest.DB, t.name)
	return info, err
}

// Scan streams the rows of a table or a view, in no promised order. The caller releases the reader.
func (s *Source) Scan(ctx context.Context, table string, scan lakeql.Scan) (reader array.RecordReader, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, table)
	if err != nil {
		return nil, err
	}
	if len(scan.LatestBy) > 0 {
		tables = tables[:1]
	}
	return s.engine().Scan(ctx, tables[len(tables)-1].relation(), scan)
}

// History lists the loads that a table remembers, oldest first.
func (s *Source) History(ctx context.Context, table string) (history []lakeql.HistoryEntry, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, table)
	var records []sqlload.Record
	if err == nil && tables[0].logged() {
		records, err = tables[0].log.Records(ctx)
	}
	return sqlload.History(records), err
}

// Query runs one statement, and streams its rows. Types that lakeql does not have come back as
// strings. The caller releases the reader.
func (s *Source) Query(ctx context.Context, sql string) (reader array.RecordReader, err error) {
	defer s.public(&err)
	return s.dest.engine(throwaway{s.dest.DB}).Read(ctx, sqlload.Statement{SQL: sql}, nil)
}

// throwaway runs each query on a connection that is not used again, so that a user's SET or BEGIN
// reaches no load.
type throwaway struct{ sqlload.DB }

func (t throwaway) Query(ctx context.Context, statement sqlload.Statement) (sqlload.Rows, error) {
	session, err := t.Session(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := session.Query(ctx, statement)
	if err != nil {
		session.Release(false)
		return nil, err
	}
	return sessionRows{rows, session}, nil
}

type sessionRows struct {
	sqlload.Rows
	session sqlload.Session
}

func (r sessionRows) Close() error {
	defer r.session.Release(false)
	return r.Rows.Close()
}

// DedupeView creates a view with the newest row for each key of an append-only table.
func (s *Source) DedupeView(ctx context.Context, table string, view lakeql.DedupeView) (report lakeql.Report, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, table)
	if err != nil {
		return report, err
	}
	return s.engine().DedupeView(ctx, tables[0].relation(), len(tables) > 1, view, s.dest.Resolve)
}

// Drop removes a table or a view, and the load ids that it remembers.
func (s *Source) Drop(ctx context.Context, name string, drop lakeql.Drop) (report lakeql.Report, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, name)
	if err != nil {
		return report, err
	}
	statements := func(t *table) []string {
		if t.shape.View {
			return []string{"DROP VIEW " + s.dest.sql.Name(t.name)}
		}
		if t.shape.HasLog {
			return []string{s.dest.sql.DropTable(t.name), t.log.Forget()}
		}
		return []string{s.dest.sql.DropTable(t.name)}
	}
	for _, t := range tables {
		report.Tables, report.Steps = append(report.Tables, t.name.String()), append(report.Steps, "drop "+t.name.String())
		report.SQL = slices.Concat(report.SQL, statements(t))
	}
	if drop.DryRun {
		return report, nil
	}
	return report, s.dest.change(ctx, tables, func(t *table) error { return sqlload.Run(ctx, t.log.Conn, statements(t)...) })
}

// Close closes the source's connections.
func (s *Source) Close() (err error) {
	defer s.public(&err)
	return s.dest.DB.Close()
}
