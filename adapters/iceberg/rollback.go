package iceberg

import (
	"context"
	"fmt"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Rollback gives a table the rows of an earlier snapshot again. The ids of the loads that it undoes
// are free again, and streams' positions go back too. The columns stay as they are, unless they
// cannot show those rows: then the table also gets the snapshot's columns back.
func (l *Lake) Rollback(ctx context.Context, table string, rollback lakeql.Rollback) (lakeql.Report, error) {
	tables, err := l.lookup(ctx, table)
	if err != nil {
		return lakeql.Report{}, l.public(err)
	}
	report, err := l.rollback(ctx, tables, rollback)
	return report, l.public(err)
}

// rollback takes a number in TABLE_all as a load does, so that in TABLE_latest it undoes no later
// load, and no earlier one undoes it.
func (l *Lake) rollback(ctx context.Context, tables []*table, options lakeql.Rollback) (report lakeql.Report, err error) {
	var targets []*itable.Snapshot
	var number int64
	for i, t := range tables {
		var step string
		_, err = l.commit(ctx, t, func(ctx context.Context, base *table) (e *edit, err error) {
			if i == 0 {
				if targets, number, err = rollbackTargets(ctx, base, tables[1:], options.Snapshot); err != nil {
					return nil, err
				}
			} else if base.state.Memory.Sequence >= number {
				step = fmt.Sprintf("Leave %s to the load that came after the rollback.", t.name)
				return nil, nil
			}
			step = fmt.Sprintf("Return %s to snapshot %d of %s.", t.name, targets[i].SnapshotID, time.UnixMilli(targets[i].TimestampMs).UTC().Format(time.RFC3339Nano))
			if e, err = base.returnTo(ctx, targets[i].SnapshotID, number); options.DryRun {
				return nil, err
			}
			return e, err
		})
		if err != nil && (i > 0 && !options.DryRun || errs.Typed(err).Is(lakeql.ErrOutcomeUnknown)) {
			return report, errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the rollback is not finished: %s", errs.Typed(err).Message),
				"Finish it with `lakeql rollback --to %d`.", targets[0].SnapshotID)
		}
		if err != nil {
			return report, err
		}
		report.Tables, report.Steps = append(report.Tables, t.name.String()), append(report.Steps, step)
	}
	return report, nil
}

// rollbackTargets returns the snapshot for the table, and for its TABLE_latest if rest holds one, and
// the rollback's number among their loads.
func rollbackTargets(ctx context.Context, t *table, rest []*table, id int64) (targets []*itable.Snapshot, number int64, err error) {
	if len(rest) == 0 {
		target, err := t.rollbackTarget(id)
		return []*itable.Snapshot{target}, 0, err
	}
	latest, err := rest[0].reload(ctx)
	if err != nil {
		return nil, 0, err
	}
	if !latest.is(rest[0]) {
		return nil, 0, errs.NoTable(latest.name, latest.state.Location)
	}
	tables, named := []*table{t, latest}, 0
	if latest.meta.SnapshotByID(id) != nil {
		named = 1
	}
	targets = make([]*itable.Snapshot, 2)
	if targets[named], err = tables[named].rollbackTarget(id); err != nil {
		return nil, 0, err
	}
	targets[1-named], err = tables[1-named].afterLoad(tables[named].loadNumber(targets[named]))
	return targets, max(t.state.Memory.Sequence, latest.state.Memory.Sequence) + 1, err
}

// rollbackTarget returns the snapshot with this id, or for 0 the one before the last change of rows.
func (t *table) rollbackTarget(id int64) (*itable.Snapshot, error) {
	if id != 0 {
		return t.snapshotAt(id, time.Time{})
	}
	ancestors := journal.Ancestors(t.meta)
	if last := slices.IndexFunc(ancestors, changesRows); last >= 0 && last+1 < len(ancestors) {
		return ancestors[last+1], nil
	}
	return nil, errs.Hint(errs.New(lakeql.ErrNotFound, "table %s has no earlier snapshot to return to", t.name),
		"`lakeql history` shows those that are kept, and `lakeql drop` removes the table.")
}

// loadNumber returns the number of the last full_load_append that a snapshot has, or 0.
func (t *table) loadNumber(s *itable.Snapshot) (number int64) {
	for ; s != nil && number == 0; s = t.parent(s) {
		for _, load := range loadsOf(s) {
			number = max(number, load.Sequence)
		}
	}
	return number
}

// afterLoad returns the table as it was after the full_load_append with this number. If TABLE_latest
// never had that load, it is the one before.
func (t *table) afterLoad(number int64) (*itable.Snapshot, error) {
	ancestors := journal.Ancestors(t.meta)
	before := slices.IndexFunc(ancestors, func(s *itable.Snapshot) bool { return t.loadNumber(s) > 0 && t.loadNumber(s) <= number })
	if before < 0 || t.loadNumber(ancestors[before]) < number {
		for _, s := range t.meta.Snapshots() { // It may have been rolled back itself.
			if number > 0 && loadsOf(&s) != nil && t.loadNumber(&s) == number {
				return &s, nil
			}
		}
	}
	if before < 0 {
		return nil, errs.Hint(errs.New(lakeql.ErrNotFound, "table %s keeps no snapshot from that time", t.name),
			"Each table of the pair can be rolled back under its own name.")
	}
	return ancestors[before], nil
}

// returnTo returns the edit that makes a snapshot the current one, as the rollback with this number.
func (t *table) returnTo(ctx context.Context, id, number int64) (*edit, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	target, err := t.snapshotAt(id, time.Time{})
	if err != nil {
		return nil, err
	}
	e := &edit{returnTo: id, remember: func(m *load.Memory) { m.Sequence = max(m.Sequence, number) }}
	then := t.iceSchemaOf(target)
	columns, err := icetype.Columns(then)
	if err != nil || id == valueOf(t.current()).SnapshotID || icetype.Holds(t.state.Schema, columns) {
		return e, err
	}
	manifests, err := t.manifests.List(ctx, target)
	if err != nil {
		return nil, err
	}
	spec := *ice.UnpartitionedSpec
	if icetype.Binds(t.meta.PartitionSpec(), then) {
		spec = t.meta.PartitionSpec()
	}
	for _, m := range manifests {
		if used := t.meta.PartitionSpecByID(int(m.PartitionSpecID())); used != nil && icetype.Binds(*used, then) && (m.HasAddedFiles() || m.HasExistingFiles()) {
			spec = *used
		}
	}
	// Columns that later specs partition by have to stay: see icetype.Clash.
	for _, column := range t.state.Schema {
		_, restored := then.FindFieldByID(column.ID)
		if !restored && slices.ContainsFunc(t.meta.PartitionSpecs(), func(s ice.PartitionSpec) bool { return len(s.FieldsBySourceID(column.ID)) > 0 }) {
			column.Required = false
			columns = append(columns, column)
		}
	}
	e.columns, e.partitioning = columns, new(icetype.Partitioning(spec, then))
	back := renaming{t.state.Schema, columns, t.meta.LastColumnID()}
	e.remember = func(m *load.Memory) {
		m.Sequence, m.Key, m.LoadedAtColumn = max(m.Sequence, number), back.names(m.Key), back.name(t.state.LoadedAtColumn())
	}
	return e, nil
}
