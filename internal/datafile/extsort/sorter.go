// Package extsort sorts any number of records by their keys' bytes, within a memory budget and on all
// cores. Records with equal keys keep their order. No key may be the start of another.
//
// Workers sort consecutive chunks into runs, which wait in memory or in a temporary file. The merge cuts
// the keys into ranges that fit in memory, so that each worker can put one together from all runs.
package extsort

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/blocks"
	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// Sizes are in bytes of cost: those of the records, and entryCost for each.
const (
	maxRunCost   = 32 << 20
	maxRangeCost = 16 << 20
	maxPageBytes = 256 << 10
	// blocksInRange is how many blocks make the largest range. A range may take a part of one more block
	// from each run, so half as many runs are merged at once.
	blocksInRange = 256
)

var pagePool blocks.Pool

// Sorter must get every chunk from 0 up, then Merge, and in any case Close.
type Sorter struct {
	workers            int
	runCost, rangeCost int
	store              spill.Buffer

	joining   rows.Turns // by chunk; guards the next three
	queue     []page
	queueCost int
	runs      []*run

	mu   sync.Mutex
	idle []*workspace
}

// page is records in the order in which they came.
type page struct {
	data []byte
	cost int
}

// workspace is the buffers of one goroutine's work on a run or a range.
type workspace struct {
	table
	in, out []byte
}

// New returns a Sorter that holds about memory bytes, with the copies that Merge's caller makes of its ranges.
func New(workers int, memory int64) *Sorter {
	share := int(memory) / workers
	s := &Sorter{workers: workers, runCost: max(1, min(maxRunCost, share/4)), rangeCost: max(1, min(maxRangeCost, share/8))}
	s.store.Room = memory / 3
	return s
}

// Close frees the temporary file.
func (s *Sorter) Close() error { return s.store.Close() }

// Worker takes the records of whole chunks, on one goroutine.
type Worker struct {
	sorter *Sorter
	pages  []page
}

// Worker is safe for concurrent use.
func (s *Sorter) Worker() *Worker { return &Worker{sorter: s} }

// Add copies a record of the current chunk.
func (w *Worker) Add(key, value []byte) {
	size, last := 2*binary.MaxVarintLen32+len(key)+len(value), len(w.pages)-1
	if last < 0 || cap(w.pages[last].data)-len(w.pages[last].data) < size {
		last++
		usual := min(4<<10<<min(last, 8), maxPageBytes, w.sorter.runCost/8)
		w.pages = append(w.pages, page{data: pagePool.Allocate(max(size, usual))[:0]})
	}
	p := &w.pages[last]
	p.data = appendRecord(p.data, key, value)
	p.cost += len(key) + len(value) + entryCost
}

// EndChunk is as in rows.Worker. Whoever fills a run sorts it, while the others go on.
func (w *Worker) EndChunk(ctx context.Context, chunk int) error {
	s := w.sorter
	var due []func() error
	err := s.joining.Do(ctx, chunk, func() error {
		for _, p := range w.pages {
			if s.enqueue(p) >= s.runCost {
				due = append(due, s.cutRun())
			}
		}
		w.pages = nil
		return nil
	})
	for i := 0; i < len(due) && err == nil; i++ {
		err = due[i]()
	}
	return err
}

// enqueue returns the cost of the queue with one more page.
func (s *Sorter) enqueue(p page) int {
	s.queue, s.queueCost = append(s.queue, p), s.queueCost+p.cost+cap(p.data)-len(p.data)
	return s.queueCost
}

// cutRun makes the queue the next run, and returns the function that sorts it.
func (s *Sorter) cutRun() func() error {
	pages, r := s.queue, &run{}
	s.queue, s.queueCost, s.runs = nil, 0, append(s.runs, r)
	return func() error {
		return s.withWorkspace(func(w *workspace) error {
			for _, p := range pages {
				w.add(p.data)
			}
			w.sort()
			err := s.write(r, w)
			for _, p := range pages {
				pagePool.Free(p.data)
			}
			return err
		})
	}
}

func (s *Sorter) withWorkspace(work func(*workspace) error) error {
	s.mu.Lock()
	w := &workspace{}
	if last := len(s.idle) - 1; last >= 0 {
		w, s.idle = s.idle[last], s.idle[:last]
	}
	s.mu.Unlock()

	err := work(w)
	w.reset()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, w)
	return err
}

// Range is consecutive records of the result, at least one. Ranges are numbered from 0.
type Range struct {
	Number  int
	Records iter.Seq2[[]byte, []byte]
}

// Merge follows the last chunk, and passes all records to use, on as many goroutines as there are workers.
// A call may wait for that of an earlier range. Size gives the bytes of a range for those of all records,
// and is followed as far as memory allows.
func (s *Sorter) Merge(ctx context.Context, size func(total int) int, use func(context.Context, Range) error) error {
	if err := s.sortRest(); err != nil {
		return err
	}
	total := 0
	for _, r := range s.runs {
		total += r.cost
	}
	if err := s.reduce(ctx, s.fanIn()); err != nil {
		return err
	}
	return s.merge(ctx, s.runs, min(s.rangeCost, size(total)), func(ctx context.Context, number int, w *workspace) error {
		return use(ctx, Range{Number: number, Records: w.all})
	})
}

// sortRest makes runs of the queue. All cores are free by now, so they share a large one.
func (s *Sorter) sortRest() error {
	var group errgroup.Group
	share, rest := max(s.runCost/8, s.queueCost/s.workers), s.queue
	s.queue, s.queueCost = nil, 0
	for i, p := range rest {
		if s.enqueue(p) >= share || i == len(rest)-1 {
			group.Go(s.cutRun())
		}
	}
	return group.Wait()
}

// fanIn returns how many runs can be merged at once: a block of each, besides the largest, makes half a range.
func (s *Sorter) fanIn() int {
	largest := make([]int, len(s.runs))
	for i, r := range s.runs {
		largest[i] = r.largestBlock
	}
	slices.Sort(largest)
	count := 2
	for room := s.rangeCost / 2; count < len(largest); count++ {
		if room -= largest[len(largest)-count]; room < 0 {
			break
		}
	}
	return count
}

// reduce merges neighbouring runs until there are no more than most.
func (s *Sorter) reduce(ctx context.Context, most int) error {
	for first := 0; len(s.runs) > most; first++ {
		count := min(most, len(s.runs)-most+1)
		if first+count > len(s.runs) {
			first = 0
		}
		var merged run
		var joining rows.Turns
		err := s.merge(ctx, s.runs[first:first+count], s.rangeCost, func(ctx context.Context, number int, w *workspace) error {
			var part run
			if err := s.write(&part, w); err != nil {
				return err
			}
			return joining.Do(ctx, number, func() error {
				merged.extents = append(merged.extents, part.extents...)
				return nil
			})
		})
		if err != nil {
			return err
		}
		s.runs = slices.Replace(s.runs, first, first+count, &merged)
	}
	return nil
}
