package dialect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Definition is a table as CREATE TABLE states it.
type Definition struct {
	Columns    []Column
	Comment    string
	Properties Properties
	// Unread is what else the statement says of the table, which lakeql does not understand.
	Unread string
}

// Column is a column as the table stores it. Required means NOT NULL.
type Column struct {
	schema.Field
	Comment string
	Fit     Fit
	// Declared is the type in SQL, where Fit is not Exact.
	Declared string
	// Unread is as in Definition, such as a DEFAULT.
	Unread string
}

// Properties is a WITH clause. Its values are SQL expressions.
type Properties map[string]string

// Text returns the value of a property that is a string, or "".
func (p Properties) Text(name string) string {
	if p[name] == "" {
		return ""
	}
	return unquote(p[name])
}

// Texts returns the value of a property that is an array of strings.
func (p Properties) Texts(name string) []string {
	var texts []string
	if ts := tokenize(p[name]); ts.starts("array") {
		items, _ := ts[1:].group()
		for _, item := range items {
			texts = append(texts, unquote(item[0]))
		}
	}
	return texts
}

// SetTexts makes a property an array of strings, or removes it if there are none.
func (p Properties) SetTexts(name string, texts []string) {
	if p[name] = Array(texts); len(texts) == 0 {
		delete(p, name)
	}
}

// Clone returns a copy that can be added to.
func (p Properties) Clone() Properties {
	clone := Properties{}
	maps.Copy(clone, p)
	return clone
}

// Array spells an array of strings.
func Array(texts []string) string { return "ARRAY[" + sqlload.List(texts, SQL.Literal) + "]" }

// Column returns the column of this name.
func (d Definition) Column(name string) (Column, bool) {
	name = Fold(name)
	if i := slices.IndexFunc(d.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return d.Columns[i], true
	}
	return Column{}, false
}

// Clauses is the table's COMMENT and WITH clauses, each after a space.
func (d Definition) Clauses() string {
	clauses := comment(d.Comment)
	if len(d.Properties) > 0 {
		clauses += " WITH (" + sqlload.List(slices.Sorted(maps.Keys(d.Properties)), func(name string) string {
			return name + " = " + d.Properties[name]
		}) + ")"
	}
	return clauses
}

// Create is the statement that makes an empty table like this one.
func (d Definition) Create(name driver.Name) string {
	return "CREATE TABLE " + SQL.Name(name) + " (" + sqlload.List(d.Columns, Column.String) + ")" + d.Clauses()
}

// Writable refuses a table with a column that fits its values worse than allowed.
func (d Definition) Writable(name driver.Name, allowed Fit) error {
	for _, c := range d.Columns {
		if c.Fit > allowed {
			return errs.Hint(errs.Unsupported("column %s of %s is a %s, to which lakeql cannot write every value unchanged",
				errs.Quote(c.Name), name, strings.NewReplacer(" ( ", "(", " )", ")").Replace(c.Declared)),
				"Give it a wider type, or replace the table's rows and columns with Load.ResetSchema.")
		}
	}
	return nil
}

// Restatable refuses to make a table anew that would lose a part of its definition. Those of the columns
// count only if these are to stay.
func (d Definition) Restatable(name driver.Name, columnsStay bool) error {
	unread := d.Unread
	for _, c := range d.Columns {
		if columnsStay && c.Unread != "" {
			unread = c.Unread + " of column " + errs.Quote(c.Name)
		}
	}
	if unread == "" {
		return nil
	}
	return errs.Hint(errs.Unsupported("%s would have to be made anew, and lakeql cannot state its %s again", name, unread),
		"Load into a new table, or change this one with Trino's own SQL.")
}

// String is the column as CREATE TABLE and ADD COLUMN take it.
func (c Column) String() string {
	text := SQL.Quote(c.Name) + " " + cmp.Or(c.Declared, SQL.Type(c.Type))
	if c.Required {
		text += " NOT NULL"
	}
	return text + comment(c.Comment)
}

func comment(text string) string {
	if text == "" {
		return ""
	}
	return " COMMENT " + SQL.Literal(text)
}

// CreateSchema makes sure that a table's schema exists.
func CreateSchema(table driver.Name) string {
	table.Table = ""
	return "CREATE SCHEMA IF NOT EXISTS " + SQL.Name(table)
}

// Rename gives a table another name.
func Rename(from, to driver.Name) string {
	return "ALTER TABLE " + SQL.Name(from) + " RENAME TO " + SQL.Name(to)
}

// AddColumn adds a column, or a field if the path has more than the column's name.
func AddColumn(table driver.Name, c Column, path ...string) string {
	prefix := ""
	for _, name := range path {
		prefix += SQL.Quote(Fold(name)) + "."
	}
	return "ALTER TABLE " + SQL.Name(table) + " ADD COLUMN " + prefix + c.String()
}

// System names one of the tables that describe a table, such as "snapshots".
func System(table driver.Name, about string) string {
	table.Table += "$" + about
	return SQL.Name(table)
}

// Procedure calls one of the connector's procedures on a table. The further arguments are SQL.
func Procedure(table driver.Name, name string, arguments ...string) string {
	arguments = append([]string{SQL.Literal(table.Schema), SQL.Literal(table.Table)}, arguments...)
	return "CALL " + SQL.Quote(table.Catalog) + ".system." + name + "(" + strings.Join(arguments, ", ") + ")"
}
