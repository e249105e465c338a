package sqlload

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Server runs the commands that are alike on every SQL server.
type Server struct {
	SQL
	Conn Conn
}

// informationSchema is in upper case, as Fabric needs it and the others allow.
func (e Server) informationSchema(catalog, table string) string {
	if catalog == "" {
		return "INFORMATION_SCHEMA." + table
	}
	return e.Quote(catalog) + ".INFORMATION_SCHEMA." + table
}

// Schemas lists the schemas of a catalog, or of the connection's own if that is empty.
func (e Server) Schemas(ctx context.Context, catalog string) ([]string, error) {
	names := []string{}
	var name string
	err := Each(ctx, e.Conn, "SELECT SCHEMA_NAME FROM "+e.informationSchema(catalog, "SCHEMATA"), func() error {
		if !e.Hidden(name) {
			names = append(names, name)
		}
		return nil
	}, &name)
	return names, err
}

// Tables lists the users' tables in a schema, or in all if that is empty.
func (e Server) Tables(ctx context.Context, catalog, schema string) ([]driver.Name, error) {
	return e.relations(ctx, catalog, schema, "BASE TABLE")
}

// Views is like Tables.
func (e Server) Views(ctx context.Context, catalog, schema string) ([]driver.Name, error) {
	return e.relations(ctx, catalog, schema, "VIEW")
}

func (e Server) relations(ctx context.Context, catalog, schema, kind string) ([]driver.Name, error) {
	query := "SELECT TABLE_SCHEMA, TABLE_NAME FROM " + e.informationSchema(catalog, "TABLES") + " WHERE TABLE_TYPE = " + e.Literal(kind)
	if schema != "" {
		query += " AND TABLE_SCHEMA = " + e.Literal(schema)
	}
	var names []driver.Name
	name := driver.Name{Catalog: catalog}
	err := Each(ctx, e.Conn, query, func() error {
		if !e.Hidden(name.Schema) {
			names = append(names, name)
		}
		return nil
	}, &name.Schema, &name.Table)
	return names, err
}

// Count counts the rows of a FROM clause, such as a table's Name.
func (e Server) Count(ctx context.Context, from string) (count int64, err error) {
	err = One(ctx, e.Conn, "SELECT "+e.CountAll()+" FROM "+from, &count)
	return count, err
}

// Scan reads a table's rows. The relation says which snapshot.
func (e Server) Scan(ctx context.Context, table Relation, read driver.Read) (array.RecordReader, error) {
	from, columns := e.Name(table.Name)+table.Version, table.Columns
	if len(read.Columns) > 0 {
		columns = columns.Pick(read.Columns...)
	}
	if len(read.LatestBy) > 0 {
		var err error
		if from, err = e.Newest(table, read.LatestBy); err != nil {
			return nil, err
		}
	}
	if read.Where != nil {
		where, err := e.Where(table.Columns, read.Where)
		if err != nil {
			return nil, err
		}
		word := " WHERE "
		if len(read.LatestBy) > 0 {
			word = " AND " // Newest ends in a WHERE of its own
		}
		from += word + where
	}
	if keyed := e.mayHaveKey(table.Columns, read); keyed != "" && read.Where == nil && len(read.LatestBy) == 0 {
		from += " WHERE " + keyed
	}
	columns = columns.Shown()
	rest := List(columns, func(c Column) string { return c.Read.Of(e.Quote(c.Name)) }) + " FROM " + from
	query := "SELECT " + rest
	if read.Limit > 0 {
		query = e.Limit(rest, read.Limit)
	}
	return e.Read(ctx, Statement{SQL: query}, columns.Schema())
}

// NewestView returns the statement that creates a view with the newest row for each key.
func (e Server) NewestView(table Relation, view driver.Name, key []string) (string, error) {
	from, err := e.Newest(table, key)
	return e.CreateView(e.Name(view), "SELECT "+e.Names(table.Columns)+" FROM "+from), err
}

// Action returns the update that runs statements, outside any transaction.
func (e Server) Action(on driver.Table, statements ...string) *driver.Action {
	return &driver.Action{On: on, Effect: driver.Effect{SQL: statements}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		return Run(ctx, e.Conn, statements...)
	}}
}
