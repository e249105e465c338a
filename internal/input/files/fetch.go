package files

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// Small remote files are fetched ahead, several at once, as waiting for each would take longer than
// parsing it.
const (
	fetchAhead = 16
	fetchSize  = 512 << 10
)

// fetcher starts those downloads for one pass.
type fetcher struct {
	next    int
	started map[int]func() (io.ReadCloser, error)
	running sync.WaitGroup
}

// entry returns the entry at index, to be opened from memory if it was fetched, and starts on those after it.
func (f *fetcher) entry(ctx context.Context, r *reader, index int) entry {
	if f.started == nil {
		f.started = map[int]func() (io.ReadCloser, error){}
	}
	for f.next = max(f.next, index+1); f.next < min(index+fetchAhead, len(r.entries)); f.next++ {
		e := &r.entries[f.next]
		if e.open != nil || objstore.IsLocal(e.Location) || e.Size > fetchSize {
			continue
		}
		fetch := sync.OnceValues(func() (io.ReadCloser, error) {
			body, err := r.setup.store.Get(ctx, e.Location)
			if err != nil {
				return nil, err
			}
			defer func() { _ = body.Close() }() // all of it has been read, or an error is told
			data, err := io.ReadAll(body)
			return io.NopCloser(bytes.NewReader(data)), err
		})
		f.started[f.next] = fetch
		f.running.Go(func() { _, _ = fetch() }) // opening the entry gives the result
	}
	e := r.entries[index]
	if fetch := f.started[index]; fetch != nil {
		e.open = fetch
		delete(f.started, index)
	}
	return e
}
