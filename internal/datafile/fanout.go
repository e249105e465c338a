package datafile

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	// streams is how many files are written while they still grow, each from streamBytes on.
	streams     = 4
	streamBytes = 8 << 20
	// A row group is worth its dictionaries and footer entries from this size, and this much a leaf.
	leastGroupBytes, leastLeafBytes = 1 << 20, 8 << 10
)

// fanOutWriter writes each partition's rows to files of its own. Packs collect by partition until they
// fill a row group. When memory runs out first, the largest buffer becomes a smaller row group; if even
// that one is too small, all go to the temporary file. Either way a partition's file stays unfinished
// until it is full, so the number of files does not depend on memory or on the order of the input.
type fanOutWriter struct {
	*Writer
	budget     int64
	held       atomic.Int64 // by the buffers of all parts
	leastGroup int
	evicting   sync.Mutex
	streaming  *semaphore.Weighted

	partitionSet
}

// part is one partition.
type part struct {
	number int
	values []any

	mu      sync.Mutex
	pending backlog

	writing sync.Mutex
	current *file
}

// backlog is packs that are not encoded yet.
type backlog struct {
	packBuffer
	spilled     []spill.Piece
	spilledSize int
}

func newFanOutWriter(w *Writer) *fanOutWriter {
	return &fanOutWriter{
		Writer: w, budget: w.config.Memory * 5 / 8, streaming: semaphore.NewWeighted(streams),
		leastGroup: max(leastGroupBytes, leastLeafBytes*len(w.layout.Leaves)),
	}
}

type fanOutWorker struct {
	*fanOutWriter
	packer  *parquet.Packer
	grouper grouper
	pack    []byte
}

func (s *fanOutWriter) Worker() rows.Worker {
	return &fanOutWorker{fanOutWriter: s, packer: parquet.NewPacker(s.layout)}
}

func (s *fanOutWorker) EndChunk(context.Context, int) error { return s.err() }

func (s *fanOutWorker) Write(_ context.Context, batch rows.Batch) error {
	return s.eachSlice(batch.Record, s.scatter)
}

func (s *fanOutWorker) scatter(record arrow.RecordBatch) error {
	fields, err := s.config.Partition(record)
	if err != nil {
		return err
	}
	if err := s.packer.Bind(record); err != nil {
		return err
	}
	for key, members := range s.grouper.group(fields, int(record.NumRows())) {
		p, err := s.find(s.Writer, key, fields, int(members[0]))
		if err != nil {
			return err
		}
		if len(members) == int(record.NumRows()) {
			members = nil
		}
		if s.pack, err = s.packer.Pack(s.pack[:0], members); err != nil {
			return err
		}
		if err := s.collect(p, s.pack); err != nil {
			return s.fail(err)
		}
	}
	for s.held.Load() > s.budget {
		if err := s.evict(); err != nil {
			return s.fail(err)
		}
	}
	return nil
}

// collect adds a pack to p, and writes a row group if that fills one.
func (s *fanOutWriter) collect(p *part, pack []byte) error {
	p.mu.Lock()
	before := p.pending.held
	p.pending.add(pack)
	if grown := p.pending.held - before; grown > 0 {
		s.held.Add(int64(grown))
	}
	var packs backlog
	if p.pending.size+p.pending.spilledSize >= s.groupBytes {
		packs = s.takePending(p)
	}
	p.mu.Unlock()
	return s.writeGroup(p, packs, false)
}

// takePending needs p.mu.
func (s *fanOutWriter) takePending(p *part) backlog {
	packs := p.pending
	p.pending = backlog{}
	s.held.Add(-int64(packs.held))
	return packs
}

// evict frees some memory.
func (s *fanOutWriter) evict() error {
	p, packs, err := s.chooseVictim()
	if err != nil {
		return err
	}
	return s.writeGroup(p, packs, false)
}

// chooseVictim takes the packs of the partition that has most in memory, or else spills those of all.
func (s *fanOutWriter) chooseVictim() (victim *part, packs backlog, err error) {
	s.evicting.Lock()
	defer s.evicting.Unlock()
	if s.held.Load() <= s.budget {
		return nil, backlog{}, nil
	}
	s.index.RLock()
	parts := s.parts
	s.index.RUnlock()
	most := s.leastGroup
	for _, p := range parts {
		p.mu.Lock()
		if p.pending.size >= most {
			victim, most = p, p.pending.size
		}
		p.mu.Unlock()
	}
	if victim != nil {
		victim.mu.Lock()
		defer victim.mu.Unlock()
		return victim, s.takePending(victim), nil
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = s.spill(parts[i])
	}
	return nil, backlog{}, err
}

func (s *fanOutWriter) spill(p *part) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pending.size == 0 {
		return nil
	}
	spilled, err := s.spillStore.disk.Put(p.pending.blocks...)
	if err != nil {
		return err
	}
	p.pending.spilled, p.pending.spilledSize = append(p.pending.spilled, spilled), p.pending.spilledSize+spilled.Size
	s.held.Add(-int64(p.pending.held))
	p.pending.free()
	return nil
}

// writeGroup adds the packs, if there are any, to p's file.
func (s *fanOutWriter) writeGroup(p *part, packs backlog, last bool) error {
	if packs.size+packs.spilledSize == 0 {
		return nil
	}
	var all packBuffer
	for _, spilled := range packs.spilled {
		block, err := s.spillStore.take(spilled)
		if err != nil {
			return err
		}
		all.push(block)
	}
	all.take(&packs.packBuffer)
	return s.encode(&all, func(group *parquet.RowGroup) error {
		p.writing.Lock()
		defer p.writing.Unlock()
		if p.current == nil {
			p.current = s.newFile(p.values)
		}
		f := p.current
		if !f.created && !last && f.account.Bytes >= streamBytes && s.streaming.TryAcquire(1) {
			if err := s.open(f); err != nil {
				return err
			}
		}
		if err := s.add(f, group, last); err != nil || !s.full(f) {
			return err
		}
		return s.closePart(p)
	})
}

func (s *fanOutWriter) closePart(p *part) error {
	f := p.current
	if f == nil {
		return nil
	}
	if p.current = nil; f.created {
		s.streaming.Release(1)
	}
	return s.startClosing(f)
}

func (s *fanOutWriter) finish(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.config.Workers)
	for _, p := range s.parts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := s.writeGroup(p, s.takePending(p), true); err != nil {
				return err
			}
			return s.closePart(p)
		})
	}
	return group.Wait()
}
