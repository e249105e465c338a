package rows

import (
	"context"
	"sync"
)

// Turns lets workers do one step of each chunk in the input's order. The zero value starts at
// chunk 0.
type Turns struct {
	mu      sync.Mutex
	next    int
	waiting map[int]chan struct{}
}

// Do runs step once every earlier chunk has run its own. If step fails, later chunks wait until
// their contexts end.
func (t *Turns) Do(ctx context.Context, chunk int, step func() error) error {
	select {
	case <-t.gate(chunk):
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := step(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next++
	if gate, ok := t.waiting[t.next]; ok {
		delete(t.waiting, t.next)
		close(gate)
	}
	return nil
}

// Due reports whether every earlier chunk has run its step. That then holds until Do.
func (t *Turns) Due(chunk int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return chunk == t.next
}

func (t *Turns) gate(chunk int) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	gate := make(chan struct{})
	if chunk == t.next {
		close(gate)
		return gate
	}
	if t.waiting == nil {
		t.waiting = map[int]chan struct{}{}
	}
	t.waiting[chunk] = gate
	return gate
}
