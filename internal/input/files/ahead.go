package files

import (
	"context"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// Workers take files one at a time. So that they do not wait in line, small local files are opened ahead,
// and the start of each is read and inflated.
const (
	openAhead = 16
	smallFile = 256 << 10
)

// opener does that for one pass.
type opener struct {
	next    int
	started map[int]func() (*content, error)
}

// content opens the entry at index, and starts on those after it.
func (o *opener) content(ctx context.Context, r *reader, index int, e entry) (*content, error) {
	if o.started == nil {
		o.started = map[int]func() (*content, error){}
	}
	for o.next = max(o.next, index+1); o.next < min(index+openAhead, len(r.entries)); o.next++ {
		later := r.entries[o.next]
		if later.open != nil || later.Size > smallFile || !objstore.IsLocal(later.Location) {
			continue
		}
		open := sync.OnceValues(func() (*content, error) {
			c, err := r.setup.openContent(ctx, later)
			if err == nil && c.compressed() && c.unpacker.codec == "gzip" { // a zstd window may be large
				_, _ = c.Peek(magicSize) // an error comes again with the next read
			}
			return c, err
		})
		o.started[o.next] = open
		go func() { _, _ = open() }() // its turn, or close, takes the result
	}
	open := o.started[index]
	if open == nil {
		return r.setup.openContent(ctx, e)
	}
	delete(o.started, index)
	return open()
}

func (o *opener) close() {
	for _, open := range o.started {
		if c, err := open(); err == nil {
			_ = c.Close() // nothing was written
		}
	}
}
