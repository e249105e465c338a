package txload

import (
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// update overwrites the rows that have a key of the input. Where the table has a key more than once
// it deletes those rows first, so that one is inserted for them.
func (w *write) update(t *table, key key, columns sqlload.Columns) []string {
	statements := []string{w.deleteRepeated(t, key), w.overwrite(t, key, columns)}
	if watch := t.shape.Watch; len(watch) > 0 {
		return slices.Concat(watch[:1], statements, watch[1:])
	}
	return statements
}

func (w *write) deleteRepeated(t *table, key key) string {
	_, alias := w.sql.DeleteFrom(w.sql.Name(t.name))
	return w.sql.DeleteMatching(t.name, w.repeated(t, key), w.sameKey(alias, key))
}

// repeated is a table p of the input's keys that t has more than once.
func (w *write) repeated(t *table, key key) string {
	var keys, groups []string
	for _, c := range key.holders {
		value := "p." + w.sql.Quote(c.Name)
		keys, groups = append(keys, value), append(groups, value)
		groups = append(groups, w.sql.Exact(value, c.Type)...)
	}
	return "(SELECT " + strings.Join(keys, ", ") + " FROM " + w.joined(t, key, "u") +
		" GROUP BY " + strings.Join(slices.Compact(groups), ", ") + " HAVING count(*) > 1) AS p"
}

// overwrite leaves a row its own value in a column that the server fills, where the input has none.
func (w *write) overwrite(t *table, key key, columns sqlload.Columns) string {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c sqlload.Column) bool {
		own := t.column(c.Name)
		return own != nil && own.Fixed
	})
	rest := slices.DeleteFunc(slices.Clone(columns), func(c sqlload.Column) bool { return len(key.whole.Pick(c.Name)) > 0 })
	if len(rest) > 0 {
		columns = rest
	}
	var names, values, assignments []string
	for _, c := range columns {
		name, value := w.sql.Quote(c.Name), w.sql.Pending(c)
		if own := t.column(c.Name); own != nil && (own.Numbered || own.Default != "") {
			value = "COALESCE(" + value + ", t." + name + ")"
		}
		names, values, assignments = append(names, name), append(values, value), append(assignments, name+" = "+value)
	}
	table, pending, same := w.sql.Name(t.name), w.sql.Name(w.pending), w.sameKey("t", key)
	if len(columns) == 0 { // there is nothing to set, and the rows only count
		return "SELECT 1 FROM " + table + " AS t JOIN " + pending + " AS p ON " + same
	}
	if updater, ok := w.Dialect.(Updater); ok {
		return updater.Update(table, pending, names, values, same)
	}
	return "UPDATE " + table + " AS t SET " + strings.Join(assignments, ", ") + " FROM " + pending + " AS p WHERE " + same
}
