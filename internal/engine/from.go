package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/input/database"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Input returns some rows of the driver's as the input of loads.
func (e Engine) Input(from lakeql.From) lakeql.Input {
	return rows.InputOf(&origin{engine: e, from: from})
}

// origin is a source's table or query. Each Stat and Open looks at it anew, so that it serves many loads.
type origin struct {
	engine Engine
	from   lakeql.From
}

func (o *origin) public(err error) error { return errs.Public(err, o.engine.Driver.Secrets()...) }

// Stat implements rows.Source.
func (o *origin) Stat(ctx context.Context) (rows.Stat, error) {
	source, err := o.describe(ctx)
	if err != nil {
		return rows.Stat{}, o.public(err)
	}
	stat, err := source.Stat(ctx)
	stat.Cursor = o.from.Cursor
	return stat, o.public(err)
}

// Open implements rows.Source.
func (o *origin) Open(ctx context.Context, options rows.Options) (reader rows.Reader, err error) {
	source, err := o.describe(ctx)
	switch {
	case err != nil:
	case o.from.Cursor != "":
		reader, err = o.openAtCursor(ctx, source, options)
	default:
		reader, err = source.Open(ctx, options)
	}
	return reader, o.public(err)
}

func (o *origin) describe(ctx context.Context) (rows.Source, error) {
	from := o.from
	query := strings.TrimRight(from.Query, "; \t\r\n")
	server, native := o.engine.Driver.(database.Server)
	switch {
	case (from.Table == "") == (query == ""):
		return nil, errs.Config("an input needs either From.Table or From.Query")
	case from.Cursor == "" && (from.LookBack != nil || from.LookBackBy != nil):
		return nil, errs.Config("From.LookBack needs From.Cursor")
	case native && query != "":
		return server.DescribeQuery(ctx, query)
	case query != "" && from.Cursor != "":
		return nil, errs.Hint(errs.Unsupported("on this source From.Cursor needs From.Table"), "Make a view of the query, and read that.")
	case query != "":
		_, err := o.engine.server("From.Query", "From.Table with Load.Where")
		return queried{o.engine, query}, err
	}
	target, err := o.engine.lookup(ctx, from.Table, o.engine.Driver.Open)
	if err != nil {
		return nil, err
	}
	if name := target.current().State().Name; native {
		return server.DescribeTable(ctx, database.Name{Schema: name.Schema, Table: name.Table})
	}
	return scanned{target.current()}, nil
}

// queried is a query's result on a server that is read through its driver.
type queried struct {
	engine Engine
	sql    string
}

func (queried) Stat(context.Context) (rows.Stat, error) {
	return rows.Stat{Bytes: -1, Values: true}, nil
}

// Open runs the query as a subquery, which cannot change anything.
func (q queried) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	result, err := q.engine.Query(ctx, "SELECT * FROM (\n"+q.sql+"\n) AS lakeql_query")
	if err != nil {
		return nil, err
	}
	reader, err := records.Source(result).Open(ctx, options)
	if err != nil {
		result.Release()
		return nil, err
	}
	return queryReader{forwarding{reader}, sync.OnceFunc(result.Release)}, nil
}

type queryReader struct {
	forwarding
	release func()
}

func (queryReader) Digest(context.Context) (string, error) { return database.Digest, nil }

func (r queryReader) Close() error {
	r.release()
	return nil
}

// scanned is a table that is read through its driver.
type scanned struct{ table driver.Table }

func (s scanned) Stat(context.Context) (rows.Stat, error) {
	stat := rows.Stat{Bytes: -1, Repeatable: true, Values: true}
	if checkpoint := s.table.State().Checkpoint; checkpoint.UniqueKey {
		stat.Key = checkpoint.Key
	}
	return stat, nil
}

func (s scanned) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	none := batch.Reader(s.table.State().Schema.Arrow(), func(func(arrow.RecordBatch, error) bool) {})
	reader, err := records.Source(none).Open(ctx, options)
	return &scanReader{forwarding: forwarding{reader}, table: s.table, options: options}, err
}

// scanReader has its columns from a reader of no rows.
type scanReader struct {
	forwarding
	table   driver.Table
	options rows.Options
	where   *condition.Condition
}

func (*scanReader) Digest(context.Context) (string, error) { return database.Digest, nil }

// Only implements database.Narrower.
func (r *scanReader) Only(c *condition.Condition) (err error) {
	if r.where != nil {
		c, err = condition.Parse("(" + r.where.String() + ") AND (" + c.String() + ")")
	}
	if err == nil {
		_, err = c.Bind(r.table.State().Schema)
	}
	if err == nil {
		r.where = c
	}
	return err
}

func (r *scanReader) Narrow(c *condition.Condition) {
	if database.SameTypes(c, r.table.State().Schema, r.Columns()) {
		_ = r.Only(c) // the caller tests the rows too
	}
}

func (r *scanReader) Read(ctx context.Context, target schema.Schema, sink rows.Sink) error {
	names := slices.DeleteFunc(r.table.State().Schema.Names(), func(name string) bool {
		name, loaded := r.options.Mapping.Field(name)
		return !loaded || target.Index(name) < 0
	})
	key := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name, _ = r.options.Mapping.Field(name)
		return !slices.ContainsFunc(r.options.LastWins, func(part string) bool { return schema.SameName(part, name) })
	})
	if len(key) < len(r.options.LastWins) { // a part is nested, or is not the table's
		key = nil
	}
	result, err := r.table.Read(ctx, driver.Read{Columns: names, Where: r.where, LastWins: key, Memory: r.options.Memory / 2})
	if err != nil {
		return err
	}
	defer result.Release()
	reader, err := records.Source(result).Open(ctx, r.options)
	if err != nil {
		return err
	}
	return reader.Read(ctx, target, sink)
}

// forwarding gives a reader that wraps another the optional methods of that one.
type forwarding struct{ rows.Reader }

func (f forwarding) HasDeletes() bool {
	changes, ok := f.Reader.(rows.ChangeReader)
	return ok && changes.HasDeletes()
}

func (f forwarding) Own() schema.Schema {
	if typed, ok := f.Reader.(rows.TypedReader); ok {
		return typed.Own()
	}
	return nil
}

func (f forwarding) Hidden() schema.Schema {
	if shaped, ok := f.Reader.(interface{ Hidden() schema.Schema }); ok {
		return shaped.Hidden()
	}
	return nil
}

func (f forwarding) Narrow(c *condition.Condition) {
	if narrower, ok := f.Reader.(interface{ Narrow(*condition.Condition) }); ok {
		narrower.Narrow(c)
	}
}

// positionReader commits a position with another reader's rows.
type positionReader struct {
	forwarding
	position string
}

func (r positionReader) Position() string { return r.position }

// readerOptions is for reading an input outside a load.
func readerOptions(workers int, memory int64) rows.Options {
	return rows.Options{Workers: workers, Memory: memory, Notice: func(string) {}, Progress: func(int64) {}}
}

// visit is a Sink that shows each batch to a function, on several goroutines.
type visit func(rows.Batch) error

func (v visit) Worker() rows.Worker                             { return v }
func (v visit) Write(_ context.Context, batch rows.Batch) error { return v(batch) }
func (visit) EndChunk(context.Context, int) error               { return nil }
