package iceberg

import (
	"context"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/storage/local"
)

var writeFixture = flag.String("write-fixture", "", "write a lake with this version into this new folder, to keep beside testdata/lake-1")

// A table's files hold their own absolute locations. Those of a fixture are in this bucket, which
// folderAsBucket keeps in any folder.
const fixtureBucket = "s3://fixture"

type folderAsBucket struct {
	storage.Store
	folder string
}

func (s folderAsBucket) path(location string) string {
	return filepath.Join(s.folder, strings.TrimPrefix(location, fixtureBucket))
}

func (s folderAsBucket) Put(ctx context.Context, location string, data []byte) error {
	return s.Store.Put(ctx, s.path(location), data)
}

func (s folderAsBucket) Create(ctx context.Context, location string) (storage.Writer, error) {
	return s.Store.Create(ctx, s.path(location))
}

func (s folderAsBucket) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	return s.Store.Get(ctx, s.path(location))
}

func (s folderAsBucket) Open(ctx context.Context, location string) (storage.Object, error) {
	return s.Store.Open(ctx, s.path(location))
}

func (s folderAsBucket) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	return s.Store.Uploads(ctx, s.path(folder))
}

func (s folderAsBucket) Delete(ctx context.Context, locations ...string) error {
	var paths []string
	for _, location := range locations {
		paths = append(paths, s.path(location))
	}
	return s.Store.Delete(ctx, paths...)
}

func (s folderAsBucket) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		for info, err := range s.Store.List(ctx, s.path(folder)) {
			if info.Location = fixtureBucket + strings.TrimPrefix(info.Location, s.folder); !yield(info, err) {
				return
			}
		}
	}
}

func openFixture(t *testing.T, folder string) *rig {
	folder, err := filepath.Abs(folder)
	require.NoError(t, err)
	config := Config{Location: fixtureBucket, Catalog: "sqlite:" + filepath.Join(folder, "catalog.db"),
		TableProperties: map[string]string{"write.metadata.previous-versions-max": "1"}}
	lake, err := open(config, folderAsBucket{local.New(), folder})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, lake.Close()) })
	return &rig{T: t, lake: lake, config: config, table: "t"}
}

func (r *rig) fillFixture() {
	for n := range 34 {
		r.load(lakeql.Load{ID: fmt.Sprint("day-", n), Strategy: lakeql.FullLoad}, fmt.Sprintf("id,v %d,a", n))
	}
	r.load(lakeql.Load{Writer: "stream", Position: "17"}, "id,v 34,a")
	r.load(lakeql.Load{ID: "undone"}, "id,v 99,a")
	r.rollback(0)
	r.upsert("id,v 34,b")
	r.maintain(keepNothing)
	r.remember("old-", 1400)
	r.maintain(keepNothing)
	r.stage(lakeql.Load{ID: "waiting"}, "id,v 35,a")
	_, err := r.lake.Load(r.Context(), lakeql.Load{Table: "t", ID: "values"}, input.Slice([]map[string]any{{"id": 36, "v": "a"}}))
	require.NoError(r, err)
}

// The lakes in testdata were written by earlier versions, and are never written again.
func TestEarlierVersionsLakesStillWork(t *testing.T) {
	if *writeFixture != "" {
		t.Run("write", func(t *testing.T) { openFixture(t, *writeFixture).fillFixture() })
	}
	fixtures, err := filepath.Glob("testdata/lake-*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		folder := t.TempDir()
		require.NoError(t, os.CopyFS(folder, os.DirFS(fixture)))
		r := openFixture(t, folder)
		require.Equal(t, "id,v 33,a 34,b 36,a", r.rows())
		require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "day-0", Strategy: lakeql.FullLoad}, "id,v 0,a").Status)
		result, err := r.lake.Load(t.Context(), lakeql.Load{Table: "t", ID: "values"}, input.Slice([]map[string]any{{"id": 36, "v": "a"}}))
		require.NoError(t, err)
		require.Equal(t, lakeql.AlreadyLoaded, result.Status)
		require.Equal(t, fixture != "testdata/lake-1", r.remembers("old-0"))
		r.remember("new-", 1100)
		require.True(t, r.remembers("day-0"), "from the index")
		require.False(t, r.remembers("undone"))
		require.Equal(t, "17", r.position("stream"))
		r.publish("waiting")
		r.load(lakeql.Load{Strategy: lakeql.Delete}, "id 33")
		r.maintain(keepNothing)
		require.Equal(t, "id,v 34,b 36,a 35,a", r.rows())
	}
}
