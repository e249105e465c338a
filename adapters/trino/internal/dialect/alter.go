package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter is a table before and after an alteration. A field has the same ID in both.
type Alter struct{ Before, After driver.State }

// NewAlter applies an alteration.
func NewAlter(table driver.State, alteration driver.Alteration) (Alter, error) {
	table.Schema = table.Schema.Clone()
	number(table.Schema, 0)
	after, _, err := alteration.Apply(table)
	return Alter{table, after}, err
}

func number(fields schema.Schema, last int) int {
	for i := range fields {
		fields[i].ID = last + 1
		last = number(fields[i].Type.Fields, last+1)
	}
	return last
}

func withID(fields schema.Schema, id int) (schema.Field, bool) {
	if i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.ID == id }); i >= 0 {
		return fields[i], true
	}
	return schema.Field{}, false
}

// Column returns what becomes of a column, unless it is dropped.
func (a Alter) Column(name string) (schema.Field, bool) {
	i := a.Before.Schema.Index(name)
	if i < 0 {
		return schema.Field{}, false
	}
	return withID(a.After.Schema, a.Before.Schema[i].ID)
}

// Repartitions reports whether the partitioning changes in more than the names of its columns.
func (a Alter) Repartitions() bool {
	return !slices.EqualFunc(a.Before.Partitioning, a.After.Partitioning, func(before, after partition.Field) bool {
		column, _ := a.Column(before.Column)
		before.Column = column.Name
		return before == after
	})
}

// Statements returns the ALTER TABLEs that change an Iceberg table's columns, or else says which change
// they cannot make.
func (a Alter) Statements() (statements []string, obstacle string) {
	for _, field := range a.Before.Partitioning {
		// Trino would take the partitions' values for the new type's.
		if after, ok := a.Column(field.Column); ok && !after.Type.Equal(a.Before.Schema[a.Before.Schema.Index(field.Column)].Type) {
			return nil, "change the type of the partition column " + errs.Quote(field.Column)
		}
	}
	statements, obstacle = a.alterFields("", a.Before.Schema, a.After.Schema)
	if a.Repartitions() {
		statements = append(statements, a.statement("SET PROPERTIES partitioning = %s", Array(Partitioning(a.After.Partitioning))))
	}
	return statements, obstacle
}

func (a Alter) statement(format string, args ...any) string {
	return "ALTER TABLE " + SQL.Name(a.Before.Name) + " " + fmt.Sprintf(format, args...)
}

// alterFields is for the columns, or for the fields of the struct that prefix names.
func (a Alter) alterFields(prefix string, before, after schema.Schema) (statements []string, obstacle string) {
	if added, ok := withID(after, 0); ok {
		return nil, "give a struct a new type as a whole, as with field " + errs.Quote(added.Name)
	}
	var away, renames []string
	for _, old := range before {
		path := prefix + SQL.Quote(Fold(old.Name))
		f, stays := withID(after, old.ID)
		switch {
		case !stays:
			statements = append(statements, a.statement("DROP COLUMN %s", path))
			continue
		case old.Type.Kind == schema.Struct && f.Type.Kind == schema.Struct:
			inner, obstacle := a.alterFields(path+".", old.Type.Fields, f.Type.Fields)
			if obstacle != "" {
				return nil, obstacle
			}
			statements = append(statements, inner...)
		case SQL.Type(old.Type) == SQL.Type(f.Type):
		case !f.Type.Nested() && convert.Widens(old.Type, f.Type):
			statements = append(statements, a.statement("ALTER COLUMN %s SET DATA TYPE %s", path, SQL.Type(f.Type)))
		default:
			return nil, fmt.Sprintf("change %s from %s to %s", errs.Quote(old.Name), old.Type, f.Type)
		}
		if Fold(old.Name) == Fold(f.Name) {
			continue
		}
		if before.Index(f.Name) >= 0 || after.Index(old.Name) >= 0 { // by way of a spare name, two fields can swap theirs
			spare := SQL.Quote(driver.Reserved + Fold(f.Name))
			away, path = append(away, a.statement("RENAME COLUMN %s TO %s", path, spare)), prefix+spare
		}
		renames = append(renames, a.statement("RENAME COLUMN %s TO %s", path, SQL.Quote(Fold(f.Name))))
	}
	return slices.Concat(statements, away, renames), ""
}

// OnlyRenamesColumns reports whether every column stays, and has the type that it had.
func (a Alter) OnlyRenamesColumns() bool {
	return !a.Repartitions() && slices.EqualFunc(a.Before.Schema, a.After.Schema, func(before, after schema.Field) bool {
		return before.Type.String() == after.Type.String()
	})
}

// ColumnLists are the table properties that name columns, each perhaps with words after it.
var ColumnLists = []string{"sorted_by", "partitioned_by", "bucketed_by", "orc_bloom_filter_columns", "parquet_bloom_filter_columns"}

// Definition returns a table's definition afterwards. Stored gives the column for a field's type.
func (a Alter) Definition(before Definition, stored func(schema.Field) Column) Definition {
	next := Definition{Comment: before.Comment, Properties: before.Properties.Clone()}
	for _, f := range a.After.Schema {
		c := stored(f)
		old, _ := withID(a.Before.Schema, f.ID)
		kept, ok := before.Column(old.Name)
		switch {
		case ok && old.Type.String() == f.Type.String():
			kept.Name = c.Name
			c = kept
		case ok && !strings.HasPrefix(kept.Comment, typeComment):
			c.Comment = cmp.Or(c.Comment, kept.Comment)
		}
		next.Columns = append(next.Columns, c)
	}
	for _, property := range ColumnLists {
		var items []string
		for _, item := range before.Properties.Texts(property) {
			name, words := item, ""
			if a.Before.Schema.Index(item) < 0 {
				parts := Identifiers(item)
				name, words = parts[0], strings.TrimRight(" "+strings.Join(parts[1:], " "), " ")
			}
			if f, ok := a.Column(name); ok {
				items = append(items, Fold(f.Name)+words)
			}
		}
		next.Properties.SetTexts(property, items)
	}
	return next
}

// Partitioning spells a spec as an Iceberg table's property does.
func Partitioning(spec partition.Spec) []string {
	fields := make([]string, len(spec))
	for i, field := range spec {
		field.Column = Fold(field.Column)
		fields[i] = field.String()
	}
	return fields
}
