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

// matcher removes the rows whose key is among those of a change.
type matcher struct {
	*remover
	// added is the delete files of the last match.
	added []manifest.File
}

func newMatcher(l *warehouse, plan driver.Plan, change driver.Change) *matcher {
	m := &matcher{remover: l.newRemover(plan.Workers, plan.Memory)}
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

// match returns the delete files to add to base, the files to remove from it, and how many rows go.
func (m *matcher) match(ctx context.Context, base *table) (add, remove []manifest.File, rowsDeleted int64, err error) {
	change, err := m.plan(ctx, base)
	if err != nil {
		return nil, nil, 0, err
	}
	m.added = change.add
	return change.add, change.remove, change.rowsDeleted, nil
}

// close deletes the files that were written, but with keep not those of the last match.
func (m *matcher) close(ctx context.Context, keep bool) error {
	if !keep {
		m.added = nil
	}
	if unused := m.unused(m.added); len(unused) > 0 {
		return m.store.Delete(ctx, unused...)
	}
	return nil
}
