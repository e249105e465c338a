package trino

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Delete implements driver.Deleter.
func (t *sharedTable) Delete(ctx context.Context, deletion driver.Deletion) (driver.Update, error) {
	stored, err := t.inLake(ctx)
	if err != nil {
		return nil, err
	}
	return stored.(driver.Deleter).Delete(ctx, deletion)
}

// Erase implements driver.Eraser.
func (t *sharedTable) Erase(ctx context.Context, deletion driver.Deletion) (driver.Update, error) {
	stored, err := t.inLake(ctx)
	if err != nil {
		return nil, err
	}
	verdicts, err := t.RecordVerdicts(ctx)
	if err != nil {
		return nil, err
	}
	update, err := stored.(driver.Eraser).Erase(ctx, deletion)
	return preceded{update, verdicts}, err
}

// preceded is an update of the lake's, and one of the log's that has to commit before it.
type preceded struct {
	driver.Update
	first driver.Update
}

func (p preceded) Prepare(ctx context.Context) error {
	tx, err := p.first.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Close()
	if _, err := tx.Commit(ctx); err != nil {
		return err
	}
	return p.Update.Prepare(ctx)
}
