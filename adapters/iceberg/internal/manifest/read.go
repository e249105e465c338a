package manifest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Reader reads each manifest once. It is meant to last for one operation, and is safe for
// concurrent use. Callers do not change what it returns.
type Reader struct {
	store            storage.Store
	lists, manifests sync.Map
	room             *semaphore.Weighted
}

// readingBytes is how large the manifests may be together that are being read.
const readingBytes = 64 << 20

// NewReader returns a reader that has read nothing yet.
func NewReader(store storage.Store) *Reader {
	return &Reader{store: store, room: semaphore.NewWeighted(readingBytes)}
}

// read passes a file of about this size to decode.
func (r *Reader) read(ctx context.Context, location string, size int64, decode func(*bytes.Reader) error) error {
	weight := object.Weight(size, readingBytes, 2)
	if err := r.room.Acquire(ctx, weight); err != nil {
		return err
	}
	defer r.room.Release(weight)
	data, err := object.Read(ctx, r.store, location)
	if err != nil {
		return err
	}
	if err := decode(bytes.NewReader(data)); err != nil {
		return fmt.Errorf("%s: %w", location, err)
	}
	return nil
}

func cached[T any](ctx context.Context, r *Reader, cache *sync.Map, location string, size int64, decode func(*bytes.Reader) (T, error)) (value T, err error) {
	if known, ok := cache.Load(location); ok {
		return known.(T), nil
	}
	err = r.read(ctx, location, size, func(data *bytes.Reader) (err error) {
		value, err = decode(data)
		return err
	})
	if err == nil {
		cache.Store(location, value)
	}
	return value, err
}

// List returns a snapshot's manifests. A nil snapshot has none.
func (r *Reader) List(ctx context.Context, snapshot *table.Snapshot) ([]ice.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	}
	if snapshot.ManifestList == "" {
		return nil, errs.Unsupported("snapshot %d has no manifest list, as in the earliest Iceberg tables", snapshot.SnapshotID)
	}
	return cached(ctx, r, &r.lists, snapshot.ManifestList, 0, func(data *bytes.Reader) ([]ice.ManifestFile, error) {
		return ice.ReadManifestList(data)
	})
}

// Live returns the files of one manifest that it does not mark as deleted.
func (r *Reader) Live(ctx context.Context, m ice.ManifestFile) ([]File, error) {
	if !m.HasAddedFiles() && !m.HasExistingFiles() {
		return nil, nil
	}
	return cached(ctx, r, &r.manifests, m.FilePath(), m.Length(), func(data *bytes.Reader) ([]File, error) { return decode(m, data) })
}

func decode(m ice.ManifestFile, data *bytes.Reader) (files []File, err error) {
	entries, err := ice.NewManifestReader(m, data)
	if err != nil {
		return nil, err
	}
	partitions := packer{}
	err = eachLive(entries, func(entry ice.ManifestEntry) {
		file := File{DataFile: partitions.pack(entry.DataFile()), Sequence: max(entry.SequenceNum(), 0), Snapshot: entry.SnapshotID()}
		file.FileSequence = file.Sequence
		if number := entry.FileSequenceNum(); number != nil {
			file.FileSequence = *number
		}
		files = append(files, file)
	})
	return files, err
}

// eachLive visits the entries that are not marked as deleted, and closes their reader.
func eachLive(entries *ice.ManifestReader, visit func(ice.ManifestEntry)) error {
	defer func() { _ = entries.Close() }() // it reads from memory
	for {
		entry, err := entries.ReadEntry()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if entry.Status() != ice.EntryStatusDELETED {
			visit(entry)
		}
	}
}

// Paths returns the locations of the live files of some manifests, each once. It keeps nothing of those
// that it has to read, since the manifests of many snapshots may list the same files over and over.
func (r *Reader) Paths(ctx context.Context, manifests map[string]ice.ManifestFile) ([]string, error) {
	var mu sync.Mutex
	paths := map[string]bool{}
	add := func(path string) {
		mu.Lock()
		defer mu.Unlock()
		paths[path] = true
	}
	_, err := object.Map(ctx, slices.Collect(maps.Values(manifests)), func(ctx context.Context, m ice.ManifestFile) (struct{}, error) {
		return struct{}{}, r.eachPath(ctx, m, add)
	})
	return slices.Sorted(maps.Keys(paths)), err
}

func (r *Reader) eachPath(ctx context.Context, m ice.ManifestFile, visit func(string)) error {
	if known, ok := r.manifests.Load(m.FilePath()); ok {
		for _, file := range known.([]File) {
			visit(file.FilePath())
		}
		return nil
	}
	if !m.HasAddedFiles() && !m.HasExistingFiles() {
		return nil
	}
	return r.read(ctx, m.FilePath(), m.Length(), func(data *bytes.Reader) error {
		entries, err := ice.NewManifestReaderWithProjection(m, data, ice.ManifestEntryProjection{})
		if err != nil {
			return err
		}
		return eachLive(entries, func(entry ice.ManifestEntry) { visit(strings.Clone(entry.DataFile().FilePath())) })
	})
}

// Each returns the live files of each of these manifests.
func (r *Reader) Each(ctx context.Context, manifests []ice.ManifestFile) ([][]File, error) {
	return object.Map(ctx, manifests, r.Live)
}

// Files returns a snapshot's live data and delete files, in the order in which they were loaded.
// The slice is the caller's own.
func (r *Reader) Files(ctx context.Context, snapshot *table.Snapshot) ([]File, error) {
	manifests, err := r.List(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	each, err := r.Each(ctx, manifests)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(each...)
	slices.SortStableFunc(files, func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.FileSequence, b.FileSequence))
	})
	return files, nil
}

// Union returns the manifests of all these snapshots, by location.
func (r *Reader) Union(ctx context.Context, snapshots []table.Snapshot) (map[string]ice.ManifestFile, error) {
	lists, err := object.Map(ctx, snapshots, func(ctx context.Context, s table.Snapshot) ([]ice.ManifestFile, error) {
		return r.List(ctx, &s)
	})
	if err != nil {
		return nil, err
	}
	union := map[string]ice.ManifestFile{}
	for _, m := range slices.Concat(lists...) {
		union[m.FilePath()] = m
	}
	return union, nil
}

// Detached reads a manifest that Encode made, and that is in no snapshot.
func (r *Reader) Detached(ctx context.Context, location string, specID int) ([]File, error) {
	return r.Live(ctx, ice.NewManifestFile(formatVersion, location, 0, int32(specID), 0).SequenceNum(0, 0).AddedFiles(1).Build())
}
