package iceberg

import (
	"math"
	"slices"
	"time"

	itable "github.com/apache/iceberg-go/table"
)

// expiry returns the snapshots that r does not keep once so many more have been added to the main
// branch, or nil. It follows the specification: old branches and tags go, and each branch keeps its
// newest snapshots by its own settings, or else by r.
//
// While a rolled-back snapshot is kept, so is all from where it forked off. The table may return to
// it, and only their parents then tell which load ids count.
func (t *table) expiry(r Retention, added int, grace time.Duration) *expiry {
	x := &expiry{grace: grace}
	// kept has an entry for each snapshot of a branch or a tag.
	kept := map[int64]bool{}
	for name, ref := range t.meta.Refs() {
		head := t.meta.SnapshotByID(ref.SnapshotID)
		switch {
		case head == nil:
		case name == itable.MainBranch:
			t.keepBranch(kept, head, r.of(ref), added)
		case t.outlived(ref, head):
			x.refs = append(x.refs, name)
		case ref.SnapshotRefType == itable.BranchRef:
			t.keepBranch(kept, head, Retention{r.KeepSnapshots, r.KeepFor, noLimit}.of(ref), 0)
		default:
			kept[head.SnapshotID] = true
		}
	}
	kept[valueOf(t.current()).SnapshotID] = true
	if !t.managed() {
		r.KeepSnapshots = 0 // In Iceberg, only its age keeps a snapshot that is on no branch.
	}
	snapshots := t.meta.Snapshots()
	slices.SortFunc(snapshots, func(a, b itable.Snapshot) int { return compareSnapshots(&b, &a) })
	fork := int64(math.MaxInt64)
	rank := added + 1 // The current snapshot comes first, even after a rollback.
	for _, s := range snapshots {
		if s.SnapshotID != t.state.Snapshot {
			rank++
		}
		stays, named := kept[s.SnapshotID]
		stays = stays || !named && r.keeps(&s, rank) || s.SequenceNumber >= fork
		if !stays {
			x.snapshots = append(x.snapshots, s)
		} else if parent := t.parent(&s); !named && parent != nil {
			fork = min(fork, parent.SequenceNumber)
		}
	}
	if len(x.snapshots)+len(x.refs) == 0 {
		return nil
	}
	return x
}

// keepBranch notes of each snapshot of a branch whether this or an earlier one keeps it.
func (t *table) keepBranch(kept map[int64]bool, head *itable.Snapshot, r Retention, added int) {
	seen := map[int64]bool{}
	for s, keeps := head, true; s != nil && !seen[s.SnapshotID]; s = t.parent(s) {
		seen[s.SnapshotID] = true
		keeps = keeps && (s == head || r.keeps(s, added+len(seen)))
		kept[s.SnapshotID] = kept[s.SnapshotID] || keeps
	}
}

// keeps reports whether a snapshot stays that is the newest but rank-1.
func (r Retention) keeps(s *itable.Snapshot, rank int) bool {
	return rank <= r.KeepSnapshots || ageOf(s) < r.KeepFor && rank <= r.MaxSnapshots
}

// of returns r, with what a branch says for itself in its place.
func (r Retention) of(branch itable.SnapshotRef) Retention {
	if branch.MinSnapshotsToKeep != nil {
		r.KeepSnapshots = *branch.MinSnapshotsToKeep
	}
	if branch.MaxSnapshotAgeMs != nil {
		r.KeepFor, r.MaxSnapshots = milliseconds(*branch.MaxSnapshotAgeMs), noLimit
	}
	return r
}

// outlived reports whether the snapshot of a branch or a tag is older than that may be.
func (t *table) outlived(ref itable.SnapshotRef, head *itable.Snapshot) bool {
	limit := t.properties().GetInt64(keepRefsForKey, math.MaxInt64)
	if ref.MaxRefAgeMs != nil {
		limit = *ref.MaxRefAgeMs
	}
	return ageOf(head) > milliseconds(limit)
}

func ageOf(s *itable.Snapshot) time.Duration { return time.Since(time.UnixMilli(s.TimestampMs)) }

func milliseconds(n int64) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}
