package iceberg

import (
	"cmp"
	"context"
	"slices"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
)

const (
	// One folding reads at most foldBytes of data files, and merges delete files of at most foldPositions
	// rows. It replaces at most leastFoldFiles files, or twice as many as the recent loads have added.
	foldBytes      = 64 << 20
	foldPositions  = 4 << 20
	leastFoldFiles = 1000
	// Files are merged once there are foldCount of them.
	foldCount = 4
	// A file is written again only along with at least 1/foldRatio as much of other files or of deleted
	// rows, so a row is copied a few times in its life. That does not count for the tiny ones.
	foldRatio     = 4
	tinyBytes     = 64 << 10
	tinyPositions = 4096
)

// fold is what a folding does to one partition.
type fold struct {
	runs []*run
	// merged, unless nil, takes the place of deletes.
	deletes []manifest.File
	merged  *deletion
}

// allowance is what is left of a folding's bounds.
type allowance struct {
	bytes, positions int64
	files            int
}

// plan returns the folds, and a census that counts the small files of their partitions. After a lost race
// it keeps to those partitions, and to the folds that still hold.
func (f *folding) plan(ctx context.Context, base *table, tasks []tableread.Task, deletes []manifest.File) ([]*fold, *census, error) {
	largest := min(base.targetFileSize()/4*3, foldBytes)
	if base.mergingHidesOrder() {
		largest = 0
	}
	partitions := f.crowded(byPartition(tasks), largest)
	// The deletes of large files are read only if they are merged.
	var small []tableread.Task
	for _, p := range partitions {
		small = append(small, p.tasks...)
	}
	small = slices.DeleteFunc(small, func(task tableread.Task) bool { return task.Data.FileSizeBytes() >= largest })
	now := &census{tasks: tasks, deletes: slices.DeleteFunc(deletes, isEqualityDelete)}
	if err := now.count(ctx, f.reader, small); err != nil {
		return nil, nil, err
	}
	live := namesOf(manifest.Paths(now.deletes))
	left, earlier := allowance{bytes: foldBytes, positions: foldPositions, files: f.mostFiles}, f.folds
	f.folds = map[string]*fold{}
	var folds []*fold
	for _, p := range partitions {
		next := earlier[p.key]
		if next == nil || !next.holds(now, live) {
			next = &fold{}
			for _, stretch := range slices.Backward(p.stretches()) {
				next.runs = append(next.runs, left.runs(stretch, now)...)
			}
			if err := next.mergeDeletes(ctx, f.reader, p.tasks, &left); err != nil {
				return nil, nil, err
			}
		}
		if len(next.runs) > 0 || next.merged != nil {
			f.folds[p.key], folds = next, append(folds, next)
		}
	}
	return folds, now, nil
}

// mergingHidesOrder reports whether only the table's files tell which row of a key was loaded last, and a
// merged file would not, as it is sorted. A table with a unique key has no such rows.
func (t *table) mergingHidesOrder() bool {
	sorted := slices.ContainsFunc(t.meta.SortOrders(), func(order itable.SortOrder) bool { return !order.IsUnsorted() })
	return sorted && t.state.LoadedAtColumn() == "" && !t.state.Checkpoint.UniqueKey
}

func (f *fold) holds(now *census, deletes fileNames) bool {
	return !slices.ContainsFunc(f.runs, func(r *run) bool { return !r.holds(now) }) &&
		!slices.ContainsFunc(f.deletes, func(file manifest.File) bool { return !deletes.has(file.FilePath()) })
}

// crowded returns the partitions that have the most small files and delete files, as many as a folding
// may look into. One with equality deletes is left out, as finding their rows is not bounded work.
func (f *folding) crowded(partitions []*partitionFiles, largest int64) (chosen []*partitionFiles) {
	crowd := map[*partitionFiles]int{}
	for _, p := range partitions {
		deletes, small := tableread.DeletesOf(p.tasks), 0
		for _, task := range p.tasks {
			if task.Data.FileSizeBytes() < largest {
				small++
			}
		}
		wanted := f.folds == nil || f.folds[p.key] != nil
		if wanted && (small >= foldCount || len(deletes) > 0) && !slices.ContainsFunc(deletes, isEqualityDelete) {
			chosen, crowd[p] = append(chosen, p), small+len(deletes)
		}
	}
	slices.SortStableFunc(chosen, func(a, b *partitionFiles) int { return cmp.Compare(crowd[b], crowd[a]) })
	files := 0
	for i, p := range chosen {
		if files >= 2*f.mostFiles {
			return chosen[:i]
		}
		files += crowd[p]
	}
	return chosen
}

// runs returns the runs that are worth writing among a partition's files, newest first, as far as the
// allowance goes. It takes only the files that the census has counted.
func (a *allowance) runs(tasks []tableread.Task, now *census) (runs []*run) {
	for end := len(tasks); end > 0; {
		start, bytes := end, int64(0)
		for ; start > 0 && end-start < a.files; start-- {
			file := tasks[start-1].Data
			if now.deleted[file.FilePath()] == nil || bytes+file.FileSizeBytes() > a.bytes {
				break
			}
			bytes += file.FileSizeBytes()
		}
		for _, r := range worthRuns(tasks, start, end, now) {
			runs, a.files = append(runs, r), a.files-len(r.tasks)
			a.bytes -= r.bytes()
		}
		end = min(start, end-1)
	}
	return runs
}

// worthRuns returns tasks[start:end] as one run, or else the runs on either side of its largest file.
func worthRuns(tasks []tableread.Task, start, end int, now *census) []*run {
	// A new file sorts after the old ones of its load, so a run cannot end within a load.
	for start < end && end < len(tasks) && tasks[end].Data.Sequence == tasks[end-1].Data.Sequence {
		end--
	}
	if start >= end {
		return nil
	}
	var total, dead, most int64
	largest := start
	for i := start; i < end; i++ {
		file := tasks[i].Data
		share := float64(now.deleted[file.FilePath()].GetCardinality()) / float64(max(file.Count(), 1))
		gone := int64(share * float64(file.FileSizeBytes()))
		total, dead = total+file.FileSizeBytes(), dead+gone
		if file.FileSizeBytes()-gone > most {
			largest, most = i, file.FileSizeBytes()-gone
		}
	}
	tooFew := end-start < foldCount && total-dead > foldRatio*dead
	if tooFew {
		return nil
	}
	if most <= max(tinyBytes, foldRatio*(total-most)) {
		return []*run{{tasks: tasks[start:end], seen: now}}
	}
	return slices.Concat(worthRuns(tasks, largest+1, end, now), worthRuns(tasks, start, largest, now))
}

// mergeDeletes chooses among the delete files of the partition's files that stay, and works out the
// one that takes their place.
func (f *fold) mergeDeletes(ctx context.Context, reader *tableread.Reader, tasks []tableread.Task, left *allowance) error {
	rewritten := map[string]bool{}
	for _, r := range f.runs {
		for _, task := range r.tasks {
			rewritten[task.Data.FilePath()] = true
		}
	}
	staying := slices.DeleteFunc(slices.Clone(tasks), func(task tableread.Task) bool { return rewritten[task.Data.FilePath()] })
	chosen := left.deletes(tableread.DeletesOf(staying))
	if len(chosen) == 0 {
		return nil
	}
	names := namesOf(manifest.Paths(chosen))
	for i, task := range staying {
		staying[i].Deletes = slices.DeleteFunc(slices.Clone(task.Deletes), func(file manifest.File) bool { return !names.has(file.FilePath()) })
	}
	deleted, err := reader.AllDeleted(ctx, staying)
	if err != nil {
		return err
	}
	f.deletes, f.merged = chosen, &deletion{sibling: tasks[0].Data, rows: tableread.Positions{}}
	for i, task := range staying {
		if !deleted[i].IsEmpty() {
			f.merged.rows[task.Data.FilePath()] = deleted[i]
		}
	}
	return nil
}

// deletes returns the smallest delete files, if they are worth merging, as far as the allowance goes.
func (a *allowance) deletes(files []manifest.File) []manifest.File {
	slices.SortStableFunc(files, func(x, y manifest.File) int { return cmp.Compare(x.Count(), y.Count()) })
	var sum, positions int64
	var worth int
	for i, file := range files[:min(len(files), a.files)] {
		if sum+file.Count() > a.positions {
			break
		}
		if file.Count() <= max(tinyPositions, foldRatio*sum) {
			worth, positions = i+1, sum+file.Count()
		}
		sum += file.Count()
	}
	if worth < foldCount {
		return nil
	}
	a.positions, a.files = a.positions-positions, a.files-worth
	return files[:worth]
}
