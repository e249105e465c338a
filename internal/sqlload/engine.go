package sqlload

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Engine runs the commands that are alike on every SQL server.
type Engine struct {
	SQL
	Conn Conn
	// Secrets are blanked out of the errors of the readers that it returns.
	Secrets []string
}

const (
	baseTable = "BASE TABLE"
	view      = "VIEW"
)

// informationSchema is in upper case, as Fabric needs it and the others allow.
func (e Engine) informationSchema(catalog, table string) string {
	if catalog == "" {
		return "INFORMATION_SCHEMA." + table
	}
	return e.Quote(catalog) + ".INFORMATION_SCHEMA." + table
}

// Schemas lists the schemas of a catalog, or of the connection's own if that is empty.
func (e Engine) Schemas(ctx context.Context, catalog string) ([]string, error) {
	names := []string{}
	var name string
	err := Each(ctx, e.Conn, "SELECT SCHEMA_NAME FROM "+e.informationSchema(catalog, "SCHEMATA"), func() error {
		if !e.Hidden(name) {
			names = append(names, name)
		}
		return nil
	}, &name)
	slices.Sort(names)
	return names, err
}

// Tables lists SCHEMA.NAME of the users' tables in a schema, or in all if that is empty.
func (e Engine) Tables(ctx context.Context, catalog, schema string) ([]string, error) {
	return e.list(ctx, catalog, schema, baseTable)
}

// Views is like Tables.
func (e Engine) Views(ctx context.Context, catalog, schema string) ([]string, error) {
	return e.list(ctx, catalog, schema, view)
}

func (e Engine) list(ctx context.Context, catalog, schema, kind string) ([]string, error) {
	all, err := e.relations(ctx, catalog, schema, kind)
	names := []string{}
	for _, name := range all {
		if !e.Hidden(name.Schema) && !strings.HasPrefix(name.Table, load.Reserved) {
			names = append(names, load.Name{Schema: name.Schema, Table: name.Table}.String())
		}
	}
	slices.Sort(names)
	return names, err
}

func (e Engine) relations(ctx context.Context, catalog, schema, kind string) ([]load.Name, error) {
	query := "SELECT TABLE_SCHEMA, TABLE_NAME FROM " + e.informationSchema(catalog, "TABLES") + " WHERE TABLE_TYPE = " + e.Literal(kind)
	if schema != "" {
		query += " AND TABLE_SCHEMA = " + e.Literal(schema)
	}
	var names []load.Name
	name := load.Name{Catalog: catalog}
	err := Each(ctx, e.Conn, query, func() error {
		names = append(names, name)
		return nil
	}, &name.Schema, &name.Table)
	return names, err
}

// Count counts the rows of a FROM clause, such as a table's Name.
func (e Engine) Count(ctx context.Context, from string) (count int64, err error) {
	err = One(ctx, e.Conn, "SELECT "+e.CountAll()+" FROM "+from, &count)
	return count, err
}

// Describe describes a table, but for its files and bytes.
func (e Engine) Describe(ctx context.Context, table Relation) (lakeql.TableInfo, error) {
	count, err := e.Count(ctx, e.Name(table.Name))
	return lakeql.TableInfo{
		Catalog: table.Name.Catalog, Schema: table.Name.Schema, Name: table.Name.Table, Location: table.Location,
		Columns: table.Columns.Schema(), Partitioning: table.Partitioning,
		Key: table.Memory.Key, LoadedAtColumn: table.LoadedAtColumn(), Rows: count,
	}, err
}

// Scan reads a table's present rows.
func (e Engine) Scan(ctx context.Context, table Relation, scan lakeql.Scan) (array.RecordReader, error) {
	switch {
	case scan.Snapshot != 0 || !scan.AsOf.IsZero():
		return nil, errs.Unsupported("table %s keeps no snapshots, so it can only be read as it is now", table.Name)
	case scan.Staged != "":
		return nil, errs.Unsupported("table %s cannot have staged loads", table.Name)
	}
	from := e.Name(table.Name)
	if len(scan.LatestBy) > 0 {
		var err error
		if from, err = e.Newest(table, scan.LatestBy); err != nil {
			return nil, err
		}
	}
	rest := List(table.Columns, func(c Column) string { return c.Read.Of(e.Quote(c.Name)) }) + " FROM " + from
	query := "SELECT " + rest
	if scan.Limit > 0 {
		query = e.Limit(rest, scan.Limit)
	}
	return e.Read(ctx, Statement{SQL: query}, table.Columns.Schema())
}

// DedupeView creates the view with the newest row for each key. Of a pair, table is T_all and
// the view T_unique. resolve completes a view's name.
func (e Engine) DedupeView(ctx context.Context, table Relation, paired bool, options lakeql.DedupeView, resolve func(load.Name) (load.Name, error)) (lakeql.Report, error) {
	name := load.Name{Table: table.Name.Table + "_unique"}
	if paired {
		name.Table = strings.TrimSuffix(table.Name.Table, "_"+string(load.All)) + "_unique"
	}
	var err error
	if options.View != "" {
		if name, err = load.ParseName(options.View); err != nil {
			return lakeql.Report{}, err
		}
	}
	name.Catalog, name.Schema = cmp.Or(name.Catalog, table.Name.Catalog), cmp.Or(name.Schema, table.Name.Schema)
	if name, err = resolve(name); err != nil {
		return lakeql.Report{}, err
	}
	key := options.Key
	if len(key) == 0 {
		key = table.Memory.Key
	}
	from, err := e.Newest(table, key)
	if err != nil {
		return lakeql.Report{}, err
	}
	report := lakeql.Report{
		Tables: []string{name.String()},
		Steps:  []string{"create view " + name.String() + " with the newest row of " + table.Name.String() + " for each " + strings.Join(key, ", ")},
		SQL:    []string{e.CreateView(e.Name(name), "SELECT "+e.Names(table.Columns)+" FROM "+from)},
	}
	if options.DryRun {
		return report, nil
	}
	return report, Run(ctx, e.Conn, report.SQL...)
}
