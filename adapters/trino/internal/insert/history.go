package insert

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// History lists the table's snapshots, or if it can have none, its loads.
func (t *Table) History(context.Context) ([]lakeql.HistoryEntry, error) {
	if !t.dest.iceberg() {
		var records []sqlload.Record
		for _, a := range t.attempts {
			if a.status == live {
				records = append(records, a.Record)
			}
		}
		return catalog.History(records), nil
	}
	history := make([]lakeql.HistoryEntry, len(t.lineage.all))
	for i, s := range t.lineage.all {
		history[i] = lakeql.HistoryEntry{
			Snapshot: s.id, Time: s.at, Operation: s.operation,
			RowsAdded: s.count("added-records"), RowsDeleted: s.deleted(), BytesAdded: s.count("added-files-size"),
			Current: s.id == t.lineage.current,
		}
	}
	return t.Annotate(history), nil
}

// Annotate adds what the log knows to a history of the table's snapshots.
func (t *Table) Annotate(history []lakeql.HistoryEntry) []lakeql.HistoryEntry {
	bySnapshot := map[int64]*attempt{}
	for _, a := range t.attempts {
		if a.snapshot != nil {
			bySnapshot[a.snapshot.id] = a
		}
	}
	for i := range history {
		entry := &history[i]
		if t.lineage.byID[entry.Snapshot] != nil && t.lineage.cut == 0 {
			entry.RolledBack = !t.lineage.ancestors[entry.Snapshot]
		}
		if a := bySnapshot[entry.Snapshot]; a != nil {
			entry.LoadID, entry.Strategy, entry.Operation, entry.RolledBack = a.ID, a.Strategy, "load", a.status != live
			if entry.RowsDeleted = max(entry.RowsDeleted, a.RowsDeleted); a.ID == "" {
				entry.Operation = "alter"
			}
		}
	}
	return history
}

// Measure fills in the table's snapshot, files and bytes.
func (t *Table) Measure(_ context.Context, info *lakeql.TableInfo) error {
	if s := t.lineage.byID[t.lineage.current]; s != nil {
		info.Snapshot, info.Files, info.Bytes = s.id, s.count("total-data-files"), s.count("total-files-size")
	}
	return nil
}

// SnapshotAt returns the snapshot that a scan of the past means.
func (t *Table) SnapshotAt(id int64, at time.Time) (int64, error) {
	if id != 0 {
		if t.lineage.byID[id] == nil {
			return 0, noSnapshot(t, id)
		}
		return id, nil
	}
	for _, s := range slices.Backward(t.lineage.all) {
		if !s.at.After(at) && t.lineage.ancestors[s.id] {
			return s.id, nil
		}
	}
	return 0, errs.Hint(errs.New(lakeql.ErrNotFound, "%s has no snapshot from %s or before", t.state.Name, at.UTC().Format(time.RFC3339)), showHistory)
}

const showHistory = "`lakeql history` shows those that it has."

func noSnapshot(t *Table, id int64) error {
	return errs.Hint(errs.New(lakeql.ErrNotFound, "%s has no snapshot %d", t.state.Name, id), showHistory)
}

// ErrNotLogged is the cause of the error for a pair whose loads did not go through SQL.
var ErrNotLogged = errors.New("no load by SQL ties the snapshots of the two tables together")

// Logged reports whether any load of the table went through SQL.
func (t *Table) Logged() bool { return len(t.attempts) > 0 }

// Rollback gives a table, or T_all and T_latest, the rows of an earlier snapshot.
func Rollback(ctx context.Context, tables []*Table, rollback lakeql.Rollback) (report lakeql.Report, err error) {
	targets := make([]int64, 1)
	if len(tables) == 1 {
		targets[0], err = tables[0].earlier(rollback.Snapshot)
	} else {
		targets, err = earlierPair(tables[0], tables[1], rollback.Snapshot)
	}
	if err != nil {
		return report, err
	}
	var sequence int64
	for _, t := range tables {
		sequence = max(sequence, t.state.Memory.Sequence)
	}
	changed := false
	defer func() {
		if err != nil && changed {
			err = errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the rollback is not finished: %s", errs.Typed(err).Message),
				"Finish it with `lakeql rollback --to %d`.", targets[0])
		}
	}()
	// T_latest goes first: after a failure in between, T_all still says which load to go back to.
	for i, t := range slices.Backward(tables) {
		name, id := t.state.Name, strconv.FormatInt(targets[i], 10)
		call := dialect.Procedure(name, "rollback_to_snapshot", id)
		report.Tables, report.SQL = slices.Insert(report.Tables, 0, name.String()), append(report.SQL, call)
		if report.Steps = append(report.Steps, "roll "+name.String()+" back to snapshot "+id); rollback.DryRun {
			continue
		}
		if err := t.dest.Ensure(ctx, call); err != nil {
			return report, err
		}
		if changed, t.lineage.current = true, targets[i]; t.Logged() {
			t.lineage.trace(t.attempts)
			note := &attempt{Base: targets[i]}
			if len(tables) > 1 {
				note.Sequence = sequence + 1
			}
			if err := t.note(ctx, note); err != nil {
				return report, err
			}
		}
	}
	return report, nil
}

// earlier checks the snapshot that a rollback names, or finds the one before the last change to the rows.
func (t *Table) earlier(id int64) (int64, error) {
	if id != 0 {
		return t.SnapshotAt(id, time.Time{})
	}
	s := t.lineage.byID[t.lastChange()]
	if s == nil || t.lineage.byID[s.parent] == nil {
		return 0, errs.Hint(errs.New(lakeql.ErrNotFound, "%s has no earlier snapshot to go back to", t.state.Name), showHistory)
	}
	return s.parent, nil
}

// LatestAt returns the snapshot of T_latest for a scan of a pair, whose history shows the snapshots
// and times of T_all.
func LatestAt(all, latest *Table, scan lakeql.Scan) (int64, error) {
	if latest.lineage.byID[scan.Snapshot] != nil {
		return scan.Snapshot, nil
	}
	id, err := all.SnapshotAt(scan.Snapshot, scan.AsOf)
	if err != nil {
		return 0, err
	}
	pair, err := earlierPair(all, latest, id)
	if err != nil {
		return 0, err
	}
	return pair[1], nil
}

// earlierPair returns the snapshots that both tables had after one load.
func earlierPair(all, latest *Table, id int64) ([]int64, error) {
	unlogged := errs.Hint(errs.Unsupported("cannot take %s and %s back together: %w", all.state.Name, latest.state.Name, ErrNotLogged),
		"Give each table by its own name.")
	var chosen *attempt
	if id == 0 {
		loads := slices.DeleteFunc(slices.Clone(all.attempts), func(a *attempt) bool { return a.status != live || a.ID == "" })
		if len(loads) == 0 || all.lastChange() != loads[len(loads)-1].after() {
			return nil, unlogged
		}
		if len(loads) == 1 {
			return nil, errs.Hint(errs.Unsupported("%s has no earlier load to go back to: %w", all.state.Name, ErrNotLogged), showHistory)
		}
		chosen = loads[len(loads)-2]
	} else if all.lineage.byID[id] == nil && latest.lineage.byID[id] == nil {
		return nil, noSnapshot(all, id)
	}
	for _, a := range slices.Concat(all.attempts, latest.attempts) {
		if a.snapshot != nil && a.snapshot.id == id {
			chosen = a
		}
	}
	var targets []int64
	for _, t := range []*Table{all, latest} {
		at := slices.IndexFunc(t.attempts, func(a *attempt) bool {
			return chosen != nil && a.ID == chosen.ID && a.Sequence == chosen.Sequence && t.lineage.byID[a.after()] != nil
		})
		if at < 0 {
			return nil, unlogged
		}
		targets = append(targets, t.attempts[at].after())
	}
	return targets, nil
}

// lastChange is the newest ancestor that is no compaction.
func (t *Table) lastChange() int64 {
	id := t.lineage.current
	for s := t.lineage.byID[id]; s != nil && s.operation == "replace"; s = t.lineage.byID[id] {
		id = s.parent
	}
	return id
}

// after is the table's snapshot once the attempt had committed, or 0.
func (a *attempt) after() int64 {
	if a.snapshot != nil {
		return a.snapshot.id
	}
	if a.Bare || a.verdict != nil && a.verdict.NoSnapshot {
		return a.Base
	}
	return 0
}

// Renamed records what an alter that went past the log has made of the columns.
func (t *Table) Renamed(ctx context.Context, after load.State) error {
	if !t.Logged() {
		return nil
	}
	note := &attempt{Columns: dialect.Remember(after.Schema), Identity: t.identity}
	note.Key, note.LoadedAtColumn = after.Memory.Key, after.Memory.LoadedAtColumn
	return t.note(ctx, note)
}
