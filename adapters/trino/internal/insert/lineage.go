package insert

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
)

// snapshot is one of an Iceberg table's.
type snapshot struct {
	id, parent int64
	at         time.Time
	operation  string
	summary    map[string]any
}

func (s *snapshot) count(key string) int64 {
	text, _ := s.summary[key].(string)
	n, _ := strconv.ParseInt(text, 10, 64) // a summary leaves out what is zero
	return n
}

// deleted counts the rows that the snapshot removed, in whole files or one by one.
func (s *snapshot) deleted() int64 {
	if s.operation == "replace" { // a compaction
		return 0
	}
	return max(s.count("deleted-records")+s.count("added-position-deletes")-s.count("removed-position-deletes"), 0)
}

// lineage is an Iceberg table's snapshots, and which of them its present rows descend from.
type lineage struct {
	all       []*snapshot // oldest first
	byID      map[int64]*snapshot
	current   int64
	ancestors map[int64]bool
	// cut is the newest ancestor that has expired, or 0 if the line is whole.
	cut int64
}

func (t *Table) readSnapshots(ctx context.Context) error {
	l := &t.lineage
	var s snapshot
	var millis int64
	var summary any
	query := "SELECT snapshot_id, coalesce(parent_id, 0), CAST(to_unixtime(committed_at) * 1000 AS bigint), coalesce(operation, ''), summary FROM " +
		dialect.System(t.state.Name, "snapshots") +
		" UNION ALL SELECT snapshot_id, 0, -1, '', NULL FROM " + dialect.System(t.state.Name, "refs") + " WHERE name = 'main'"
	err := sqlload.Each(ctx, t.dest.Client, query, func() error {
		if millis < 0 {
			l.current = s.id
			return nil
		}
		read := s
		read.at = time.UnixMilli(millis).UTC()
		read.summary, _ = summary.(map[string]any)
		l.all = append(l.all, &read)
		return nil
	}, &s.id, &s.parent, &millis, &s.operation, &summary)
	slices.SortStableFunc(l.all, func(a, b *snapshot) int { return a.at.Compare(b.at) })
	return err
}

// trace ties attempts to their snapshots, follows the line back from the current one, and gives
// each attempt its status.
func (l *lineage) trace(attempts []*attempt) {
	byQuery := map[any]*attempt{}
	for _, a := range attempts {
		byQuery[a.QueryID] = a
	}
	l.byID, l.ancestors = map[int64]*snapshot{}, map[int64]bool{}
	for i, s := range l.all {
		l.byID[s.id] = s
		a := byQuery[s.summary["trino_query_id"]]
		if a != nil {
			a.snapshot = s
		}
		// CREATE OR REPLACE starts a line of its own, though the table's history goes on.
		if s.parent == 0 && a != nil {
			s.parent = a.Base
		} else if s.parent == 0 && i > 0 {
			s.parent = l.all[i-1].id
		}
	}
	for id := l.current; id != 0 && !l.ancestors[id]; id = l.byID[id].parent {
		if l.byID[id] == nil {
			l.cut = id
			break
		}
		l.ancestors[id] = true
	}
	for _, a := range attempts {
		a.status = l.statusOf(a)
	}
}

func (l *lineage) statusOf(a *attempt) status {
	switch {
	case a.snapshot != nil:
		return liveIf(l.ancestors[a.snapshot.id])
	case a.Bare || a.verdict != nil && a.verdict.NoSnapshot: // it stands and falls with its base
		if l.byID[a.Base] != nil || l.cut == 0 {
			return liveIf(a.Base == 0 || l.ancestors[a.Base])
		}
		return liveIf(a.verdict == nil || a.verdict.Committed)
	case l.cut == 0, l.cut == a.Base, l.ancestors[a.Base]: // every ancestor that it could be is still there
		return undone
	case a.verdict != nil:
		return liveIf(a.verdict.Committed)
	}
	return unknown
}

func liveIf(condition bool) status {
	if condition {
		return live
	}
	return undone
}
