// Package catalog is one of Trino's catalogs: what both write strategies ask of it.
package catalog

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Catalog runs statements on the tables of one catalog.
type Catalog struct {
	client.Client
	Name, Connector string
	// Kind is that of the tables that the catalog creates: Iceberg, Hive, or another word.
	Kind string
	// Schema is the source's default one.
	Schema string
	// Properties are the source's, for new tables.
	Properties dialect.Properties
}

// Server runs the commands that are alike on every SQL server. All of those are safe to repeat.
func (c Catalog) Server() sqlload.Server {
	return sqlload.Server{SQL: dialect.SQL, Conn: c.Repeating()}
}

// Run runs statements in order, each of them once.
func (c Catalog) Run(ctx context.Context, statements ...string) error {
	return sqlload.Run(ctx, c.Client, statements...)
}

// Ensure runs statements that are safe to repeat.
func (c Catalog) Ensure(ctx context.Context, statements ...string) error {
	return sqlload.Run(ctx, c.Repeating(), statements...)
}

// Resolve is as in driver.Driver.
func (c Catalog) Resolve(name driver.Name) (driver.Name, error) {
	name.Catalog = dialect.Fold(cmp.Or(name.Catalog, c.Name))
	name.Schema, name.Table = dialect.Fold(cmp.Or(name.Schema, c.Schema)), dialect.Fold(name.Table)
	if strings.Contains(name.Table, "$") {
		return name, errs.Config("table name %s holds a $, which in Trino marks the tables about a table", errs.Quote(name.Table))
	}
	if c.Kind == Hive && name.Catalog == c.Name && (unsafeInHive.MatchString(name.Schema) || unsafeInHive.MatchString(name.Table)) {
		return name, errs.Config("%s cannot be a Hive table's name, which becomes a folder's: it holds a slash or a character beyond U+FFFF, or starts with a dot", errs.Quote(name.String()))
	}
	return name, driver.CheckUnreserved(name)
}

// Relation is what a name stands for.
type Relation struct {
	Exists bool
	// View is the statement that made it, if it is a view, and Definition is that of a table.
	View string
	dialect.Definition
	// Kind is as in Catalog, for a table.
	Kind string
}

// BackingPrefix starts the name of a table that holds the rows of one of lakeql's views.
const BackingPrefix = driver.Reserved + "data_"

var backingName = regexp.MustCompile(`\b` + BackingPrefix + `[0-9a-f]{32}\b`)

// Backing returns the name of the table that holds the relation's rows. A view would show them at the
// catalog's own precision, whatever the session's.
func (r Relation) Backing(name driver.Name) driver.Name {
	name.Table = cmp.Or(backingName.FindString(r.View), name.Table)
	return name
}

// Show looks a name up.
func (c Catalog) Show(ctx context.Context, name driver.Name) (Relation, error) {
	var text string
	err := sqlload.One(ctx, c.Client, "SHOW CREATE TABLE "+dialect.SQL.Name(name), &text)
	switch {
	case client.Missing(err):
		return Relation{}, nil
	case client.Named(err, "NOT_SUPPORTED") && strings.Contains(err.Error(), "is a view"):
		err = sqlload.One(ctx, c.Client, "SHOW CREATE VIEW "+dialect.SQL.Name(name), &text)
		return Relation{Exists: true, View: text}, err
	case err != nil:
		return Relation{}, err
	}
	definition, err := dialect.ParseDefinition(text)
	return Relation{Exists: true, Definition: definition, Kind: c.kindOf(definition)}, err
}

// Select runs a query whose columns are not known beforehand. The caller closes the result.
func Select(ctx context.Context, c client.Client, query string) (*client.Rows, schema.Schema, error) {
	rows, err := c.Open(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	names, err := rows.Columns()
	if err != nil {
		_ = rows.Close()
		return nil, nil, err
	}
	columns, types := make(schema.Schema, len(names)), rows.Types()
	for i, name := range names {
		columns[i] = schema.Field{Name: name, Type: dialect.ParseType(types[i])}
	}
	return rows, columns, nil
}

// Columns returns those of a FROM clause.
func (c Catalog) Columns(ctx context.Context, from string) (schema.Schema, error) {
	result, columns, err := Select(ctx, c.Client, "SELECT * FROM "+from+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	return columns, result.Close()
}

// Whole is a table with all its columns as they are.
func Whole(table driver.State) sqlload.Relation {
	return sqlload.Relation{State: table, Columns: sqlload.Plain(table.Schema)}
}

// Removed counts the rows of a table that a change replaces whole. It is 0 for any other change.
func Removed(ctx context.Context, change driver.Change) (int64, error) {
	if change.Remove != driver.RemoveAll || !change.Table.State().Exists {
		return 0, nil
	}
	return change.Table.Rows(ctx)
}

// Unknown is the error for a change to a table that may have happened, in whole or in part.
func Unknown(table driver.Name, cause error) error {
	return &lakeql.Error{
		Kind: lakeql.ErrOutcomeUnknown, Message: "cannot tell whether the change to " + table.String() + " is complete: " + errs.Typed(cause).Message,
	}
}

// Uncompacted is the first step in the upkeep of a table that is not Iceberg's.
func (Catalog) Uncompacted(t driver.Table) driver.Step {
	return func(_ context.Context, upkeep driver.Upkeep) (driver.Update, error) {
		if !upkeep.Cutoff.IsZero() {
			return nil, errs.Unsupported("%s is no Iceberg table, so rows cannot be deleted from it", t.State().Name)
		}
		if upkeep.RewriteAll {
			return nil, errs.Hint(errs.Unsupported("only an Iceberg table's files can be written anew, and %s is not one", t.State().Name),
				"Have Trino copy it, by running CREATE TABLE copy WITH (format = 'PARQUET') AS SELECT * FROM original, or replace its rows by loading them all again.")
		}
		return &driver.Action{Effect: driver.Effect{Notices: []string{"only Iceberg tables are compacted"}}}, nil
	}
}
