package txload

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Delete implements driver.Deleter.
func (t *table) Delete(_ context.Context, deletion driver.Deletion) (driver.Update, error) {
	where, err := t.log.Where(t.relation().Columns, deletion.Where)
	if err != nil {
		return nil, err
	}
	return t.deleteFrom(t.log.Name(t.name) + " WHERE " + where), nil
}
