package iceberg

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes the table from the catalog, and then its files. Those that nothing shows to be its own
// stay, and all do if its property gc.enabled is false. It refuses a table whose folder has another
// table's metadata, or newer commits than the catalog knows.
func (t *table) Drop(ctx context.Context) (driver.Update, error) {
	files, err := t.ownFiles(ctx)
	step := fmt.Sprintf("Drop %s, and delete %d files in %s.", t.name, len(files), t.state.Location)
	return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		return t.lake.drop(ctx, t, files)
	}}, err
}

// ownFiles returns the files that go with the table. They are listed before it is dropped, so none
// is of a new table with its name.
func (t *table) ownFiles(ctx context.Context) ([]string, error) {
	if !t.collects() || t.strayed() {
		return nil, nil
	}
	found, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	needed, err := readLatest(ctx, t, func(t *table) (fileNames, error) { return t.needed(ctx) })
	if isNotFound(err) || errors.Is(err, journal.ErrDamaged) { // A broken table can be dropped too.
		needed, err = namesOf(t.metadataFiles()), nil
	}
	var files []string
	for _, file := range found.files {
		if at := file.Location; needed.has(at) || t.marked(at) || found.versions.has(at) {
			files = append(files, at)
		}
	}
	return files, err
}

func (l *warehouse) drop(ctx context.Context, t *table, files []string) error {
	if err := l.catalog.Drop(ctx, t.name); err != nil {
		now, reloadErr := t.reload(context.WithoutCancel(ctx))
		if reloadErr != nil {
			return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "cannot tell whether table %s was dropped: %w", t.name, err), "Run it again.")
		}
		if now.is(t) {
			return err
		}
	}
	if err := l.store.Delete(ctx, files...); err != nil {
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "table %s was dropped, but not all its files were deleted: %w", t.name, err),
			"Remove %s by other means.", t.state.Location)
	}
	return nil
}
