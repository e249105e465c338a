package txload

import (
	"cmp"
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Settings is a server, and what its adapter knows of it.
type Settings struct {
	DB      sqlload.DB
	Dialect Dialect
	// Kind is lakeql.Capabilities.Source.
	Kind string
	// Location names the server and Catalog its database. Schema is the default one.
	Location, Catalog, Schema string
	// AtomicSchemaChange means that Dialect.AddColumn can run in a transaction.
	AtomicSchemaChange bool
	// MostHeld is how many bytes of rows may wait here for the transaction, where that spares a pending table.
	MostHeld int64
	// BeforeQuery sets a session up for a user's own statement.
	BeforeQuery []string
	// Limits are those of lakeql.Path.
	Limits  []string
	Secrets []string
}

// Driver is the driver.Driver of a server, and a driver.Server.
type Driver struct {
	Settings
	sql sqlload.SQL
	// swapper is the Dialect if it is one, or else nil.
	swapper Swapper
}

// New returns the driver of a server. It does not connect.
func New(settings Settings) *Driver {
	swapper, _ := settings.Dialect.(Swapper)
	return &Driver{Settings: settings, sql: sqlload.SQL{Dialect: settings.Dialect}, swapper: swapper}
}

func (d *Driver) server(conn sqlload.Conn) sqlload.Server {
	return sqlload.Server{SQL: d.sql, Conn: conn}
}

// Capabilities asks the server whether it is read-only.
func (d *Driver) Capabilities(ctx context.Context) (lakeql.Capabilities, error) {
	_, readOnly, err := d.Dialect.About(ctx, d.DB)
	return lakeql.Capabilities{Type: d.Kind, ReadOnly: readOnly, Query: true, Views: true}, err
}

// Schemas implements driver.Driver.
func (d *Driver) Schemas(ctx context.Context) ([]string, error) {
	return d.server(d.DB).Schemas(ctx, "")
}

// Tables implements driver.Driver.
func (d *Driver) Tables(ctx context.Context, schema string) ([]driver.Name, error) {
	return d.server(d.DB).Tables(ctx, "", schema)
}

// Views implements driver.Driver.
func (d *Driver) Views(ctx context.Context, schema string) ([]driver.Name, error) {
	return d.server(d.DB).Views(ctx, "", schema)
}

// Resolve leaves the catalog out, since a connection reaches only one.
func (d *Driver) Resolve(ctx context.Context, name driver.Name) (driver.Name, error) {
	name.Schema = cmp.Or(name.Schema, d.Schema)
	err := cmp.Or(driver.CheckUnreserved(name), d.Dialect.CheckName(name))
	name.Catalog = ""
	if speller, ok := d.Dialect.(Speller); ok && err == nil {
		return speller.Spell(ctx, d.DB, name)
	}
	return name, err
}

// Open returns a table or a view with all its columns, also those that the server computes.
func (d *Driver) Open(ctx context.Context, name driver.Name) (driver.Table, error) {
	t, err := d.open(ctx, d.DB, name, nil)
	if err != nil {
		return nil, err
	}
	t.state.Schema = t.relation().Columns.Schema()
	return t, nil
}

// Routes implements driver.Driver.
func (d *Driver) Routes(context.Context, string) (driver.Routes, error) {
	return driver.Routes{Paths: []driver.Path{path{d}}}, nil
}

// Secrets implements driver.Driver.
func (d *Driver) Secrets() []string { return d.Settings.Secrets }

// Close implements driver.Driver.
func (d *Driver) Close() error { return d.DB.Close() }

// NewestView implements driver.Server.
func (d *Driver) NewestView(_ context.Context, of driver.Table, view driver.Name, key []string) (driver.Update, error) {
	statement, err := d.server(d.DB).NewestView(of.(*table).relation(), view, key)
	return d.server(d.DB).Action(of, statement), err
}

// Abandoned implements driver.Server.
func (d *Driver) Abandoned(ctx context.Context, beside driver.Name, age time.Duration) (driver.Update, error) {
	return d.server(d.DB).Abandoned(ctx, beside, age)
}

// Query implements driver.Server.
func (d *Driver) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	return d.server(throwaway{d.DB, d.BeforeQuery}).Read(ctx, sqlload.Statement{SQL: sql}, nil)
}

// throwaway runs each query on a connection that is not used again, so that a user's SET or BEGIN
// reaches no load.
type throwaway struct {
	sqlload.DB
	setUp []string
}

func (t throwaway) Session(ctx context.Context) (sqlload.Session, error) {
	session, err := t.DB.Session(ctx)
	if err != nil {
		return nil, err
	}
	if err := sqlload.Run(ctx, session, t.setUp...); err != nil {
		session.Release(false)
		return nil, err
	}
	return session, nil
}

func (t throwaway) Query(ctx context.Context, statement sqlload.Statement) (sqlload.Rows, error) {
	return sqlload.QueryAlone(ctx, t, statement, false)
}
