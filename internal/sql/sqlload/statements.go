package sqlload

import (
	"strconv"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// SQL builds statements. In those that read a pending table, its alias is p.
type SQL struct{ Dialect }

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

// List joins an expression for each item with commas.
func List[T any](items []T, expression func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = expression(item)
	}
	return strings.Join(parts, ", ")
}

// Name spells the parts of a name that are not empty: a table's, or with no Table a schema's.
func (s SQL) Name(name driver.Name) string {
	var parts []string
	for _, part := range []string{name.Catalog, name.Schema, name.Table} {
		if part != "" {
			parts = append(parts, s.Quote(part))
		}
	}
	return strings.Join(parts, ".")
}

// Names lists the columns' names.
func (s SQL) Names(columns Columns) string {
	return List(columns, func(c Column) string { return s.Quote(c.Name) })
}

// Definition is a column as CREATE TABLE and ALTER TABLE take it.
func (s SQL) Definition(f schema.Field) string {
	if f.Required {
		return s.Quote(f.Name) + " " + s.Type(f.Type) + " NOT NULL"
	}
	return s.Quote(f.Name) + " " + s.Type(f.Type)
}

// CreateTable creates a table. A WITH clause can be appended.
func (s SQL) CreateTable(name driver.Name, fields schema.Schema) string {
	return "CREATE TABLE " + s.Name(name) + " (" + List(fields, s.Definition) + ")"
}

// DropTable drops a table if it is there.
func (s SQL) DropTable(name driver.Name) string { return "DROP TABLE IF EXISTS " + s.Name(name) }

// Pending is a column of the pending table, as the table's own column takes it.
func (s SQL) Pending(c Column) string { return c.Write.Of("p." + s.Quote(c.Name)) }

// SelectPending reads the pending table's rows as these columns of a table take them.
func (s SQL) SelectPending(pending driver.Name, columns Columns) string {
	return "SELECT " + List(columns, s.Pending) + " FROM " + s.Name(pending) + " AS p"
}

// SameKey is the condition that a row of the table called alias has the key of a row of p.
func (s SQL) SameKey(alias string, key Columns) string {
	var conditions []string
	for _, c := range key {
		theirs := s.Exact(s.Pending(c), c.Type)
		for i, ours := range s.Exact(alias+"."+s.Quote(c.Name), c.Type) {
			conditions = append(conditions, ours+" = "+theirs[i])
		}
		if c.Back != nil {
			conditions = append(conditions, "p."+s.Quote(c.Name)+" = "+c.Back.Of(alias+"."+s.Quote(c.Name)))
		}
	}
	return strings.Join(conditions, " AND ")
}

// DeleteMatching removes the rows for which a row of source meets a condition. That knows the table as
// DeleteFrom says.
func (s SQL) DeleteMatching(table driver.Name, source, condition string) string {
	if deleter, ok := s.Dialect.(JoinDeleter); ok {
		return deleter.DeleteJoined(s.Name(table), source, condition)
	}
	start, _ := s.DeleteFrom(s.Name(table))
	return start + " WHERE EXISTS (SELECT 1 FROM " + source + " WHERE " + condition + ")"
}

// DeleteKeys removes the rows whose key is in a row of the pending table that meets the conditions.
func (s SQL) DeleteKeys(table, pending driver.Name, key Columns, conditions ...string) string {
	_, alias := s.DeleteFrom(s.Name(table))
	conditions = append(conditions, s.SameKey(alias, key))
	return s.DeleteMatching(table, s.Name(pending)+" AS p", strings.Join(conditions, " AND "))
}

// partitionValues returns the expressions that tell the partitions apart. value spells a column.
func (s SQL) partitionValues(columns Columns, spec partition.Spec, value func(Column) string) ([]string, error) {
	var values []string
	for _, field := range spec {
		picked := columns.Pick(field.Column)
		if len(picked) == 0 {
			return nil, errs.Config("the table has no column %s to partition by", errs.Quote(field.Column))
		}
		c := picked[0]
		expression, ok := value(c), true
		if field.Transform != partition.Identity {
			expression, ok = s.Transform(field, expression, c.Type)
		}
		if !ok {
			return nil, errs.Hint(errs.Unsupported("this source's SQL cannot compute the partition %s", field),
				"Partition by a column, or by year, month, day or hour.")
		}
		values = append(values, s.Exact(expression, c.Type)...)
	}
	return values, nil
}

// DeletePartitions removes the partitions that the pending table has a row for.
func (s SQL) DeletePartitions(table, pending driver.Name, columns Columns, spec partition.Spec) (string, error) {
	_, alias := s.DeleteFrom(s.Name(table))
	loaded, err := s.partitionValues(columns, spec, s.Pending)
	if err != nil {
		return "", err
	}
	same, err := s.partitionValues(columns, spec, func(c Column) string { return alias + "." + s.Quote(c.Name) })
	for i := range same {
		name := "v" + strconv.Itoa(i)
		loaded[i], same[i] = loaded[i]+" AS "+name, s.Same(same[i], "d."+name)
	}
	source := "(SELECT DISTINCT " + strings.Join(loaded, ", ") + " FROM " + s.Name(pending) + " AS p) AS d"
	return s.DeleteMatching(table, source, strings.Join(same, " AND ")), err
}

// Newest is the FROM clause of the row that was loaded last for each key.
func (s SQL) Newest(table Relation, key []string) (string, error) {
	loadedAt := table.LoadedAtColumn()
	if loadedAt == "" {
		return "", errs.Hint(errs.Config("table %s has no column with the time of the load", table.Name),
			"Load it with Load.LoadedAt, so that the newest row of a key can be told.")
	}
	var groups []string
	for _, name := range key {
		picked := table.Columns.Pick(name)
		if len(picked) == 0 {
			return "", errs.Config("table %s has no column %s", table.Name, errs.Quote(name))
		}
		groups = append(groups, s.Exact(s.Quote(picked[0].Name), picked[0].Type)...)
	}
	order := "CASE WHEN " + s.Quote(loadedAt) + " IS NULL THEN 1 ELSE 0 END, " + s.Quote(loadedAt) + " DESC"
	if table.Position != "" {
		order += ", " + table.Position + " DESC"
	}
	from := s.Name(table.Name) + table.Version
	if table.Position == ScanOrder {
		from = "(SELECT " + s.Names(table.Columns) + ", ROW_NUMBER() OVER () AS " + ScanOrder + " FROM " + from + ") AS numbered"
	}
	return "(SELECT " + s.Names(table.Columns) + ", ROW_NUMBER() OVER (PARTITION BY " + strings.Join(groups, ", ") +
		" ORDER BY " + order + ") AS _lakeql_rank FROM " + from + ") AS ranked WHERE _lakeql_rank = 1", nil
}

// OlderThan is the FROM clause of the rows whose column is before cutoff. The session's time zone must
// be UTC, unless the Dialect is a Zoner.
func (s SQL) OlderThan(table Relation, column string, cutoff time.Time) string {
	c, layout := table.Columns.Pick(column)[0], "2006-01-02 15:04:05.000000"
	if c.Type.Kind == schema.Date {
		layout = time.DateOnly
	}
	if zoner, ok := s.Dialect.(Zoner); ok && c.Type.Kind == schema.Timestamptz {
		layout += zoner.UTC()
	}
	return s.Name(table.Name) + " WHERE " + s.Quote(c.Name) + " < CAST(" + s.Literal(cutoff.UTC().Format(layout)) + " AS " + s.Type(c.Type) + ")"
}
