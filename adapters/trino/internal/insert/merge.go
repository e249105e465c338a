package insert

import (
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// merge is a change that removes some rows and adds others, as one statement.
//
// Its source has two kinds of row: those that delete what they match, and those that match nothing
// and are inserted. An UPDATE would leave two rows where the table has a key twice. The rows are
// read once, as they may be a literal that fills most of the statement.
type merge struct {
	table   string
	columns schema.Schema
	adds    bool
	// using has the columns c0, c1..., and removes. on matches it, as s, with the table, as t.
	using, on string
}

func newMerge(change driver.Change, plan driver.Plan, from rowQuery) (merge, error) {
	columns := plan.Columns
	m := merge{table: dialect.SQL.Name(change.Table.State().Name), columns: columns, adds: change.Add}
	relation := "(" + from.query + ") AS p(" + m.each("") + ")"
	if change.Remove == driver.RemoveKeys {
		kinds := "ARRAY[true]"
		switch {
		case plan.Mixed:
			relation, kinds = strings.TrimSuffix(relation, ")")+", marked)", "IF(marked, ARRAY[true], ARRAY[true, false])"
		case change.Add:
			kinds = "ARRAY[true, false]"
		}
		m.using = "SELECT * FROM " + relation + " CROSS JOIN UNNEST(" + kinds + ") AS k(removes)"
		m.on = "s.removes"
		for _, name := range change.Key {
			path, _ := keys.Locate(columns, name)
			i, field := path.Places[0], ""
			for _, part := range path.Names[1:] {
				field += "." + dialect.SQL.Quote(part)
			}
			ours, theirs := m.target(i)+field, "s.c"+strconv.Itoa(i)+field
			m.on += " AND " + dialect.SQL.Exact(ours, path.Field.Type)[0] + " = " + dialect.SQL.Exact(theirs, path.Field.Type)[0]
		}
		return m, nil
	}
	// One row of each partition also goes in as the one that deletes. To replace all rows, the whole
	// table is one partition, by an expression that still makes the join one on equality.
	ours, theirs := `substr(t."$path", 1, 0)`, "''"
	if change.Remove == driver.RemovePartitions {
		var err error
		if ours, err = m.partition(change, m.target); err != nil {
			return m, err
		}
		theirs, _ = m.partition(change, func(i int) string { return "c" + strconv.Itoa(i) }) // the same types
	}
	m.using = "SELECT " + m.each("") + ", removes, IF(removes, part) AS part FROM (SELECT *, row_number() OVER (PARTITION BY part) AS n FROM (SELECT *, " +
		theirs + " AS part FROM " + relation + ")) CROSS JOIN UNNEST(IF(n = 1, ARRAY[true, false], ARRAY[false])) AS k(removes)"
	m.on = ours + " = s.part"
	return m, nil
}

// partition is text that two rows share only if they are in the same partition. It is never null.
func (m merge) partition(change driver.Change, column func(int) string) (string, error) {
	var values []string
	for _, field := range change.Partitioning {
		i := m.columns.Index(field.Column)
		value, ok := "", i >= 0
		if ok {
			value, ok = dialect.SQL.Transform(field, column(i), m.columns[i].Type)
		}
		if !ok {
			return "", errs.Hint(errs.Unsupported("Trino's SQL cannot compute the partition %s", field), useStorage)
		}
		values = append(values, value)
	}
	return "json_format(CAST(ARRAY[" + strings.Join(values, ", ") + "] AS json))", nil
}

func (m merge) target(i int) string { return "t." + dialect.SQL.Quote(dialect.Fold(m.columns[i].Name)) }

func (m merge) each(prefix string) string {
	i := -1
	return sqlload.List(m.columns, func(schema.Field) string {
		i++
		return prefix + "c" + strconv.Itoa(i)
	})
}

func (m merge) statement() string {
	statement := "MERGE INTO " + m.table + " AS t USING (" + m.using + ") AS s ON " + m.on + " WHEN MATCHED THEN DELETE"
	if m.adds {
		statement += " WHEN NOT MATCHED AND NOT s.removes THEN INSERT (" + names(m.columns) + ") VALUES (" + m.each("s.") + ")"
	}
	return statement
}

func (m merge) count() string {
	return "SELECT count(*) FROM " + m.table + " AS t JOIN (" + m.using + ") AS s ON " + m.on
}
