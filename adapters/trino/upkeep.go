package trino

import (
	"cmp"
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes a table, or both tables of a pair.
func (s *Source) Drop(ctx context.Context, table string, drop lakeql.Drop) (report lakeql.Report, err error) {
	_, tables, err := s.lookup(ctx, table, !drop.DryRun)
	for i := 0; i < len(tables) && err == nil; i++ {
		report.Tables = append(report.Tables, tables[i].State().Name.String())
		if err = tables[i].Drop(ctx, drop.DryRun, &report); err != nil && i > 0 && !drop.DryRun {
			err = load.HalfDone(report.Tables[0]+" is dropped, and its twin may not be", err)
		}
	}
	return report, s.public(err)
}

// Rollback gives an Iceberg table, or both tables of a pair, the rows of an earlier snapshot.
func (s *Source) Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error) {
	report, err := s.rollback(ctx, table, rollback)
	return report, s.public(err)
}

func (s *Source) rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error) {
	r, tables, err := s.lookup(ctx, table, !rollback.DryRun)
	if err != nil {
		return lakeql.Report{}, err
	}
	if r.Connector != catalog.Iceberg {
		return lakeql.Report{}, errs.Unsupported("%s is no Iceberg table, so it keeps no snapshots to roll back to", r.name)
	}
	logged := make([]*insert.Table, len(tables))
	for i, t := range tables {
		logged[i] = t.(*insert.Table)
	}
	if r.lake == nil || logged[0].Logged() {
		if report, err := insert.Rollback(ctx, logged, rollback); r.lake == nil || !errors.Is(err, insert.ErrNotLogged) {
			return report, err
		}
	}
	return r.lake.Rollback(ctx, insert.LakeName(r.name), rollback)
}

// Maintain does the upkeep of a table, or of both tables of a pair, and drops the abandoned pending
// tables of its schema. Trino compacts an Iceberg table if the engine says so, or if the source has
// no lake. Of a Hive table, the folders that full loads replaced are removed.
func (s *Source) Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error) {
	result, err := load.Maintain(maintain, func(result *lakeql.MaintainResult) error { return s.maintain(ctx, table, maintain, result) })
	return result, s.public(err)
}

func (s *Source) maintain(ctx context.Context, table string, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	if maintain.Engine != "" && maintain.Engine != lakeql.EngineTrino {
		return errs.Config("--engine is trino or nothing, not %s", errs.Quote(string(maintain.Engine)))
	}
	// Upkeep is safe beside a running load, so it must not take that for an abandoned one.
	r, tables, err := s.lookup(ctx, table, false)
	if err != nil {
		return err
	}
	if err := r.checkRewrite(maintain); err != nil {
		return err
	}
	if r.Connector != catalog.Iceberg {
		if maintain.DeleteOlderThan > 0 {
			return errs.Unsupported("%s is no Iceberg table, so rows cannot be deleted from it", r.name)
		}
		result.Notices = append(result.Notices, "only Iceberg tables are compacted")
		load.NoteNoSnapshots(maintain, result)
	} else if r.lake == nil {
		result.Notices = append(result.Notices, "orphan files are only removed by a source that has a lake")
	}
	if maintain.DeleteOlderThan > 0 {
		maintain.TimeColumn = cmp.Or(maintain.TimeColumn, tables[0].State().LoadedAtColumn())
	}
	for _, t := range tables {
		result.Tables = append(result.Tables, t.State().Name.String())
		if err := t.Maintain(ctx, maintain, result); err != nil {
			return err
		}
	}
	if r.lake != nil {
		if err := r.maintainInLake(ctx, maintain, result); err != nil {
			return err
		}
	}
	return r.Engine().DropAbandoned(ctx, r.name, maintain, result)
}

// checkRewrite refuses RewriteAll wherever the lake would not do it. Trino's optimize is no way to:
// it may pass over the only file of a partition, whatever its threshold.
func (r *route) checkRewrite(maintain lakeql.Maintain) error {
	switch {
	case !maintain.RewriteAll:
		return nil
	case r.Connector != catalog.Iceberg:
		return errs.Hint(errs.Unsupported("--rewrite-all needs an Iceberg table, and %s is not one", r.name),
			"Have Trino copy it, by running CREATE TABLE copy WITH (format = 'PARQUET') AS SELECT * FROM original, or load all its rows again with --strategy full_load.")
	case r.lake == nil:
		return errs.Hint(errs.Unsupported("--rewrite-all needs the storage path, and this source has no lake for catalog %s", r.Name),
			"Give the source a lake, or run the command on the lake that holds the table.")
	case maintain.Engine == lakeql.EngineTrino:
		return errs.Hint(errs.Config("--rewrite-all cannot be left to Trino, which does not rewrite every file"), "Leave out --engine.")
	}
	return nil
}

func (r *route) maintainInLake(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	byTrino := maintain.Engine == lakeql.EngineTrino
	if byTrino {
		maintain.Engine, maintain.DeleteOlderThan, maintain.TimeColumn = "", 0, ""
	}
	rest, err := r.lake.Maintain(ctx, insert.LakeName(r.name), maintain)
	result.RowsDeleted += rest.RowsDeleted
	result.FilesCompacted += rest.FilesCompacted
	result.FilesWritten += rest.FilesWritten
	result.SnapshotsExpired += rest.SnapshotsExpired
	result.FilesRemoved += rest.FilesRemoved
	result.UploadsAborted += rest.UploadsAborted
	result.Notices = append(result.Notices, rest.Notices...)
	return err
}
