package journal

import (
	"cmp"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
)

// Ancestors returns the current snapshot and those that it stems from, newest first, as far back as
// they are kept.
func Ancestors(metadata table.Metadata) []*table.Snapshot {
	current := metadata.CurrentSnapshot()
	if current == nil {
		return nil
	}
	return ancestorsOf(metadata, current.SnapshotID)
}

func ancestorsOf(metadata table.Metadata, snapshot int64) []*table.Snapshot {
	return lineage.Ancestors(metadata.Snapshots(), snapshot, func(s *table.Snapshot) (id, parent int64) {
		return s.SnapshotID, *cmp.Or(s.ParentSnapshotID, new(int64))
	})
}

// gaps holds ranges of sequence numbers, both ends included, whose snapshots the table's rows do
// not stem from: they were rolled back, or are on a branch.
type gaps [][2]int64

func (g gaps) has(sequence int64) bool {
	return slices.ContainsFunc(g, func(r [2]int64) bool { return r[0] <= sequence && sequence <= r[1] })
}

// gapsOf reads the gaps off the table's snapshots. For the time before its oldest kept ancestor it
// takes those that were recorded, and sequenceOf, which knows the numbers of expired snapshots.
func gapsOf(metadata table.Metadata, recorded gaps, sequenceOf func(snapshot int64) (int64, error)) (gaps, error) {
	var found gaps
	add := func(from, to int64) {
		if from <= to {
			found = append(found, [2]int64{from, to})
		}
	}
	above, chain := metadata.LastSequenceNumber()+1, Ancestors(metadata)
	for _, s := range chain {
		add(s.SequenceNumber+1, above-1)
		above = s.SequenceNumber
	}
	// A snapshot without a parent is the first, or replaced the table, which frees no id.
	if len(chain) > 0 && chain[len(chain)-1].ParentSnapshotID != nil {
		parent, err := sequenceOf(*chain[len(chain)-1].ParentSnapshotID)
		if err != nil {
			return nil, err
		}
		if parent > 0 {
			add(parent+1, above-1)
			above = parent
		}
	}
	for _, r := range recorded {
		add(r[0], min(r[1], above-1))
	}
	return found, nil
}

// Follows reports whether the journal can tell which loads a snapshot has. It cannot for one on a branch
// whose way back to the table's own line has expired.
func (j *Journal) Follows(snapshot int64) bool {
	line := ancestorsOf(j.metadata, snapshot)
	if len(line) == 0 {
		return true
	}
	first := line[len(line)-1]
	return first.ParentSnapshotID == nil || !j.head.Gaps.has(first.SequenceNumber)
}
