package iceberg

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestManySmallLoadsKeepTheMetadataBounded(t *testing.T) {
	t.Parallel()
	r, loads, more := newRig(t), inSoak(1000, 120), inSoak(150, 5)
	for n := range loads {
		r.load(lakeql.Load{ID: fmt.Sprint(n)}, fmt.Sprint("id ", n))
	}
	table := r.handle()
	require.LessOrEqual(t, len(table.meta.Snapshots()), 100)
	manifests, err := table.manifests.List(t.Context(), table.current())
	require.NoError(t, err)
	require.Less(t, len(manifests), 48)
	// All is within the hour of grace, so the first version can still be read.
	require.Len(t, r.stored(".metadata.json"), int(table.meta.LastSequenceNumber()))
	require.Len(t, r.stored("snap-"), int(table.meta.LastSequenceNumber()))
	r.requireNoOrphans()
	age(t, readerGrace, r.stored("trash")...)
	r.maintain(lakeql.Maintain{})
	require.LessOrEqual(t, len(r.stored(".metadata.json")), 23)
	kept := len(r.stored("metadata/")) + len(r.stored("_lakeql/"))
	t.Logf("%d files of metadata after %d loads", kept, loads)
	require.Less(t, kept, 400)
	table = r.handle()
	info, err := os.Stat(strings.TrimPrefix(table.pointer, "file://"))
	require.NoError(t, err)
	require.Less(t, info.Size(), int64(100_000))
	require.Equal(t, numbered("id", "%d", 0, loads-1), r.rows())
	r.requireNoOrphans()

	r.maintain(lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration)})
	require.Len(t, r.stored(".parquet"), 1)
	require.Len(t, r.handle().meta.Snapshots(), 1)
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "0"}, "id 0").Status)
	require.Equal(t, fmt.Sprint(loads), r.pyiceberg(`print(len(t.scan().to_arrow()))`))

	// Each id counts on a second round, whatever came since. Generated ones age out.
	generated := r.append("id 0").LoadID
	for n := loads; n < loads+more; n++ {
		r.load(lakeql.Load{ID: fmt.Sprint(n)}, fmt.Sprint("id ", n))
	}
	r.load(lakeql.Load{Writer: "w", Position: "99"}, "id 0")
	r.maintain(keepNothing)
	require.True(t, r.remembers(generated))
	r.remember("filler-", 1000)
	require.False(t, r.remembers(generated))
	for n := range loads + more {
		require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: fmt.Sprint(n)}, fmt.Sprint("id ", n)).Status)
	}
	require.EqualValues(t, loads+more+2, r.describe().Rows)
	require.Equal(t, "99", r.position("w"))
}

func smallLoad(b *testing.B, lake *Lake, n int64) error {
	text := strings.ReplaceAll(numbered("id,name", "%d,row", 1, 100), " ", "\n")
	_, err := lake.Load(b.Context(), lakeql.Load{Table: "t", ID: fmt.Sprint("load-", n)}, input.Stream(strings.NewReader(text)))
	return err
}

// BenchmarkThousandLoads times each of 1,000 small loads. One opens the lake for each, as the command
// does, and the other keeps it open. It reports the median of the 21 loads around the 11th, and of
// the last 21, and the mean of the last 100, which has the commits that merge and expire.
func BenchmarkThousandLoads(b *testing.B) {
	for _, mode := range []string{"reopened", "open"} {
		b.Run(mode, func(b *testing.B) {
			var times []float64
			for b.Loop() {
				config := Config{Location: b.TempDir()}
				lake, err := Open(b.Context(), config)
				require.NoError(b, err)
				times = nil
				for n := range int64(1000) {
					start := time.Now()
					require.NoError(b, smallLoad(b, lake, n))
					if mode == "reopened" {
						require.NoError(b, lake.Close())
						lake, err = Open(b.Context(), config)
						require.NoError(b, err)
					}
					times = append(times, time.Since(start).Seconds()*1000)
				}
				require.NoError(b, lake.Close())
			}
			median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
			var sum float64
			for _, t := range times[900:] {
				sum += t
			}
			b.ReportMetric(median(times[:21]), "ms/first")
			b.ReportMetric(median(times[979:]), "ms/last")
			b.ReportMetric(sum/100, "ms/mean-of-last-100")
		})
	}
}

// BenchmarkThreeWriters reports the time that a load takes in each fifth of 10,000, from three
// writers that each have their own Lake, and so race as processes do.
func BenchmarkThreeWriters(b *testing.B) {
	for b.Loop() {
		config := Config{Location: b.TempDir()}
		for fifth := range int64(5) {
			var next atomic.Int64
			var writers errgroup.Group
			start := time.Now()
			for range 3 {
				writers.Go(func() error {
					lake, err := Open(b.Context(), config)
					if err != nil {
						return err
					}
					for n := next.Add(1); n <= 2000 && err == nil; n = next.Add(1) {
						err = smallLoad(b, lake, fifth*2000+n)
					}
					return errors.Join(err, lake.Close())
				})
			}
			require.NoError(b, writers.Wait())
			b.ReportMetric(time.Since(start).Seconds()*1000/2000, fmt.Sprintf("ms/load-in-fifth-%d", fifth+1))
		}
	}
}
