package manifest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Reader reads each manifest once. It is meant to last for one operation, and is safe for
// concurrent use. Callers do not change what it returns.
type Reader struct {
	store            storage.Store
	lists, manifests sync.Map
}

// NewReader returns a reader that has read nothing yet.
func NewReader(store storage.Store) *Reader { return &Reader{store: store} }

func cached[T any](ctx context.Context, r *Reader, cache *sync.Map, location string, decode func(*bytes.Reader) (T, error)) (value T, err error) {
	if known, ok := cache.Load(location); ok {
		return known.(T), nil
	}
	data, err := object.Read(ctx, r.store, location)
	if err != nil {
		return value, err
	}
	if value, err = decode(bytes.NewReader(data)); err != nil {
		return value, fmt.Errorf("%s: %w", location, err)
	}
	cache.Store(location, value)
	return value, nil
}

// List returns a snapshot's manifests. A nil snapshot has none.
func (r *Reader) List(ctx context.Context, snapshot *table.Snapshot) ([]ice.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	}
	if snapshot.ManifestList == "" {
		return nil, errs.Unsupported("snapshot %d has no manifest list, as in the earliest Iceberg tables", snapshot.SnapshotID)
	}
	return cached(ctx, r, &r.lists, snapshot.ManifestList, func(data *bytes.Reader) ([]ice.ManifestFile, error) {
		return ice.ReadManifestList(data)
	})
}

// Live returns the files of one manifest that it does not mark as deleted.
func (r *Reader) Live(ctx context.Context, m ice.ManifestFile) ([]File, error) {
	if !m.HasAddedFiles() && !m.HasExistingFiles() {
		return nil, nil
	}
	return cached(ctx, r, &r.manifests, m.FilePath(), func(data *bytes.Reader) ([]File, error) { return decode(m, data) })
}

func decode(m ice.ManifestFile, data *bytes.Reader) ([]File, error) {
	entries, err := ice.ReadManifest(m, data, true)
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{DataFile: entry.DataFile(), Sequence: max(entry.SequenceNum(), 0), Snapshot: entry.SnapshotID()}
		files[i].FileSequence = files[i].Sequence
		if number := entry.FileSequenceNum(); number != nil {
			files[i].FileSequence = *number
		}
	}
	return files, err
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
