package object

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// An object up to largestHeld is uploaded after its writer has closed it.
const largestHeld = 4 << 20

// Outbox is a store on which Close does not wait for a small object's upload. So an object is surely
// there only once Wait has returned nil.
type Outbox struct {
	storage.Store
	ctx    context.Context
	budget int64
	// room is held by the uploads that are under way.
	room *semaphore.Weighted

	mu  sync.Mutex
	err error
}

// NewOutbox returns an outbox whose uploads end with ctx, and hold no more than so many bytes.
func NewOutbox(ctx context.Context, store storage.Store, budget int64) *Outbox {
	budget = max(budget, Parallel)
	return &Outbox{Store: store, ctx: ctx, budget: budget, room: semaphore.NewWeighted(budget)}
}

// Create implements storage.Store.
func (o *Outbox) Create(ctx context.Context, location string) (storage.Writer, error) {
	return &heldObject{outbox: o, ctx: ctx, location: location}, o.failure(nil)
}

// Delete waits for the uploads, which would otherwise bring an object back.
func (o *Outbox) Delete(ctx context.Context, locations ...string) error {
	_ = o.Wait() // the owner's call returns it
	return o.Store.Delete(ctx, locations...)
}

// Wait returns once no upload is under way, with the error of the first that failed.
func (o *Outbox) Wait() error {
	_ = o.room.Acquire(context.WithoutCancel(o.ctx), o.budget) // only a context's end fails it
	o.room.Release(o.budget)
	return o.failure(nil)
}

// failure notes an upload's error, if any, and returns the first.
func (o *Outbox) failure(err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil {
		o.err = err
	}
	return o.err
}

// heldObject is in memory until it is closed, or turns out to be large.
type heldObject struct {
	outbox   *Outbox
	ctx      context.Context
	location string
	data     []byte
	streamed storage.Writer
}

func (h *heldObject) Write(data []byte) (int, error) {
	if h.streamed == nil && len(h.data)+len(data) <= largestHeld {
		h.data = append(h.data, data...)
		return len(data), nil
	}
	if h.streamed == nil {
		streamed, err := h.outbox.Store.Create(h.ctx, h.location)
		if err != nil {
			return 0, err
		}
		h.streamed = streamed
		if _, err := streamed.Write(h.data); err != nil {
			return 0, err
		}
		h.data = nil
	}
	return h.streamed.Write(data)
}

func (h *heldObject) Close() error {
	if h.streamed != nil {
		return h.streamed.Close()
	}
	o, data := h.outbox, h.data
	weight := Weight(int64(cap(data)), o.budget, 1)
	if err := o.room.Acquire(h.ctx, weight); err != nil {
		return err
	}
	go func() {
		defer o.room.Release(weight)
		_ = o.failure(o.Put(o.ctx, h.location, data)) // Wait returns it
	}()
	return nil
}

func (h *heldObject) Abort() error {
	if h.streamed == nil {
		return nil
	}
	return h.streamed.Abort()
}
