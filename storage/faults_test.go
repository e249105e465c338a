package storage_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// fault answers a request in MinIO's place, and may pass it on first.
type fault func(w http.ResponseWriter, r *http.Request, minio http.Handler)

func unavailable(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func lostReply(_ http.ResponseWriter, r *http.Request, minio http.Handler) {
	minio.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func halfReply(w http.ResponseWriter, r *http.Request, minio http.Handler) {
	reply := httptest.NewRecorder()
	minio.ServeHTTP(reply, r)
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Next(reply.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// behindProxy returns a store whose every request meets the fault the first few times.
func behindProxy(t *testing.T, client storage.Client, f fault, times int, timeout time.Duration) (storage.Store, string) {
	config, root := testenv.S3(t)
	target, err := url.Parse(config.Endpoint)
	require.NoError(t, err)
	minio := httputil.NewSingleHostReverseProxy(target)
	var mu sync.Mutex
	seen := map[string]int{}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen[r.Method+r.RequestURI]++
		faulty := seen[r.Method+r.RequestURI] <= times
		mu.Unlock()
		if faulty {
			f(w, r, minio)
		} else {
			minio.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	config.Client, config.Endpoint, config.Timeout = client, proxy.URL, timeout
	return open(t, config), root
}

// beside starts a subtest that mostly waits. Unlike t.Parallel, it takes none of the cores' turns.
func beside(t *testing.T, all *sync.WaitGroup, name string, test func(*testing.T)) {
	all.Go(func() { t.Run(name, test) })
}

func TestPassingFaultsAreRetried(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	for _, client := range clients {
		for name, f := range map[string]fault{"503": unavailable, "stall": stall, "lost reply": lostReply, "half a reply": halfReply} {
			beside(t, &all, string(client)+"/"+name, func(t *testing.T) {
				timeout := time.Minute
				if name == "stall" {
					timeout = 2 * time.Second
				}
				store, root := behindProxy(t, client, f, 1, timeout)
				data := noise(6 << 20)
				require.NoError(t, start(t, store, root+"/parts", data).Close())
				requireHolds(t, store, root+"/parts", data)
				if name != "stall" {
					putAndGet(t, store, root+"/small")
					require.NoError(t, store.Delete(t.Context(), root+"/parts", root+"/small/a/b"))
					require.Empty(t, listed(t, store, root))
				}
			})
		}
	}
}

func TestLastingFaultsEnd(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	for _, client := range clients {
		for kind, f := range map[error]fault{lakeql.ErrNetwork: unavailable, lakeql.ErrTimeout: stall} {
			beside(t, &all, fmt.Sprint(client, "/", kind), func(t *testing.T) {
				store, root := behindProxy(t, client, f, 1000, 500*time.Millisecond)
				require.ErrorIs(t, store.Put(t.Context(), root+"/a", []byte("a")), kind)
			})
		}
	}
}

func TestAReadNeverJoinsTwoVersions(t *testing.T) {
	for _, client := range clients {
		store, root := onMinIO(t, client)
		require.NoError(t, store.Put(t.Context(), root+"/a", []byte("old")))
		object, err := store.Open(t.Context(), root+"/a")
		require.NoError(t, err)
		require.NoError(t, store.Put(t.Context(), root+"/a", []byte("new")))
		_, err = object.ReadAt(make([]byte, 2), 1)
		require.ErrorContains(t, err, "replaced while it was being read")
	}
}

func TestRefusalsAreTyped(t *testing.T) {
	for _, client := range clients {
		config, root := testenv.S3(t)
		config.Client = client
		_, err := open(t, config).Get(t.Context(), "s3://no-such-bucket/a")
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.NotErrorIs(t, err, fs.ErrNotExist)

		config.SecretAccessKey = "a-wrong-secret"
		err = open(t, config).Put(t.Context(), root+"/a", nil)
		require.ErrorIs(t, err, lakeql.ErrAuth)
		require.NotContains(t, err.Error(), config.SecretAccessKey)
	}
}

func TestCredentialsComeFromTheEnvironment(t *testing.T) {
	config, root := testenv.S3(t)
	t.Setenv("AWS_ENDPOINT_URL", config.Endpoint)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	for _, client := range clients {
		t.Setenv("AWS_ACCESS_KEY_ID", config.AccessKeyID)
		t.Setenv("AWS_SECRET_ACCESS_KEY", config.SecretAccessKey)
		require.NoError(t, open(t, storage.Config{Client: client}).Put(t.Context(), root+"/a", nil))

		t.Setenv("AWS_ACCESS_KEY_ID", "")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "")
		err := open(t, storage.Config{Client: client}).Put(t.Context(), root+"/a", nil)
		require.ErrorIs(t, err, lakeql.ErrAuth)
		require.ErrorContains(t, err, "AWS_ACCESS_KEY_ID")
	}
}

func TestWrongSettings(t *testing.T) {
	for _, config := range []storage.Config{
		{Client: "gcs"}, {Endpoint: "localhost:9000"}, {Endpoint: "http://me:hunter2@localhost"}, {AccessKeyID: "alone"},
	} {
		_, err := objstore.New(config)
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.ErrorIs(t, open(t, storage.Config{}).Put(t.Context(), "gs://bucket/a", nil), lakeql.ErrUnsupported)
}
