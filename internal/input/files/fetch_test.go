package files

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// farStore counts requests. It answers none until so many wait together, so a reader that asks for fewer hangs.
type farStore struct {
	storage.Store
	objects map[string]string
	broken  []string
	version string

	mu                                     sync.Mutex
	together, lists, requests, bytes, open int
	gate                                   chan struct{}
}

func newFarStore(together int, objects map[string]string) *farStore {
	return &farStore{objects: objects, together: together, gate: make(chan struct{})}
}

// numbered returns so many objects of so many rows, and all their rows in order.
func numbered(count, each int) (objects map[string]string, all []string) {
	objects = map[string]string{}
	for i := range count {
		for range each {
			all = append(all, fmt.Sprint(1_000_000+len(all)))
		}
		objects[fmt.Sprintf("s3://b/in/%04d.csv", i)] = "n\n" + strings.Join(all[i*each:], "\n") + "\n"
	}
	return objects, all
}

func (s *farStore) request(ctx context.Context, size int) error {
	s.mu.Lock()
	s.requests, s.bytes = s.requests+1, s.bytes+size
	if s.requests == s.together {
		close(s.gate)
	}
	s.mu.Unlock()
	select {
	case <-s.gate:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *farStore) size() (bytes int) {
	for _, content := range s.objects {
		bytes += len(content)
	}
	return bytes
}

func (s *farStore) info(at string) storage.Info {
	return storage.Info{Location: at, Size: int64(len(s.objects[at])), Version: s.version}
}

func (s *farStore) List(_ context.Context, folder string) iter.Seq2[storage.Info, error] {
	s.lists++
	return func(yield func(storage.Info, error) bool) {
		for _, at := range slices.Sorted(maps.Keys(s.objects)) {
			if strings.HasPrefix(at, folder) && !yield(s.info(at), nil) {
				return
			}
		}
	}
}

func (s *farStore) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	if slices.Contains(s.broken, at) {
		return nil, errors.New(at + " is out of reach")
	}
	return io.NopCloser(strings.NewReader(s.objects[at])), s.request(ctx, len(s.objects[at]))
}

func (s *farStore) Open(ctx context.Context, at string) (storage.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.objects[at]; !ok {
		return nil, fs.ErrNotExist
	}
	s.open++
	return farObject{ctx, s, s.info(at)}, nil
}

type farObject struct {
	ctx   context.Context
	store *farStore
	info  storage.Info
}

func (o farObject) Info() storage.Info { return o.info }

func (o farObject) ReadAt(p []byte, offset int64) (int, error) {
	if err := o.store.request(o.ctx, len(p)); err != nil {
		return 0, err
	}
	return bytes.NewReader([]byte(o.store.objects[o.info.Location])).ReadAt(p, offset)
}

func (o farObject) Close() error {
	o.store.mu.Lock()
	defer o.store.mu.Unlock()
	o.store.open--
	return nil
}

func (s *farStore) source() rows.FileSource {
	return Files(Settings{Storage: storage.Config{Store: s}}, list("s3://b/in/")).(rows.FileSource).Outside()
}

func (s *farStore) reader(t *testing.T, options rows.Options) rows.Reader {
	options.Workers, options.Notice, options.Progress = 2, func(string) {}, func(int64) {}
	r, err := s.source().Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func TestRemoteFilesAreFetchedTogetherOnceAndInOrder(t *testing.T) {
	for name, c := range map[string]struct{ count, rows, together int }{
		"tiny objects":     {300, 2, mostRequests},
		"middling objects": {20, 1000, 8},
		"one large object": {1, 50_000, 8},
		"large objects":    {3, 10_000, 8},
	} {
		t.Run(name, func(t *testing.T) {
			objects, want := numbered(c.count, c.rows)
			store := newFarStore(c.together, objects)
			source := store.source()
			_, err := source.Stat(t.Context())
			require.NoError(t, err)
			o, err := trial{Options: rows.Options{Memory: 512 << 10}}.read(t, source)
			require.NoError(t, err)
			require.True(t, slices.Equal(want, o.rows))
			require.Equal(t, []int{store.size(), 1, 0}, []int{store.bytes, store.lists, store.open})
		})
	}
}

func TestFetchingAheadStaysWithinItsMemory(t *testing.T) {
	objects, _ := numbered(40, 1000)
	store := newFarStore(1, objects)
	var entries []entry
	for _, at := range slices.Sorted(maps.Keys(objects)) {
		entries = append(entries, entryOf(store.info(at)))
	}
	f := newRemote(store, entries, 400_000).newFetcher(t.Context())
	defer f.close()
	_, err := f.take(place{})
	require.NoError(t, err)
	f.running.Wait()
	require.Equal(t, 1+100_000/8002, store.requests)
}

func TestADigestBeforeTheRowsCostsNoSecondDownload(t *testing.T) {
	for _, count := range []int{1, 100} {
		objects, _ := numbered(count, 60_000/count)
		store := newFarStore(1, objects)
		r := store.reader(t, rows.Options{Memory: 256 << 10, Spool: true})
		before, err := r.Digest(t.Context())
		require.NoError(t, err)
		require.NoError(t, r.Read(t.Context(), r.Columns(), rows.Discard{}))
		require.Equal(t, store.size(), store.bytes)

		plain, err := trial{}.read(t, store.source())
		require.NoError(t, err)
		require.Equal(t, plain.digest, before)
	}
}

func TestTheFirstFilesErrorIsToldThoughLaterOnesFailSooner(t *testing.T) {
	objects, _ := numbered(60, 2)
	store := newFarStore(1, objects)
	store.broken = list("s3://b/in/0030.csv", "s3://b/in/0031.csv")
	_, err := trial{}.read(t, store.source())
	require.ErrorContains(t, err, "0030.csv is out of reach")

	objects["s3://b/in/0029.csv"] = "n\n\"open"
	_, err = trial{}.read(t, store.source())
	require.ErrorContains(t, err, "0029.csv:2")
}

func TestAnObjectThatIsReplacedBetweenItsPartsIsRefused(t *testing.T) {
	objects, _ := numbered(1, 60_000)
	store := newFarStore(1, objects)
	r := store.reader(t, rows.Options{Memory: 64 << 10})
	store.mu.Lock()
	store.version = "another"
	store.mu.Unlock()
	_, err := r.Digest(t.Context())
	require.ErrorContains(t, err, "changed while it was being read")
}

func TestTouchedFilesAreComparedTogetherAndGetTheirNewVersions(t *testing.T) {
	objects, _ := numbered(20, 2)
	store := newFarStore(1, objects)
	r := store.reader(t, rows.Options{})
	require.NoError(t, r.Read(t.Context(), r.Columns(), rows.Discard{}))
	ledger := map[string]rows.File{}
	for _, file := range r.(rows.FileReader).Files() {
		ledger[file.Location] = file
	}

	store = newFarStore(mostOpenFiles, objects)
	store.version = "touched"
	backlog, err := store.source().Since(t.Context(), ledger, rows.Since{})
	require.NoError(t, err)
	require.Nil(t, backlog.Source)
	require.Len(t, backlog.Touched, 20)
	for _, file := range backlog.Touched {
		ledger[file.Location] = file
	}
	backlog, err = store.source().Since(t.Context(), ledger, rows.Since{})
	require.NoError(t, err)
	require.Zero(t, backlog)
	require.Equal(t, 20, store.requests)
}

func TestSmallLocalFilesKeepTheirOrderAndThatOfTheirErrors(t *testing.T) {
	var files, want []string
	for i := range 100 {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := fmt.Fprintf(w, "{\"n\":%d}\n", i)
		require.NoError(t, errors.Join(err, w.Close()))
		files, want = append(files, fmt.Sprintf("%03d.jsonl.gz", i), packed.String()), append(want, fmt.Sprint(i))
	}
	o, err := trial{}.files(t, write(t, files...))
	require.NoError(t, err)
	require.Equal(t, want, o.rows)

	files[2*70+1], files[2*72+1] = files[2*70+1][:20], "\x1F\x8Bnot gzip"
	_, err = trial{}.files(t, write(t, files...))
	require.ErrorContains(t, err, "070.jsonl.gz: its gzip stream is cut off")
}
