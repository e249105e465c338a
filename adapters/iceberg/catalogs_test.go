package iceberg

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// exercise takes a table through every call that a catalog gets.
func (r *rig) exercise() {
	r.Helper()
	first := r.partitionedBy("p")
	first.ID, first.SortBy = "first", r.sortedBy("id desc").SortBy
	nested := `{"n":{"l":[1]},"id":1,"p":"a"}`
	r.load(first, nested)
	require.Equal(r, lakeql.AlreadyLoaded, r.load(first, nested).Status)
	require.Equal(r, `n,id,p {"l":[1]},1,a`, r.rows())
	r.before("commit", func() { r.append("id,p 2,a") }).load(lakeql.Load{NewColumns: lakeql.Add}, "id,p,v 3,b,x")
	r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id,p 9,z")
	r.rollback(0)
	r.stage(lakeql.Load{ID: "kept"}, "id,p 4,b")
	r.stage(lakeql.Load{ID: "dropped"}, "id,p 5,b")
	_, err := r.before("commit", func() { require.NoError(r, r.discard("dropped")) }).tryPublish("dropped")
	require.ErrorIs(r, err, lakeql.ErrNotFound)
	r.publish("kept")
	r.delete("id 1")
	require.Equal(r, "id desc", r.describe().SortOrder.String())
	r.sortBy("v", false)
	r.maintain(keepNothing)
	require.Equal(r, []string{",2,a,", ",3,b,x", ",4,b,"}, r.sorted())
	require.True(r, r.remembers("first"))
	for _, check := range r.lake.Doctor(r.Context()) {
		require.True(r, check.OK, check)
	}

	schema := r.describe().Schema
	schemas, err := r.lake.Schemas(r.Context())
	require.NoError(r, err)
	require.Contains(r, schemas, schema)
	for _, want := range [][]string{{schema + ".t"}, {}} {
		tables, err := r.lake.Tables(r.Context(), schema)
		require.NoError(r, err)
		require.Equal(r, want, tables)
		if len(want) > 0 {
			r.drop()
		}
	}
}

func TestSQLiteCatalog(t *testing.T)   { newRig(t).exercise() }
func TestPostgresCatalog(t *testing.T) { openRig(t, sharedLake(t), "t").exercise() }

// PyIceberg and Trino 434 know no column iceberg_type.
func TestACatalogWithTheOlderLayout(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	file := filepath.Join(t.TempDir(), "catalog.db")
	for name, address := range map[string]func(*testing.T) (catalog, source string){
		"sqlite": func(*testing.T) (string, string) { return "sqlite:" + file, file },
		"pgx":    func(t *testing.T) (string, string) { address := blankCatalog(t); return address, address },
	} {
		t.Run(name, func(t *testing.T) {
			catalog, source := address(t)
			r := openRig(t, Config{Location: t.TempDir(), Catalog: catalog}, "t")
			r.append("id 1")
			r.drop()
			db, err := sql.Open(name, source)
			require.NoError(t, err)
			_, err = db.ExecContext(t.Context(), `ALTER TABLE iceberg_tables DROP COLUMN iceberg_type`)
			require.NoError(t, errors.Join(err, db.Close()))
			r.exercise()
		})
	}
	require.Empty(t, logged.String())
}

func TestPyIcebergOpensALakeWithAnAwkwardPath(t *testing.T) {
	for _, folder := range []string{"my lake 100% é", "a%20b#c"} {
		parent := t.TempDir()
		r := openRig(t, Config{Location: filepath.Join(parent, folder)}, "t")
		r.append("id 1")
		r.append("id 2")
		r.maintain(keepNothing)
		require.Equal(t, "[1, 2]", r.pyiceberg(`print(t.scan().to_arrow()["id"].to_pylist())`))
		beside, err := os.ReadDir(parent)
		require.NoError(t, err)
		require.Len(t, beside, 1)
	}
}

func TestALostCatalogIsNoticed(t *testing.T) {
	config := sharedLake(t)
	config.Catalog = "sqlite:" + filepath.Join(t.TempDir(), "catalog.db")
	openRig(t, config, "t").append("id 1")
	lost := filepath.Join(t.TempDir(), "catalog.db")
	config.Catalog = "sqlite:" + lost
	_, err := openRig(t, config, "other").tryLoad(lakeql.Load{}, "id 1")
	require.ErrorIs(t, err, lakeql.ErrConfig)
	require.ErrorContains(t, err, "already holds tables")
	require.NoFileExists(t, lost)
}

func TestACopyOfALakeLeavesTheOriginalAlone(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(r.config.Location)))
	other := openRig(t, Config{Location: copied}, "t")
	_, err := other.tryLoad(lakeql.Load{Strategy: lakeql.FullLoad}, "id 2")
	require.ErrorContains(t, err, "copied or moved")
	other.drop()
	require.Equal(t, "id 1", r.rows())

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(r.config.Location, link))
	openRig(t, Config{Location: link}, "t").append("id 3")
	require.Equal(t, "id 1 3", r.rows())
}

func TestTablesThatCannotBeWrittenAreRefusedAndStillRead(t *testing.T) {
	r := newRig(t)
	r.pyiceberg(`catalog.create_namespace("default")
catalog.create_table("default.fixed", pa.schema([("id", pa.int64()), ("hash", pa.binary(4))]))
old = catalog.create_table("default.old", pa.schema([("id", pa.int64())]), properties={"format-version": "1"})
old.append(pa.table({"id": [1]}))
moved = catalog.create_table("default.moved", pa.schema([("id", pa.int64())]))
moved.append(pa.table({"id": [1]}))
moved.update_spec().add_identity("id").commit()`)
	for table, reason := range map[string]string{"old": "format_version = 2", "fixed": "fixed[4]", "moved": "before its partitioning changed"} {
		strategy := map[string]lakeql.Strategy{"moved": lakeql.ReplacePartitions}[table]
		_, err := r.of(table).tryLoad(lakeql.Load{Strategy: strategy}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrUnsupported, table)
		require.ErrorContains(t, err, reason)
	}
	require.Equal(t, "id 1", r.of("old").rows())
	r.of("old").pyiceberg(`t.transaction().upgrade_table_version(2).commit_transaction()`)
	for _, table := range []*rig{r.of("old"), r.of("moved")} {
		table.append("id 2")
	}
	require.Equal(t, "[1, 2] [1, 2]",
		r.pyiceberg(`print(*(sorted(catalog.load_table("default." + name).scan().to_arrow()["id"].to_pylist()) for name in ("old", "moved")))`))
	for _, table := range []*rig{r.of("old"), r.of("moved")} {
		require.EqualValues(t, 2, table.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 3").RowsDeleted)
		require.Equal(t, "id 3", table.rows())
	}
}

// serve runs a server until the test ends, and waits for it to answer at address.
func serve(t *testing.T, address, program string, args ...string) {
	server := exec.Command(testenv.Program(t, program), args...)
	server.Dir, server.Env = t.TempDir(), []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=tester", "AWS_SECRET_ACCESS_KEY=tester-key"}
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	require.Eventually(t, func() bool {
		response, err := http.Get(address)
		return err == nil && response.Body.Close() == nil
	}, time.Minute, 50*time.Millisecond)
}

func loopback(port int) string { return fmt.Sprint("http://127.0.0.1:", port) }

// proxy passes requests to target through handle, and returns its own address.
func proxy(t *testing.T, target string, handle func(w http.ResponseWriter, r *http.Request, pass http.Handler)) string {
	address, err := url.Parse(target)
	require.NoError(t, err)
	pass := httputil.NewSingleHostReverseProxy(address)
	pass.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, pass) }))
	t.Cleanup(server.Close)
	return server.URL
}

func seaweed(t *testing.T) Config {
	ports := map[string]int{"s3.port.iceberg": testenv.FreePort(t)}
	for _, service := range []string{"master", "filer", "volume", "s3"} {
		ports[service+".port"], ports[service+".port.grpc"] = testenv.FreePort(t), testenv.FreePort(t)
	}
	// Not `weed mini`, whose admin server listens on every interface.
	args := []string{"server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=16", "-volume.max=64"}
	for name, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", name, port))
	}
	catalog := loopback(ports["s3.port.iceberg"])
	serve(t, catalog+"/v1/config", "weed", args...)
	shell := exec.Command(testenv.Program(t, "weed"), "shell", fmt.Sprintf("-master=127.0.0.1:%d.%d", ports["master.port"], ports["master.port.grpc"]))
	shell.Stdin = strings.NewReader("s3tables.bucket -create -name warehouse -account 000000000000\ns3.bucket.create -name plain\n")
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
	return Config{Location: "s3://warehouse", Catalog: catalog, TableProperties: map[string]string{"lakeql.files.path": "s3://plain/lakeql"},
		Storage: storage.Config{Endpoint: loopback(ports["s3.port"]), Region: "us-east-1", AccessKeyID: "tester", SecretAccessKey: "tester-key"}}
}

func TestRESTCatalog(t *testing.T) {
	t.Parallel()
	config := seaweed(t)
	// SeaweedFS checks no tokens, so a proxy does. It also loses replies when told to.
	var timeOut, down atomic.Bool
	config.Catalog = proxy(t, config.Catalog, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		switch {
		case r.URL.Path == "/v1/oauth/tokens" && r.PostFormValue("client_secret") == "s3cret":
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "t0ken", "token_type": "bearer", "expires_in": 1}`)
		case r.Header.Get("Authorization") != "Bearer t0ken":
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprintf(w, `{"error": {"message": %q}}`, "not "+r.Header.Get("Authorization")+r.PostFormValue("client_secret"))
		case down.Load():
			w.WriteHeader(http.StatusGatewayTimeout)
		case r.Method == http.MethodPost && timeOut.Load():
			r.Header.Del("Authorization")
			pass.ServeHTTP(httptest.NewRecorder(), r)
			down.Store(true)
			w.WriteHeader(http.StatusGatewayTimeout)
		default:
			r.Header.Del("Authorization")
			pass.ServeHTTP(w, r)
		}
	})
	with := func(rest REST) *rig {
		config.REST = rest
		return openRig(t, config, "t")
	}
	for _, rest := range []REST{{Token: "hunter2"}, {Credential: "id:hunter2"}} {
		_, err := with(rest).tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrAuth)
		require.NotContains(t, err.Error(), "hunter2")
	}
	with(REST{Credential: "id:s3cret"}).exercise()

	config.TableProperties = nil
	r := with(REST{Token: "t0ken"}).of("u")
	r.append("id 1")
	_, err := r.tryLoad(lakeql.Load{Stage: true}, "id 2")
	require.ErrorContains(t, err, "lakeql.files.path")
	config.Storage.Timeout = 3 * time.Second // which also shortens the pauses between tries
	r = with(REST{Token: "t0ken"}).of("u")
	timeOut.Store(true)
	_, err = r.tryLoad(lakeql.Load{ID: "x"}, "id 2")
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	down.Store(false)
	require.Equal(t, "id 1 2", r.rows())
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id 2").Status)
}

func TestGlueCatalog(t *testing.T) {
	port := testenv.FreePort(t)
	serve(t, loopback(port), "moto_server", "--host", "127.0.0.1", "--port", fmt.Sprint(port))
	t.Setenv("AWS_ENDPOINT_URL_GLUE", loopback(port))
	onMinIO := sharedLake(t)
	onMinIO.Catalog = "glue:"
	inFolder := onMinIO
	inFolder.Location, inFolder.Schema = filepath.Join(t.TempDir(), "a b"), "folder"
	openRig(t, onMinIO, "t").exercise()
	openRig(t, inFolder, "t").requireLocationsAreCompared()
}

// requireLocationsAreCompared has a writer go first that keeps no metadata log, as PyIceberg did up to 0.7.1.
func (r *rig) requireLocationsAreCompared() {
	r = r.of("unlogged")
	forgetLog := func() {
		data, err := object.Read(r.Context(), r.lake.warehouse().store, r.handle().pointer)
		require.NoError(r, err)
		var fields map[string]json.RawMessage
		require.NoError(r, json.Unmarshal(data, &fields))
		delete(fields, "metadata-log")
		data, err = json.Marshal(fields)
		require.NoError(r, err)
		require.NoError(r, r.lake.warehouse().store.Put(r.Context(), r.handle().pointer, data))
	}
	r.append("id 1")
	forgetLog()
	r.before("commit", func() { r.append("id 2"); forgetLog() }).append("id 3")
	require.Equal(r, "id 1 2 3", r.rows())
}

func TestACatalogThatNeverAnswersIsGivenUpOn(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	for _, scheme := range []string{"postgres://user:hunter2@", "http://", "thrift://"} {
		config := Config{Location: t.TempDir(), Catalog: scheme + silent.Addr().String(), Storage: storage.Config{Timeout: 50 * time.Millisecond}}
		r := openRig(t, config, "t")
		_, err := r.tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrTimeout, scheme)
		require.NotContains(t, fmt.Sprint(err, r.lake.Doctor(t.Context())), "hunter2")
	}
}

func TestNoSecretReachesATableOrADoctorsReport(t *testing.T) {
	r := openRig(t, sharedLake(t), "t")
	address, err := url.Parse(r.config.Catalog)
	require.NoError(t, err)
	r.append("id 1")
	r.stage(lakeql.Load{ID: "a"}, "id 2")
	seen := fmt.Sprint(r.lake.Doctor(t.Context()), r.describe(), r.history())
	require.Contains(t, seen, "iceberg.jdbc-catalog.connection-url=jdbc:postgresql://"+address.Host+address.Path+"\n")
	found, err := r.handle().survey(t.Context())
	require.NoError(t, err)
	for _, file := range found.files {
		data, err := object.Read(t.Context(), r.lake.warehouse().store, file.Location)
		require.NoError(t, err)
		seen += string(data)
	}
	require.NotContains(t, seen, r.config.Storage.SecretAccessKey)
	if password, _ := address.User.Password(); password != "" {
		require.NotContains(t, seen, password)
	}

	wrong := r.config
	address.User = url.UserPassword("nobody", "hunter2")
	wrong.Catalog = address.String()
	_, err = openRig(t, wrong, "t").tryLoad(lakeql.Load{}, "id 1")
	require.ErrorIs(t, err, lakeql.ErrAuth)
	require.NotContains(t, err.Error(), "hunter2")
}
