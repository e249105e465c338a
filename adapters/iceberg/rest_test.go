package iceberg

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	itable "github.com/apache/iceberg-go/table"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// exchange is a request to a REST catalog as a gateway sees it.
type exchange struct {
	*http.Request
	body map[string]any
	// pass sends the request on, with body as it then is.
	pass func() (int, map[string]any)
}

func (e exchange) creates() bool { return e.body["schema"] != nil }
func (e exchange) commits() bool { return e.body["updates"] != nil }

func refusal(status int, words string) (int, map[string]any) {
	return status, map[string]any{"error": map[string]any{"message": words}}
}

// imitate returns the settings for a new schema, on a catalog that a gateway makes behave like another.
func imitate(t *testing.T, config Config, gateway func(exchange) (int, map[string]any)) Config {
	decode := func(from io.Reader) (value map[string]any) {
		decoder := json.NewDecoder(from)
		decoder.UseNumber()
		_ = decoder.Decode(&value) // There may be no body.
		return value
	}
	config.Schema = testenv.Name(t)
	config.Catalog = proxy(t, config.Catalog, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		sent, _ := io.ReadAll(r.Body)
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }
		e := exchange{Request: r, body: decode(bytes.NewReader(sent))}
		e.pass = func() (int, map[string]any) {
			text, _ := json.Marshal(e.body)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
			reply := httptest.NewRecorder()
			pass.ServeHTTP(reply, r)
			return reply.Code, decode(reply.Body)
		}
		status, reply := gateway(e)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	})
	return config
}

func TestIcebergsRESTHandlers(t *testing.T) {
	warehouse := t.TempDir()
	config := Config{Location: t.TempDir(), Catalog: testenv.RESTCatalog(t, warehouse)}
	for name, test := range map[string]func(*testing.T, Config){
		"calls": restCalls, "chosen location": restChosenLocation, "no staging": restWithoutStaging, "refs": restLoadsAllSnapshots,
		"refusals": restRefusals, "signed": restSigned, "vended": restVended, "table bucket": restTableBucket,
	} {
		t.Run(name, func(t *testing.T) { test(t, config) })
	}
	suite(t, config)
}

func restCalls(t *testing.T, config Config) {
	config.Schema = "a+b c"
	r := openRig(t, config, "t")
	r.exercise()
	r.requireSorting()
	r.append("id,last 1,x")
	r.load(lakeql.Load{Strategy: lakeql.FullLoad, ResetSchema: true}, "id 2")
	before := r.append("id 3")
	require.NoError(t, r.alter("id=string"))
	r.rollback(before.Tables[0].Snapshot)
	r.upsert("id 2 3")
	require.Equal(t, "[2, 3]", r.pyiceberg(fmt.Sprintf(`from pyiceberg.catalog.rest import RestCatalog
rest = RestCatalog("rest", uri=%q)
print(sorted(rest.load_table(("a+b c", "t")).scan().to_arrow()["id"].to_pylist()))
rest.create_namespace("Sales")
rest.create_table("Sales.Orders", pa.schema([("id", pa.int64())]))`, config.Catalog)))
	require.Equal(t, "Sales.Orders", r.of("sales.orders").append("id 1").Tables[0].Table)
}

// requireSorting checks that the server numbers sort orders as the table's files do.
func (r *rig) requireSorting() {
	r = r.of("sorted")
	r.load(r.sortedBy("id desc"), "id,v 1,a 2,b")
	r.requireOrder("id desc", 1)
	r.load(r.sortedBy("v"), "id,v 3,d 4,c")
	r.requireOrder("v", 1, 2)
	require.Equal(r, "id,v 2,b 1,a 4,c 3,d", r.rows())
}

// Nessie chooses a table's location, and Lakekeeper wants it empty.
func restChosenLocation(t *testing.T, config Config) {
	chosen := t.TempDir()
	r := openRig(t, imitate(t, config, func(e exchange) (int, map[string]any) {
		if e.creates() {
			e.body["location"] = filepath.Join(chosen, "table")
			assert.NoDirExists(t, filepath.Join(chosen, "table"))
		}
		return e.pass()
	}), "t")
	require.Equal(t, filepath.Join(chosen, "table"), r.append(`{"n":{"l":[{"a":1}]},"id":1}`).Tables[0].Location)
	require.Equal(t, `n,id {"l":[{"a":1}]},1`, r.rows())
	require.Empty(t, r.stored(r.config.Schema))
}

// S3 Tables stages no table, and takes no location.
func restWithoutStaging(t *testing.T, config Config) {
	r := openRig(t, imitate(t, config, func(e exchange) (int, map[string]any) {
		if e.creates() && (e.body["stage-create"] == true || e.body["location"] != nil) {
			return refusal(http.StatusBadRequest, "not supported")
		}
		return e.pass()
	}), "t")
	r.exercise()
	r.requireSorting()

	// The empty table that a refused load leaves does not bind the next one.
	_, err := r.tryLoad(lakeql.Load{MinRows: new(int64(5))}, "id,wrong 1,2")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	r.load(r.partitionedBy("p"), "id,p x,a")
	require.Equal(t, "id,p x,a", r.rows())

	race := r.config
	race.Schema = testenv.Name(t)
	job{Config: race}.race(t, 3, 1)
	require.Equal(t, numbers(0, 2), openRig(t, race, "t").sorted())
}

// S3 Tables gives each table a bucket, in which nobody else may list or delete, and drops it only with its files.
func restTableBucket(t *testing.T, config Config) {
	config.Storage, config.Location = testenv.S3(t)
	bucket := strings.ReplaceAll(testenv.Name(t), "_", "-")
	bucket = "t" + bucket[max(len(bucket)-20, 0):] + "--table-s3"
	admin, err := minio.New(strings.TrimPrefix(config.Storage.Endpoint, "http://"),
		&minio.Options{Creds: credentials.NewStaticV4(config.Storage.AccessKeyID, config.Storage.SecretAccessKey, "")})
	require.NoError(t, err)
	require.NoError(t, admin.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))
	defer func() {
		assert.NoError(t, admin.RemoveBucketWithOptions(t.Context(), bucket, minio.RemoveBucketOptions{ForceDelete: true}))
	}()
	config.Storage.Endpoint = proxy(t, config.Storage.Endpoint, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		query := r.URL.Query()
		if strings.HasPrefix(r.URL.Path, "/"+bucket) && (r.Method == http.MethodDelete || query.Has("delete") || query.Has("list-type")) {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		pass.ServeHTTP(w, r)
	})
	r := openRig(t, imitate(t, config, func(e exchange) (int, map[string]any) {
		if e.Method == http.MethodDelete && e.URL.Query().Get("purgeRequested") != "true" {
			return refusal(http.StatusBadRequest, "tables are dropped only with purge")
		}
		if e.creates() {
			e.body["location"] = "s3://" + bucket
		}
		return e.pass()
	}), "t")
	r.load(lakeql.Load{ID: "x"}, "id,v 1,a 2,a")
	r.upsert("id,v 2,b")
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id,v 1,a 2,a").Status)
	require.Equal(t, "id,v 1,a 2,b", r.rows())

	r.foreign(itable.NewSetPropertiesUpdate(map[string]string{"gc.enabled": "false"}))
	_, err = r.lake.Drop(t.Context(), "t", lakeql.Drop{})
	require.ErrorContains(t, err, "only with purge")
	r.foreign(itable.NewRemovePropertiesUpdate([]string{"gc.enabled"}))
	r.drop()
	_, err = r.lake.Describe(t.Context(), "t")
	require.ErrorIs(t, err, lakeql.ErrNotFound)
}

func restLoadsAllSnapshots(t *testing.T, config Config) {
	r := openRig(t, imitate(t, config, func(e exchange) (int, map[string]any) {
		status, reply := e.pass()
		if strings.HasSuffix(e.URL.Path, "/config") {
			reply["overrides"] = map[string]any{"snapshot-loading-mode": "refs"}
		}
		metadata, _ := reply["metadata"].(map[string]any)
		if snapshots, _ := metadata["snapshots"].([]any); len(snapshots) > 1 && e.URL.Query().Get("snapshots") != "all" {
			metadata["snapshots"] = slices.DeleteFunc(snapshots, func(s any) bool { return s.(map[string]any)["snapshot-id"] != metadata["current-snapshot-id"] })
			delete(metadata, "snapshot-log")
		}
		return status, reply
	}), "t")
	r.append("id 1")
	r.append("id 2")
	third := r.append("id 3")
	r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id 4")
	require.EqualValues(t, 2, r.maintain(lakeql.Maintain{KeepSnapshots: 2, KeepFor: new(time.Duration), MinAge: new(time.Duration)}).SnapshotsExpired)
	require.Equal(t, "id 1 2 3", r.scan(lakeql.Scan{Snapshot: third.Tables[0].Snapshot}))
}

func restRefusals(t *testing.T, config Config) {
	var requests, commits, lasting atomic.Int64
	config.Storage.Timeout = 3 * time.Second // which also shortens the pauses between tries
	r := openRig(t, imitate(t, config, func(e exchange) (int, map[string]any) {
		switch n := requests.Add(1); {
		case e.commits() && lasting.Load() != 0:
			commits.Add(1)
			return refusal(int(lasting.Load()), "the steward says no")
		case lasting.Load() == 0 && n%3 == 0:
			return refusal(http.StatusTooManyRequests, "slow down")
		case lasting.Load() == 0 && n%3 == 1 && e.Method == http.MethodGet:
			return refusal(http.StatusServiceUnavailable, "restarting")
		}
		return e.pass()
	}), "t")
	r.append("id 1")
	for _, status := range []int64{400, 403, 404, 405, 409, 413, 422, 429, 501} {
		lasting.Store(status)
		commits.Store(0)
		_, err := r.tryLoad(lakeql.Load{}, "id 2")
		require.ErrorContains(t, err, "the steward says no", status)
		require.NotErrorIs(t, err, lakeql.ErrOutcomeUnknown, status)
		require.NotErrorIs(t, err, lakeql.ErrConflict, status)
		require.Less(t, commits.Load(), int64(10), status)
	}
	require.Equal(t, "id 1", r.rows())
	r.requireNoOrphans()

	wrong := config
	wrong.Catalog += "/nowhere"
	_, err := openRig(t, wrong, "t").lake.Describe(t.Context(), "t")
	require.ErrorIs(t, err, lakeql.ErrQuery)
}

// The gateway signs each request as it has arrived, and compares.
func restSigned(t *testing.T, config Config) {
	keys := aws.Credentials{AccessKeyID: "tester", SecretAccessKey: "tester-key", SessionToken: "tester-token"}
	config.Storage = storage.Config{Region: "eu-west-1", AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}
	config.REST = REST{SigningName: "s3tables", Headers: map[string]string{"X-Tenant": "hunter2"}}
	const prefix = "arn%3Aaws%3As3tables%3Abucket%2Flake"
	config = imitate(t, config, func(e exchange) (int, map[string]any) {
		body, _ := e.GetBody()
		sent, _ := io.ReadAll(body)
		again, _ := http.NewRequest(e.Method, "http://"+e.Host+e.RequestURI, bytes.NewReader(sent))
		for _, name := range []string{"Content-Type", "X-Amz-Content-Sha256", "X-Tenant"} {
			again.Header.Set(name, e.Header.Get(name))
		}
		at, _ := time.Parse("20060102T150405Z", e.Header.Get("X-Amz-Date"))
		assert.NoError(t, v4.NewSigner().SignHTTP(e.Context(), keys, again, fmt.Sprintf("%x", sha256.Sum256(sent)), "s3tables", "eu-west-1", at))
		assert.Empty(t, e.Header.Get("X-Iceberg-Access-Delegation"))
		switch {
		case e.Header.Get("X-Tenant") != "hunter2" || again.Header.Get("Authorization") != e.Header.Get("Authorization"):
			return refusal(http.StatusForbidden, "wrong signature for "+e.Header.Get("X-Tenant"))
		case e.URL.Path == "/v1/config":
			return http.StatusOK, map[string]any{"overrides": map[string]any{"prefix": prefix}}
		}
		path, prefixed := strings.CutPrefix(e.URL.EscapedPath(), "/v1/"+prefix)
		assert.True(t, prefixed, path)
		e.URL.Path, e.URL.RawPath = "/v1"+path, ""
		return e.pass()
	})
	r := openRig(t, config, "t")
	r.append("id 1")
	require.Equal(t, "id 1", r.rows())

	config.REST.SigningRegion = "us-east-1"
	_, err := openRig(t, config, "t").tryLoad(lakeql.Load{}, "id 2")
	require.ErrorIs(t, err, lakeql.ErrAuth)
	require.NotContains(t, err.Error(), "hunter2")
}

// The gateway gets keys from MinIO's STS that reach one table's folder and nothing else.
func restVended(t *testing.T, config Config) {
	own, lake := testenv.S3(t)
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"} {
		t.Setenv(name, filepath.Join(t.TempDir(), "none"))
	}
	grant := func(folder string, life time.Duration) map[string]any {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(folder, "s3://"), "/")
		source, err := credentials.NewSTSAssumeRole(own.Endpoint, credentials.STSAssumeRoleOptions{AccessKey: own.AccessKeyID, SecretKey: own.SecretAccessKey,
			Policy: fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [
				{"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::%[1]s/%[2]s/*"]},
				{"Effect": "Allow", "Action": ["s3:ListBucketMultipartUploads"], "Resource": ["arn:aws:s3:::%[1]s"]},
				{"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": ["arn:aws:s3:::%[1]s"], "Condition": {"StringLike": {"s3:prefix": ["%[2]s/*"]}}}]}`, bucket, key)})
		assert.NoError(t, err)
		keys, err := source.GetWithContext(nil)
		assert.NoError(t, err)
		return map[string]any{"s3.access-key-id": keys.AccessKeyID, "s3.secret-access-key": keys.SecretAccessKey, "s3.session-token": keys.SessionToken,
			"s3.session-token-expires-at-ms": fmt.Sprint(time.Now().Add(life).UnixMilli())}
	}
	var asked, renewals atomic.Int64
	var brief atomic.Bool
	config.Location = lake
	config = imitate(t, config, func(e exchange) (int, map[string]any) {
		restaged := e.creates() && e.body["location"] != nil
		if e.creates() && !restaged {
			e.body["location"] = lake + "/" + e.body["name"].(string)
		}
		status, reply := e.pass()
		metadata, _ := reply["metadata"].(map[string]any)
		if metadata == nil || e.Header.Get("X-Iceberg-Access-Delegation") != "vended-credentials" {
			return status, reply
		}
		asked.Add(1)
		folder := metadata["location"].(string)
		var keys map[string]any
		switch {
		case !brief.Load():
			keys = grant(folder, time.Hour)
		case restaged:
			renewals.Add(1)
			keys = grant(folder, time.Millisecond)
		default: // These have run out, and do not work.
			keys = grant(folder+"-not", -time.Hour)
		}
		reply["config"] = map[string]any{"s3.endpoint": own.Endpoint, "client.region": own.Region}
		reply["storage-credentials"] = []any{map[string]any{"prefix": folder, "config": keys}}
		return status, reply
	})
	r := openRig(t, config, "t")
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id 1")
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id 2")
	r.maintain(keepNothing)
	require.Equal(t, "id 1 2", r.of("t_all").rows())
	r.drop()

	// Keys run out again and again while a new table's files are written.
	brief.Store(true)
	r.of("long").load(r.partitionedBy("id"), "id 1 2 3")
	require.Greater(t, renewals.Load(), int64(1))

	asked.Store(0)
	config.Storage = own
	require.Equal(t, numbers(1, 3), openRig(t, config, "long").sorted())
	require.Zero(t, asked.Load(), "with keys of its own, lakeql asks for none")
}
