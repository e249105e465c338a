package iceberg

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func TestLoadsGetThroughAStoreThatDropsStallsAndRefuses(t *testing.T) {
	for _, client := range []storage.Client{storage.S3, storage.MinIO} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			direct := openRig(t, sharedLake(t), "t")
			var mu sync.Mutex
			random, met := rand.New(rand.NewPCG(1, 2)), map[int]int{}
			config := direct.config
			config.Storage.Client, config.Storage.Timeout = client, time.Second
			config.Storage.Endpoint = proxy(t, config.Storage.Endpoint, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
				mu.Lock()
				fault := random.IntN(20)
				met[fault]++
				mu.Unlock()
				switch fault {
				case 0:
					panic(http.ErrAbortHandler)
				case 1:
					pass.ServeHTTP(httptest.NewRecorder(), r)
					panic(http.ErrAbortHandler)
				case 2:
					_, _ = io.Copy(io.Discard, r.Body)
					<-r.Context().Done()
				case 3:
					w.WriteHeader(http.StatusServiceUnavailable)
				default:
					pass.ServeHTTP(w, r)
				}
			})
			r := openRig(t, config, "t")
			loads := inSoak(8, 3)
			for n := range loads {
				r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, fmt.Sprint("id ", n))
			}
			require.Equal(t, numbered("id", "%d", 0, loads-1), direct.of("t_all").rows())
			require.Equal(t, fmt.Sprint("id ", loads-1), direct.rows())
			mu.Lock()
			defer mu.Unlock()
			for fault := range 4 {
				require.NotZero(t, met[fault], "fault %d", fault)
			}
		})
	}
}

// From each write of a load in turn, the disk takes no more.
func TestAFullDiskChangesNothing(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	for room := 0; ; room++ {
		var mu sync.Mutex
		writes := 0
		_, err := r.through(func(op string, do func() error) error {
			if op == "put" || op == "close" {
				mu.Lock()
				writes++
				full := writes > room
				mu.Unlock()
				if full {
					return syscall.ENOSPC
				}
			}
			return do()
		}).tryLoad(lakeql.Load{Strategy: lakeql.FullLoad}, "id 2")
		if err == nil {
			require.Greater(t, room, 3)
			break
		}
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.False(t, errors.Is(err, lakeql.ErrOutcomeUnknown))
		require.Equal(t, "id 1", r.rows())
		r.requireNoOrphans()
	}
	require.Equal(t, "id 2", r.rows())
}
