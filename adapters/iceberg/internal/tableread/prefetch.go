package tableread

import (
	"bytes"
	"context"
	"sync"

	ice "github.com/apache/iceberg-go"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// small reports whether a file is fetched in one request. On an object store a few megabytes take less
// time than the further requests for their parts.
func (r *Reader) small(file ice.DataFile) bool {
	const local, remote = 1 << 20, 4 << 20
	return file.FileSizeBytes() <= local || file.FileSizeBytes() <= min(remote, r.Memory/32) && !objstore.IsLocal(file.FilePath())
}

// early holds the small files that are fetched before they are opened.
type early struct {
	mu    sync.Mutex
	files map[string]*download // by path, until they are taken
	room  *semaphore.Weighted
}

// download is a file that will be opened. The rest is set once it has begun.
type download struct {
	file ice.DataFile

	done    chan struct{}
	weight  int64
	content []byte
	err     error
	// stopped means that whoever began it gave it up.
	stopped bool
}

// Prefetch fetches the small data files of tasks in the background, in their order, many at once, and no
// further ahead of their reading than memory allows. Stop ends that, and frees what was not read.
func (r *Reader) Prefetch(ctx context.Context, tasks []Task) (stop func()) {
	budget := max(r.Memory/4, object.Parallel)
	wanted := r.announce(tasks, budget)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for _, d := range wanted {
			weight := object.Weight(d.file.FileSizeBytes(), budget, 1)
			if !r.early.begin(d, 0) {
				continue
			}
			if r.early.room.Acquire(ctx, weight) != nil {
				return
			}
			if !r.early.begin(d, weight) {
				r.early.room.Release(weight)
				continue
			}
			running.Go(func() {
				defer close(d.done)
				d.content, d.err = r.download(ctx, d.file)
				d.stopped = d.err != nil && ctx.Err() != nil
			})
		}
	})
	return func() {
		cancel()
		running.Wait()
		for _, d := range wanted {
			if left := r.early.take(d.file.FilePath()); left != nil {
				r.early.room.Release(left.weight)
			}
		}
	}
}

// announce returns a download for each small file that has rows to read.
func (r *Reader) announce(tasks []Task, budget int64) (wanted []*download) {
	e := &r.early
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.files == nil {
		e.files, e.room = map[string]*download{}, semaphore.NewWeighted(budget)
	}
	for _, task := range tasks {
		if !r.small(task.Data) || task.Without != nil && int64(task.Without.GetCardinality()) == task.Data.Count() {
			continue
		}
		path := task.Data.FilePath()
		if e.files[path] == nil {
			e.files[path] = &download{file: task.Data.DataFile}
		}
		wanted = append(wanted, e.files[path])
	}
	return wanted
}

// begin reports whether nobody has begun or taken a download yet. Given a weight, it marks it as begun.
func (e *early) begin(d *download, weight int64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	due := e.files[d.file.FilePath()] == d && d.done == nil
	if due && weight > 0 {
		d.done, d.weight = make(chan struct{}), weight
	}
	return due
}

// take forgets a file, and returns its download if that has begun. The caller releases its weight.
func (e *early) take(path string) *download {
	e.mu.Lock()
	defer e.mu.Unlock()
	d := e.files[path]
	delete(e.files, path)
	if d == nil || d.done == nil {
		return nil
	}
	return d
}

// content returns the bytes of a small file.
func (r *Reader) content(ctx context.Context, file ice.DataFile) ([]byte, error) {
	d := r.early.take(file.FilePath())
	if d == nil {
		return r.download(ctx, file)
	}
	<-d.done
	r.early.room.Release(d.weight)
	if d.stopped {
		return r.download(ctx, file)
	}
	content := d.content
	d.content = nil // Prefetch still has d
	return content, d.err
}

func (r *Reader) download(ctx context.Context, file ice.DataFile) ([]byte, error) {
	body, err := r.Store.Get(ctx, file.FilePath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	content := bytes.NewBuffer(make([]byte, 0, max(file.FileSizeBytes(), 0)+bytes.MinRead))
	_, err = content.ReadFrom(body)
	return content.Bytes(), err
}
