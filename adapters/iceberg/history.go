package iceberg

import (
	"context"
	"slices"
	"time"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
)

func (t *table) Lineage(context.Context) (lineage.Lineage, error) {
	snapshots, pinned := t.meta.Snapshots(), t.pinned()
	slices.SortFunc(snapshots, func(a, b itable.Snapshot) int { return compareSnapshots(&a, &b) })
	line := lineage.Lineage{Current: t.state.Snapshot}
	for _, s := range snapshots {
		summary := valueOf(s.Summary)
		snapshot := lineage.Summary(summary.Properties).Snapshot(s.SnapshotID, valueOf(s.ParentSnapshotID), s.TimestampMs, string(summary.Operation))
		snapshot.Pinned = pinned[s.SnapshotID]
		line.Snapshots = append(line.Snapshots, snapshot)
	}
	for entry := range t.meta.SnapshotLogs() {
		line.Log = append(line.Log, lineage.Move{Time: time.UnixMilli(entry.TimestampMs).UTC(), Snapshot: entry.SnapshotID})
	}
	return line, nil
}

func (t *table) SnapshotAt(ctx context.Context, at time.Time) (int64, error) {
	line, err := t.Lineage(ctx)
	return line.At(at), err
}

// Last goes by the snapshots, which also show other engines' changes, and by the journal once they
// have expired.
func (t *table) Last(ctx context.Context) (ids []string, err error) {
	if t.meta == nil {
		return nil, nil
	}
	line, err := t.Lineage(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range line.Ancestors(line.Current) {
		if s.SameRows || s.Operation == "alter" {
			continue
		}
		for _, load := range s.Loads {
			ids = append(ids, load.ID)
		}
		return ids, nil
	}
	record, err := t.lookUp(ctx, (*journal.Journal).Newest)
	if record == nil {
		return nil, err
	}
	return []string{record.ID}, nil
}
