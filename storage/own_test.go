package storage_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// memStore is a user's own store. The first Put and the first Open of each object fail.
type memStore struct {
	objects, tried sync.Map
}

func (m *memStore) flaky(call string) error {
	if _, again := m.tried.LoadOrStore(call, true); !again {
		return &lakeql.Error{Kind: lakeql.ErrNetwork, Message: "not now"}
	}
	return nil
}

func (m *memStore) Put(_ context.Context, at string, data []byte) error {
	err := m.flaky("put " + at)
	if err == nil {
		m.objects.Store(at, bytes.Clone(data))
	}
	return err
}

func (m *memStore) Create(_ context.Context, at string) (storage.Writer, error) {
	return &memWriter{store: m, at: at}, nil
}

func (m *memStore) find(at string) (memObject, error) {
	data, found := m.objects.Load(at)
	if !found {
		return memObject{}, fs.ErrNotExist
	}
	return memObject{bytes.NewReader(data.([]byte)), at}, nil
}

func (m *memStore) Get(_ context.Context, at string) (io.ReadCloser, error) { return m.find(at) }

func (m *memStore) Open(_ context.Context, at string) (storage.Object, error) {
	if err := m.flaky("open " + at); err != nil {
		return nil, err
	}
	return m.find(at)
}

// List breaks after its first object, once for each folder.
func (m *memStore) List(_ context.Context, folder string) iter.Seq2[storage.Info, error] {
	found := map[string]storage.Info{}
	for at, data := range m.objects.Range {
		if at := at.(string); strings.HasPrefix(at, strings.TrimSuffix(folder, "/")+"/") {
			found[at] = storage.Info{Location: at, Size: int64(len(data.([]byte)))}
		}
	}
	return func(yield func(storage.Info, error) bool) {
		for _, at := range slices.Sorted(maps.Keys(found)) {
			if !yield(found[at], nil) {
				return
			}
			if err := m.flaky("list " + folder); err != nil {
				yield(storage.Info{}, err)
				return
			}
		}
	}
}

func (m *memStore) Delete(_ context.Context, locations ...string) error {
	for _, at := range locations {
		m.objects.Delete(at)
	}
	return nil
}

func (*memStore) Uploads(context.Context, string) iter.Seq2[storage.Upload, error] {
	return func(func(storage.Upload, error) bool) {}
}

type memWriter struct {
	bytes.Buffer
	store *memStore
	at    string
}

func (w *memWriter) Close() error { w.store.objects.Store(w.at, w.Bytes()); return nil }
func (*memWriter) Abort() error   { return nil }

type memObject struct {
	*bytes.Reader
	at string
}

func (memObject) Close() error         { return nil }
func (o memObject) Info() storage.Info { return storage.Info{Location: o.at, Size: o.Size()} }

func TestOwnStoreUnderALakeAndAnInput(t *testing.T) {
	store := &memStore{}
	store.objects.Store("mem://inbox/a.csv", []byte("id,n\n1,10\n2,20\n"))
	store.objects.Store("mem://inbox/b.csv", []byte("id,n\n3,30\n"))
	store.objects.Store("mem://fixes/c.csv", []byte("id,n\n2,21\n"))
	config := iceberg.Config{Location: "mem://data/lake", Catalog: "sqlite:" + filepath.Join(t.TempDir(), "catalog.db")}
	_, err := iceberg.Open(t.Context(), config)
	require.ErrorIs(t, err, lakeql.ErrConfig)

	config.Storage.Store = store
	lake, err := iceberg.Open(t.Context(), config)
	require.NoError(t, err)
	defer func() { require.NoError(t, lake.Close()) }()
	files := input.Options{Storage: config.Storage}
	_, err = lake.Load(t.Context(), lakeql.Load{Table: "t"}, files.Files("mem://inbox"))
	require.NoError(t, err)
	_, err = lake.Load(t.Context(), lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id"}}, files.Files("mem://fixes/c.csv"))
	require.NoError(t, err)

	reader, err := lake.Scan(t.Context(), "t", lakeql.Scan{})
	require.NoError(t, err)
	defer reader.Release()
	var got []string
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			got = append(got, reader.RecordBatch().Column(1).ValueStr(row))
		}
	}
	require.NoError(t, reader.Err())
	require.ElementsMatch(t, []string{"10", "21", "30"}, got)
}
