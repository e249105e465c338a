package iceberg

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Delete implements driver.Deleter.
func (t *table) Delete(_ context.Context, deletion driver.Deletion) (driver.Update, error) {
	r, err := t.newDeleter(deletion)
	if err != nil {
		return nil, err
	}
	return r.update(t, driver.DeleteOperation), nil
}

// newDeleter returns the remover of the rows that meet a condition.
func (t *table) newDeleter(deletion driver.Deletion) (*remover, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	where, err := deletion.Where.Bind(t.state.Schema)
	if err != nil {
		return nil, err
	}
	r := t.lake.newRemover(0, deletion.Memory/2)
	r.find = func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error) {
		if base.meta.CurrentSchema().ID != t.meta.CurrentSchema().ID {
			return nil, driver.ErrStale
		}
		return r.reader.Meeting(ctx, files, where)
	}
	return r, nil
}
