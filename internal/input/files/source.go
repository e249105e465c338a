package files

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// streamName is what messages call a stream.
const streamName = "stdin"

// source is some files, which it lists anew each time.
type source struct {
	setup func() (*setup, error)
	list  func(ctx context.Context, u *setup) ([]entry, error)
}

func fixed(check func() (*setup, error), entries ...entry) *source {
	return &source{check, func(context.Context, *setup) ([]entry, error) { return entries, nil }}
}

// Stream returns the source of a byte stream.
func Stream(settings Settings, stream io.Reader) rows.Source {
	var used atomic.Bool
	return fixed(sync.OnceValues(settings.check), entry{name: streamName, File: rows.File{Size: -1}, once: true, pipe: isPipeStream(stream),
		open: func() (io.ReadCloser, error) {
			if stream == nil || used.Swap(true) {
				return nil, errs.Config("the input's stream is nil, or has been read already")
			}
			return io.NopCloser(stream), nil
		}})
}

// isPipeStream asks an *os.File, or a reader that stands for one.
func isPipeStream(stream io.Reader) bool {
	file, ok := stream.(interface{ Stat() (os.FileInfo, error) })
	if !ok {
		return false
	}
	stat, err := file.Stat()
	return err == nil && isPipe(stat)
}

// Bytes returns the source of a whole stream that has ended.
func Bytes(settings Settings, data []byte) rows.Source {
	return fixed(sync.OnceValues(settings.check), inMemory(data))
}

func inMemory(data []byte) entry {
	return entry{name: streamName, File: rows.File{Size: int64(len(data))},
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

func (s *source) entries(ctx context.Context) (*setup, []entry, error) {
	u, err := s.setup()
	if err != nil {
		return nil, nil, err
	}
	entries, err := s.list(ctx, u)
	return u, entries, err
}

// Stat implements [rows.Source].
func (s *source) Stat(ctx context.Context) (rows.Stat, error) {
	u, entries, err := s.entries(ctx)
	if err != nil {
		return rows.Stat{}, err
	}
	selection, err := u.selection(ctx, entries)
	if err != nil {
		return rows.Stat{}, err
	}
	stat := rows.Stat{Repeatable: true, Selection: selection, Reading: u.reading()}
	for _, e := range entries {
		stat.Bytes += e.Size
		stat.Repeatable = stat.Repeatable && !e.once
		stat.Listed = stat.Listed || e.listed()
		stat.Pipe = stat.Pipe || e.pipe
	}
	if !stat.Repeatable {
		stat.Bytes = -1
	}
	return stat, nil
}

// Open implements [rows.Source].
func (s *source) Open(ctx context.Context, options rows.Options) (rows.Reader, error) {
	u, entries, err := s.entries(ctx)
	if err != nil {
		return nil, err
	}
	return newReader(ctx, u, entries, options, sizesFor(options))
}

// fileSource is the files that some paths stand for.
type fileSource struct {
	source
	paths, outside []string
}

// Files returns the source of files, folders, patterns and URLs. It is a [rows.FileSource].
func Files(settings Settings, paths []string) rows.Source {
	return newFileSource(sync.OnceValues(settings.check), paths, nil)
}

func newFileSource(check func() (*setup, error), paths, outside []string) *fileSource {
	list := func(ctx context.Context, u *setup) ([]entry, error) {
		entries, err := u.newLister(outside).list(ctx, paths, true)
		if err != nil {
			return nil, err
		}
		return entries, refuseDoubtful(entries)
	}
	return &fileSource{source{check, list}, paths, outside}
}

// Outside implements [rows.FileSource]. Its source lists the files only once, as it serves one attempt at a load.
func (s *fileSource) Outside(folders ...string) rows.FileSource {
	outside := newFileSource(s.setup, s.paths, slices.Concat(s.outside, folders))
	list := outside.list
	var listed []entry
	outside.list = func(ctx context.Context, u *setup) ([]entry, error) {
		if listed != nil {
			return listed, nil
		}
		entries, err := list(ctx, u)
		if err == nil {
			listed = entries
		}
		return entries, err
	}
	return outside
}
