package extsort

import (
	"bytes"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// bound is the end of a block, as a place in the merged order. Of equal keys, earlier runs' come first.
type bound struct {
	key []byte
	run int
}

// reach returns how many bytes of a block's records, which are of another run, come before the bound.
func (b bound) reach(records []byte, run int) (offset int) {
	for offset < len(records) {
		key, _, size := parse(records[offset:])
		if order := bytes.Compare(key, b.key); order > 0 || order == 0 && run > b.run {
			break
		}
		offset += size
	}
	return offset
}

// plan is the blocks that hold the records between two bounds.
type plan struct {
	// low is nil in the first range.
	low, high *bound
	// spans has each run's blocks, with neighbours in one extent joined.
	spans [][]span
}

type span struct {
	extent       spill.Piece
	offset, size int
}

// include adds the block at a run's cursor.
func (p *plan) include(run int, c *cursor) {
	if spans := p.spans[run]; len(spans) > 0 && c.offset > 0 {
		spans[len(spans)-1].size += c.size
		return
	}
	p.spans[run] = append(p.spans[run], span{c.rest[0], c.offset, c.size})
}

// merge passes each range of the runs to use, sorted in a workspace.
func (s *Sorter) merge(ctx context.Context, runs []*run, cost int, use func(ctx context.Context, number int, w *workspace) error) error {
	cursors := make([]cursor, len(runs))
	for i, r := range runs {
		cursors[i].rest = r.extents
		if err := cursors[i].advance(&s.store); err != nil {
			return err
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	var low *bound
	for number := 0; running.Err() == nil; number++ {
		p, err := s.nextRange(cursors, cost)
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		if p.high == nil {
			return group.Wait()
		}
		p.low, low = low, p.high
		group.Go(func() error {
			return s.withWorkspace(func(w *workspace) error {
				if err := s.read(p, w); err != nil {
					return err
				}
				w.sort()
				return use(running, number, w)
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// nextRange uses up the blocks that end first, until they have this cost. Its high is nil if none is left.
func (s *Sorter) nextRange(cursors []cursor, cost int) (plan, error) {
	p := plan{spans: make([][]span, len(cursors))}
	var high bound
	for p.high == nil || cost > 0 {
		first := -1
		for i := range cursors {
			if len(cursors[i].rest) > 0 && (first < 0 || bytes.Compare(cursors[i].lastKey, cursors[first].lastKey) < 0) {
				first = i
			}
		}
		if first < 0 {
			return p, nil
		}
		c := &cursors[first]
		high = bound{key: append(high.key[:0], c.lastKey...), run: first}
		p.high, cost = &high, cost-c.cost
		p.include(first, c)
		if err := c.advance(&s.store); err != nil {
			return p, err
		}
	}
	// The next block of each other run may start before the bound.
	for i := range cursors {
		if len(cursors[i].rest) > 0 && i != high.run {
			p.include(i, &cursors[i])
		}
	}
	return p, nil
}

// read puts a range's records into the workspace, run after run.
func (s *Sorter) read(p plan, w *workspace) error {
	var size int
	for _, part := range slices.Concat(p.spans...) {
		if part.extent.Data == nil {
			size += part.size
		}
	}
	w.in = slices.Grow(w.in[:0], size)
	free := w.in[:size]
	for run, spans := range p.spans {
		for i, part := range spans {
			scratch := free
			data, err := s.store.Get(part.extent.Part(part.offset, part.size), &scratch)
			if err != nil {
				return err
			}
			if part.extent.Data == nil {
				free = free[part.size:]
			}
			for first := i == 0; len(data) > 0; first = false {
				records := data[blockHeader:blockSize(data)]
				data = data[blockSize(data):]
				if last := i == len(spans)-1 && len(data) == 0; last && run != p.high.run {
					records = records[:p.high.reach(records, run)]
				}
				if first && p.low != nil && run != p.low.run {
					records = records[p.low.reach(records, run):]
				}
				w.add(records)
			}
		}
	}
	return nil
}
