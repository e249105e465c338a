package engine

import (
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// sortBy makes a change give its table the load's sort order, unless the table has it.
func (r request) sortBy(c *driver.Change, notice func(string)) error {
	table := c.Table.State()
	if len(r.SortBy) == 0 {
		return nil
	}
	if err := table.CheckSortable("Load.SortBy"); err != nil {
		return err
	}
	order, err := keys.SpellOrder(c.Schema, r.SortBy)
	if err != nil {
		return err
	}
	if order.Equal(table.SortOrder) {
		return nil
	}
	if r.Stage || !r.adds() {
		return errs.Hint(errs.Config("a staged load or a delete cannot change the sort order of %s", table.Name), "Use `Source.Alter with Alter.SortBy`.")
	}
	if table.Exists && c.Remove != driver.RemoveAll {
		notice(fmt.Sprintf("%s is sorted by %s from now on; `Source.Maintain with Maintain.RewriteAll` sorts its old rows", table.Name, order))
	}
	c.SortBy = order
	return nil
}
