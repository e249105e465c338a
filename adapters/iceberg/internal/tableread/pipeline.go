package tableread

import (
	"context"
	"iter"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// groupsAhead is how many row groups a scan fetches beyond those that it decodes.
	groupsAhead = 3
	// mostWaiting is how many batches of one row group may wait to be taken.
	mostWaiting = 32
)

// pipeline reads row groups in their order. The first few are being decoded, and the next few fetched.
type pipeline struct {
	*Reader
	columns schema.Schema
	sieve   Sieve
	// decoders and ahead count those row groups, and waiting the batches that each may hold.
	decoders, ahead, waiting int

	running sync.WaitGroup
	// queue has the row groups that are under way, but for the one whose rows are being taken.
	queue chan *rowGroup
	// turns has, for each decoder, a channel that is closed once that one is free.
	turns []chan struct{}
}

// rowGroup is the wanted rows of a row group, on their way. Err is set once batches is closed.
type rowGroup struct {
	batches chan arrow.RecordBatch
	err     error
	taken   chan struct{}
}

func (p *pipeline) run(ctx context.Context, tasks []Task) iter.Seq2[arrow.RecordBatch, error] {
	return batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		ctx, cancel := context.WithCancel(ctx)
		defer p.Prefetch(ctx, tasks)()
		defer p.running.Wait()
		defer cancel()
		p.queue, p.turns = make(chan *rowGroup, p.decoders+p.ahead-1), nil
		var failure error
		p.running.Go(func() { _ = p.readDeletes(ctx, tasks) }) // the task that needs a file meets its error again
		p.running.Go(func() {
			defer close(p.queue)
			for i := 0; i < len(tasks) && failure == nil; i++ {
				failure = p.start(ctx, tasks[i])
			}
		})
		for group := range p.queue {
			for record := range group.batches {
				if err := emit(record); err != nil {
					return err
				}
			}
			if group.err != nil {
				return group.err
			}
			close(group.taken)
		}
		return failure
	})
}

// start queues the wanted row groups of a file.
func (p *pipeline) start(ctx context.Context, task Task) error {
	file, err := p.open(ctx, task.Data, p.columns)
	if err != nil {
		return err
	}
	var groups sync.WaitGroup
	defer p.running.Go(func() {
		groups.Wait()
		file.close()
	})
	deleted, err := p.Deleted(ctx, task)
	if err != nil {
		return err
	}
	for number := range file.starts {
		if !file.wanted(p.sieve, number) {
			continue
		}
		group := &rowGroup{batches: make(chan arrow.RecordBatch, p.waiting), taken: make(chan struct{})}
		select {
		case p.queue <- group:
		case <-ctx.Done():
			return ctx.Err()
		}
		turn := p.nextTurn(group)
		groups.Go(func() {
			defer close(group.batches)
			group.err = p.fill(ctx, group, file, number, deleted, turn)
		})
	}
	return ctx.Err()
}

// nextTurn returns what a row group has to wait for until it is decoded, or nil.
func (p *pipeline) nextTurn(group *rowGroup) (turn chan struct{}) {
	if len(p.turns) == p.decoders {
		turn, p.turns = p.turns[0], p.turns[1:]
	}
	p.turns = append(p.turns, group.taken)
	return turn
}

func (p *pipeline) fill(ctx context.Context, group *rowGroup, file *dataFile, number int, deleted *roaring64.Bitmap, turn chan struct{}) error {
	spans := file.spansOf(number, p.groupBytes())
	defer file.unload(spans)
	if err := file.load(spans); err != nil {
		return err
	}
	if turn != nil {
		select {
		case <-turn:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	send := func(record arrow.RecordBatch) error {
		record.Retain()
		select {
		case group.batches <- record:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if file.choosesRows(p.sieve, number) {
		return file.readKeyed(ctx, number, p.sieve, deleted, send)
	}
	return file.readGroup(ctx, number, func(record arrow.RecordBatch, first uint64) error { return keys.Without(record, first, deleted, send) })
}
