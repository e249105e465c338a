package iceberg

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes a table from the catalog, and then its files, with its history and its staged loads.
// Files that nothing shows to be its own stay, and all do if its property gc.enabled is false. It
// refuses a table whose folder has another table's metadata, or newer commits than the catalog knows.
func (l *Lake) Drop(ctx context.Context, table string, drop lakeql.Drop) (report lakeql.Report, err error) {
	tables, err := l.lookup(ctx, table)
	if err != nil {
		return report, l.public(err)
	}
	own := make([][]string, len(tables))
	for i, t := range tables {
		own[i], err = t.ownFiles(ctx)
		if err != nil {
			return report, l.public(err)
		}
	}
	for i, t := range tables {
		files := own[i]
		if !drop.DryRun {
			if err = l.drop(ctx, t, files); err != nil {
				break
			}
		}
		report.Tables = append(report.Tables, t.name.String())
		report.Steps = append(report.Steps, fmt.Sprintf("Drop %s, and delete %d files in %s.", t.name, len(files), t.state.Location))
	}
	if err != nil && len(report.Tables) > 0 && !drop.DryRun && !errors.Is(err, lakeql.ErrOutcomeUnknown) {
		err = load.HalfDone(report.Tables[0]+" is dropped, and its twin is not", err)
	}
	return report, l.public(err)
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
	if outlived(err) || errors.Is(err, journal.ErrDamaged) { // A broken table can be dropped too.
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

func (l *Lake) drop(ctx context.Context, t *table, files []string) error {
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
