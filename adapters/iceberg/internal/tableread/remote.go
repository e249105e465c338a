package tableread

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
)

const (
	// tailBytes is fetched from the end of a large file first, and mostly has its footer.
	tailBytes = 256 << 10
	// Columns that are at most gapBytes apart come in one request.
	gapBytes = 128 << 10
)

// groupRoom is how many bytes of large files may be fetched ahead of their decoding.
func (r *Reader) groupRoom() int64 { return max(r.Memory/4, object.Parallel) }

// groupBytes is how many of those one row group may take. A larger one is read piece by piece.
func (r *Reader) groupBytes() int64 { return r.groupRoom() / int64(max(r.Workers, 1)+groupsAhead+1) }

// remote is a large file on an object store, where a request for each column would mostly be waiting.
// It answers from the spans that are loaded, and asks the store for the rest.
type remote struct {
	object io.ReaderAt
	size   int64

	mu     sync.Mutex
	loaded spans
}

// span is a range of a file's bytes.
type span struct {
	start, end int64
	data       []byte
}

type spans []*span

func (all spans) size() (bytes int64) {
	for _, s := range all {
		bytes += s.end - s.start
	}
	return bytes
}

func (r *remote) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	i := slices.IndexFunc(r.loaded, func(s *span) bool { return s.start <= offset && offset+int64(len(p)) <= s.end })
	if i < 0 {
		r.mu.Unlock()
		return r.object.ReadAt(p, offset)
	}
	s := r.loaded[i]
	r.mu.Unlock()
	return copy(p, s.data[offset-s.start:]), nil
}

func (r *remote) load(wanted spans) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, s := range wanted {
		group.Go(func() error {
			s.data = make([]byte, s.end-s.start)
			n, err := r.object.ReadAt(s.data, s.start)
			if n == len(s.data) && errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loaded = append(r.loaded, wanted...)
	return nil
}

// spansOf returns the parts of a row group that have the columns to read. It returns none for a file that
// is at hand, and none that are more than so many bytes together.
func (f *dataFile) spansOf(group int, most int64) (joined spans) {
	if f.remote == nil {
		return nil
	}
	var each spans
	for leaf, chunk := range f.parquet.Footer().RowGroups[group].Columns {
		if !f.leaves[leaf] || chunk.MetaData == nil {
			continue
		}
		start, size := chunk.MetaData.DataPageOffset, chunk.MetaData.TotalCompressedSize
		if dictionary := chunk.MetaData.GetDictionaryPageOffset(); dictionary > 0 {
			start = min(start, dictionary)
		}
		if start < 0 || size <= 0 || size > f.remote.size-start {
			return nil // reading it tells what is wrong
		}
		each = append(each, &span{start: start, end: start + size})
	}
	slices.SortFunc(each, func(a, b *span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range each {
		if last := len(joined) - 1; last >= 0 && s.start <= joined[last].end+gapBytes {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	if joined.size() > most {
		return nil
	}
	return joined
}

// load fetches spans, which stay in memory until unload.
func (f *dataFile) load(wanted spans) error {
	if len(wanted) == 0 {
		return nil
	}
	return f.guard(func() error { return f.remote.load(wanted) })
}

func (f *dataFile) unload(unwanted spans) {
	if len(unwanted) == 0 {
		return
	}
	f.remote.mu.Lock()
	defer f.remote.mu.Unlock()
	f.remote.loaded = slices.DeleteFunc(f.remote.loaded, func(s *span) bool { return slices.Contains(unwanted, s) })
}
