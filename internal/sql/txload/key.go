package txload

import (
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// key is how a change matches rows.
type key struct {
	// whole are the key's own columns, and holders all those that have a part of it.
	whole, holders sqlload.Columns
	fields         keys.Paths
}

func (w *write) keyOf(columns sqlload.Columns, names []string) (key, error) {
	var k key
	for _, path := range keys.LocateAll(columns.Schema(), names) {
		column := columns[path.Places[0]]
		if len(k.holders.Pick(column.Name)) == 0 {
			k.holders = append(k.holders, column)
		}
		if !path.Nested() {
			k.whole = append(k.whole, column)
			continue
		}
		if _, ok := w.Dialect.(Nester); !ok {
			return k, errs.Hint(errs.Unsupported("this source cannot match rows by the nested field %s", errs.Quote(path.String())),
				"Use a key whose parts are columns.")
		}
		k.fields = append(k.fields, path)
	}
	return k, nil
}

// sameKey is the condition that a row of the table called alias has the key of a row of p.
func (w *write) sameKey(alias string, k key) string {
	var conditions []string
	if len(k.whole) > 0 {
		conditions = append(conditions, w.sql.SameKey(alias, k.whole))
	}
	for _, path := range k.fields {
		nester, column := w.Dialect.(Nester), "."+w.sql.Quote(path.Names[0])
		conditions = append(conditions, nester.Field(alias+column, path.Names[1:])+" = "+nester.Field("p"+column, path.Names[1:]))
	}
	return strings.Join(conditions, " AND ")
}

// joined is the pending table p, with the rows of t, called alias, that have its keys.
func (w *write) joined(t *table, k key, alias string) string {
	return w.sql.Name(w.pending) + " AS p JOIN " + w.sql.Name(t.name) + " AS " + alias + " ON " + w.sameKey(alias, k)
}

// deleteKeys removes the rows whose key is in a row of the pending table that meets the conditions.
func (w *write) deleteKeys(t *table, k key, conditions ...string) string {
	if len(k.fields) == 0 {
		return w.sql.DeleteKeys(t.name, w.pending, k.whole, conditions...)
	}
	_, alias := w.sql.DeleteFrom(w.sql.Name(t.name))
	conditions = append(slices.Clone(conditions), w.sameKey(alias, k))
	return w.sql.DeleteMatching(t.name, w.sql.Name(w.pending)+" AS p", strings.Join(conditions, " AND "))
}
