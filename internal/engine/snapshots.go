package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func lineages(ctx context.Context, target target) (lines []lineage.Lineage, err error) {
	lines = make([]lineage.Lineage, len(target.tables))
	for i, t := range target.tables {
		lines[i], err = t.Lineage(ctx)
		if err != nil {
			return nil, err
		}
	}
	return lines, nil
}

// pairLoad returns the load by which a snapshot is tied to one of the pair's other table, if any.
func pairLoad(s *lineage.Snapshot) (lineage.Load, bool) {
	if len(s.Loads) == 0 || s.Loads[0].Sequence == 0 {
		return lineage.Load{}, false
	}
	return lineage.Load{ID: s.Loads[0].ID, Sequence: s.Loads[0].Sequence}, true
}

// lastLoad returns the newest load of the pair that a snapshot has. Its Sequence is 0 if there is none.
func lastLoad(l lineage.Lineage, id int64) lineage.Load {
	for _, s := range l.Ancestors(id) {
		if load, ok := pairLoad(s); ok {
			return load
		}
	}
	return lineage.Load{}
}

// madeBy returns the kept snapshot that a load of the pair made, or nil.
func madeBy(l lineage.Lineage, load lineage.Load) *lineage.Snapshot {
	i := slices.IndexFunc(l.Snapshots, func(s lineage.Snapshot) bool {
		own, ok := pairLoad(&s)
		return ok && own == load
	})
	if i < 0 {
		return nil
	}
	return &l.Snapshots[i]
}

// inStep reports whether a snapshot of T_latest, which may be nil, goes with one of T_all. A load of no
// rows may have made no snapshot in T_all.
func inStep(history lineage.Lineage, inAll *lineage.Snapshot, current lineage.Lineage, inLatest *lineage.Snapshot) bool {
	if inLatest == nil || isDelete(inAll) && inLatest.Time.Before(inAll.Time) {
		return false
	}
	ours, theirs := lastLoad(current, inLatest.ID), lastLoad(history, inAll.ID)
	return ours == theirs || ours.Sequence > theirs.Sequence && madeBy(history, ours) == nil
}

// counterpart returns the pair's other table as it was after the loads that a snapshot has, or nil. If
// that table never had the last of them, it is the one before.
func counterpart(from lineage.Lineage, snapshot *lineage.Snapshot, to lineage.Lineage, fromAll bool) *lineage.Snapshot {
	live, made := to.Ancestors(to.Current), lastShared(from, snapshot, to)
	// What came between that load and the next, such as a compaction, goes with it.
	for i := slices.Index(live, made) - 1; i >= 0; i-- {
		_, next := pairLoad(live[i])
		if next || isDelete(live[i]) && deletedLater(from, snapshot, live[i], fromAll) {
			break
		}
		made = live[i]
	}
	return made
}

// lastShared returns the snapshot in which the other table got the last load, or the erasure, that both had.
func lastShared(from lineage.Lineage, snapshot *lineage.Snapshot, to lineage.Lineage) *lineage.Snapshot {
	for _, s := range from.Ancestors(snapshot.ID) {
		load, ok := pairLoad(s)
		if ok && madeBy(to, load) != nil {
			return madeBy(to, load)
		}
		if s.Operation == driver.EraseOperation && len(to.Snapshots) > 0 && to.Snapshots[0].Operation == driver.EraseOperation {
			return &to.Snapshots[0]
		}
	}
	return nil
}

// isDelete also knows a delete by Trino, which calls one that leaves rows in their files an overwrite.
func isDelete(s *lineage.Snapshot) bool {
	return s.Operation == driver.DeleteOperation || s.Operation == "overwrite"
}

// deletedLater reports whether a delete in the pair's other table came after a snapshot. A delete has no
// number, but it commits to T_all first.
func deletedLater(from lineage.Lineage, snapshot, deleted *lineage.Snapshot, fromAll bool) bool {
	if !fromAll {
		return deleted.Time.After(snapshot.Time)
	}
	live := from.Ancestors(from.Current)
	return slices.ContainsFunc(live[:max(slices.Index(live, snapshot), 0)], func(next *lineage.Snapshot) bool {
		return isDelete(next) && !next.Time.After(deleted.Time)
	})
}

const showHistory = "`lakeql history` shows those that are kept."

func noSnapshot(table driver.Name, id int64, at time.Time) error {
	wanted := fmt.Sprint(id)
	if id == 0 {
		wanted = "as old as " + at.UTC().Format(time.RFC3339Nano)
	}
	return errs.Hint(errs.New(lakeql.ErrNotFound, "table %s has no snapshot %s", table, wanted), showHistory)
}

func noCounterpart(table driver.Name, hint string) error {
	return errs.Hint(errs.New(lakeql.ErrNotFound, "table %s keeps no snapshot from that time", table), "%s", hint)
}
