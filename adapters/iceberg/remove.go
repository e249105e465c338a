package iceberg

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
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
	e.add, err = r.deleteFiles(ctx, base, found.deletions)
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
	if len(emptied) == 0 {
		return nil, nil
	}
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

// deleteFiles returns the files of the deletions, and writes those that no earlier attempt has.
func (r *remover) deleteFiles(ctx context.Context, base *table, deletions map[string]*deletion) ([]manifest.File, error) {
	var all []*deletion
	for _, key := range slices.Sorted(maps.Keys(deletions)) {
		if earlier := r.written[key]; earlier != nil && maps.EqualFunc(earlier.rows, deletions[key].rows, (*roaring64.Bitmap).Equals) {
			deletions[key] = earlier
		}
		all = append(all, deletions[key])
	}
	if err := r.writeDeletions(ctx, base, r.reader, all); err != nil {
		return nil, err
	}
	r.written = deletions
	var files []manifest.File
	for _, d := range all {
		files = append(files, d.files...)
	}
	return files, nil
}
