package storage_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func TestConditionalWrites(t *testing.T) {
	for _, client := range clients {
		store, root := onMinIO(t, client)
		conditions(t, store, root)
	}
}

func conditions(t *testing.T, plain storage.Store, root string) {
	store, at := plain.(storage.Conditional), root+"/a b/c"
	var version string
	for round := range 2 {
		winners := 0
		var racers sync.WaitGroup
		failures := make([]error, 8)
		for i := range failures {
			racers.Go(func() { failures[i] = store.PutIf(t.Context(), at, fmt.Append(nil, round, i), version) })
		}
		racers.Wait()
		data, next, err := store.Read(t.Context(), at)
		require.NoError(t, err)
		for i, err := range failures {
			if err == nil {
				winners++
				require.Equal(t, fmt.Sprint(round, i), string(data))
			} else {
				require.ErrorIs(t, err, fs.ErrExist)
			}
		}
		require.Equal(t, 1, winners)
		version = next
	}
	require.NoError(t, store.Put(t.Context(), root+"/file", nil))
	folders, err := store.Folders(t.Context(), root)
	require.NoError(t, err)
	require.Equal(t, []string{"a b"}, folders)
}

func refuse(status int, code string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	}
}

func TestSlowDownIsWaitedOut(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	slowDown := refuse(http.StatusServiceUnavailable, "SlowDown")
	const times = 11 // Other faults get nine tries.
	for _, client := range clients {
		beside(t, &all, string(client)+"/write", func(t *testing.T) {
			store, root := behindProxy(t, client, slowDown, times, 2*time.Second)
			require.NoError(t, store.Put(t.Context(), root+"/a", []byte("a")))
		})
		beside(t, &all, string(client)+"/read", func(t *testing.T) {
			store, root := behindProxy(t, client, slowDown, times, 2*time.Second)
			direct, _ := onMinIO(t, client)
			require.NoError(t, direct.Put(t.Context(), root+"/a", []byte("a")))
			_, err := store.Open(t.Context(), root+"/a")
			require.NoError(t, err)
		})
		beside(t, &all, string(client)+"/for ever", func(t *testing.T) {
			store, root := behindProxy(t, client, slowDown, 1<<30, 200*time.Millisecond)
			require.Error(t, store.Put(t.Context(), root+"/a", nil))
		})
	}
}

func TestAFailedWriteLeavesTheEarlierObject(t *testing.T) {
	denyWrites := func(w http.ResponseWriter, r *http.Request, minio http.Handler) {
		if r.Method == http.MethodPut {
			refuse(http.StatusForbidden, "AccessDenied")(w, r, nil)
			return
		}
		minio.ServeHTTP(w, r)
	}
	store, root := behindProxy(t, storage.S3, denyWrites, 1, time.Minute)
	direct, _ := onMinIO(t, storage.S3)
	require.NoError(t, direct.Put(t.Context(), root+"/a", []byte("old")))
	w := start(t, store, root+"/a", []byte("new"))
	require.ErrorIs(t, w.Close(), lakeql.ErrAuth)
	require.NoError(t, w.Abort())
	requireHolds(t, direct, root+"/a", []byte("old"))
}

// standIn returns settings for a server that takes any write.
func standIn(t *testing.T, client storage.Client, handle http.HandlerFunc) storage.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("ETag", `"1"`)
		handle(w, r)
		if r.Method == http.MethodPost {
			_, _ = io.WriteString(w, "<Result><Bucket>data</Bucket><UploadId>1</UploadId></Result>")
		}
	}))
	t.Cleanup(server.Close)
	return storage.Config{Client: client, Endpoint: server.URL, Region: "us-east-1", AccessKeyID: "id", SecretAccessKey: "secret"}
}

func TestSettingsReachEveryRequest(t *testing.T) {
	for _, client := range clients {
		var mu sync.Mutex
		var requests []*http.Request
		config := standIn(t, client, func(_ http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, r)
		})
		config.KMSKeyID, config.RequesterPays = "alias/lake", client == storage.S3
		store := open(t, config)
		require.NoError(t, store.Put(t.Context(), "s3://data/a", nil))
		require.NoError(t, start(t, store, "s3://data/b", noise(6<<20)).Close())
		require.Len(t, requests, 5)
		for i, r := range requests {
			signature := r.Header.Get("Authorization")
			// Google Cloud Storage refuses both.
			require.NotContains(t, signature, "accept-encoding")
			require.NotContains(t, r.URL.RawQuery, "x-id")
			require.Equal(t, config.RequesterPays, strings.Contains(signature, "x-amz-request-payer"))
			if i < 2 { // those that start an object
				require.Equal(t, "aws:kms", r.Header.Get("X-Amz-Server-Side-Encryption"))
				require.Equal(t, "alias/lake", r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"))
			}
		}
	}
}

type keySource func() storage.Credentials

func (f keySource) Credentials(context.Context) (storage.Credentials, error) { return f(), nil }

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	write := func(token string) {
		_ = os.WriteFile(file, []byte("[default]\naws_access_key_id=id\naws_secret_access_key=secret\naws_session_token="+token+"\n"), 0o600)
	}
	for name, value := range map[string]string{"SHARED_CREDENTIALS_FILE": file, "CONFIG_FILE": os.DevNull, "ACCESS_KEY_ID": "", "SECRET_ACCESS_KEY": "", "PROFILE": ""} {
		t.Setenv("AWS_"+name, value)
	}
	for _, client := range clients {
		config := standIn(t, client, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Amz-Security-Token") != "token-2" {
				write("token-2")
				refuse(http.StatusBadRequest, "ExpiredToken")(w, r, nil)
			}
		})
		config.AccessKeyID, config.SecretAccessKey = "", ""
		write("token-1")
		require.NoError(t, open(t, config).Put(t.Context(), "s3://data/a", nil), client)

		var asked atomic.Int32
		config.Credentials = keySource(func() storage.Credentials {
			return storage.Credentials{AccessKeyID: "id", SecretAccessKey: "secret", SessionToken: fmt.Sprint("token-", asked.Add(1))}
		})
		store := open(t, config)
		for range 2 {
			require.NoError(t, store.Put(t.Context(), "s3://data/a", nil), client)
		}
		require.EqualValues(t, 2, asked.Load())
	}
}

func TestDirectoryBucketsAreRefusedByName(t *testing.T) {
	config, _ := testenv.S3(t)
	err := open(t, config).Put(t.Context(), "s3://fast--use1-az4--x-s3/a", nil)
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	require.ErrorContains(t, err, "directory bucket")
}
