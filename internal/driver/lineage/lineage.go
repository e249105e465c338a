// Package lineage is the changes that a table has had, and which of them its rows stem from.
package lineage

import (
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Lineage is the changes that a table still knows of.
type Lineage struct {
	// Snapshots are oldest first. In a table that keeps none they have no IDs, and the last is current.
	Snapshots []Snapshot
	Current   int64
	// Log says when each snapshot became the current one, oldest first.
	Log []Move
}

// Move is a commit or a rollback.
type Move struct {
	Time     time.Time
	Snapshot int64
}

// Snapshot is one change to a table.
type Snapshot struct {
	ID, Parent int64
	Time       time.Time
	// Operation is as in lakeql.HistoryEntry. SameRows marks a compaction.
	Operation string
	SameRows  bool
	Loads     []Load
	// RowsAdded is for a change with no Loads.
	RowsAdded, RowsDeleted, BytesAdded int64
	// Pinned means that a tag or another branch has it.
	Pinned bool
}

// Load is one of a snapshot's. Its JSON is a stored format.
type Load struct {
	ID       string          `json:"id"`
	Strategy lakeql.Strategy `json:"strategy"`
	Rows     int64           `json:"rows"`
	Sequence int64           `json:"sequence,omitempty"`
}

// Find returns the snapshot with this id, or nil if none is kept.
func (l Lineage) Find(id int64) *Snapshot {
	i := slices.IndexFunc(l.Snapshots, func(s Snapshot) bool { return s.ID == id })
	if i < 0 || id == 0 {
		return nil
	}
	return &l.Snapshots[i]
}

// Ancestors returns a snapshot and those that it stems from, newest first, as far as they are kept.
func (l Lineage) Ancestors(id int64) []*Snapshot {
	return Ancestors(l.Snapshots, id, func(s *Snapshot) (int64, int64) { return s.ID, s.Parent })
}

// Ancestors is [Lineage.Ancestors] for snapshots of any type, of which link returns the id and the
// parent's.
func Ancestors[S any](snapshots []S, id int64, link func(*S) (id, parent int64)) (chain []*S) {
	byID := make(map[int64]*S, len(snapshots))
	for i := range snapshots {
		own, _ := link(&snapshots[i])
		byID[own] = &snapshots[i]
	}
	for id != 0 && byID[id] != nil && len(chain) < len(snapshots) {
		chain = append(chain, byID[id])
		_, id = link(byID[id])
	}
	return chain
}

// Live returns the ids of the kept snapshots that the table's rows stem from.
func (l Lineage) Live() map[int64]bool {
	live := map[int64]bool{}
	for _, s := range l.Ancestors(l.Current) {
		live[s.ID] = true
	}
	return live
}

// At returns the snapshot that was current at a time, or 0.
func (l Lineage) At(at time.Time) int64 {
	for _, move := range slices.Backward(l.Log) {
		if move.Time.UnixMilli() <= at.UnixMilli() {
			return move.Snapshot
		}
	}
	return 0
}
