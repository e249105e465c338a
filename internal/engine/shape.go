package engine

import (
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// shape returns the input as the load's options and the table's remembered ones shape it. The columns
// in keep stay readable even if they are left out.
func (l *loader) shape(source rows.Source, _ driver.State, _ []string) (rows.Source, error) {
	return source, nil
}

// shapeIdentity spells the shaping options for a load's variant: those that make other records, and
// those that read the same records in another way.
func (r request) shapeIdentity(driver.State) (selection, reading []string) { return nil, nil }

// shaping returns what the table is to remember, or nil if that stays as it is.
func (r request) shaping(driver.State) *driver.Shaping { return nil }
