package iceberg

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes the table from the catalog, and then its files. Those that nothing shows to be its own
// stay, and all do if its property gc.enabled is false. It refuses a table whose folder has another
// table's metadata, or newer commits than the catalog knows.
func (t *table) Drop(ctx context.Context) (driver.Update, error) {
	if purge := catalog.Purger(t.lake.catalog, t.location()); purge != nil && t.collects() {
		step := fmt.Sprintf("Drop %s, and have the catalog delete its files in %s.", t.name, t.state.Location)
		return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
			return t.unlist(ctx, purge)
		}}, nil
	}
	files, err := t.ownFiles(ctx)
	folder := t.state.Location
	if origin, own := t.origin(); own {
		folder = strings.Replace(folder, origin, t.lake.config.Location, 1)
	}
	step := fmt.Sprintf("Drop %s, and delete %d files in %s.", t.name, len(files), folder)
	return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		return t.lake.drop(ctx, t, files)
	}}, err
}

// ownFiles returns the files that go with the table. They are listed before it is dropped, so none
// is of a new table with its name.
func (t *table) ownFiles(ctx context.Context) ([]string, error) {
	origin, own := t.origin()
	switch {
	case !t.collects() || origin != "" && !own:
		return nil, nil
	case origin != "":
		return t.relocatedFiles(ctx, origin)
	}
	found, err := t.survey(ctx)
	if err != nil {
		return nil, err
	}
	needed, err := readLatest(ctx, t, func(t *table) ([]string, error) { return t.needed(ctx) })
	if isNotFound(err) || errors.Is(err, journal.ErrDamaged) { // A broken table can be dropped too.
		needed, err = t.metadataFiles(), nil
	}
	if err != nil {
		return nil, err
	}
	names, exact := namesOf(needed), map[string]bool{}
	for _, at := range needed {
		exact[path.Clean(objstore.Canonical(at))] = true
	}
	files, err := t.versions(ctx)
	for _, file := range found.files {
		at := file.Location
		named := names.has(at) || t.marked(at) || found.versions.has(at)
		if !t.inCatalog(at) && (exact[path.Clean(objstore.Canonical(at))] || named && t.placed(at)) {
			files = append(files, at)
		}
	}
	return files, err
}

// unlist takes the table out of the catalog with a call, and looks into a failure.
func (t *table) unlist(ctx context.Context, call func(context.Context, driver.Name) error) error {
	err := call(ctx, t.name)
	if err == nil {
		return nil
	}
	now, reloadErr := t.reload(context.WithoutCancel(ctx))
	if reloadErr != nil {
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "cannot tell whether table %s was dropped: %w", t.name, err), "Run it again.")
	}
	if now.is(t) {
		return err
	}
	return nil
}

func (l *warehouse) drop(ctx context.Context, t *table, files []string) error {
	if err := t.unlist(ctx, l.catalog.Drop); err != nil {
		return err
	}
	if err := l.store.Delete(ctx, files...); err != nil {
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "table %s was dropped, but not all its files were deleted: %w", t.name, err),
			"Remove %s by other means.", t.state.Location)
	}
	return nil
}
