package hive

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// Unfinished implements driver.Recoverer.
func (t *Table) Unfinished() *driver.CommitRecord {
	if t.begun == nil {
		return nil
	}
	return &t.begun.Record.CommitRecord
}

// Recover implements driver.Recoverer.
func (t *Table) Recover(ctx context.Context, _ bool) error {
	err := t.readJournal(ctx)
	if err == nil && t.journal.Intent != nil {
		err = t.resume(ctx)
	}
	if err != nil {
		return catalog.Unknown(t.state.Name, err)
	}
	return nil
}

// resume ends the change that the journal says has begun: it records one that has happened, and
// undoes any other.
func (t *Table) resume(ctx context.Context) error {
	in := t.journal.Intent
	happened, err := t.happened(ctx, in)
	switch {
	case err != nil:
		return err
	case !happened:
		if err := t.putBack(ctx, in); err != nil {
			return err
		}
		return t.undo(ctx, in)
	case in.Next == "":
		if err := t.finishAppend(ctx, in); err != nil {
			return err
		}
	}
	return t.save(ctx, t.journal.after(in))
}

func (t *Table) happened(ctx context.Context, in *intent) (bool, error) {
	here := t.folder != "" && objstore.Same(t.folder, in.Folder)
	if in.Next != "" || !here {
		return here, nil
	}
	for _, location := range in.locations() {
		object, err := t.dest.Store.Open(ctx, location)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		_ = object.Close() // nothing was read
	}
	return true, nil
}

// finishAppend shows what the files alone do not: their partitions, and new columns behind a view.
func (t *Table) finishAppend(ctx context.Context, in *intent) error {
	if shown := dialect.Identifiers(t.view); t.view != "" &&
		slices.ContainsFunc(t.definition.Columns, func(c dialect.Column) bool { return !slices.Contains(shown, c.Name) }) {
		if err := t.dest.Ensure(ctx, createView(t.state.Name, t.backing, t.definition)); err != nil {
			return err
		}
	}
	return t.dest.register(ctx, t.backing, levelsOf(t.definition, nil, nil), in)
}

// putBack gives a table its name again that was renamed to make way for a view.
func (t *Table) putBack(ctx context.Context, in *intent) error {
	if t.state.Exists || in.Replaces == nil {
		return nil
	}
	aside, err := t.dest.Show(ctx, t.beside(in.Replaces.Table))
	if err != nil || !aside.Exists {
		return err
	}
	if err := t.dest.Run(ctx, dialect.Rename(t.beside(in.Replaces.Table), t.state.Name)); err != nil {
		return err
	}
	return t.readDefinition(ctx)
}

// undo removes what a change that did not happen has left.
func (t *Table) undo(ctx context.Context, in *intent) error {
	if in.Next != "" {
		if err := t.dest.Ensure(ctx, dialect.SQL.DropTable(t.beside(in.Next))); err != nil {
			return err
		}
	}
	if err := t.dest.Store.Delete(ctx, in.locations()...); err != nil {
		return err
	}
	ended := t.journal
	ended.Intent = nil
	return t.save(ctx, ended)
}
