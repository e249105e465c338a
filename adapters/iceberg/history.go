package iceberg

import (
	"cmp"
	"context"
	"slices"
	"time"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// History returns the changes whose snapshots are kept, oldest first, and then the staged loads.
func (l *Lake) History(ctx context.Context, name string) ([]lakeql.HistoryEntry, error) {
	tables, err := l.lookup(ctx, name)
	if err != nil {
		return nil, l.public(err)
	}
	history, err := readLatest(ctx, tables[0], func(t *table) ([]lakeql.HistoryEntry, error) { return t.history(ctx) })
	return history, l.public(err)
}

func (t *table) history(ctx context.Context) ([]lakeql.HistoryEntry, error) {
	snapshots := t.meta.Snapshots()
	slices.SortFunc(snapshots, func(a, b itable.Snapshot) int { return compareSnapshots(&a, &b) })
	rollbacks, undone := t.rollbacks()
	var history []lakeql.HistoryEntry
	for _, s := range snapshots {
		entries := entriesOf(&s)
		for i := range entries {
			entries[i].Current, entries[i].RolledBack = s.SnapshotID == valueOf(t.current()).SnapshotID, undone[s.SnapshotID]
		}
		history = append(history, entries...)
	}
	for _, rollback := range rollbacks {
		// Within one millisecond, a rollback comes after what it undoes.
		at := slices.IndexFunc(history, func(e lakeql.HistoryEntry) bool { return e.Time.After(rollback.Time) })
		if at < 0 {
			at = len(history)
		}
		history = slices.Insert(history, at, rollback)
	}
	staged, err := t.allStaged(ctx)
	for _, s := range staged {
		if !s.begun {
			history = append(history, lakeql.HistoryEntry{Time: s.Receipt.LoadedAt, LoadID: s.Receipt.ID, Strategy: s.Receipt.Strategy,
				Operation: "load", RowsAdded: s.Receipt.Rows, BytesAdded: s.Parts[0].Bytes, Staged: true})
		}
	}
	return history, err
}

// rollbacks returns an entry for each time that the table went back to a snapshot, by any engine's
// doing, and the snapshots that are undone now.
func (t *table) rollbacks() (entries []lakeql.HistoryEntry, undone map[int64]bool) {
	undone = map[int64]bool{}
	var newest *itable.Snapshot
	for step := range t.meta.SnapshotLogs() {
		s := t.meta.SnapshotByID(step.SnapshotID)
		if s == nil {
			continue
		}
		if newest == nil || compareSnapshots(s, newest) > 0 {
			newest = s
			continue
		}
		entries = append(entries, lakeql.HistoryEntry{Snapshot: s.SnapshotID, Time: time.UnixMilli(step.TimestampMs).UTC(), Operation: "rollback"})
	}
	lineage, pinned := t.lineage(), t.pinned()
	oldest := t.current()
	for oldest != nil && t.parent(oldest) != nil {
		oldest = t.parent(oldest)
	}
	for _, s := range t.meta.Snapshots() {
		undone[s.SnapshotID] = oldest != nil && compareSnapshots(&s, oldest) > 0 && !lineage[s.SnapshotID] && !pinned[s.SnapshotID]
	}
	return entries, undone
}

// entriesOf returns an entry for each load of a snapshot, or one for its other change. What the
// loads did together stands with the first.
func entriesOf(s *itable.Snapshot) []lakeql.HistoryEntry {
	count := func(name string) int64 {
		n, _ := manifest.Count(s, name)
		return n
	}
	summary := valueOf(s.Summary)
	entry := lakeql.HistoryEntry{
		Snapshot: s.SnapshotID, Time: time.UnixMilli(s.TimestampMs).UTC(), BytesAdded: count("added-files-size"),
		Operation: cmp.Or(summary.Properties[operationKey], string(summary.Operation)), RowsDeleted: count(rowsDeletedKey),
	}
	if summary.Properties[operationKey] == "" && changesRows(s) {
		entry.RowsAdded, entry.RowsDeleted = count("added-records"), count("deleted-records")+count("added-position-deletes")
	}
	var entries []lakeql.HistoryEntry
	for _, load := range loadsOf(s) {
		entry.LoadID, entry.Strategy, entry.RowsAdded = load.ID, load.Strategy, load.Rows
		entries = append(entries, entry)
		entry.BytesAdded, entry.RowsDeleted = 0, 0
	}
	if entries == nil {
		return []lakeql.HistoryEntry{entry}
	}
	return entries
}

func changesRows(s *itable.Snapshot) bool { return valueOf(s.Summary).Operation != itable.OpReplace }
