package iceberg

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// newMatcher returns the remover of the rows whose key is among those of a change.
func newMatcher(l *warehouse, plan driver.Plan, change driver.Change) *remover {
	m := l.newRemover(plan.Workers, plan.Memory)
	m.find = func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error) {
		key, err := keyIn(base.state.Schema, change)
		if key == nil {
			return nil, err
		}
		return m.reader.Match(ctx, files, key, plan.Keys)
	}
	return m
}

// keyIn returns a change's key columns as the table has them now, or none if the change adds one of
// them: that is null in every old row, and so matches no key.
func keyIn(columns schema.Schema, change driver.Change) (key schema.Schema, err error) {
	for _, name := range change.Key {
		planned := change.Schema[change.Schema.Index(name)]
		i := slices.IndexFunc(columns, func(f schema.Field) bool { return f.ID == planned.ID })
		if planned.ID == 0 {
			if i = columns.Index(name); i < 0 {
				return nil, nil
			}
			planned.ID = columns[i].ID
		}
		if i < 0 || !icetype.Holds(columns[i:i+1], schema.Schema{planned}) {
			return nil, driver.ErrStale
		}
		key = append(key, columns[i])
	}
	return key, nil
}
