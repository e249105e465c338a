package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Rollback gives a table, or both tables of a pair, the rows of an earlier snapshot.
func (e Engine) Rollback(ctx context.Context, table string, options lakeql.Rollback) (report lakeql.Report, err error) {
	err = again(func() error {
		report, err = e.rollback(ctx, table, options)
		return err
	})
	return report, err
}

func (e Engine) rollback(ctx context.Context, table string, options lakeql.Rollback) (report lakeql.Report, err error) {
	target, err := e.lookup(ctx, table, e.toChange(options.DryRun))
	if err != nil {
		return report, err
	}
	if slices.ContainsFunc(target.tables, func(t driver.Table) bool { return !t.State().Versioned }) {
		return report, errs.Unsupported("%s is no Iceberg table, so it keeps no snapshots to roll back to", target.name)
	}
	snapshots, err := rollbackTargets(ctx, target, options.Snapshot)
	if err != nil {
		return report, err
	}
	report.Tables = target.names()
	updates := make([]driver.Update, len(snapshots))
	for i, s := range snapshots {
		report.Steps = append(report.Steps, fmt.Sprintf("Return %s to snapshot %d of %s.", report.Tables[i], s.ID, s.Time.Format(time.RFC3339Nano)))
		updates[i], err = target.tables[i].(driver.Versioned).Revert(ctx, s.ID)
		if err != nil {
			return report, err
		}
	}
	v := &rollbackValidation{target: target, undoesLast: options.Snapshot == 0}
	ended, err := carryOut(ctx, &report, options.DryRun, v.validate, updates...)
	if err != nil && (len(ended) > 0 || errors.Is(err, lakeql.ErrOutcomeUnknown)) {
		return report, errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the rollback is not finished: %s", errs.Typed(err).Message),
			"Finish it with `Source.Rollback with Rollback.Snapshot %d`.", snapshots[0].ID)
	}
	if len(ended) == 2 && ended[1].skipped {
		report.Steps[1] = fmt.Sprintf("Leave %s to the load that came after the rollback.", report.Tables[1])
	}
	return report, err
}

// rollbackValidation gives the rollback of a pair a number in T_all, as a load gets one. So in T_latest
// it undoes no later load, and no earlier one undoes it.
type rollbackValidation struct {
	target     target
	undoesLast bool
	number     int64
}

func (v *rollbackValidation) validate(_ context.Context, i int, tx driver.Tx) (*driver.Entry, error) {
	now := tx.Table().State()
	switch {
	case i == 0 && v.undoesLast && now.Snapshot != v.target.history().State().Snapshot:
		return nil, driver.ErrStale
	case i == 0 && v.target.paired():
		v.number = max(now.Checkpoint.Sequence, v.target.history().State().Checkpoint.Sequence, v.target.current().State().Checkpoint.Sequence) + 1
	case i == 1 && now.Checkpoint.Sequence >= v.number:
		return nil, nil
	}
	return &driver.Entry{Sequence: v.number}, nil
}

// rollbackTargets returns a snapshot for each table: that with this id, or for 0 the one before the last
// change to the rows, and its counterpart.
func rollbackTargets(ctx context.Context, target target, id int64) ([]*lineage.Snapshot, error) {
	lines, err := lineages(ctx, target)
	if err != nil {
		return nil, err
	}
	lead := 0
	if target.paired() && leadsRollback(lines[0], lines[1], id) {
		lead = 1
	}
	snapshots := make([]*lineage.Snapshot, len(lines))
	snapshots[lead], err = rollbackTarget(target.tables[lead].State().Name, lines[lead], id)
	if err != nil || !target.paired() {
		return snapshots, err
	}
	other := 1 - lead
	snapshots[other] = counterpart(lines[lead], snapshots[lead], lines[other], lead == 0)
	if snapshots[other] == nil {
		return nil, noCounterpart(target.tables[other].State().Name, "Each table of the pair can be rolled back under its own name.")
	}
	return snapshots, nil
}

// leadsRollback reports whether T_latest says where to go back to: it has the snapshot that was named,
// or it alone shows the last load.
func leadsRollback(history, current lineage.Lineage, id int64) bool {
	if id != 0 {
		return current.Find(id) != nil
	}
	last := lastLoad(current, current.Current)
	inAll := lastLoad(history, history.Current)
	return inAll.Sequence > 0 && last.Sequence > inAll.Sequence && madeBy(history, last) == nil
}

func rollbackTarget(table driver.Name, line lineage.Lineage, id int64) (*lineage.Snapshot, error) {
	if id != 0 && line.Find(id) == nil {
		return nil, noSnapshot(table, id, time.Time{})
	}
	if id != 0 {
		return line.Find(id), nil
	}
	ancestors := line.Ancestors(line.Current)
	last := slices.IndexFunc(ancestors, func(s *lineage.Snapshot) bool { return !s.SameRows })
	if last < 0 || last+1 == len(ancestors) {
		return nil, errs.Hint(errs.New(lakeql.ErrNotFound, "table %s has no earlier snapshot to return to", table),
			"`lakeql history` shows those that are kept, and `lakeql drop` removes the table.")
	}
	return ancestors[last+1], nil
}
