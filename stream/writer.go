// Package stream loads an endless flow of Go records in small batches.
//
// Each batch is one load. A position, such as a queue's offset, commits with its rows under the
// writer's name. A program that asks the source's Position method where it was, and goes on from
// there, loads every record once, however it was stopped.
package stream

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/engine/microbatch"
	"github.com/lakeqlgo/lakeql-go/internal/input/values"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Source is where the batches go. Every adapter that loads is one.
type Source interface {
	Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error)
}

// Options says when a batch is committed. The zero value suits most.
type Options struct {
	// CommitEvery is how long a record may wait for its commit to start. The default is 10 seconds.
	CommitEvery time.Duration
	// BatchRows is the number of records at which a batch is committed at once. The default is 100,000.
	// A writer holds two batches at most.
	BatchRows int
	// OnCommit, if set, is called after each batch, in order, with the position that it reached. The
	// next commit waits for it, so it must not call the writer.
	OnCommit func(result lakeql.Result, position string)
}

// Writer gathers records, which are structs or maps as [input.Slice] describes them, and commits
// them in the background. It is safe for concurrent use.
//
// A batch is sent again for about half a minute after a network failure, a conflict or a lost reply.
// Any other failure, or one that lasts, stops the writer: what it holds is dropped, and every method
// returns that error.
type Writer[T any] struct {
	options   Options
	named     bool
	committer *microbatch.Committer
	cancel    context.CancelFunc
	stopped   chan struct{}

	mu sync.Mutex
	// open takes new records, and sent is the batch before it.
	open, sent *batch[T]
	position   string
	closed     bool
	err        error
}

type batch[T any] struct {
	records []T
	timer   *time.Timer
	// due is closed by makeDue, taken when the commit starts, and committed when it has succeeded.
	due, taken, committed chan struct{}
	makeDue               func()
}

func newBatch[T any]() *batch[T] {
	due := make(chan struct{})
	return &batch[T]{due: due, makeDue: sync.OnceFunc(func() { close(due) }), taken: make(chan struct{}), committed: make(chan struct{})}
}

// NewWriter returns a writer whose every batch is a load like the given one. The caller must close it.
// The batches get the values of ctx, but outlast it, so that Close can still commit after a signal.
//
// The strategy is Append, Upsert or Delete. Load.Writer is the name that positions are kept under; one
// process at a time may use it. MaxBadRows counts for the whole stream, and the options that speak of a
// whole input, such as ID and Stage, are refused.
func NewWriter[T any](ctx context.Context, source Source, load lakeql.Load, options Options) (*Writer[T], error) {
	if options.CommitEvery < 0 || options.BatchRows < 0 {
		return nil, errs.Config("CommitEvery and BatchRows cannot be negative")
	}
	options.CommitEvery, options.BatchRows = cmp.Or(options.CommitEvery, 10*time.Second), cmp.Or(options.BatchRows, 100_000)
	committer, err := microbatch.New(source.Load, load)
	if err = cmp.Or(err, values.Check[T]()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w := &Writer[T]{
		options: options, named: load.Writer != "", committer: committer,
		cancel: cancel, stopped: make(chan struct{}), open: newBatch[T](),
	}
	go w.run(ctx)
	return w, nil
}

// Write adds records, which go into one batch together. What they point to must not change until
// they are committed. It waits while a full batch is waiting for the commit before it, and adds
// nothing if it returns an error.
//
// Position is where to go on after these records, or "" if that is not needed. A batch commits the
// last one that was given, so records and positions must come in the order of their origin.
func (w *Writer[T]) Write(ctx context.Context, position string, records ...T) error {
	if position != "" && !w.named {
		return errs.Config("a position needs the writer's name in Load.Writer")
	}
	for {
		if err := ctx.Err(); err != nil {
			return errs.Public(err)
		}
		full, err := w.add(position, records)
		if full == nil {
			return err
		}
		select {
		case <-full.taken:
		case <-w.stopped:
		case <-ctx.Done():
		}
	}
}

// add returns the open batch, and adds nothing, if that is full.
func (w *Writer[T]) add(position string, records []T) (full *batch[T], err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.open
	switch {
	case w.err != nil:
		return nil, w.err
	case w.closed:
		return nil, errs.Config("the stream's writer is closed")
	case len(b.records) >= w.options.BatchRows:
		return b, nil
	}
	b.records, w.position = append(b.records, records...), cmp.Or(position, w.position)
	if len(b.records) >= w.options.BatchRows {
		b.makeDue()
	} else if b.timer == nil && len(b.records) > 0 {
		b.timer = time.AfterFunc(w.options.CommitEvery, b.makeDue)
	}
	return nil, nil
}

// Flush commits all that has been written, and waits for that. If ctx ends first, the commit goes on.
func (w *Writer[T]) Flush(ctx context.Context) error {
	w.mu.Lock()
	b := w.open
	if len(b.records) == 0 {
		b = w.sent
	}
	w.mu.Unlock()
	if b != nil {
		b.makeDue()
		select {
		case <-b.committed:
		case <-w.stopped:
		case <-ctx.Done():
			return errs.Public(ctx.Err())
		}
	}
	return w.failure()
}

// Close commits what is left and stops the writer. If ctx ends first, it cancels the commit. A nil
// error means that every record is in the table.
func (w *Writer[T]) Close(ctx context.Context) error {
	w.mu.Lock()
	w.closed = true
	w.open.makeDue()
	w.mu.Unlock()
	defer context.AfterFunc(ctx, w.cancel)()
	<-w.stopped
	return w.failure()
}

func (w *Writer[T]) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer[T]) run(ctx context.Context) {
	defer close(w.stopped)
	defer w.cancel()
	for last := false; !last; {
		var b *batch[T]
		var position string
		b, position, last = w.take()
		if err := w.commit(ctx, b.records, position); err != nil {
			w.mu.Lock()
			w.err = err
			w.mu.Unlock()
			return
		}
		b.records = nil
		close(b.committed)
	}
}

// take waits until the open batch is due, and opens the next.
func (w *Writer[T]) take() (b *batch[T], position string, last bool) {
	b = w.open // only this goroutine changes it
	<-b.due
	w.mu.Lock()
	defer w.mu.Unlock()
	if b.timer != nil {
		b.timer.Stop()
	}
	w.open, w.sent = newBatch[T](), b
	close(b.taken)
	return b, w.position, w.closed
}

func (w *Writer[T]) commit(ctx context.Context, records []T, position string) error {
	if len(records) == 0 {
		return nil
	}
	result, err := w.committer.Commit(ctx, input.Slice(records), position)
	if err == nil && w.options.OnCommit != nil {
		w.options.OnCommit(result, position)
	}
	return err
}
