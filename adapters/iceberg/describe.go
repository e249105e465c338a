package iceberg

import (
	"context"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Describe returns a table's columns, partitioning and size. Files and Bytes are those of its data files.
func (l *Lake) Describe(ctx context.Context, name string) (lakeql.TableInfo, error) {
	tables, err := l.lookup(ctx, name)
	if err != nil {
		return lakeql.TableInfo{}, l.public(err)
	}
	info, err := readLatest(ctx, tables[len(tables)-1], func(t *table) (lakeql.TableInfo, error) { return t.describe(ctx) })
	return info, l.public(err)
}

func (t *table) describe(ctx context.Context) (lakeql.TableInfo, error) {
	info := lakeql.TableInfo{
		Schema: t.name.Schema, Name: t.name.Table, Location: t.state.Location, Columns: t.state.Schema, Partitioning: t.state.Partitioning,
		Key: t.state.Memory.Key, LoadedAtColumn: t.state.LoadedAtColumn(), Snapshot: valueOf(t.current()).SnapshotID,
	}
	files, err := t.files(ctx, t.current())
	if err != nil {
		return info, err
	}
	info.Rows, err = t.rowsOf(ctx, files)
	files = slices.DeleteFunc(files, func(f manifest.File) bool { return !f.IsData() })
	info.Files, info.Bytes = int64(len(files)), sizeOf(files)
	return info, err
}

// Schemas returns the names of the catalog's namespaces, sorted.
func (l *Lake) Schemas(ctx context.Context) ([]string, error) {
	names, err := l.catalog.Namespaces(ctx)
	slices.Sort(names)
	return names, l.public(err)
}

// Tables returns SCHEMA.NAME for each table of a schema, or of all if it is empty, sorted.
func (l *Lake) Tables(ctx context.Context, schema string) ([]string, error) {
	found, err := l.tableNames(ctx, strings.ToLower(schema))
	var names []string
	for _, name := range found {
		names = append(names, name.String())
	}
	slices.Sort(names)
	return names, l.public(err)
}

func (l *Lake) tableNames(ctx context.Context, schema string) (names []load.Name, err error) {
	schemas := []string{schema}
	if schema == "" {
		if schemas, err = l.catalog.Namespaces(ctx); err != nil {
			return nil, err
		}
	}
	for _, schema := range schemas {
		tables, err := l.catalog.Tables(ctx, schema)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			if !strings.HasPrefix(table, load.Reserved) { // the ledger and pending tables of the INSERT path
				names = append(names, load.Name{Schema: schema, Table: table})
			}
		}
	}
	return names, nil
}

// Views returns no names: a view needs an engine.
func (l *Lake) Views(ctx context.Context, _ string) ([]string, error) {
	return nil, errs.Public(ctx.Err())
}
