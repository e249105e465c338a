package insert

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// rowQuery is a query for a load's rows, with the columns of its plan under any names.
type rowQuery struct {
	query string
	rows  int64
}

// script is the statements of one change.
type script struct {
	// prepare changes no row. In a swap its first statement creates the next table.
	prepare []string
	// commit is empty if no row changes. Its first statement is the one that the log knows, and only
	// a swap has a second.
	commit []string
	// next and old name the tables of a swap, which drops the old one unless it keepsOld.
	next, old driver.Name
	keepsOld  bool
	// countRemoved counts the rows that a MERGE removes.
	countRemoved string
	// empties marks a DELETE of all rows.
	empties bool
}

func (s script) statements() []string {
	statements := slices.Concat(s.prepare, s.commit)
	if s.old.Table != "" && !s.keepsOld {
		statements = append(statements, dialect.SQL.DropTable(s.old))
	}
	return statements
}

// script returns the statements of a change. With example, their tables have names that are only for show.
func (d *Path) script(change driver.Change, plan driver.Plan, from rowQuery, example bool) (s script, err error) {
	columns := plan.Columns
	t := change.Table.(*Table)
	name := t.state.Name
	if err := t.accepts(change); err != nil {
		return s, err
	}
	whole := !t.state.Exists || change.Remove == driver.RemoveAll
	switch {
	case whole && !t.dest.iceberg():
		return t.swap(change, from, example), t.relation.Restatable(name, !change.ResetSchema)
	case whole && (change.ResetSchema || t.replaceable()):
		verb := "CREATE TABLE "
		if t.state.Exists {
			verb = "CREATE OR REPLACE TABLE "
		}
		query := "SELECT * FROM (" + from.query + ") AS p(" + names(plan.Batch()) + ")"
		if plan.Mixed {
			query = "SELECT " + names(columns) + " FROM (" + query + ") WHERE NOT " + dialect.SQL.Quote(rows.DeleteColumn.Name)
		}
		return script{commit: []string{verb + dialect.SQL.Name(name) + t.redefine(change).Clauses() + " AS " + query}}, t.relation.Restatable(name, false)
	}
	if change.NewSchema {
		if s.prepare, err = t.addFields(nil, t.state.Schema, change.Schema); err != nil {
			return s, err
		}
	}
	switch {
	case from.rows == 0 && whole:
		s.commit, s.empties = []string{"DELETE FROM " + dialect.SQL.Name(name)}, true
	case from.rows == 0:
	case change.Remove == driver.RemoveNothing:
		s.commit = []string{insertInto(name, columns, from)}
	default:
		m, err := newMerge(change, plan, from)
		s.commit, s.countRemoved = []string{m.statement()}, m.count()
		return s, err
	}
	return s, nil
}

// replaceable reports whether CREATE OR REPLACE TABLE AS would keep all of an Iceberg table's definition.
func (t *Table) replaceable() bool {
	return !t.precious && !t.dest.foreign && t.relation.Restatable(t.state.Name, true) == nil
}

// accepts refuses a change that SQL cannot carry out on this table.
func (t *Table) accepts(change driver.Change) error {
	if t.relation.View != "" {
		return errs.Hint(errs.Unsupported("%s is a view, to which SQL cannot write", t.state.Name),
			"If a load of files made it, use Load.WriteStrategy storage.")
	}
	if t.relation.Properties["external_location"] != "" && (change.Remove == driver.RemoveAll || slices.ContainsFunc(t.relation.Columns, dialect.Column.IsFolder)) {
		return errs.Hint(errs.Unsupported("%s is a table of plain files, which SQL cannot change in this way", t.state.Name), useStorage)
	}
	if !t.dest.iceberg() && change.Remove != driver.RemoveNothing && change.Remove != driver.RemoveAll {
		return errs.Unsupported("%s is no Iceberg table, so a load cannot remove some of its rows", t.state.Name)
	}
	if err := t.dest.Check(change); err != nil || change.ResetSchema {
		return err
	}
	return t.relation.Writable(t.state.Name, dialect.Narrow)
}

const useStorage = "Use Load.WriteStrategy storage."

// redefine returns the table's definition after a change that makes it anew.
func (t *Table) redefine(change driver.Change) dialect.Definition {
	var next dialect.Definition
	if t.rewrite != nil {
		next = t.rewrite.next
	} else {
		next = t.afterLoad(change)
	}
	if t.dest.iceberg() && (change.ResetSchema || !t.state.Exists && len(change.Partitioning) > 0) {
		next.Properties.SetTexts("partitioning", dialect.Partitioning(change.Partitioning))
	}
	last := next.Properties.Texts("partitioned_by") // Hive wants those at the end, in order
	slices.SortStableFunc(next.Columns, func(a, b dialect.Column) int { return slices.Index(last, a.Name) - slices.Index(last, b.Name) })
	return next
}

func (t *Table) afterLoad(change driver.Change) dialect.Definition {
	next := dialect.Definition{Comment: t.relation.Comment, Properties: t.relation.Properties.Clone()}
	if !t.state.Exists {
		next.Properties = t.dest.Properties.Clone()
	}
	for _, f := range change.Schema {
		c := t.dest.stored(f)
		if kept, ok := t.relation.Column(f.Name); ok && !change.ResetSchema && t.state.Schema[t.state.Schema.Index(f.Name)].Type.Equal(f.Type) {
			c = kept
		}
		next.Columns = append(next.Columns, c)
	}
	for _, property := range dialect.ColumnLists {
		if change.ResetSchema {
			next.Properties.SetTexts(property, slices.DeleteFunc(next.Properties.Texts(property), func(item string) bool {
				return change.Schema.Index(item) < 0 && change.Schema.Index(dialect.Identifiers(item)[0]) < 0
			}))
		}
	}
	return next
}

// swap fills a new table, and renames it into place.
func (t *Table) swap(change driver.Change, from rowQuery, example bool) script {
	name := t.state.Name
	s := script{next: sqlload.PendingName(name)}
	unique := strings.ToLower(rand.Text())
	if example {
		s.next, unique = t.beside(sqlload.ExamplePendingName(name).Table+"_table"), "table"
	}
	s.prepare = []string{t.redefine(change).Create(s.next)}
	if from.rows > 0 {
		s.prepare = append(s.prepare, insertInto(s.next, change.Schema, from))
	}
	if t.state.Exists {
		s.old = t.beside(driver.Reserved + "old_" + unique) // not a pending table: for a moment it has the only copy
		if t.rewrite != nil {
			s.old, s.keepsOld = t.rewrite.Aside, true
		}
		s.commit = []string{dialect.Rename(name, s.old)}
	}
	s.commit = append(s.commit, dialect.Rename(s.next, name))
	return s
}

// addFields returns the statements that turn the fields of a table, or of the struct at path, into after.
func (t *Table) addFields(path []string, before, after schema.Schema) ([]string, error) {
	var statements []string
	for i, f := range after {
		switch {
		case i >= len(before):
			c := t.dest.stored(f)
			if len(path) > 0 {
				c.Name = f.Name
			}
			statements = append(statements, dialect.AddColumn(t.state.Name, c, path...))
		case f.Type.Equal(before[i].Type):
		case f.Type.Kind == schema.Struct && t.dest.iceberg():
			inner, err := t.addFields(append(slices.Clone(path), f.Name), before[i].Type.Fields, f.Type.Fields)
			if err != nil {
				return nil, err
			}
			statements = append(statements, inner...)
		default:
			return nil, errs.Hint(errs.Unsupported("Trino cannot add a field inside %s of %s", errs.Quote(strings.Join(append(path, f.Name), ".")), t.state.Name),
				"Use Load.WriteStrategy storage, or a load that replaces the table's rows.")
		}
	}
	return statements, nil
}

func names(columns schema.Schema) string {
	return sqlload.List(columns, func(f schema.Field) string { return dialect.SQL.Quote(dialect.Fold(f.Name)) })
}

func insertInto(table driver.Name, columns schema.Schema, from rowQuery) string {
	return "INSERT INTO " + dialect.SQL.Name(table) + " (" + names(columns) + ") " + from.query
}

func createPending(pending driver.Name, query string) string {
	return "CREATE TABLE " + dialect.SQL.Name(pending) + " AS " + query
}

func fillPending(pending driver.Name, query string) string {
	return "INSERT INTO " + dialect.SQL.Name(pending) + " " + query
}

func readPending(pending driver.Name) string { return "SELECT * FROM " + dialect.SQL.Name(pending) }
