package driver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// CheckSortable refuses an option that sets a sort order, unless the table takes one.
func (s State) CheckSortable(option string) error {
	if s.Sortable {
		return nil
	}
	return errs.Hint(errs.Unsupported("%s needs an Iceberg table whose files lakeql writes itself, and %s is not written in that way", option, s.Name), "Leave it out.")
}

// sort gives a table's state the alteration's sort order, which may use the old names of columns that move.
func (a Alteration) sort(after *State, moves map[string]move) (steps []string, err error) {
	if a.SortBy == nil {
		return nil, nil
	}
	if err := after.CheckSortable("Alter.SortBy"); err != nil {
		return nil, err
	}
	order := slices.Clone(*a.SortBy)
	for i, f := range order {
		if m, ok := moves[fold.Name(f.Column)]; ok && FieldAt(after.Schema, f.Column) == nil {
			order[i].Column = m.path()
		}
	}
	order, err = keys.SpellOrder(after.Schema, order)
	if err != nil {
		return nil, err
	}
	if !order.Equal(after.SortOrder) || a.Rewrite {
		steps = []string{fmt.Sprintf("sort %s by %s", after.Name, cmp.Or(order.String(), "nothing"))}
	}
	after.SortOrder = order
	return steps, nil
}
