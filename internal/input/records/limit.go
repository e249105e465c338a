package records

import (
	"cmp"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// LimitError tells [Stored.Guard] that a file is past a limit, and may well be sound.
type LimitError struct{ Reason, Hint string }

func (e *LimitError) Error() string { return e.Reason }

// Memory returns the input's share of a load's memory, which is a quarter. It counts as enough for the largest row.
func (s *Stored) Memory() int64 { return max(cmp.Or(s.Options.Memory, 128<<20), rows.MaxRowBytes) }

// Spill is a temporary file for what a format cannot hold in memory. [Stored.Guard] does not take
// its errors for damage.
type Spill struct {
	stored *Stored
	buffer spill.Buffer
}

// NewSpill returns an empty spill, which is closed with s at the latest.
func (s *Stored) NewSpill() *Spill {
	created := &Spill{stored: s, buffer: spill.Buffer{WriteSize: 256 << 10}}
	s.spills.Store(created, nil)
	return created
}

// Close frees the file's spills.
func (s *Stored) Close() (err error) {
	for open := range s.spills.Range {
		err = errors.Join(err, open.(*Spill).Close())
	}
	return err
}

// Write appends.
func (s *Spill) Write(data []byte) (int, error) {
	if _, err := s.buffer.Put(data); err != nil {
		s.stored.fail(err)
		return 0, err
	}
	return len(data), nil
}

// Size returns how many bytes were written.
func (s *Spill) Size() int64 { return s.buffer.Spilled() }

// ReadAt reads bytes that were written.
func (s *Spill) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.buffer.ReadAt(p, offset)
	if n < len(p) {
		s.stored.fail(err)
	}
	return n, err
}

// Close frees the file. A nil spill has none.
func (s *Spill) Close() error {
	if s == nil {
		return nil
	}
	s.stored.spills.Delete(s)
	return s.buffer.Close()
}
