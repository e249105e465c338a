package insert

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// snapshots is those of an Iceberg table, and which of them its present rows stem from.
type snapshots struct {
	lineage.Lineage
	summaries map[int64]lineage.Summary
	live      map[int64]bool
	// cut is the newest ancestor that has expired, or 0 if the line is whole.
	cut int64
}

func (t *Table) readSnapshots(ctx context.Context) (snapshots, error) {
	read := snapshots{summaries: map[int64]lineage.Summary{}}
	var id, parent, millis int64
	var operation string
	var properties any
	query := "SELECT snapshot_id, coalesce(parent_id, 0), CAST(to_unixtime(committed_at) * 1000 AS bigint), coalesce(operation, ''), summary FROM " +
		dialect.System(t.state.Name, "snapshots") +
		" UNION ALL SELECT snapshot_id, 0, -1, '', NULL FROM " + dialect.System(t.state.Name, "refs") + " WHERE name = 'main'"
	err := sqlload.Each(ctx, t.dest.Client, query, func() error {
		if millis < 0 {
			read.Current = id
			return nil
		}
		summary := lineage.Summary{}
		values, _ := properties.(map[string]any)
		for key, value := range values {
			summary[key], _ = value.(string)
		}
		read.summaries[id], read.Snapshots = summary, append(read.Snapshots, summary.Snapshot(id, parent, millis, operation))
		return nil
	}, &id, &parent, &millis, &operation, &properties)
	slices.SortStableFunc(read.Snapshots, func(a, b lineage.Snapshot) int { return a.Time.Compare(b.Time) })
	return read, err
}

// trace ties attempts to their snapshots, follows the line back from the current one, and gives
// each attempt its status.
func (l *snapshots) trace(attempts []*attempt) {
	byQuery := map[string]*attempt{}
	for _, a := range attempts {
		byQuery[a.QueryID] = a
	}
	for i := range l.Snapshots {
		s := &l.Snapshots[i]
		a := byQuery[l.summaries[s.ID]["trino_query_id"]]
		if a != nil {
			a.snapshot = s
		}
		// CREATE OR REPLACE starts a line of its own, though the table's history goes on.
		if s.Parent == 0 && a != nil {
			s.Parent = a.Base
		} else if s.Parent == 0 && i > 0 {
			s.Parent = l.Snapshots[i-1].ID
		}
	}
	l.live, l.cut = l.Live(), l.Current
	if ancestors := l.Ancestors(l.Current); len(ancestors) > 0 {
		l.cut = ancestors[len(ancestors)-1].Parent
	}
	for _, a := range attempts {
		a.status = l.statusOf(a)
	}
}

func (l *snapshots) statusOf(a *attempt) status {
	switch {
	case a.snapshot != nil:
		return liveIf(l.live[a.snapshot.ID])
	case a.Bare || a.verdict != nil && a.verdict.NoSnapshot: // it stands and falls with its base
		if l.summaries[a.Base] != nil || l.cut == 0 {
			return liveIf(a.Base == 0 || l.live[a.Base])
		}
		return liveIf(a.verdict == nil || a.verdict.Committed)
	case l.cut == 0, l.cut == a.Base, l.live[a.Base]: // every ancestor that it could be is still there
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
