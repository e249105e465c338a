package iceberg

import (
	"cmp"
	"context"
	"slices"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
)

// upkeepKey is the table property that turns off the compaction which follows loads.
const upkeepKey = "lakeql.upkeep.enabled"

// A load looks at its table's files once in foldInterval commits. That takes reading every manifest, so
// the interval is as much longer again for every filesPerInterval files.
const (
	foldInterval     = 10
	filesPerInterval = 10_000
)

// foldInterval returns how many commits lie between two looks at the table's files.
func (t *table) foldInterval() int64 {
	files, _ := manifest.Count(t.current(), "total-data-files")
	return foldInterval * (1 + max(files, 0)/filesPerInterval)
}

// foldsAt reports whether the load that follows this version, with this sequence number, is the first
// of its interval.
func (t *table) foldsAt(number int64) bool {
	if !t.managed() || !t.isSet(upkeepKey, true) {
		return false
	}
	previous := number - 1
	for _, s := range journal.Ancestors(t.meta) {
		previous = s.SequenceNumber
		if valueOf(s.Summary).Properties[lineage.LoadsKey] != "" {
			break
		}
	}
	return number/t.foldInterval() > previous/t.foldInterval()
}

// DueUpkeep implements driver.SelfKeeper.
func (c *committer) DueUpkeep(ctx context.Context, memory int64) (driver.Update, error) {
	if !c.folds {
		return nil, nil
	}
	t, err := c.planned.reload(ctx)
	if err != nil || !t.is(c.planned) || t.current() == nil || t.rewritable(t.state.Schema) != nil {
		return nil, err
	}
	f := &folding{
		drafts: drafts{store: t.lake.store}, reader: t.lake.newReader(0, memory/2),
		snapshot: t.state.Snapshot, schemaID: t.meta.CurrentSchema().ID, mostFiles: max(leastFoldFiles, 2*t.recentFiles()),
	}
	u := t.newUpdate(f.propose)
	u.drafts = &f.drafts
	return u, nil
}

// recentFiles counts the files that the changes of the last interval have added.
func (t *table) recentFiles() (count int) {
	recent := journal.Ancestors(t.meta)
	for _, s := range recent[:min(int64(len(recent)), t.foldInterval())] {
		if valueOf(s.Summary).Operation != itable.OpReplace {
			data, _ := manifest.Count(s, "added-data-files")
			deletes, _ := manifest.Count(s, "added-delete-files")
			count += int(data + deletes)
		}
	}
	return count
}

// folding is the compaction that follows a load. Unlike that of maintain it leaves large files alone,
// and merges their delete files instead.
type folding struct {
	drafts
	reader *tableread.Reader
	// snapshot and schemaID are the table's at the start.
	snapshot  int64
	schemaID  int
	mostFiles int
	// folds is nil until the first plan, and then has the partitions that it chose, by their keys.
	folds map[string]*fold
}

func (f *folding) propose(ctx context.Context, base *table) (*edit, error) {
	// A rollback may bring back files whose deletes the merged delete files leave out.
	if !base.lineage()[f.snapshot] || base.meta.CurrentSchema().ID != f.schemaID || !base.isSet(upkeepKey, true) {
		return nil, nil
	}
	tasks, deletes, err := base.tasks(ctx, f.reader)
	if err != nil {
		return nil, err
	}
	folds, now, err := f.plan(ctx, base, tasks, deletes)
	if err != nil {
		return nil, err
	}
	var runs []*run
	var merges []*deletion
	for _, fold := range folds {
		runs = append(runs, fold.runs...)
		if fold.merged != nil {
			merges = append(merges, fold.merged)
		}
	}
	if err := f.rewriteRuns(ctx, base, f.reader, runs); err != nil {
		return nil, err
	}
	if err := f.writeDeletions(ctx, base, f.reader, merges); err != nil {
		return nil, err
	}
	change := &edit{operation: "maintain", rewrite: true}
	change.replace(runs)
	change.remove = append(change.remove, folded(now, change.remove)...)
	gone := namesOf(manifest.Paths(change.remove))
	for _, fold := range folds {
		fold.replaceDeletes(change, gone)
	}
	if len(change.remove) == 0 {
		return nil, nil
	}
	// With room for fewer than three snapshots, the load could no longer be rolled back.
	if most := base.retention().MaxSnapshots; most > 2 && len(base.meta.Snapshots()) >= most {
		change.expiry = base.routineExpiry()
	}
	return change, nil
}

// replaceDeletes adds the merged delete files to a change, in place of those that it does not remove yet.
func (f *fold) replaceDeletes(change *edit, gone fileNames) {
	if f.merged == nil {
		return
	}
	// With the newest of their numbers, the new file reaches all that they did, and no later load's files.
	newest := slices.MaxFunc(f.deletes, func(a, b manifest.File) int { return cmp.Compare(a.Sequence, b.Sequence) })
	for _, file := range f.merged.files {
		file.Sequence = newest.Sequence
		change.add = append(change.add, file)
	}
	for _, file := range f.deletes {
		if !gone.has(file.FilePath()) {
			change.remove = append(change.remove, file)
		}
	}
}

func isEqualityDelete(file manifest.File) bool {
	return file.ContentType() == ice.EntryContentEqDeletes
}
