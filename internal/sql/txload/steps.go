package txload

import (
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// steps is the statements that carry out one change, in the order of the fields.
type steps struct {
	// grow adds columns.
	grow []string
	// ready goes before remove.
	ready []string
	// remove takes out, or overwrites, as many rows as it reports.
	remove []string
	// define creates the table or resets its columns, after which it may have a new id.
	define []string
	add    []string
	// adopts means that the pending table becomes the table.
	adopts bool
	// draft, if it has a name, is the table that define and add work on, after a Swapper's COMMIT. The
	// moves put it in the table's place.
	draft driver.Name
	moves []Move
}

func (s steps) all() []string { return slices.Concat(s.grow, s.ready, s.remove, s.define, s.add) }

// steps plans a change against the table as t has it.
func (w *write) steps(index int, t *table) (s steps, err error) {
	change := w.plan.Changes[index]
	if err := allowed(t, change); err != nil {
		return s, err
	}
	// Another load may have given the table the very columns that this one was to reset it to.
	present := t.written()
	narrow := slices.ContainsFunc(present, func(c Column) bool { return c.Native != w.Dialect.Type(c.Type) })
	reset := change.ResetSchema && t.state.Exists && (narrow || !sameColumns(t.state.Schema, change.Schema))
	if reset {
		if err := t.mayRebuild(); err != nil {
			return s, err
		}
	}
	columns, filled := w.columns(t, reset)
	var conditions []string
	marked := "p." + w.sql.Quote(rows.DeleteColumn.Name)
	if w.plan.Mixed {
		conditions = append(conditions, marked+" = '0'")
	}
	key, err := w.keyOf(columns, change.Key)
	if err != nil {
		return s, err
	}
	switch {
	case w.swapper != nil && (reset || !t.state.Exists):
		return w.drafted(index, t, key, conditions), nil
	case change.Remove == driver.RemoveAll:
		// TRUNCATE would be quicker, but a transaction that began earlier would see the table empty.
		s.remove = []string{"DELETE FROM " + w.sql.Name(t.name)}
	case change.Remove == driver.RemovePartitions:
		s.remove = []string{""}
		s.remove[0], err = w.sql.DeletePartitions(t.name, w.pending, columns, change.Partitioning)
	case change.Remove == driver.RemoveKeys && change.Add && t.shape.InPlace:
		s.remove = w.update(t, key, columns)
		if w.plan.Mixed {
			s.remove = slices.Insert(s.remove, 0, w.deleteKeys(t, key, marked+" = '1'"))
		}
		conditions = append(conditions, "NOT EXISTS (SELECT 1 FROM "+w.sql.Name(t.name)+" AS t WHERE "+w.sameKey("t", key)+")")
	case change.Remove == driver.RemoveKeys:
		s.remove = []string{w.deleteKeys(t, key)}
	}
	if len(s.remove) > 0 {
		s.ready = t.shape.BeforeRemoval
	}
	if change.Add && w.held == nil {
		numbered := slices.DeleteFunc(slices.Clone(present), func(c Column) bool { return !c.Numbered || reset })
		s.add = w.inserts(t, filled, numbered, conditions)
	}
	switch {
	case !t.state.Exists:
		s.remove, s.adopts = nil, w.keep && index == len(w.plan.Changes)-1
		if s.define = []string{w.sql.CreateTable(t.name, change.Schema)}; s.adopts {
			s.define, s.add = w.Dialect.Adopt(w.pending, t.name), nil
		}
		if len(key.whole) > 0 {
			s.add = append(s.add, w.Dialect.Index(t.name, key.whole.Schema().Names())...)
		}
	case reset:
		s.define = w.Dialect.Reset(t.name, present, change.Schema)
	default:
		for _, f := range change.Schema {
			if t.column(f.Name) == nil {
				s.grow = append(s.grow, w.Dialect.AddColumn(t.name, f))
			}
		}
	}
	return s, err
}

// written returns the columns that a load can write.
func (t *table) written() []Column {
	return slices.DeleteFunc(slices.Clone(t.shape.Columns), func(c Column) bool { return c.Computed })
}

func allowed(t *table, change driver.Change) error {
	for _, c := range t.shape.Columns {
		if c.Computed && !change.ResetSchema && change.Schema.Index(c.Name) >= 0 {
			return errs.Hint(errs.Validation("the server computes column %s of %s, so a load cannot write it", errs.Quote(c.Name), t.name),
				"Leave it out with Load.NewColumns ignore.")
		}
	}
	switch {
	case t.shape.View:
		return errs.Config("%s is a view, and a load needs a table", t.name)
	case t.shape.Unsafe != nil:
		return t.shape.Unsafe
	case t.shape.Cascades && (change.Remove == driver.RemoveAll || change.Remove == driver.RemovePartitions):
		return errs.Hint(errs.Unsupported("replacing rows of %s would change other tables, whose foreign keys act on delete", t.name),
			"Load by key, with Load.Strategy and Load.Key: that updates rows in place.")
	case change.Remove != driver.RemoveNothing:
		return t.mayRemove()
	}
	return nil
}

// inserts adds the pending rows that meet the conditions. Rows that have no value for a numbered column
// go in a statement that leaves it out, after those that have.
func (w *write) inserts(t *table, columns sqlload.Columns, numbered []Column, conditions []string) []string {
	if len(numbered) > 0 {
		name := numbered[0].Name
		value := "p." + w.sql.Quote(name)
		others := slices.DeleteFunc(slices.Clone(columns), func(c sqlload.Column) bool { return c.Name == name })
		if len(others) == len(columns) {
			return w.inserts(t, columns, numbered[1:], conditions)
		}
		given := w.inserts(t, columns, numbered[1:], slices.Concat(conditions, []string{value + " IS NOT NULL"}))
		return append(given, w.inserts(t, others, numbered[1:], slices.Concat(conditions, []string{value + " IS NULL"}))...)
	}
	insert := "INSERT INTO " + w.sql.Name(t.name) + " "
	if len(columns) > 0 {
		insert += "(" + w.sql.Names(columns) + ") " + t.shape.Overriding
	}
	insert += w.sql.SelectPending(w.pending, columns)
	if len(conditions) > 0 {
		insert += " WHERE " + strings.Join(conditions, " AND ")
	}
	return []string{insert}
}

// columns returns the pending table's columns as t takes them: as they are, and with defaults filled in.
func (w *write) columns(t *table, reset bool) (columns, filled sqlload.Columns) {
	columns, filled = sqlload.Plain(w.plan.Columns), sqlload.Plain(w.plan.Columns)
	for i, f := range w.plan.Columns {
		c := t.column(f.Name)
		if c == nil || reset {
			continue
		}
		columns[i].Write, columns[i].Back, filled[i].Write = c.Write, c.Back, c.Write
		if c.Default != "" {
			parts := sqlload.Template{"", ""}
			if c.Write != nil {
				parts = slices.Clone(c.Write)
			}
			parts[0] = "COALESCE(" + parts[0]
			parts[len(parts)-1] += ", " + c.Default + ")"
			filled[i].Write = parts
		}
	}
	return columns, filled
}
