package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
)

// scratch keeps blocks of bytes: in memory while there is room, and then in a temporary file. It is
// safe for concurrent use.
type scratch struct {
	mu   sync.Mutex
	room int64
	file *os.File
	size int64
	// leftover names the file where the system would not unlink it while it is open.
	leftover string
}

// block is data itself, or its place in the file.
type block struct {
	data         []byte
	offset, size int64
}

func (s *scratch) put(data []byte) (block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := int64(len(data))
	if size <= s.room {
		s.room -= size
		return block{data: bytes.Clone(data), size: size}, nil
	}
	if err := s.write(data); err != nil {
		return block{}, errs.Hint(fmt.Errorf("keeping rows in the temporary folder: %w", err),
			"Make room there, or set TMPDIR to a folder that has it.")
	}
	s.size += size
	return block{offset: s.size - size, size: size}, nil
}

func (s *scratch) write(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "lakeql-keys-"); err != nil {
			return err
		}
		// Without a name, the file goes with the process, however that ends.
		if os.Remove(s.file.Name()) != nil {
			s.leftover = s.file.Name()
		}
	}
	_, err = s.file.WriteAt(data, s.size)
	return err
}

// get returns a block's bytes, which it may read into buffer.
func (s *scratch) get(b block, buffer *[]byte) ([]byte, error) {
	if b.data != nil {
		return b.data, nil
	}
	if int64(cap(*buffer)) < b.size {
		*buffer = make([]byte, b.size)
	}
	data := (*buffer)[:b.size]
	_, err := s.file.ReadAt(data, b.offset)
	return data, err
}

// reader reads blocks one after another.
func (s *scratch) reader(blocks []block) io.Reader {
	parts := make([]io.Reader, len(blocks))
	for i, b := range blocks {
		if b.data != nil {
			parts[i] = bytes.NewReader(b.data)
		} else {
			parts[i] = io.NewSectionReader(s.file, b.offset, b.size)
		}
	}
	return io.MultiReader(parts...)
}

func (s *scratch) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.leftover != "" {
		err = errors.Join(err, os.Remove(s.leftover))
	}
	s.file = nil
	return err
}

// blockWriter puts each Write into a scratch.
type blockWriter struct {
	scratch *scratch
	blocks  []block
}

func (w *blockWriter) Write(data []byte) (int, error) {
	b, err := w.scratch.put(data)
	if err != nil {
		return 0, err
	}
	w.blocks = append(w.blocks, b)
	return len(data), nil
}
