package datafile

import (
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// spillStore keeps bytes for later: in pooled blocks up to a budget, and on disk beyond it.
type spillStore struct {
	budget int64
	held   atomic.Int64
	disk   spill.Buffer
}

// keep copies data. What is needed again soon may go beyond the budget, by half.
func (s *spillStore) keep(data []byte, soon bool) (spill.Piece, error) {
	limit := s.budget
	if soon {
		limit += limit / 2
	}
	if s.held.Load()+int64(len(data)) > limit {
		return s.disk.Put(data)
	}
	block := append(newBlock(len(data)), data...)
	s.held.Add(int64(cap(block)))
	return spill.Piece{Data: block, Size: len(data)}, nil
}

// take removes a piece, and returns it in a block for the caller to free.
func (s *spillStore) take(p spill.Piece) ([]byte, error) {
	if p.Data != nil {
		s.held.Add(-int64(cap(p.Data)))
		return p.Data, nil
	}
	block := newBlock(p.Size)
	return s.disk.Get(p, &block)
}
