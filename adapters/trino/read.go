package trino

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Schemas lists the schemas of the source's catalog.
func (s *Source) Schemas(ctx context.Context) ([]string, error) {
	return s.list(ctx, "", func(e sqlload.Engine, ctx context.Context, catalog, _ string) ([]string, error) {
		return e.Schemas(ctx, catalog)
	})
}

// Tables lists SCHEMA.NAME of the tables in a schema of the source's catalog, or in all if schema is
// empty. A Hive table that has had a full load is a view.
func (s *Source) Tables(ctx context.Context, schema string) ([]string, error) {
	return s.list(ctx, schema, sqlload.Engine.Tables)
}

// Views is like [Source.Tables].
func (s *Source) Views(ctx context.Context, schema string) ([]string, error) {
	return s.list(ctx, schema, sqlload.Engine.Views)
}

func (s *Source) list(ctx context.Context, schema string, list func(sqlload.Engine, context.Context, string, string) ([]string, error)) ([]string, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, s.public(err)
	}
	names, err := list(c.Engine(), ctx, c.Name, dialect.Fold(schema))
	return names, s.public(err)
}

// Query runs one statement, once, and streams its result. Types that lakeql does not have come back
// as strings. Releasing the reader stops the query on the server.
func (s *Source) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, s.public(err)
	}
	conn := s.client
	if c.Connector == catalog.Hive {
		conn = c.Client // for its microseconds
	}
	rows, columns, err := catalog.Select(ctx, conn.Once(), strings.TrimRight(sql, "; \t\r\n"))
	if err != nil {
		return nil, s.public(err)
	}
	engine := c.Engine()
	engine.Conn = started{rows: rows}
	reader, err := engine.Read(ctx, sqlload.Statement{}, columns)
	return reader, s.public(err)
}

// started is a connection whose one query is running already.
type started struct {
	sqlload.Conn
	rows *client.Rows
}

func (s started) Query(context.Context, sqlload.Statement) (sqlload.Rows, error) { return s.rows, nil }

func relation(t load.Table) sqlload.Relation {
	return sqlload.Relation{State: t.State(), Columns: sqlload.Plain(t.State().Schema)}
}

// Describe describes a table, or T_latest of a pair.
func (s *Source) Describe(ctx context.Context, table string) (lakeql.TableInfo, error) {
	_, tables, err := s.lookup(ctx, table, false)
	if err != nil {
		return lakeql.TableInfo{}, s.public(err)
	}
	t := tables[len(tables)-1]
	state := t.State()
	info := lakeql.TableInfo{
		Catalog: state.Name.Catalog, Schema: state.Name.Schema, Name: state.Name.Table, Location: state.Location,
		Columns: state.Schema, Partitioning: state.Partitioning, Key: state.Memory.Key, LoadedAtColumn: state.LoadedAtColumn(),
	}
	if info.Rows, err = t.Rows(ctx); err == nil {
		err = t.Measure(ctx, &info)
	}
	return info, s.public(err)
}

// Scan reads the rows of a table, or of T_latest of a pair. The caller releases the reader.
func (s *Source) Scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error) {
	reader, err := s.scan(ctx, table, scan)
	return reader, s.public(err)
}

func (s *Source) scan(ctx context.Context, table string, scan lakeql.Scan) (array.RecordReader, error) {
	if scan.Staged != "" {
		lake, name, err := s.lakeOf(ctx, table, "a staged load")
		if err != nil {
			return nil, err
		}
		return lake.Scan(ctx, name, scan)
	}
	r, tables, err := s.lookup(ctx, table, false)
	if err != nil {
		return nil, err
	}
	t := tables[len(tables)-1]
	if len(scan.LatestBy) > 0 {
		t = tables[0]
	}
	if r.Connector != catalog.Iceberg || scan.Snapshot == 0 && scan.AsOf.IsZero() {
		return r.Engine().Scan(ctx, relation(t), scan)
	}
	past := t.(*insert.Table)
	id, err := past.SnapshotAt(scan.Snapshot, scan.AsOf)
	if all := tables[0].(*insert.Table); all != past {
		switch twin, twinErr := insert.LatestAt(all, past, scan); {
		case !errors.Is(twinErr, insert.ErrNotLogged):
			id, err = twin, twinErr
		case r.lake != nil: // the loads went by storage, and the lake ties them together
			return r.lake.Scan(ctx, insert.LakeName(r.name), scan)
		case scan.Snapshot != 0: // only a time means something in T_latest alone
			err = twinErr
		}
	}
	if err != nil {
		return nil, err
	}
	scan.Snapshot = id
	return r.scanPast(ctx, relation(t), scan)
}

// scanPast reads a snapshot, with the columns that the table had then.
func (r *route) scanPast(ctx context.Context, table sqlload.Relation, scan lakeql.Scan) (array.RecordReader, error) {
	past := fmt.Sprintf("%s FOR VERSION AS OF %d", dialect.SQL.Name(table.Name), scan.Snapshot)
	rows, columns, err := catalog.Select(ctx, r.Client, "SELECT * FROM "+past+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	_ = rows.Close() // it has no error of its own
	for i, f := range columns {
		if at := table.Schema.Index(f.Name); at >= 0 && table.Schema[at].Type.Equal(f.Type) {
			columns[i] = table.Schema[at]
		}
	}
	table.Schema, table.Columns = columns, sqlload.Plain(columns)
	if len(scan.LatestBy) > 0 {
		newest, err := dialect.SQL.Newest(table, scan.LatestBy)
		if err != nil {
			return nil, err
		}
		past = strings.Replace(newest, " FROM "+dialect.SQL.Name(table.Name), " FROM "+past, 1)
	}
	if scan.Limit > 0 {
		past += fmt.Sprint(" LIMIT ", scan.Limit)
	}
	return r.Engine().Read(ctx, sqlload.Statement{SQL: "SELECT " + dialect.SQL.Names(table.Columns) + " FROM " + past}, columns)
}

// History lists the changes to a table, or to T_all of a pair, oldest first.
func (s *Source) History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error) {
	r, tables, err := s.lookup(ctx, table, false)
	if err != nil {
		return nil, s.public(err)
	}
	if r.lake == nil {
		history, err := tables[0].History(ctx)
		return history, s.public(err)
	}
	history, err := r.lake.History(ctx, insert.LakeName(tables[0].State().Name))
	return tables[0].(*insert.Table).Annotate(slices.Clone(history)), s.public(err)
}

// DedupeView creates a view with the newest row for each key of an append-only table. Where the
// table's catalog has no views, it can go into another.
func (s *Source) DedupeView(ctx context.Context, table string, view lakeql.DedupeView) (lakeql.Report, error) {
	r, tables, err := s.lookup(ctx, table, false)
	if err != nil {
		return lakeql.Report{}, s.public(err)
	}
	var name load.Name
	engine := r.Engine()
	report, err := engine.DedupeView(ctx, relation(tables[0]), len(tables) > 1, lakeql.DedupeView{Key: view.Key, View: view.View, DryRun: true},
		func(given load.Name) (_ load.Name, err error) {
			name, err = r.Resolve(given)
			return name, err
		})
	if err != nil || view.DryRun {
		return report, s.public(err)
	}
	if err = r.Ensure(ctx, report.SQL...); client.Missing(err) || client.Named(err, "NOT_FOUND") {
		report.SQL = slices.Insert(report.SQL, 0, dialect.CreateSchema(name))
		err = r.Ensure(ctx, report.SQL...)
	}
	if lacksViews(err) {
		err = errs.Hint(errs.Unsupported("catalog %s has no views", name.Catalog),
			"Put the view into one that has, such as a Hive catalog, with --view CATALOG.SCHEMA.NAME; or use `lakeql scan --latest-by`.")
	}
	return report, s.public(err)
}

func lacksViews(err error) bool {
	return client.Named(err, "NOT_SUPPORTED") && strings.Contains(strings.ToLower(err.Error()), "view")
}
