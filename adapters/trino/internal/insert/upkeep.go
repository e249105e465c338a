package insert

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// defaultKeepFor is Trino's own default for expiry.
const defaultKeepFor = 7 * 24 * time.Hour

func optimize(table driver.Name) string {
	return "ALTER TABLE " + dialect.SQL.Name(table) + " EXECUTE optimize"
}

func expire(table driver.Name, age time.Duration) string {
	return fmt.Sprintf("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '%dms')", dialect.SQL.Name(table), age.Milliseconds())
}

// Upkeep records the verdicts that only the snapshots hold, so that those may expire. Then Trino does
// what is not left to the lake: everything if there is none, and else what the engine is asked for.
func (t *Table) Upkeep(ctx context.Context, upkeep driver.Upkeep) iter.Seq2[driver.Update, error] {
	steps := []driver.Step{t.recordVerdicts}
	byTrino := t.dest.Lake == nil || upkeep.ByEngine
	switch {
	case !t.state.Versioned:
		return driver.Steps(ctx, upkeep, t.dest.Uncompacted(t), t.recordVerdicts)
	case byTrino && upkeep.RewriteAll:
		steps = []driver.Step{refuseRewrite}
	case byTrino && !upkeep.Cutoff.IsZero():
		steps = append(steps, t.deleteOld, t.compact)
	case byTrino:
		steps = append(steps, t.compact)
	}
	if t.dest.Lake == nil {
		steps = append(steps, t.expire)
	}
	if t.Logged() && !t.dest.foreign {
		steps = append(steps, t.compactLog)
	}
	return driver.Steps(ctx, upkeep, steps...)
}

// refuseRewrite stands in for optimize, which may pass over the only file of a partition, whatever its
// threshold.
func refuseRewrite(context.Context, driver.Upkeep) (driver.Update, error) {
	return nil, errs.Hint(errs.Unsupported("Trino does not write every file anew, so this needs the storage path"),
		"Give the source a lake and name no engine, or run the command on the lake that holds the table.")
}

func (t *Table) recordVerdicts(context.Context, driver.Upkeep) (driver.Update, error) {
	return &driver.Action{On: t, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		if t.unfinished != nil {
			t.unfinished.status = unknown // its statement may be running
		}
		if err := t.log().Add(ctx, t.newVerdicts()...); err != nil {
			return err
		}
		t.dest.Outbox.forget(t.state.Name)
		return nil
	}}, nil
}

func (t *Table) compactLog(context.Context, driver.Upkeep) (driver.Update, error) {
	log := sqlload.LoadsName(t.state.Name)
	return t.expiring().Action(t, optimize(log), expire(log, time.Hour)), nil
}

// expiring is an engine that may expire snapshots younger than the server's default minimum.
func (t *Table) expiring() sqlload.Server {
	c := t.dest.Catalog
	c.Client = c.WithSession(c.Name+".expire_snapshots_min_retention", "0s")
	return c.Server()
}

func (t *Table) compact(context.Context, driver.Upkeep) (driver.Update, error) {
	statement := optimize(t.state.Name)
	return &driver.Action{On: t, Effect: driver.Effect{SQL: []string{statement}}, Do: func(ctx context.Context, _ driver.Entry, effect *driver.Effect) error {
		if err := t.dest.Ensure(ctx, statement); err != nil {
			return err
		}
		before := t.snapshots.summaries
		now, err := t.readSnapshots(ctx)
		t.snapshots = now
		for _, s := range now.Snapshots {
			if before[s.ID] == nil && s.SameRows {
				effect.FilesCompacted += now.summaries[s.ID].Count("deleted-data-files")
				effect.FilesWritten += now.summaries[s.ID].Count("added-data-files")
			}
		}
		return err
	}}, nil
}

func (t *Table) deleteOld(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	if err := t.dest.RefuseFiltered(ctx, t.state.Name); err != nil {
		return nil, err
	}
	old := dialect.SQL.OlderThan(catalog.Whole(t.state), upkeep.TimeColumn, upkeep.Cutoff)
	count, err := t.dest.Server().Count(ctx, old)
	if count == 0 {
		return &driver.Action{}, err
	}
	statement, err := t.deleting(ctx, old, upkeep.TimeColumn)
	action := t.dest.Server().Action(t, statement)
	action.Effect.RowsDeleted = count
	return action, err
}

// expire turns a number of snapshots into an age, which is all that Trino takes.
func (t *Table) expire(_ context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	all, keepFor := t.snapshots.Snapshots, defaultKeepFor
	if upkeep.KeepFor != nil {
		keepFor = *upkeep.KeepFor
	} else if upkeep.KeepSnapshots > 0 {
		keepFor = 0
	}
	if n := upkeep.KeepSnapshots; n > 1 && len(all) > 0 { // the current one stays in any case
		const slack = 10 * time.Second // until the statement runs
		keepFor = max(keepFor, time.Since(all[max(len(all)-n, 0)].Time)+slack)
	}
	action := t.expiring().Action(t, expire(t.state.Name, keepFor))
	action.Effect.Notices = []string{"orphan files are only removed by a source that has a lake"}
	for _, s := range all {
		if s.ID != t.snapshots.Current && time.Since(s.Time) > keepFor {
			action.Effect.SnapshotsExpired++
		}
	}
	return action, nil
}

// Drop removes the table, and then records that its loads no longer count.
func (t *Table) Drop(context.Context) (driver.Update, error) {
	statement, step := dialect.SQL.DropTable(t.state.Name), "drop table "+t.state.Name.String()
	if t.relation.View != "" {
		statement, step = "DROP VIEW IF EXISTS "+dialect.SQL.Name(t.state.Name), "drop view "+t.state.Name.String()
	}
	return &driver.Action{On: t, Effect: driver.Effect{Steps: []string{step}, SQL: []string{statement}}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		t.dest.Outbox.forget(t.state.Name)
		if err := t.dest.Ensure(ctx, statement); err != nil {
			return err
		}
		t.undoAll()
		if err := t.log().Add(ctx, t.newVerdicts()...); err != nil {
			return catalog.Unknown(t.state.Name, err)
		}
		return nil
	}}, nil
}
