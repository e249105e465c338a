package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// History lists the changes to a table, or to T_all, and then its staged loads.
func (e Engine) History(ctx context.Context, table string) ([]lakeql.HistoryEntry, error) {
	target, err := e.lookup(ctx, table, e.Driver.Open)
	if err != nil {
		return nil, err
	}
	line, err := target.history().Lineage(ctx)
	if err != nil {
		return nil, err
	}
	history := withRollbacks(changesOf(line), line)
	staged, err := e.stagedIn(ctx, target.history())
	for _, s := range staged {
		if !s.Begun {
			history = append(history, lakeql.HistoryEntry{Time: s.CommitRecord.LoadedAt, LoadID: s.CommitRecord.ID, Strategy: s.CommitRecord.Strategy,
				Operation: "load", RowsAdded: s.CommitRecord.Rows, BytesAdded: s.Bytes, Staged: true})
		}
	}
	return history, err
}

// changesOf returns an entry for each load of a snapshot, or one for its other change. What the loads
// of one snapshot did together stands with the first.
func changesOf(line lineage.Lineage) []lakeql.HistoryEntry {
	history, live, begun := []lakeql.HistoryEntry{}, line.Live(), false
	for i, s := range line.Snapshots {
		// Of what is older than every ancestor that is kept, nobody can tell.
		begun = begun || live[s.ID]
		entry := lakeql.HistoryEntry{
			Snapshot: s.ID, Time: s.Time, Operation: s.Operation, RowsAdded: s.RowsAdded, RowsDeleted: s.RowsDeleted, BytesAdded: s.BytesAdded,
			Current: s.ID == line.Current && (s.ID != 0 || i == len(line.Snapshots)-1), RolledBack: begun && !live[s.ID] && !s.Pinned,
		}
		if len(s.Loads) == 0 {
			history = append(history, entry)
		}
		for _, load := range s.Loads {
			entry.LoadID, entry.Strategy, entry.RowsAdded = load.ID, load.Strategy, load.Rows
			history = append(history, entry)
			entry.BytesAdded, entry.RowsDeleted = 0, 0
		}
	}
	return history
}

// withRollbacks adds an entry for each time that the table went back to a snapshot, by any engine's doing.
func withRollbacks(history []lakeql.HistoryEntry, line lineage.Lineage) []lakeql.HistoryEntry {
	places, newest := map[int64]int{}, 0
	for i, s := range line.Snapshots {
		places[s.ID] = i + 1
	}
	for _, move := range line.Log {
		place := places[move.Snapshot]
		if place == 0 || place > newest {
			newest = cmp.Or(place, newest)
			continue
		}
		// Within one millisecond, a rollback comes after what it undoes.
		at := slices.IndexFunc(history, func(e lakeql.HistoryEntry) bool { return e.Time.After(move.Time) })
		if at < 0 {
			at = len(history)
		}
		history = slices.Insert(history, at, lakeql.HistoryEntry{Snapshot: move.Snapshot, Time: move.Time, Operation: "rollback"})
	}
	return history
}
