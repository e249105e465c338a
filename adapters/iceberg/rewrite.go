package iceberg

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
)

// census is a table's files at one moment, and which of their rows are deleted.
type census struct {
	tasks   []tableread.Task
	deletes []manifest.File
	// deleted has an entry for each data file.
	deleted map[string]*roaring64.Bitmap
}

func takeCensus(ctx context.Context, t *table, reader *tableread.Reader) (*census, error) {
	tasks, deletes, err := t.tasks(ctx, reader)
	if err != nil {
		return nil, err
	}
	deleted, err := reader.AllDeleted(ctx, tasks)
	if err != nil {
		return nil, err
	}
	c := &census{tasks: tasks, deletes: deletes, deleted: make(map[string]*roaring64.Bitmap, len(tasks))}
	for i, task := range tasks {
		c.deleted[task.Data.FilePath()] = deleted[i]
	}
	return c, nil
}

// run is files of one partition, next to each other in load order, whose live rows are written anew.
type run struct {
	tasks []tableread.Task
	// seen is the census that the run was planned on.
	seen    *census
	written bool
	files   []manifest.File
}

// holds reports whether the run's files are all live, with the same rows as when it was planned.
func (r *run) holds(now *census) bool {
	return !slices.ContainsFunc(r.tasks, func(task tableread.Task) bool {
		path := task.Data.FilePath()
		return now.deleted[path] == nil || !now.deleted[path].Equals(r.seen.deleted[path])
	})
}

// writeRuns calls write for the runs that are not written yet, side by side, each with a config that
// holds its share of the reader's workers and memory.
func writeRuns(ctx context.Context, reader *tableread.Reader, runs []*run, write func(context.Context, *run, datafile.Config) ([]manifest.File, error)) error {
	due := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.written })
	lanes := max(min(reader.Workers, len(due)), 1)
	share := datafile.Config{Workers: reader.Workers / lanes, Memory: reader.Memory / int64(lanes)}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lanes)
	for _, r := range due {
		group.Go(func() (err error) {
			if r.files, err = write(ctx, r, share); err != nil {
				return err
			}
			// With the number of the run's last file, its rows keep their place among the loads, and
			// another engine's later equality deletes still reach them.
			for i := range r.files {
				r.files[i].Sequence = r.tasks[len(r.tasks)-1].Data.Sequence
			}
			r.written = true
			return nil
		})
	}
	return group.Wait()
}

// replace adds the runs' new files to the change, in place of their old ones.
func (e *edit) replace(runs []*run) {
	for _, r := range runs {
		e.add = append(e.add, r.files...)
		for _, task := range r.tasks {
			e.remove = append(e.remove, task.Data)
		}
	}
}
