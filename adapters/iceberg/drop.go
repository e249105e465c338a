package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes a table from the catalog, and then its files, with its history and its staged loads.
// Files outside its folder stay, and all do if its property gc.enabled is false.
func (l *Lake) Drop(ctx context.Context, table string, drop lakeql.Drop) (report lakeql.Report, err error) {
	tables, err := l.lookup(ctx, table)
	for _, t := range tables {
		var files []string
		if files, err = t.ownFiles(ctx); err != nil {
			break
		}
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
	stored, err := t.stored(ctx)
	if err != nil {
		return nil, err
	}
	files := make([]string, len(stored))
	for i, file := range stored {
		files[i] = file.Location
	}
	if other, err := t.lodger(ctx, stored); other == "" {
		return files, err
	}
	needed, err := t.needed(ctx)
	return slices.DeleteFunc(files, func(file string) bool { return !needed.has(file) }), err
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
