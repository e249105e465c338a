package hive

import (
	"context"
	"io"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// spool is the datafile.Store in which a load's files wait for the commit. They share one temporary
// file, so that any number of them takes one descriptor.
type spool struct {
	buffer spill.Buffer

	mu    sync.Mutex
	files map[string]*spooled
}

type spooled struct{ spill.Writer }

func (*spooled) Close() error { return nil }
func (*spooled) Abort() error { return nil }

func (s *spool) Create(_ context.Context, name string) (storage.Writer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[string]*spooled{}
	}
	s.files[name] = &spooled{spill.Writer{Buffer: &s.buffer}}
	return s.files[name], nil
}

// Delete has nothing to do: the files go with the buffer.
func (*spool) Delete(context.Context, ...string) error { return nil }

// readers returns the content of each file.
func (s *spool) readers(files []datafile.File) []io.Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := make([]io.Reader, len(files))
	for i, file := range files {
		readers[i] = s.buffer.Reader(s.files[file.Locations[0]].Pieces...)
	}
	return readers
}
