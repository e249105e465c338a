package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Maintain does the upkeep of a table, or of both tables of a pair. It is safe beside a running load,
// so it recovers nothing: it would take that load for an abandoned one.
func (e Engine) Maintain(ctx context.Context, table string, options lakeql.Maintain) (result lakeql.MaintainResult, err error) {
	negative := func(age *time.Duration) bool { return age != nil && *age < 0 }
	if options.KeepSnapshots < 0 || negative(options.KeepFor) || negative(options.MinAge) || options.DeleteOlderThan < 0 {
		return result, errs.Config("a count or an age for upkeep cannot be negative")
	}
	if options.DeleteOlderThan > 0 {
		result.Cutoff = time.Now().Add(-options.DeleteOlderThan).UTC().Truncate(time.Microsecond)
	}
	err = e.maintain(ctx, table, options, &result)
	if err != nil && result.RowsDeleted > 0 && !options.DryRun {
		err = halfDone("upkeep deleted "+errs.Rows(result.RowsDeleted)+", but did not finish", err)
	}
	return result, err
}

func (e Engine) maintain(ctx context.Context, table string, options lakeql.Maintain, result *lakeql.MaintainResult) error {
	name, err := e.resolve(ctx, table)
	if err != nil {
		return err
	}
	if _, err := e.routes(ctx, name, options.Engine); err != nil {
		return err
	}
	// A first load that died has left a pending table, and no table.
	target, missing := find(ctx, name, e.Driver.Open)
	if missing != nil && !errors.Is(missing, lakeql.ErrNotFound) {
		return missing
	}
	result.Tables = target.names()
	for _, t := range target.tables {
		upkeep, err := upkeepOf(target, t.State(), options, result)
		if err != nil {
			return err
		}
		for update, err := range t.Upkeep(ctx, upkeep) {
			if err != nil {
				return err
			}
			if err := tend(ctx, update, options.DryRun, result); err != nil {
				return err
			}
		}
	}
	server, ok := e.Driver.(driver.Server)
	if !ok {
		return missing
	}
	update, err := server.Abandoned(ctx, name, driver.Upkeep{MinAge: options.MinAge}.Abandoned())
	if err != nil {
		return err
	}
	if err := tend(ctx, update, options.DryRun, result); err != nil || result.PendingDropped > 0 {
		return err
	}
	return missing
}

// upkeepOf says what the options mean for one of the target's tables.
func upkeepOf(target target, table driver.State, options lakeql.Maintain, result *lakeql.MaintainResult) (driver.Upkeep, error) {
	upkeep := driver.Upkeep{
		KeepSnapshots: options.KeepSnapshots, KeepFor: options.KeepFor, MinAge: options.MinAge, RewriteAll: options.RewriteAll,
		ForgetDamaged: options.ForgetDamaged, ByEngine: options.Engine != "", Memory: cmp.Or(options.Memory, DefaultMemory()),
	}
	if twin, ok := twinOf(table.Name); ok {
		upkeep.StagedBy = []driver.Name{twin}
	}
	isFirst := table.Name == target.history().State().Name
	if isFirst && !table.Versioned && (options.KeepSnapshots > 0 || options.KeepFor != nil) {
		result.Notices = append(result.Notices, "Maintain.KeepSnapshots and Maintain.KeepFor do nothing here, as only Iceberg tables have snapshots")
	}
	// T_latest is the present state, however long ago that was loaded.
	if result.Cutoff.IsZero() || table.Name == latest.of(target.name) {
		return upkeep, nil
	}
	column, err := timeColumn(table, options.TimeColumn)
	upkeep.TimeColumn, upkeep.Cutoff = column, result.Cutoff
	return upkeep, err
}

// timeColumn returns the column that tells a row's age: the named one, or else the time of the load.
func timeColumn(table driver.State, name string) (string, error) {
	name = cmp.Or(name, table.LoadedAtColumn())
	i := table.Schema.Index(name)
	switch {
	case name == "":
		return "", errs.Hint(errs.Config("%s has no column with the time of the load", table.Name),
			"Name the column that says how old a row is with Maintain.TimeColumn.")
	case i < 0:
		return "", errs.Config("%s has no column %s", table.Name, errs.Quote(name))
	}
	column := table.Schema[i]
	if column.Type.Kind != schema.Date && !driver.IsInstant(column.Type) {
		return "", errs.Config("column %s of %s is a %s, and not a date or a timestamp", errs.Quote(column.Name), table.Name, column.Type)
	}
	return column.Name, nil
}

// tend takes one step of upkeep, or in a dry run plans it, and adds its effect to result.
func tend(ctx context.Context, update driver.Update, dryRun bool, result *lakeql.MaintainResult) error {
	if dryRun {
		defer release(ctx, []driver.Update{update})
		plan, err := update.Plan(ctx)
		addEffect(result, plan)
		return err
	}
	ended, err := apply(ctx, always, update)
	for _, outcome := range ended {
		addEffect(result, outcome.Effect)
	}
	return err
}

func addEffect(result *lakeql.MaintainResult, effect driver.Effect) {
	result.RowsDeleted += effect.RowsDeleted
	result.FilesCompacted += effect.FilesCompacted
	result.FilesWritten += effect.FilesWritten
	result.FilesRemoved += effect.FilesRemoved
	result.SnapshotsExpired += effect.SnapshotsExpired
	result.PendingDropped += effect.PendingDropped
	result.UploadsAborted += effect.UploadsAborted
	result.SQL = append(result.SQL, effect.SQL...)
	for _, notice := range effect.Notices {
		if !slices.Contains(result.Notices, notice) {
			result.Notices = append(result.Notices, notice)
		}
	}
}
