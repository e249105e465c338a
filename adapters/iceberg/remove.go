package iceberg

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	ice "github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// remover takes single rows out of a table. It works out the whole change anew for each base that a
// commit tries, so the change is right whatever other writers did meanwhile; but a file never
// changes, so it searches each only once.
type remover struct {
	drafts
	reader *tableread.Reader
	// find returns the rows of files that are to go, whether or not they are deleted already.
	find func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error)

	searched map[string]bool
	found    tableread.Positions
	written  map[string]*deletion // by partition
	copies   copies
}

// deletion is the rows that go from the files of one partition, and the delete files that say so.
type deletion struct {
	sibling manifest.File
	rows    tableread.Positions
	files   []manifest.File
}

func (l *warehouse) newRemover(workers int, memory int64) *remover {
	return &remover{drafts: drafts{store: l.store}, reader: l.newReader(workers, memory), searched: map[string]bool{}, found: tableread.Positions{}}
}

// update returns the removal as a commit of its own.
func (r *remover) update(t *table, operation string) driver.Update {
	u := t.newUpdate(func(ctx context.Context, base *table) (*edit, error) {
		change := &edit{operation: operation}
		err := r.removeFrom(ctx, base, change)
		if err != nil || change.rowsDeleted == 0 {
			return nil, err
		}
		return change, nil
	})
	u.drafts = &r.drafts
	u.plan = func(ctx context.Context, base *table) (driver.Effect, error) {
		found, err := r.locate(ctx, base)
		return driver.Effect{RowsDeleted: valueOf(found).rows}, err
	}
	return u
}

// removal is the rows that go from one version of a table.
type removal struct {
	rows int64
	// tasks are all the table's, and emptied those that lose every row. The others have deletions, by
	// partition.
	tasks, emptied []tableread.Task
	deletions      map[string]*deletion
	// fresh has all the rows, by their files.
	fresh tableread.Positions
}

// removeFrom makes an edit that has no files yet remove the rows from base.
func (r *remover) removeFrom(ctx context.Context, base *table, e *edit) error {
	found, err := r.locate(ctx, base)
	if err != nil {
		return err
	}
	if found.rows > 0 && base.copiesOnWrite(e) {
		e.rowsDeleted = found.rows
		return r.copyWithout(ctx, base, e, found.fresh)
	}
	spent, err := spentDeletes(ctx, r.reader, found.tasks, found.emptied)
	if err != nil {
		return err
	}
	for _, task := range found.emptied {
		e.remove = append(e.remove, task.Data)
	}
	e.remove, e.rowsDeleted = append(e.remove, spent...), found.rows
	e.add, err = r.writeDeletions(ctx, base, found.deletions)
	return err
}

func (r *remover) locate(ctx context.Context, base *table) (*removal, error) {
	tasks, _, err := base.tasks(ctx, r.reader)
	if err != nil {
		return nil, err
	}
	if err := r.search(ctx, base, tasks); err != nil {
		return nil, err
	}
	hit := slices.DeleteFunc(slices.Clone(tasks), func(task tableread.Task) bool { return r.found[task.Data.FilePath()] == nil })
	deleted, err := r.reader.AllDeleted(ctx, hit)
	if err != nil {
		return nil, err
	}
	found := &removal{tasks: tasks, deletions: map[string]*deletion{}, fresh: tableread.Positions{}}
	for i, task := range hit {
		fresh := roaring64.AndNot(r.found[task.Data.FilePath()], deleted[i])
		found.rows += int64(fresh.GetCardinality())
		if !fresh.IsEmpty() {
			found.fresh[task.Data.FilePath()] = fresh
		}
		switch key := task.Data.PartitionKey(); {
		case fresh.IsEmpty():
		case int64(fresh.GetCardinality()+deleted[i].GetCardinality()) == task.Data.Count():
			found.emptied = append(found.emptied, task)
		case found.deletions[key] == nil:
			found.deletions[key] = &deletion{sibling: task.Data, rows: tableread.Positions{task.Data.FilePath(): fresh}}
		default:
			found.deletions[key].rows[task.Data.FilePath()] = fresh
		}
	}
	return found, nil
}

func (r *remover) search(ctx context.Context, base *table, tasks []tableread.Task) error {
	var files []manifest.File
	for _, task := range tasks {
		if !r.searched[task.Data.FilePath()] {
			files = append(files, task.Data)
		}
	}
	if len(files) == 0 {
		return nil
	}
	found, err := r.find(ctx, base, files)
	if err != nil {
		return err
	}
	maps.Copy(r.found, found)
	for _, file := range files {
		r.searched[file.FilePath()] = true
	}
	return nil
}

// spentDeletes returns the position delete files of the emptied tasks that name no other live file.
func spentDeletes(ctx context.Context, reader *tableread.Reader, all, emptied []tableread.Task) (spent []manifest.File, err error) {
	live, candidates := map[string]bool{}, map[string]manifest.File{}
	for _, task := range all {
		live[task.Data.FilePath()] = true
	}
	for _, task := range emptied {
		delete(live, task.Data.FilePath())
		for _, file := range task.Deletes {
			if file.ContentType() == ice.EntryContentPosDeletes {
				candidates[file.FilePath()] = file
			}
		}
	}
	for _, file := range candidates {
		named, err := reader.Named(ctx, file)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(named)), func(path string) bool { return live[path] }) {
			spent = append(spent, file)
		}
	}
	return spent, nil
}

// writeDeletions returns the delete files, and writes those that no earlier attempt has.
func (r *remover) writeDeletions(ctx context.Context, base *table, deletions map[string]*deletion) ([]manifest.File, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.reader.Workers)
	config := datafile.Config{Schema: tableread.PositionColumns, WholeBounds: true, Workers: 1, Memory: r.reader.Memory / int64(r.reader.Workers)}
	for key, d := range deletions {
		if earlier := r.written[key]; earlier != nil && maps.EqualFunc(earlier.rows, d.rows, (*roaring64.Bitmap).Equals) {
			d.files = earlier.files
			continue
		}
		group.Go(func() (err error) {
			d.files, err = r.writeBeside(ctx, base, d.sibling, ice.EntryContentPosDeletes, config, positionBatches(d.rows))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	r.written = deletions
	var files []manifest.File
	for _, key := range slices.Sorted(maps.Keys(deletions)) {
		files = append(files, deletions[key].files...)
	}
	return files, nil
}

// positionBatches yields the rows of a delete file, sorted by path and position as the specification asks.
func positionBatches(rows tableread.Positions) iter.Seq2[arrow.RecordBatch, error] {
	layout := tableread.PositionColumns.Arrow()
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, path := range slices.Sorted(maps.Keys(rows)) {
			buffer := make([]uint64, min(rows[path].GetCardinality(), 4096))
			paths := array.NewStringBuilder(memory.DefaultAllocator)
			paths.AppendValues(slices.Repeat([]string{path}, len(buffer)), nil)
			repeated, numbers := paths.NewArray(), rows[path].ManyIterator()
			for n := numbers.NextMany(buffer); n > 0; n = numbers.NextMany(buffer) {
				positions := array.NewInt64Builder(memory.DefaultAllocator)
				positions.AppendValues(arrow.GetData[int64](arrow.GetBytes(buffer[:n])), nil)
				columns := []arrow.Array{array.NewSlice(repeated, 0, int64(n)), positions.NewArray()}
				if !yield(array.NewRecordBatch(layout, columns, int64(n)), nil) {
					return
				}
			}
		}
	}
}
