package storage_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

var clients = []storage.Client{storage.S3, storage.MinIO}

// manyParts is a size that S3 gets in three parts.
const manyParts = 11<<20 + 123

var obligations = map[string]func(t *testing.T, store storage.Store, root string){
	"put and get":     putAndGet,
	"any key":         anyKey,
	"missing objects": missingObjects,
	"streamed":        streamed,
	"abort":           abort,
	"uploads":         uploads,
	"random access":   randomAccess,
	"list order":      listOrder,
	"cancelled":       cancelled,
}

func TestConformance(t *testing.T) {
	for name, check := range obligations {
		t.Run("local/"+name, func(t *testing.T) { check(t, open(t, storage.Config{}), t.TempDir()) })
		t.Run("file URL/"+name, func(t *testing.T) { check(t, open(t, storage.Config{}), "file://"+t.TempDir()) })
		for _, client := range clients {
			t.Run(string(client)+"/"+name, func(t *testing.T) {
				store, root := onMinIO(t, client)
				check(t, store, strings.Replace(root, "s3://", "s3a://", 1))
			})
		}
	}
}

func TestListingGoesPastOnePage(t *testing.T) {
	store, root := onMinIO(t, storage.S3)
	var want []string
	var group errgroup.Group
	group.SetLimit(8)
	for i := range 1005 {
		at := fmt.Sprintf("%s/%04d", root, i)
		want = append(want, at)
		group.Go(func() error { return store.Put(t.Context(), at, nil) })
	}
	require.NoError(t, group.Wait())
	for _, client := range clients {
		other, _ := onMinIO(t, client)
		require.Equal(t, want, listed(t, other, root), client)
	}
	require.NoError(t, store.Delete(t.Context(), want...))
	require.Empty(t, listed(t, store, root))
}

// Together these writers hold more than the memory that uploads may take, so some parts spill.
func TestManyOpenWriters(t *testing.T) {
	store, root := onMinIO(t, storage.S3)
	data := noise(2<<20 + 77)
	writers := make([]storage.Writer, 20)
	for i := range writers {
		writers[i] = start(t, store, fmt.Sprint(root, "/", i), data[i:1<<20])
	}
	for _, w := range writers {
		_, err := w.Write(data[1<<20:])
		require.NoError(t, err)
	}
	for i, w := range writers {
		require.NoError(t, w.Close())
		requireHolds(t, store, fmt.Sprint(root, "/", i), data[i:])
	}
}

func putAndGet(t *testing.T, store storage.Store, root string) {
	versions := map[string]bool{}
	for _, data := range []string{"first", "the second", ""} {
		require.NoError(t, store.Put(t.Context(), root+"/a/b", []byte(data)))
		requireHolds(t, store, root+"/a/b", []byte(data))
		for info, err := range store.List(t.Context(), root) {
			require.NoError(t, err)
			require.EqualValues(t, len(data), info.Size)
			require.WithinDuration(t, time.Now(), info.Modified, time.Hour)
			versions[info.Version] = true
		}
	}
	require.Len(t, versions, 3)
}

func anyKey(t *testing.T, store storage.Store, root string) {
	var want []string
	for _, name := range []string{"a b", "a+b", "100%", "x%3Ay", "x:y", "é", "😀", "a?b#c", "a&b=<c>", `q"'`, "p=", " ", "*"} {
		at := root + "/" + name + "/" + name + ".bin"
		require.NoError(t, start(t, store, at, []byte(name)).Close())
		requireHolds(t, store, at, []byte(name))
		require.Equal(t, []string{at}, listed(t, store, root+"/"+name))
		want = append(want, at)
	}
	slices.Sort(want)
	require.Equal(t, want, listed(t, store, root))
	require.NoError(t, store.Delete(t.Context(), want...))
	require.Empty(t, listed(t, store, root))
}

func missingObjects(t *testing.T, store storage.Store, root string) {
	require.NoError(t, store.Put(t.Context(), root+"/folder/file", nil))
	for _, at := range []string{root + "/none", root + "/folder"} {
		_, err := store.Get(t.Context(), at)
		require.ErrorIs(t, err, fs.ErrNotExist)
		_, err = store.Open(t.Context(), at)
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
	require.NoError(t, store.Delete(t.Context(), root+"/none"))
	require.Empty(t, listed(t, store, root+"/none"))
	require.Empty(t, listed(t, store, root+"/folder/file"))
}

func streamed(t *testing.T, store storage.Store, root string) {
	for _, size := range []int{0, 1000, 5 << 20, manyParts} {
		at, data := fmt.Sprint(root, "/", size, "/file"), noise(size)
		w := start(t, store, at, data)
		require.Empty(t, listed(t, store, fmt.Sprint(root, "/", size)), "visible before Close")
		require.NoError(t, w.Close())
		require.NoError(t, w.Abort())
		requireHolds(t, store, at, data)
	}
	require.Empty(t, unfinished(t, store, root))
}

func abort(t *testing.T, store storage.Store, root string) {
	require.NoError(t, store.Put(t.Context(), root+"/kept", []byte("old")))
	for _, size := range []int{10, manyParts} {
		ctx, cancel := context.WithCancel(t.Context())
		w, err := store.Create(ctx, root+"/kept")
		require.NoError(t, err)
		_, err = w.Write(noise(size))
		require.NoError(t, err)
		cancel()
		require.ErrorIs(t, w.Close(), lakeql.ErrCancelled)
		require.NoError(t, w.Abort())
		require.NoError(t, w.Abort())
		require.Error(t, w.Close())
	}
	requireHolds(t, store, root+"/kept", []byte("old"))
	require.Empty(t, unfinished(t, store, root))
}

func uploads(t *testing.T, store storage.Store, root string) {
	w := start(t, store, root+"/in/a+b c%.bin", noise(6<<20))
	require.Empty(t, unfinished(t, store, root+"/i"))
	found := unfinished(t, store, root+"/in")
	require.Len(t, found, 1)
	require.True(t, strings.HasPrefix(found[0].Location, root+"/in/"), found[0].Location)
	require.WithinDuration(t, time.Now(), found[0].Started, time.Hour)

	require.NoError(t, found[0].Abort(t.Context()))
	require.Empty(t, unfinished(t, store, root))
	require.Error(t, w.Close())
	require.NoError(t, w.Abort())
	require.Empty(t, listed(t, store, root))
}

func randomAccess(t *testing.T, store storage.Store, root string) {
	require.NoError(t, store.Put(t.Context(), root+"/digits", []byte("0123456789")))
	object, err := store.Open(t.Context(), root+"/digits")
	require.NoError(t, err)
	defer object.Close()
	for info := range store.List(t.Context(), root) {
		require.Equal(t, []any{info.Location, info.Size, info.Version},
			[]any{object.Info().Location, object.Info().Size, object.Info().Version})
	}
	for offset, want := range map[int64]string{0: "0123", 6: "6789", 8: "89", 10: "", 20: ""} {
		buffer := make([]byte, 4)
		n, err := object.ReadAt(buffer, offset)
		require.Equal(t, want, string(buffer[:n]))
		if n < len(buffer) {
			require.Equal(t, io.EOF, err)
		} else {
			require.NoError(t, err)
		}
	}
}

func listOrder(t *testing.T, store storage.Store, root string) {
	want := []string{root + "/t/a-1", root + "/t/a.csv", root + "/t/a/b/c", root + "/t/a0"}
	for _, at := range append([]string{root + "/t2/other"}, want...) {
		require.NoError(t, store.Put(t.Context(), at, nil))
	}
	require.Equal(t, want, listed(t, store, root+"/t"))
	require.Equal(t, want, listed(t, store, root+"/t/"))
	for info := range store.List(t.Context(), root+"/t") {
		require.Equal(t, want[0], info.Location)
		break
	}
}

func cancelled(t *testing.T, store storage.Store, root string) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, store.Put(ctx, root+"/a", nil), lakeql.ErrCancelled)
	var last error
	for _, last = range store.List(ctx, root) {
	}
	require.ErrorIs(t, last, lakeql.ErrCancelled)
}

func open(t *testing.T, config storage.Config) storage.Store {
	store, err := objstore.New(config)
	require.NoError(t, err)
	return store
}

func onMinIO(t *testing.T, client storage.Client) (storage.Store, string) {
	config, root := testenv.S3(t)
	config.Client = client
	return open(t, config), root
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// start writes data from one buffer that it keeps overwriting, and leaves the object open.
func start(t *testing.T, store storage.Store, at string, data []byte) storage.Writer {
	w, err := store.Create(t.Context(), at)
	require.NoError(t, err)
	_, err = io.CopyBuffer(w, struct{ io.Reader }{bytes.NewReader(data)}, make([]byte, 100_003))
	require.NoError(t, err)
	return w
}

func requireHolds(t *testing.T, store storage.Store, at string, want []byte) {
	t.Helper()
	body, err := store.Get(t.Context(), at)
	require.NoError(t, err)
	defer body.Close()
	got, err := io.ReadAll(body)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "%s has other bytes: %d for %d", at, len(got), len(want))
}

func listed(t *testing.T, store storage.Store, folder string) (locations []string) {
	t.Helper()
	for info, err := range store.List(t.Context(), folder) {
		require.NoError(t, err)
		locations = append(locations, info.Location)
	}
	return locations
}

func unfinished(t *testing.T, store storage.Store, folder string) (found []storage.Upload) {
	t.Helper()
	for upload, err := range store.Uploads(t.Context(), folder) {
		require.NoError(t, err)
		found = append(found, upload)
	}
	return found
}
