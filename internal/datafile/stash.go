package datafile

import (
	"bufio"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
)

// stash keeps bytes for later: in memory up to a budget, and in a temporary file beyond it.
type stash struct {
	budget int64
	held   atomic.Int64

	mu     sync.Mutex
	file   *os.File
	buffer *bufio.Writer
	size   int64
}

// piece is bytes in a stash: in block, or else in its file.
type piece struct {
	block  []byte
	offset int64
	size   int
}

// keep copies data. What is needed again soon may go beyond the budget, by half.
func (s *stash) keep(data []byte, soon bool) (piece, error) {
	limit := s.budget
	if soon {
		limit += limit / 2
	}
	if s.held.Load()+int64(len(data)) > limit {
		return s.spill(data)
	}
	block := append(newBlock(len(data)), data...)
	s.held.Add(int64(cap(block)))
	return piece{block: block, size: len(data)}, nil
}

// spill writes blocks to the file as one piece.
func (s *stash) spill(blocks ...[]byte) (_ piece, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "lakeql-rows-*"); err != nil {
			return piece{}, spillError(err)
		}
		// Where an open file can be removed, not even a kill leaves it behind.
		_ = os.Remove(s.file.Name())
		s.buffer = bufio.NewWriterSize(s.file, 256<<10)
	}
	p := piece{offset: s.size}
	for _, block := range blocks {
		if _, err := s.buffer.Write(block); err != nil {
			return piece{}, spillError(err)
		}
		p.size += len(block)
	}
	s.size += int64(p.size)
	return p, nil
}

// take removes a piece, and returns it in a block for the caller to free.
func (s *stash) take(p piece) ([]byte, error) {
	if p.block != nil {
		s.held.Add(-int64(cap(p.block)))
		return p.block, nil
	}
	s.mu.Lock()
	err := s.buffer.Flush()
	s.mu.Unlock()
	block := newBlock(p.size)[:p.size]
	if err == nil {
		_, err = s.file.ReadAt(block, p.offset)
	}
	if err != nil {
		return nil, spillError(err)
	}
	return block, nil
}

func (s *stash) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it matters any more
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
}

func spillError(err error) error {
	return errs.Hint(fmt.Errorf("set rows aside in the temporary folder: %w", err),
		"Make room there, point TMPDIR at another folder, or raise --memory.")
}
