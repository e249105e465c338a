package hive

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Lineage lists the loads that the journal has kept.
func (t *Table) Lineage(context.Context) (lineage.Lineage, error) {
	return sqlload.Lineage(t.journal.Loads), nil
}

// Measure fills in the rows, and the files and bytes of the table's folder.
func (t *Table) Measure(ctx context.Context, info *lakeql.TableInfo) (err error) {
	for file, err := range t.dest.Store.List(ctx, t.folder) {
		if err != nil {
			return err
		}
		if !hidden(file.Location) {
			info.Files, info.Bytes = info.Files+1, info.Bytes+file.Size
		}
	}
	info.Rows, err = t.Rows(ctx)
	return err
}

// Upkeep removes the folders that have been replaced, and abandoned uploads.
func (t *Table) Upkeep(ctx context.Context, upkeep driver.Upkeep) iter.Seq2[driver.Update, error] {
	retired := func(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
		if t.begun != nil {
			notice := "a load of " + t.state.Name.String() + " is running or was cut off; old folders stay until a load has ended"
			return &driver.Action{Effect: driver.Effect{Notices: []string{notice}}}, nil
		}
		return t.retired(ctx, *cmp.Or(upkeep.MinAge, &t.dest.Grace))
	}
	uploads := func(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
		return driver.AbortUploads(t.dest.Store.Uploads(ctx, t.folder), func(string) bool { return true }, upkeep.Abandoned())
	}
	return driver.Steps(ctx, upkeep, t.dest.Uncompacted(t), retired, uploads)
}

// retired returns the removal of the tables and folders that were replaced at least so long ago.
func (t *Table) retired(ctx context.Context, grace time.Duration) (*driver.Action, error) {
	rest := t.journal
	rest.Retired = nil
	var statements, files []string
	for _, old := range t.journal.Retired {
		if time.Since(old.At) < grace {
			rest.Retired = append(rest.Retired, old)
			continue
		}
		statements = append(statements, dialect.SQL.DropTable(t.beside(old.Table)))
		// LakeQL itself may have made the table anew, in its old folder.
		if old.Folder == "" || rest.describes(old.Folder) || t.journal.Folder == "" && objstore.Same(old.Folder, t.folder) {
			continue
		}
		listed, err := t.filesIn(ctx, old.Folder)
		if err != nil {
			return nil, err
		}
		files = append(files, listed...)
	}
	remove := func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		if len(statements) == 0 {
			return nil
		}
		if err := t.dest.Ensure(ctx, statements...); err != nil {
			return err
		}
		if err := t.dest.Store.Delete(ctx, files...); err != nil {
			return err
		}
		// A load may have come in between. Then the journal is its, and the next removal finds nothing left.
		if now, err := t.storedJournal(ctx); err != nil || now.Intent != nil || now.lastAttempt() != rest.lastAttempt() {
			return err
		}
		return t.save(ctx, rest)
	}
	return &driver.Action{On: t, Effect: driver.Effect{SQL: statements, FilesRemoved: int64(len(files))}, Do: remove}, nil
}

func (t *Table) removeRetired(ctx context.Context, grace time.Duration) error {
	action, err := t.retired(ctx, grace)
	if err != nil {
		return err
	}
	return action.Do(ctx, driver.Entry{}, nil)
}

func (t *Table) filesIn(ctx context.Context, folder string) (locations []string, err error) {
	for file, err := range t.dest.Store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		locations = append(locations, file.Location)
	}
	return locations, nil
}

// Drop removes the table, and the folders that lakeql made for it.
func (t *Table) Drop(ctx context.Context) (driver.Update, error) {
	statements := []string{dialect.SQL.DropTable(t.backing)}
	if t.view != "" {
		statements = slices.Insert(statements, 0, "DROP VIEW IF EXISTS "+dialect.SQL.Name(t.state.Name))
	}
	step := "drop table " + t.state.Name.String() + "; its files in " + t.folder + " stay, as lakeql did not make that folder"
	var files []string
	if t.journal.Own {
		step = "drop table " + t.state.Name.String() + ", and delete its files in " + t.folder
		var err error
		if files, err = t.filesIn(ctx, t.folder); err != nil {
			return nil, err
		}
	}
	return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}, SQL: statements}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		if err := t.dest.Ensure(ctx, statements...); err != nil {
			return err
		}
		if err := t.dest.Store.Delete(ctx, files...); err != nil {
			return err
		}
		if err := t.removeRetired(ctx, 0); err != nil {
			return err
		}
		return t.save(ctx, journal{})
	}}, nil
}
