package iceberg

import (
	"context"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
)

// census is a table's files at one moment, and which of their rows are deleted.
type census struct {
	tasks   []tableread.Task
	deletes []manifest.File
	// deleted has an entry for each data file that was counted.
	deleted map[string]*roaring64.Bitmap
}

func takeCensus(ctx context.Context, t *table, reader *tableread.Reader) (*census, error) {
	tasks, deletes, err := t.tasks(ctx, reader)
	if err != nil {
		return nil, err
	}
	c := &census{tasks: tasks, deletes: deletes}
	return c, c.count(ctx, reader, tasks)
}

// count finds the deleted rows of some of the census's files.
func (c *census) count(ctx context.Context, reader *tableread.Reader, tasks []tableread.Task) error {
	deleted, err := reader.AllDeleted(ctx, tasks)
	if err != nil {
		return err
	}
	c.deleted = make(map[string]*roaring64.Bitmap, len(tasks))
	for i, task := range tasks {
		c.deleted[task.Data.FilePath()] = deleted[i]
	}
	return nil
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

func (r *run) bytes() (size int64) {
	for _, task := range r.tasks {
		size += task.Data.FileSizeBytes()
	}
	return size
}

// rewriteRuns writes the live rows of the runs as they are.
func (d *drafts) rewriteRuns(ctx context.Context, base *table, reader *tableread.Reader, runs []*run) error {
	return d.writeRuns(ctx, reader, runs, func(ctx context.Context, r *run, config datafile.Config) ([]manifest.File, error) {
		config.Schema = base.state.Schema
		return d.writeBeside(ctx, base, r.tasks[0].Data, ice.EntryContentData, config, reader.Read(ctx, r.tasks, config.Schema))
	})
}

// writeRuns calls write for the runs that are not written yet, side by side, each with a config that
// holds its share of the reader's workers and memory.
func (d *drafts) writeRuns(ctx context.Context, reader *tableread.Reader, runs []*run, write func(context.Context, *run, datafile.Config) ([]manifest.File, error)) error {
	due := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.written })
	var tasks []tableread.Task
	for _, r := range due {
		tasks = append(tasks, r.tasks...)
	}
	defer reader.Prefetch(ctx, tasks)()
	written, err := d.writeEach(ctx, reader, len(due), func(ctx context.Context, i int, config datafile.Config) ([]manifest.File, error) {
		return write(ctx, due[i], config)
	})
	for i, files := range written {
		r := due[i]
		// With the number of the run's last file, its rows keep their place among the loads, and
		// another engine's later equality deletes still reach them.
		for i := range files {
			files[i].Sequence = r.tasks[len(r.tasks)-1].Data.Sequence
		}
		r.files, r.written = files, true
	}
	return err
}

// writeEach calls write for each number below count, on the reader's workers, which go on while small
// files are uploaded. It returns the files that are in the store by their numbers, also beside an error.
func (d *drafts) writeEach(ctx context.Context, reader *tableread.Reader, count int, write func(context.Context, int, datafile.Config) ([]manifest.File, error)) (map[int][]manifest.File, error) {
	outbox := object.NewOutbox(ctx, d.store, reader.Memory/4)
	d.store = outbox
	defer func() { d.store = outbox.Store }()
	lanes := max(min(reader.Workers, count), 1)
	share := datafile.Config{Workers: reader.Workers / lanes, Memory: reader.Memory / int64(lanes)}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lanes)
	var mu sync.Mutex
	written := map[int][]manifest.File{}
	for i := range count {
		group.Go(func() error {
			files, err := write(ctx, i, share)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			written[i] = files
			return nil
		})
	}
	err := group.Wait()
	if err := outbox.Wait(); err != nil {
		return nil, err
	}
	return written, err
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
