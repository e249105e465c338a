package sqlload

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Dialect is what differs between servers in the statements that all of them run. Embed [ANSI].
type Dialect interface {
	// Quote spells an identifier, and Literal a string. Both take any text.
	Quote(identifier string) string
	Literal(text string) string
	// Type is the type of a column that lakeql creates.
	Type(t schema.Type) string
	// ResultType is the type of a column of a query's result: a string if lakeql has nothing closer.
	ResultType(column *sql.ColumnType) schema.Type
	// Value turns a non-null value of the driver into one that [Append] takes for t.
	Value(value any, t schema.Type) (any, error)
	// Transform computes a partition field from a column of type t. It reports false if SQL cannot.
	// The result need only be the same for exactly the rows that share a partition.
	Transform(field partition.Field, column string, t schema.Type) (string, bool)

	// Exact returns expressions that are all equal only for values of t that are the same.
	Exact(expression string, t schema.Type) []string
	// Same compares two expressions, with null the same as null.
	Same(a, b string) string
	// DeleteFrom starts a DELETE, and returns the name by which its condition knows the table.
	DeleteFrom(table string) (start, alias string)
	// CountAll counts rows in 64 bits.
	CountAll() string
	// Limit makes "SELECT " + rest return at most n rows.
	Limit(rest string, n int64) string
	// CreateView creates a view, or replaces it.
	CreateView(view, query string) string
	// Hidden reports whether a schema is the server's own.
	Hidden(schema string) bool
}

// JoinDeleter is a Dialect that would run the subquery of a DELETE once for each row.
type JoinDeleter interface {
	// DeleteJoined is SQL.DeleteMatching, with a join.
	DeleteJoined(table, source, condition string) string
}

// Lister is a Dialect whose arrays may have any shape, so that no Arrow list is sure to hold them.
type Lister interface {
	// ListJSON returns what turns the text of a result's column into JSON, or nil if it is no such array.
	ListJSON(column *sql.ColumnType) func(text string) (string, error)
}

// Zoner is a Dialect whose sessions keep the database's time zone.
type Zoner interface {
	// UTC follows the text of a time in that zone.
	UTC() string
}

// ANSI is the part of a Dialect that the SQL standard, or common use, settles.
type ANSI struct{}

// Quote implements Dialect.
func (ANSI) Quote(identifier string) string {
	return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"`
}

// Literal implements Dialect.
func (ANSI) Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Value implements Dialect.
func (ANSI) Value(value any, _ schema.Type) (any, error) { return value, nil }

// Exact implements Dialect.
func (ANSI) Exact(expression string, _ schema.Type) []string { return []string{expression} }

// Same implements Dialect.
func (ANSI) Same(a, b string) string { return a + " IS NOT DISTINCT FROM " + b }

// DeleteFrom implements Dialect.
func (ANSI) DeleteFrom(table string) (start, alias string) { return "DELETE FROM " + table, table }

// CountAll implements Dialect.
func (ANSI) CountAll() string { return "count(*)" }

// Limit implements Dialect.
func (ANSI) Limit(rest string, n int64) string { return "SELECT " + rest + " LIMIT " + itoa(n) }

// CreateView implements Dialect.
func (ANSI) CreateView(view, query string) string {
	return "CREATE OR REPLACE VIEW " + view + " AS " + query
}

// Hidden implements Dialect.
func (ANSI) Hidden(schema string) bool { return strings.EqualFold(schema, "information_schema") }

// Column is a column of a table, and the way between it and a column of Dialect.Type.
type Column struct {
	schema.Field
	// Read turns the column into a value of its Type, and Write turns one back. They are empty where
	// nothing needs doing.
	Read, Write Template
	// Back, if Write keeps a pending table's index from being used, turns the column into a value for that index.
	Back Template
	// Irregular is a condition that holds for a value that Type cannot hold. Loose has a scan take the
	// column as text instead, or as JSON text if it is an array.
	Irregular Template
	Loose     bool
	// Unordered means that the column is read as text which does not sort as its values do.
	Unordered bool
}

// CheckOrder refuses to go by the order of a column that is Unordered.
func (c Column) CheckOrder() error {
	if !c.Unordered {
		return nil
	}
	return errs.Hint(errs.Unsupported("column %s is read as text, in which 9 comes after 10, so its values cannot be ordered", errs.Quote(c.Name)),
		"Give it a type that lakeql has, with `lakeql alter`, or use the server's own SQL.")
}

// Template is an expression in parts, with a value between each part and the next.
type Template []string

// Around returns the template of a fixed text in which "?" stands for the value.
func Around(text string) Template { return strings.Split(text, "?") }

// Of returns the expression for a value.
func (t Template) Of(value string) string { return cmp.Or(strings.Join(t, value), value) }

// Columns is the columns of a table.
type Columns []Column

// Plain returns columns that are stored as Dialect.Type says.
func Plain(fields schema.Schema) Columns {
	columns := make(Columns, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

// Schema returns the columns' names and types.
func (cs Columns) Schema() schema.Schema {
	fields := make(schema.Schema, len(cs))
	for i, c := range cs {
		fields[i] = c.Field
	}
	return fields
}

// Shown returns the columns as a scan takes them.
func (cs Columns) Shown() Columns {
	shown := slices.Clone(cs)
	for i, c := range cs {
		if c.Loose {
			shown[i].Type, shown[i].Read = schema.Type{Kind: schema.String}, nil
		}
	}
	return shown
}

// Pick returns the columns with these names, and passes over names that it does not have.
func (cs Columns) Pick(names ...string) Columns {
	var picked Columns
	fields := cs.Schema()
	for _, name := range names {
		if i := fields.Index(name); i >= 0 {
			picked = append(picked, cs[i])
		}
	}
	return picked
}

// ScanOrder is the Position of a table that has none, but whose rows are read in the order of writing.
const ScanOrder = driver.Reserved + "position"

// Relation is a table or a view that can be read.
type Relation struct {
	driver.State
	// Columns has all that a scan shows, which may be more than a load can write.
	Columns Columns
	// Position, if there is such a thing, is an expression that orders the rows of one load.
	Position string
	// Version follows the name, to read an earlier snapshot.
	Version string
}

// DecimalOrString returns the type of a server's exact numbers: a decimal if lakeql has one that wide.
func DecimalOrString(precision, scale int) schema.Type {
	if precision < 1 || precision > 38 || scale < 0 || scale > precision {
		return schema.Type{Kind: schema.String}
	}
	return schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
}
