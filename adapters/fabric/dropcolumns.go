package fabric

import (
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// KeepColumns makes the table anew, because ALTER TABLE cannot run in a transaction.
func (d dialect) KeepColumns(table driver.Name, kept sqlload.Columns) []string {
	return d.Retype(table, kept, kept.Schema())
}
