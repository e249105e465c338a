package iceberg

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// Touch implements [driver.Toucher].
func (t *table) Touch(files []rows.File) driver.Update {
	return t.newUpdate(func(context.Context, *table) (*edit, error) {
		return &edit{operation: "maintain", rewrite: true, fence: true, touched: files}, nil
	})
}
