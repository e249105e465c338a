package files

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/blocks"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Remote files are fetched ahead of their reader, in parts and many at once, as waiting for each would
// take longer than parsing it.
const (
	mostRequests = 64
	// mostOpenFiles is the same for a file server, which may allow few.
	mostOpenFiles = 16
	// The parts that wait for the reader take a quarter of the input's memory, and each an eighth of that.
	defaultWindow = 32 << 20
	largestPart   = 8 << 20
)

var partBlocks blocks.Pool

// remote is what all passes over an input's remote files share.
type remote struct {
	store            storage.Store
	entries          []entry
	window, partSize int64
	// versions has the version of each entry that is read in several parts.
	versions sync.Map
	// kept is nil unless the files will be read twice.
	kept *kept
}

func newRemote(store storage.Store, entries []entry, memory int64) *remote {
	window := min(cmp.Or(memory/4, defaultWindow), 32*largestPart)
	return &remote{store: store, entries: entries, window: window, partSize: min(max(window/8, 1), largestPart)}
}

// fetches reports whether an entry is read in parts. A large file that may still grow is streamed to its end.
func (r *remote) fetches(e *entry) bool {
	return e.open == nil && !objstore.IsLocal(e.Location) && (e.Size <= r.partSize || !objstore.WrittenInPlace(e.Location))
}

// place is where a part starts.
type place struct {
	index  int
	offset int64
}

func (r *remote) sizeAt(at place) int64 { return min(r.entries[at.index].Size-at.offset, r.partSize) }

func (r *remote) after(at place) place {
	if at.offset+r.partSize < r.entries[at.index].Size {
		return place{at.index, at.offset + r.partSize}
	}
	return place{index: at.index + 1}
}

// fetcher downloads for one pass.
type fetcher struct {
	*remote
	ctx    context.Context
	cancel context.CancelFunc
	// skips tells which entries the pass leaves out. It may be nil.
	skips   func(*entry) bool
	running sync.WaitGroup

	mu sync.Mutex
	// next is the first part that has not been started, and held the size of those in started.
	next    place
	held    int64
	started map[place]func() ([]byte, error)
	objects map[int]*largeObject
}

func (r *remote) newFetcher(ctx context.Context) *fetcher {
	f := &fetcher{remote: r, started: map[place]func() ([]byte, error){}, objects: map[int]*largeObject{}}
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f
}

// entry returns the entry at index, to be read through the fetcher if it is remote.
func (f *fetcher) entry(index int) entry {
	e := f.entries[index]
	if f.fetches(&e) {
		e.open = func() (io.ReadCloser, error) {
			body := &fetched{fetcher: f, index: index, next: place{index: index}}
			return body, body.advance()
		}
	}
	return e
}

// take returns a part, and starts on those after it.
func (f *fetcher) take(at place) ([]byte, error) {
	f.mu.Lock()
	if f.started[at] == nil {
		f.start(at)
	}
	wait := f.started[at]
	delete(f.started, at)
	f.held -= f.sizeAt(at)
	f.startMore()
	f.mu.Unlock()
	return wait()
}

func (f *fetcher) startMore() {
	for f.next.index < len(f.entries) {
		e, most := &f.entries[f.next.index], mostRequests
		if objstore.WrittenInPlace(e.Location) {
			most = mostOpenFiles
		}
		switch {
		case !f.fetches(e), f.skips != nil && f.skips(e):
			f.next = place{index: f.next.index + 1}
		case len(f.started)+1 >= most, f.held+f.sizeAt(f.next) > f.window:
			return
		default:
			f.start(f.next)
		}
	}
}

func (f *fetcher) start(at place) {
	e, size := &f.entries[at.index], f.sizeAt(at)
	download := func() ([]byte, error) { return f.getWhole(e) }
	if size < e.Size {
		object := cmp.Or(f.objects[at.index], &largeObject{})
		f.objects[at.index] = object
		download = func() ([]byte, error) { return f.getPart(object, at) }
	}
	wait := sync.OnceValues(func() ([]byte, error) { return f.kept.get(at, download) })
	f.started[at], f.held = wait, f.held+size
	if cmp.Or(cmp.Compare(at.index, f.next.index), cmp.Compare(at.offset, f.next.offset)) >= 0 {
		f.next = f.after(at)
	}
	f.running.Go(func() { _, _ = wait() }) // take gives the result
}

func (f *fetcher) getWhole(e *entry) ([]byte, error) {
	body, err := f.store.Get(f.ctx, e.Location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }() // all of it has been read, or an error is told
	data := bytes.NewBuffer(partBlocks.Allocate(int(e.Size) + bytes.MinRead)[:0])
	size, err := data.ReadFrom(io.LimitReader(body, e.Size+1))
	if err == nil && size != e.Size {
		return nil, changed(e.name)
	}
	return data.Bytes(), err
}

// largeObject is opened for the first of its parts that is downloaded.
type largeObject struct {
	opening sync.Once
	object  storage.Object
	err     error
}

func (o *largeObject) close() {
	if o != nil && o.object != nil {
		_ = o.object.Close() // nothing was written
	}
}

// getPart makes sure that all parts of an object, in all passes, are of one version.
func (f *fetcher) getPart(from *largeObject, at place) ([]byte, error) {
	e := &f.entries[at.index]
	from.opening.Do(func() { from.object, from.err = f.store.Open(f.ctx, e.Location) })
	if from.err != nil {
		return nil, from.err
	}
	info := from.object.Info()
	if first, _ := f.versions.LoadOrStore(at.index, info.Version); first != info.Version || info.Size != e.Size {
		return nil, changed(e.name)
	}
	data := partBlocks.Allocate(int(f.sizeAt(at)))
	n, err := from.object.ReadAt(data, at.offset)
	switch {
	case n == len(data):
		return data, nil
	case err == nil, err == io.EOF: //nolint:errorlint // as io.ReaderAt has it
		return nil, changed(e.name)
	}
	return nil, err
}

// finish follows the taking of an entry's last part.
func (f *fetcher) finish(index int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.objects[index].close()
	delete(f.objects, index)
}

// close ends the downloads. Nothing may read through the fetcher any more.
func (f *fetcher) close() {
	f.cancel()
	f.running.Wait()
	for index := range f.objects {
		f.finish(index)
	}
	clear(f.started)
}

// fetched reads an entry's parts.
type fetched struct {
	fetcher    *fetcher
	index      int
	next       place
	part, rest []byte
}

func (b *fetched) advance() (err error) {
	partBlocks.Free(b.part)
	b.part = nil
	if b.next.index != b.index {
		b.fetcher.finish(b.index)
		return io.EOF
	}
	b.part, err = b.fetcher.take(b.next)
	b.rest, b.next = b.part, b.fetcher.after(b.next)
	return err
}

func (b *fetched) Read(p []byte) (int, error) {
	if len(b.rest) == 0 {
		if err := b.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

func (*fetched) Close() error { return nil }
