package hive

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// History lists the loads that the journal has kept.
func (t *Table) History(context.Context) ([]lakeql.HistoryEntry, error) {
	return catalog.History(t.journal.Loads), nil
}

// Measure fills in the files and bytes of the table's folder.
func (t *Table) Measure(ctx context.Context, info *lakeql.TableInfo) error {
	for file, err := range t.dest.Store.List(ctx, t.folder) {
		if err != nil {
			return err
		}
		if name := file.Location[strings.LastIndex(file.Location, "/")+1:]; name != "" && !strings.ContainsAny(name[:1], "_.") {
			info.Files, info.Bytes = info.Files+1, info.Bytes+file.Size
		}
	}
	return nil
}

// Maintain removes the folders that full loads have replaced, and abandoned uploads.
func (t *Table) Maintain(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	grace, uploadAge := t.dest.Grace, load.MinAge(maintain)
	if maintain.MinAge != nil {
		grace = *maintain.MinAge
	}
	if t.busy {
		result.Notices = append(result.Notices, "a load of "+t.state.Name.String()+" is running or was cut off; old folders stay until a load has ended")
	} else if err := t.removeRetired(ctx, grace, maintain.DryRun, result); err != nil {
		return err
	}
	for upload, err := range t.dest.Store.Uploads(ctx, t.folder) {
		if err == nil && time.Since(upload.Started) >= uploadAge {
			if result.UploadsAborted++; !maintain.DryRun {
				err = upload.Abort(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) removeRetired(ctx context.Context, grace time.Duration, dryRun bool, result *lakeql.MaintainResult) error {
	rest := t.journal
	rest.Retired = nil
	for _, old := range t.journal.Retired {
		if time.Since(old.At) < grace {
			rest.Retired = append(rest.Retired, old)
			continue
		}
		if err := t.dest.Engine().Upkeep(ctx, dialect.SQL.DropTable(t.beside(old.Table)), lakeql.Maintain{DryRun: dryRun}, result); err != nil {
			return err
		}
		// LakeQL itself may have made the table anew, in its old folder.
		if old.Folder != "" && !rest.describes(old.Folder) && (t.journal.Folder != "" || !stores.Same(old.Folder, t.folder)) {
			removed, err := t.empty(ctx, old.Folder, dryRun)
			if result.FilesRemoved += removed; err != nil {
				return err
			}
		}
	}
	if dryRun || len(rest.Retired) == len(t.journal.Retired) {
		return nil
	}
	// A load may have come in between. Then the journal is its, and the next removal finds nothing left.
	if now, err := t.storedJournal(ctx); err != nil || now.Intent != nil || now.lastAttempt() != rest.lastAttempt() {
		return err
	}
	return t.save(ctx, rest)
}

// empty removes a folder's files, and counts them.
func (t *Table) empty(ctx context.Context, folder string, dryRun bool) (int64, error) {
	var locations []string
	for file, err := range t.dest.Store.List(ctx, folder) {
		if err != nil {
			return 0, err
		}
		locations = append(locations, file.Location)
	}
	if dryRun {
		return int64(len(locations)), nil
	}
	return int64(len(locations)), t.dest.Store.Delete(ctx, locations...)
}

// Drop removes the table, and the folders that lakeql made for it.
func (t *Table) Drop(ctx context.Context, dryRun bool, report *lakeql.Report) error {
	statements := []string{dialect.SQL.DropTable(t.backing)}
	if t.view != "" {
		statements = slices.Insert(statements, 0, "DROP VIEW IF EXISTS "+dialect.SQL.Name(t.state.Name))
	}
	step := "drop table " + t.state.Name.String() + ", and delete its files in " + t.folder
	if !t.journal.Own {
		step = "drop table " + t.state.Name.String() + "; its files in " + t.folder + " stay, as lakeql did not make that folder"
	}
	if report.SQL, report.Steps = append(report.SQL, statements...), append(report.Steps, step); dryRun {
		return nil
	}
	err := t.dest.Ensure(ctx, statements...)
	if err == nil && t.journal.Own {
		_, err = t.empty(ctx, t.folder, false)
	}
	if err == nil {
		err = t.removeRetired(ctx, 0, false, &lakeql.MaintainResult{})
	}
	if err != nil {
		return err
	}
	return t.save(ctx, journal{})
}
