package iceberg

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
)

// The table properties that say which snapshots are kept. The last is lakeql's own, and marks the
// tables whose snapshots it expires as it commits.
const (
	keepSnapshotsKey = "history.expire.min-snapshots-to-keep"
	keepForKey       = "history.expire.max-snapshot-age-ms"
	keepRefsForKey   = "history.expire.max-ref-age-ms"
	maxSnapshotsKey  = "lakeql.expire.max-snapshots"
)

const noLimit = math.MaxInt32

var defaultRetention = Retention{KeepSnapshots: 10, KeepFor: 7 * 24 * time.Hour, MaxSnapshots: 100}

// over returns r, with what it leaves open taken from base.
func (r Retention) over(base Retention) Retention {
	if r.KeepFor != 0 {
		base.MaxSnapshots = noLimit
	}
	if r.MaxSnapshots != 0 {
		base.KeepSnapshots = min(base.KeepSnapshots, r.MaxSnapshots)
	}
	return Retention{cmp.Or(r.KeepSnapshots, base.KeepSnapshots), cmp.Or(r.KeepFor, base.KeepFor), cmp.Or(r.MaxSnapshots, base.MaxSnapshots)}
}

func (r Retention) properties() ice.Properties {
	return ice.Properties{
		keepSnapshotsKey: strconv.Itoa(r.KeepSnapshots),
		keepForKey:       strconv.FormatInt(r.KeepFor.Milliseconds(), 10),
		maxSnapshotsKey:  strconv.Itoa(r.MaxSnapshots),
	}
}

// managed reports whether lakeql created the table.
func (t *table) managed() bool { return t.meta != nil && t.properties()[maxSnapshotsKey] != "" }

// collects reports whether the table's files may be deleted. They may not if it shares them.
func (t *table) collects() bool { return t.isSet("gc.enabled", true) }

// retention returns the table's settings.
func (t *table) retention() Retention {
	p := t.properties()
	keepFor := milliseconds(p.GetInt64(keepForKey, defaultRetention.KeepFor.Milliseconds()))
	own := Retention{p.GetInt(keepSnapshotsKey, defaultRetention.KeepSnapshots), keepFor, p.GetInt(maxSnapshotsKey, noLimit)}
	if t.managed() {
		return t.lake.config.Retention.over(own)
	}
	return own
}

// expiry is snapshots to remove.
type expiry struct {
	snapshots []itable.Snapshot
	// refs are the branches and tags that have outlived their own limit.
	refs []string
	// grace is how long a file outlasts the snapshot that replaced it, for running queries.
	grace time.Duration
	// removed and err are what release did.
	removed int
	err     error
}

func (x *expiry) ids() []int64 {
	ids := make([]int64, len(x.snapshots))
	for i, s := range x.snapshots {
		ids[i] = s.SnapshotID
	}
	return ids
}

func (x *expiry) updates() (updates []itable.Update) {
	for _, name := range x.refs {
		updates = append(updates, itable.NewRemoveSnapshotRefUpdate(name))
	}
	return append(updates, itable.NewRemoveSnapshotsUpdate(x.ids(), false))
}

// routineExpiry returns what goes as a load adds a snapshot, or nil. At the limit it makes room for
// a tenth more, so that most commits expire nothing.
func (t *table) routineExpiry() *expiry {
	if !t.managed() || !t.collects() {
		return nil
	}
	r := t.retention()
	if len(t.meta.Snapshots()) >= r.MaxSnapshots {
		r.MaxSnapshots -= r.MaxSnapshots / 10
	}
	return t.expiry(r, 1, readerGrace)
}

func compareSnapshots(a, b *itable.Snapshot) int {
	return cmp.Or(cmp.Compare(a.SequenceNumber, b.SequenceNumber), cmp.Compare(a.TimestampMs, b.TimestampMs))
}

// pinned returns the snapshots that other engines' tags name, and those that only their branches have.
func (t *table) pinned() map[int64]bool {
	pinned, main := map[int64]bool{}, t.lineage()
	for name, ref := range t.meta.Refs() {
		if name == itable.MainBranch {
			continue
		}
		pinned[ref.SnapshotID] = true
		for s := t.meta.SnapshotByID(ref.SnapshotID); ref.SnapshotRefType == itable.BranchRef && s != nil && !main[s.SnapshotID]; s = t.parent(s) {
			pinned[s.SnapshotID] = true
		}
	}
	return pinned
}

// lineage returns the ids of the kept snapshots that the table's rows stem from.
func (t *table) lineage() map[int64]bool {
	ids := map[int64]bool{}
	for _, s := range journal.Ancestors(t.meta) {
		ids[s.SnapshotID] = true
	}
	return ids
}

// parent returns the snapshot before s, or nil if none is kept.
func (t *table) parent(s *itable.Snapshot) *itable.Snapshot {
	if s.ParentSnapshotID == nil {
		return nil
	}
	return t.meta.SnapshotByID(*s.ParentSnapshotID)
}

// release removes the files that only the expired snapshots held, or puts them in the trash.
func (x *expiry) release(ctx context.Context, before, after *table) {
	files, err := readLatest(ctx, after, func(now *table) ([]string, error) {
		files, err := x.unused(ctx, before, now.meta.Snapshots())
		named := now.statisticsFiles(func(snapshot int64) bool { return now.meta.SnapshotByID(snapshot) != nil })
		return slices.DeleteFunc(files, namesOf(named).has), err
	})
	switch {
	case err != nil:
		x.err = err
	case x.recent(before, after.meta.Snapshots()):
		x.err = after.postpone(ctx, files)
	default:
		x.removed, x.err = len(files), after.lake.store.Delete(ctx, files...)
	}
}

// recent reports whether an expired snapshot of t may have been the current one within the grace period.
func (x *expiry) recent(t *table, kept []itable.Snapshot) bool {
	ids := x.ids()
	lately := func(replaced, when int64) bool {
		return time.Since(time.UnixMilli(when)) < x.grace && slices.Contains(ids, replaced)
	}
	var previous int64
	for step := range t.meta.SnapshotLogs() { // Only the log shows when a snapshot was rolled back.
		if lately(previous, step.TimestampMs) {
			return true
		}
		previous = step.SnapshotID
	}
	return slices.ContainsFunc(slices.Concat(kept, x.snapshots), func(s itable.Snapshot) bool {
		return lately(valueOf(s.ParentSnapshotID), s.TimestampMs)
	})
}

// unused returns the table's own manifest lists, manifests, statistics, data and delete files that
// the expired snapshots of t have and the kept ones do not.
func (x *expiry) unused(ctx context.Context, t *table, kept []itable.Snapshot) ([]string, error) {
	if len(x.snapshots) == 0 {
		return nil, nil
	}
	border, appendsOnly := x.border(t, kept)
	gone, err := t.manifests.Union(ctx, x.snapshots)
	if err != nil {
		return nil, err
	}
	live, err := t.manifests.Union(ctx, border)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(gone, func(location string, _ ice.ManifestFile) bool { return live[location] != nil })
	metadata := slices.Collect(maps.Keys(gone))
	for _, s := range x.snapshots {
		metadata = append(metadata, s.ManifestList)
	}
	expired := x.ids()
	statistics := t.statisticsFiles(func(snapshot int64) bool { return slices.Contains(expired, snapshot) })
	shared := t.statisticsFiles(func(snapshot int64) bool { return !slices.Contains(expired, snapshot) })
	metadata = append(metadata, slices.DeleteFunc(statistics, namesOf(shared).has)...)
	foreign := func(file string) bool { return !t.holds(file) }
	if appendsOnly || len(gone) == 0 {
		return slices.DeleteFunc(metadata, foreign), nil
	}
	candidates, err := t.manifests.Paths(ctx, gone)
	if err != nil {
		return nil, err
	}
	needed, err := t.manifests.Paths(ctx, live)
	if err != nil {
		return nil, err
	}
	data := slices.DeleteFunc(candidates, namesOf(needed).has)
	return slices.DeleteFunc(append(data, metadata...), foreign), nil
}

// border returns kept snapshots that between them have every file which both an expired and a kept
// one have. A file is in all snapshots from the one that adds it to the one that removes it, so in a
// plain history that lakeql wrote, the oldest kept one will do, and reading no more bounds the cost.
// appendsOnly means that no data file can have left the table with the expired snapshots.
func (x *expiry) border(t *table, kept []itable.Snapshot) (border []itable.Snapshot, appendsOnly bool) {
	all := slices.Concat(x.snapshots, kept)
	slices.SortFunc(all, func(a, b itable.Snapshot) int { return compareSnapshots(&a, &b) })
	oldest := len(x.snapshots)
	appendsOnly = true
	for i := 1; i < len(all); i++ {
		s := all[i]
		if valueOf(s.ParentSnapshotID) != all[i-1].SnapshotID || s.Summary == nil || s.Summary.Properties[lineage.OperationKey] == "" {
			return kept, false
		}
		appendsOnly = appendsOnly && (i > oldest || s.Summary.Operation == itable.OpAppend)
	}
	if len(t.pinned()) > 0 || all[oldest-1].SnapshotID != x.snapshots[0].SnapshotID {
		return kept, false
	}
	return all[oldest : oldest+1], appendsOnly
}

// statisticsFiles returns the files in which other engines keep statistics of some snapshots.
func (t *table) statisticsFiles(of func(snapshot int64) bool) (files []string) {
	for s := range t.meta.Statistics() {
		if of(s.SnapshotID) {
			files = append(files, s.StatisticsPath)
		}
	}
	for s := range t.meta.PartitionStatistics() {
		if of(s.SnapshotID) {
			files = append(files, s.StatisticsPath)
		}
	}
	return files
}
