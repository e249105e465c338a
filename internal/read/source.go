package read

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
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
	return fixed(sync.OnceValues(settings.check), entry{name: streamName, File: rows.File{Size: -1}, once: true,
		open: func() (io.ReadCloser, error) {
			if stream == nil || used.Swap(true) {
				return nil, errs.Config("the input's stream is nil, or has been read already")
			}
			return io.NopCloser(stream), nil
		}})
}

// Piece returns the source of a part of a stream, which starts with the stream's header if that has
// one. Messages add shift to the numbers of the lines below the header.
func Piece(settings Settings, data []byte, shift int64) rows.Source {
	return fixed(sync.OnceValues(settings.check), entry{name: streamName, File: rows.File{Size: int64(len(data))}, shift: shift,
		open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }})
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
	stat := rows.Stat{Repeatable: true, Selection: u.selection(), Reading: u.reading()}
	for _, e := range entries {
		if e.once {
			stat.Bytes, stat.Repeatable = -1, false
			break
		}
		stat.Bytes += e.Size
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
	s := &fileSource{source: source{setup: sync.OnceValues(settings.check)}, paths: paths}
	s.list = func(ctx context.Context, u *setup) ([]entry, error) { return s.expand(ctx, u, true) }
	return s
}

// expand lists the files. If needed is set, each path must stand for some.
func (s *fileSource) expand(ctx context.Context, u *setup, needed bool) (all []entry, err error) {
	if len(s.paths) == 0 {
		return nil, errs.Config("the input names no file")
	}
	for _, path := range s.paths {
		if path == "" {
			return nil, errs.Config("the name of an input file is empty")
		}
		entries, err := u.expand(ctx, path)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			return slices.ContainsFunc(s.outside, func(folder string) bool { return strings.HasPrefix(e.Location, folder+"/") })
		})
		if needed && len(entries) == 0 {
			return nil, errs.Hint(errs.Validation("%s: no file to load is there", path), `Names that start with "." or "_" are left out.`)
		}
		all = append(all, entries...)
	}
	return all, nil
}

// Outside implements [rows.FileSource].
func (s *fileSource) Outside(folders ...string) rows.FileSource {
	narrowed := &fileSource{source: source{setup: s.setup}, paths: s.paths, outside: slices.Concat(s.outside, folders)}
	narrowed.list = func(ctx context.Context, u *setup) ([]entry, error) { return narrowed.expand(ctx, u, true) }
	return narrowed
}

// List implements [rows.FileSource].
func (s *fileSource) List(ctx context.Context) ([]rows.File, error) {
	u, err := s.setup()
	if err != nil {
		return nil, err
	}
	entries, err := s.expand(ctx, u, false)
	files := make([]rows.File, len(entries))
	for i, e := range entries {
		if e.once {
			return nil, errs.Config("%s is a pipe, which cannot be known again as a file", e.name)
		}
		files[i] = e.File
	}
	return files, err
}

// Only implements [rows.FileSource].
func (s *fileSource) Only(files []rows.File) rows.Source {
	here, _ := os.Getwd() // without it, messages have whole paths
	entries := make([]entry, len(files))
	for i, file := range files {
		file.Digest = ""
		entries[i] = entry{File: file, name: strings.TrimPrefix(file.Location, filepath.ToSlash(here)+"/"), inFolder: !s.names(file)}
	}
	return fixed(s.setup, entries...)
}

// names reports whether a path names the file, or is a pattern with its extension.
func (s *fileSource) names(file rows.File) bool {
	return slices.ContainsFunc(s.paths, func(path string) bool { return extension(path) == extension(file.Location) })
}
