package iceberg

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
	_ "github.com/lakeqlgo/lakeql-go/storage/azure"
)

// bucketLake is a new lake on MinIO that keeps its own catalog.
func bucketLake(t *testing.T) Config {
	storage, location := testenv.S3(t)
	return Config{Location: location, Storage: storage}
}

// objects returns the lake's objects that have part in their names, without the lake's location.
func (r *rig) objects(part string) (names []string) {
	for file, err := range r.lake.warehouse().store.List(r.Context(), r.config.Location) {
		require.NoError(r, err)
		if name := strings.TrimPrefix(file.Location, r.config.Location+"/"); strings.Contains(name, part) {
			names = append(names, name)
		}
	}
	return names
}

func (r *rig) read(name string) string {
	data, err := object.Read(r.Context(), r.lake.warehouse().store, r.config.Location+"/"+name)
	require.NoError(r, err)
	return string(data)
}

func (r *rig) write(name, text string) {
	require.NoError(r, r.lake.warehouse().store.Put(r.Context(), r.config.Location+"/"+name, []byte(text)))
}

func (r *rig) erase(names ...string) {
	for _, name := range names {
		require.NoError(r, r.lake.warehouse().store.Delete(r.Context(), r.config.Location+"/"+name))
	}
}

const hintOfT = "default/t/metadata/version-hint.text"

func TestSweepOfLoadsInABucket(t *testing.T) { sweep(t, bucketLake(t), 3) }

func sixteenWritersRace(t *testing.T, config Config, loads int) {
	config.Retention.MaxSnapshots = 10
	r := openRig(t, config, "t")
	job{Config: config}.race(t, 16, loads)
	require.Equal(t, fmt.Sprint(r.handle().meta.LastSequenceNumber()), r.read(hintOfT))
	require.Equal(t, numbers(0, 16*loads-1), r.sorted())
	r.requireNoOrphans()
}

func TestSixteenWritersRaceInABucket(t *testing.T) {
	sixteenWritersRace(t, bucketLake(t), inSoak(20, 2))
}

func TestALakeOnAzure(t *testing.T) {
	settings, container := testenv.Azurite(t)
	if testenv.Soak() {
		sixteenWritersRace(t, Config{Location: container + "/race", Storage: settings}, 3)
	}
	r := openRig(t, Config{Location: container + "/my lake", Storage: settings}, "t")
	for _, check := range r.lake.Doctor(t.Context()) {
		require.True(t, check.OK, check)
	}
	r.append("id,v 1,a 2,a")
	r.before("put version", func() { r.upsert("id,v 2,c") }).upsert("id,v 2,b")
	r.maintain(keepNothing)
	require.Equal(t, "id,v 1,a 2,b", r.rows())
	tables, err := r.lake.Tables(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, []string{"default.t"}, tables)
	r.drop()
	require.Equal(t, []string{hintOfT}, r.objects("default"))
}

func TestAWriterThatSleptDoesNotWin(t *testing.T) {
	config := bucketLake(t)
	config.TableProperties = map[string]string{"write.metadata.previous-versions-max": "1"}
	lake := openRig(t, config, "")
	overtake := func(r *rig) {
		for _, text := range []string{"id 2", "id 3", "id 4"} {
			r.append(text)
		}
		r.maintain(lakeql.Maintain{KeepSnapshots: 1, KeepFor: keepNothing.KeepFor})
		require.Empty(t, r.objects(r.table+"/metadata/v2."))
	}
	t.Run("trimmed", func(*testing.T) {
		r := lake.of("a")
		r.append("id 1")
		r.before("put version", func() { overtake(r) }).append("id 5")
		require.Equal(t, numbers(1, 5), r.sorted())
		require.Empty(t, r.objects("a/metadata/v2."))
	})
	t.Run("trimmed first version", func(*testing.T) {
		r := lake.of("b")
		r.before("put version", func() { overtake(r) }).append("id 1")
		require.Equal(t, numbers(1, 4), r.sorted())
	})
	t.Run("had won", func(*testing.T) {
		r := lake.of("c")
		r.append("id 1")
		r.before("put hint", func() { overtake(r) }).append("id 5")
		require.Equal(t, numbers(1, 5), r.sorted())
	})
	for _, op := range []string{"put version", "put hint"} {
		t.Run("dropped before "+op, func(*testing.T) {
			r := lake.of(strings.ReplaceAll(op, " ", "_"))
			r.append("id 1")
			_, _ = r.before(op, func() { r.drop(); r.append("id 2") }).tryLoad(lakeql.Load{}, "id 3")
			require.NotContains(t, r.sorted(), "1")
			require.Contains(t, r.sorted(), "2")
			r.maintain(keepNothing)
		})
	}
}

func TestTheHintIsOnlyAHint(t *testing.T) {
	r := openRig(t, bucketLake(t), "t")
	r.append("id 0")
	for i, hint := range []string{"1", "", "no number", "999", "missing"} {
		r.write(hintOfT, hint)
		if hint == "missing" {
			r.erase(hintOfT)
		}
		require.Equal(t, numbers(0, i), r.sorted(), hint)
		r.append(fmt.Sprint("id ", i+1))
		require.Equal(t, fmt.Sprint(i+2), r.read(hintOfT))
	}

	// The run that finds a load done also finishes its hint.
	_, err := r.through((&faults.Injector{Kind: "put version", At: 1, Mode: faults.Die}).Call).tryLoad(lakeql.Load{ID: "x"}, "id 6")
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	require.Equal(t, "6", r.read(hintOfT))
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id 6").Status)
	require.Equal(t, "7", r.read(hintOfT))
}

func TestNamesAndDropsInABucket(t *testing.T) {
	for _, client := range []storage.Client{storage.S3, storage.MinIO} {
		config := bucketLake(t)
		config.Storage.Client = client
		r, long := openRig(t, config, "t"), strings.Repeat("é", 40)
		r.write("inbox/2024/data/a.csv", "id\n1\n")
		for _, name := range []string{"t", `"a b"."c+d"`, `"` + long + `"."` + long + `"`} {
			r.of(name).append("id 1")
		}
		r.append("id 2")
		r.drop()
		require.Equal(t, []string{hintOfT}, r.objects("default"))
		schemas, err := r.lake.Schemas(t.Context())
		require.NoError(t, err)
		require.Equal(t, []string{"a b", long}, schemas)
		tables, err := r.lake.Tables(t.Context(), "")
		require.NoError(t, err)
		require.Len(t, tables, 2)
		require.Equal(t, 2, strings.Count(tables[1], long))

		require.Equal(t, config.Location+"/default/t", r.append("id 3").Tables[0].Location)
		require.Equal(t, "id 3", r.rows())
		require.Equal(t, "4", r.read(hintOfT))

		// The table's files avoid a folder that has a user's, and its versions stay where they are looked for.
		r.write("default/u/data/mine.csv", "")
		require.Equal(t, config.Location+"/default/u.2", r.of("u").append("id 4").Tables[0].Location)
		r.of("u").maintain(keepNothing)
		r.of("u").drop()
		require.Equal(t, []string{"default/u/data/mine.csv", "default/u/metadata/version-hint.text"}, r.objects("default/u"))
	}
}

func TestAStoreThatIgnoresConditionsIsRefused(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Match"} {
		config := bucketLake(t)
		direct := openRig(t, config, "t")
		minio, err := url.Parse(config.Storage.Endpoint)
		require.NoError(t, err)
		careless := httputil.NewSingleHostReverseProxy(minio)
		careless.ErrorLog = log.New(io.Discard, "", 0)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(header) == "" {
				careless.ServeHTTP(w, r)
			} // and otherwise it says that the write is done
		}))
		t.Cleanup(proxy.Close)
		config.Storage.Endpoint = proxy.URL
		direct.append("id 1")
		files := direct.objects("")

		r := openRig(t, config, "t")
		for _, table := range []string{"t", "new"} {
			_, err = r.of(table).tryLoad(lakeql.Load{}, "id 2")
			require.ErrorIs(t, err, lakeql.ErrUnsupported)
			require.ErrorContains(t, err, "ignores the condition")
		}
		require.Contains(t, r.lake.Doctor(t.Context())[0].Detail, "ignores the condition")
		require.Equal(t, "id 1", r.rows())
		require.Equal(t, files, direct.objects(""))
	}
}

func TestAnotherCatalogsPrefixIsRefusedUntilItsTablesAreRegistered(t *testing.T) {
	config := bucketLake(t)
	r := openRig(t, config, "t")
	config.Catalog = "sqlite:" + t.TempDir() + "/catalog.db"
	old := openRig(t, config, "t")
	old.load(lakeql.Load{ID: "x"}, "id 1")
	old.of("u").append("id 1")
	files := r.objects("")
	for _, table := range []string{"t", "new"} {
		_, err := r.of(table).tryLoad(lakeql.Load{}, "id 2")
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, "another catalog")
	}
	_, err := r.lake.Tables(t.Context(), "")
	require.ErrorContains(t, err, "another catalog")
	require.Equal(t, files, r.objects(""))

	require.NoError(t, r.register(old.handle().pointer))
	require.ErrorContains(t, r.of("again").register(r.handle().pointer), "under another name")
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id 1").Status)
	r.append("id 2")
	r.maintain(keepNothing)
	require.Equal(t, "id 1 2", r.rows())
	_, err = r.of("u").tryLoad(lakeql.Load{}, "id 2")
	require.ErrorContains(t, err, "another catalog")
	r.drop()
	require.Equal(t, []string{hintOfT}, r.objects("default/t/"))
}

func TestACopyOfABucketLeavesTheOriginalAlone(t *testing.T) {
	r, copied := openRig(t, bucketLake(t), "t"), openRig(t, bucketLake(t), "t")
	r.append("id 1")
	r.append("id 2")
	files := r.objects("")
	for _, name := range files {
		copied.write(name, r.read(name))
	}
	copied.requireRelocated(r.config.Location)
	copied.drop()
	require.Equal(t, []string{hintOfT}, copied.objects("default"))
	require.Equal(t, files, r.objects(""))
}

// The objects of the first format must stay readable as they are.
func TestTheBucketCatalogsStoredFormat(t *testing.T) {
	r := openRig(t, bucketLake(t), "t")
	r.write("_lakeql_catalog.json", `{"version":1}`)
	r.write(hintOfT, "dropped 7")
	r.append("id 1")
	require.Equal(t, "8", r.read(hintOfT))
	require.Contains(t, r.read("default/t/metadata/v8.metadata.json"), `"lakeql.catalog.folder":"`+r.config.Location+"/"+path.Dir(hintOfT)+`"`)

	r.write("_lakeql_catalog.json", `{"version":2}`)
	_, err := openRig(t, r.config, "t").tryLoad(lakeql.Load{}, "id 2")
	require.ErrorContains(t, err, "newer lakeql")
}

// upserted returns a table in a bucket that has delete files, and its rows.
func upserted(t *testing.T) (*rig, string) {
	config := bucketLake(t)
	config.Schema = testenv.Name(t)
	r := openRig(t, config, "t")
	r.append("id,v 9,z")
	r.drop()
	r.append("id,v 1,a 2,a 3,a 4,a 5,a 6,a")
	r.upsert("id,v 2,b 7,b")
	r.delete("id 3")
	_, deletes := r.files()
	require.NotEmpty(t, deletes)
	return r, "1,a 2,b 4,a 5,a 6,a 7,b"
}

func TestOthersReadABucketByPath(t *testing.T) {
	r, want := upserted(t)
	folder, s3 := r.handle().location(), r.config.Storage
	t.Run("PyIceberg", func(t *testing.T) {
		for _, line := range testenv.Environ(t) {
			name, value, _ := strings.Cut(line, "=")
			t.Setenv(name, value)
		}
		server := httptest.NewServer(r.lake.Handler("a token"))
		defer server.Close()
		rows := testenv.Python(t, "testdata/by_path.py", folder, server.URL, "a token", r.config.Schema+".t")
		require.Equal(t, want+"\n"+want+"\n", string(rows))
	})
	t.Run("ClickHouse", func(t *testing.T) {
		query := fmt.Sprintf("SELECT concat(id, ',', v) FROM icebergS3('%s/', '%s', '%s')", strings.Replace(folder, "s3:/", s3.Endpoint, 1), s3.AccessKeyID, s3.SecretAccessKey)
		rows, err := exec.Command("node", "testdata/clickhouse.js", testenv.Installed(t, "chdb/node_modules/chdb"), query).CombinedOutput()
		require.NoError(t, err, string(rows))
		require.Equal(t, strings.Fields(want), slices.Sorted(strings.FieldsSeq(string(rows))))
	})
}
