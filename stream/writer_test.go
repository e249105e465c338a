package stream_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/stream"
)

type event struct {
	N int `lakeql:"n"`
}

// recorder is a source that notes its loads. Each takes delay, and then fails with the next of failures.
type recorder struct {
	delay    time.Duration
	failures []error

	mu    sync.Mutex
	loads []lakeql.Load
	rows  [][]string
}

func (r *recorder) Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	read, err := recordstest.Read(ctx, rows.SourceOf(in), rows.Options{})
	select {
	case <-time.After(r.delay):
	case <-ctx.Done():
		return lakeql.Result{}, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loads, r.rows = append(r.loads, load), append(r.rows, read.Rows); len(r.failures) > 0 {
		err, r.failures = r.failures[0], r.failures[min(1, len(r.failures)-1):]
	}
	return lakeql.Result{RowsRejected: 2}, err
}

func (r *recorder) sizes() (sizes []int) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, batch := range r.rows {
		sizes = append(sizes, len(batch))
	}
	return sizes
}

func newWriter(t *testing.T, source stream.Source, options stream.Options) *stream.Writer[event] {
	writer, err := stream.NewWriter[event](t.Context(), source, lakeql.Load{Table: "events", Writer: "w", MaxBadRows: new(int64(3))}, options)
	require.NoError(t, err)
	return writer
}

func TestBatchesEndByTimeBySizeAndOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, ctx := &recorder{}, t.Context()
		var positions []string
		writer := newWriter(t, source, stream.Options{CommitEvery: time.Minute, BatchRows: 3, OnCommit: func(_ lakeql.Result, position string) {
			positions = append(positions, position)
		}})
		time.Sleep(time.Hour)
		require.NoError(t, writer.Write(ctx, "a", event{}))
		time.Sleep(59 * time.Second)
		require.NoError(t, writer.Write(ctx, "b"))
		require.Empty(t, source.sizes())
		time.Sleep(time.Second)
		require.Equal(t, []int{1}, source.sizes())

		require.NoError(t, writer.Write(ctx, "c", make([]event, 4)...))
		require.Equal(t, []int{1, 4}, source.sizes(), "the records of one call stay together")

		require.NoError(t, writer.Write(ctx, "", event{}, event{}))
		require.NoError(t, writer.Flush(ctx))
		require.NoError(t, writer.Flush(ctx))
		require.NoError(t, writer.Write(ctx, "d", event{}))
		require.NoError(t, writer.Close(ctx))
		require.NoError(t, writer.Close(ctx))
		require.Equal(t, []int{1, 4, 2, 1}, source.sizes())
		require.Equal(t, []string{"b", "c", "c", "d"}, positions)
		require.Equal(t, "d", source.loads[3].Position)
		require.Equal(t, []int64{3, 1, 0}, []int64{*source.loads[0].MaxBadRows, *source.loads[1].MaxBadRows, *source.loads[2].MaxBadRows})
		require.ErrorIs(t, writer.Write(ctx, "", event{}), lakeql.ErrConfig)
	})
}

func TestWriteWaitsForASlowSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &recorder{delay: time.Minute}
		writer := newWriter(t, source, stream.Options{BatchRows: 2})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for range 4 {
			require.NoError(t, writer.Write(ctx, "", event{}))
		}
		require.ErrorIs(t, writer.Write(ctx, "", event{}), lakeql.ErrTimeout)
		require.NoError(t, writer.Write(t.Context(), "", event{}))
		require.NoError(t, writer.Close(t.Context()))
		require.Equal(t, []int{2, 2, 1}, source.sizes())
	})
}

func TestConcurrentWritesEachLandOnce(t *testing.T) {
	source := &recorder{}
	writer := newWriter(t, source, stream.Options{BatchRows: 50, CommitEvery: time.Millisecond})
	var group errgroup.Group
	want := map[string]int{}
	for n := range 2000 {
		want[`{"n":`+strconv.Itoa(n)+`}`] = 1
		group.Go(func() error {
			if err := writer.Write(t.Context(), "", event{n}); err != nil || n%100 > 0 {
				return err
			}
			return writer.Flush(t.Context())
		})
	}
	require.NoError(t, group.Wait())
	require.NoError(t, writer.Close(t.Context()))
	got := map[string]int{}
	for _, row := range slices.Concat(source.rows...) {
		got[row]++
	}
	require.Equal(t, want, got)
}

var (
	lostReply = &lakeql.Error{Kind: lakeql.ErrOutcomeUnknown, LoadID: "first-try"}
	offline   = &lakeql.Error{Kind: lakeql.ErrNetwork}
)

func TestABatchWithAnUnknownOutcomeIsRepeatedUnderItsID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &recorder{failures: []error{offline, lostReply, offline, nil}}
		writer := newWriter(t, source, stream.Options{BatchRows: 1})
		require.NoError(t, errors.Join(writer.Write(t.Context(), "1", event{1}), writer.Write(t.Context(), "2", event{2}), writer.Close(t.Context())))
		var tries []string
		for i, load := range source.loads {
			tries = append(tries, fmt.Sprint(load.Position, source.rows[i], load.ID))
		}
		require.Equal(t, []string{`1[{"n":1}]`, `1[{"n":1}]`, `1[{"n":1}]first-try`, `1[{"n":1}]first-try`, `2[{"n":2}]`}, tries)
	})
}

func TestAFailureStopsTheWriter(t *testing.T) {
	for want, failures := range map[error][]error{
		lakeql.ErrValidation:     {&lakeql.Error{Kind: lakeql.ErrValidation}},
		lakeql.ErrNetwork:        {offline},
		lakeql.ErrOutcomeUnknown: {lostReply, offline},
	} {
		synctest.Test(t, func(t *testing.T) {
			source := &recorder{failures: failures, delay: time.Second}
			writer := newWriter(t, source, stream.Options{BatchRows: 1})
			require.NoError(t, writer.Write(t.Context(), "1", event{}))
			require.NoError(t, writer.Write(t.Context(), "2", event{}))
			require.ErrorIs(t, writer.Write(t.Context(), "3", event{}), want)
			require.ErrorIs(t, writer.Flush(t.Context()), want)
			require.ErrorIs(t, writer.Close(t.Context()), want)
			require.Equal(t, "1", source.loads[len(source.loads)-1].Position, "no later batch may commit its position")
		})
	}
}

func TestCloseGivesUpWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writer := newWriter(t, &recorder{delay: time.Hour}, stream.Options{})
		require.NoError(t, writer.Write(t.Context(), "", event{}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, writer.Close(ctx), lakeql.ErrCancelled)
	})
}

func TestOptionsOfAWholeLoadAreRefused(t *testing.T) {
	for _, load := range []lakeql.Load{
		{}, {Table: "t", ID: "x"}, {Table: "t", Once: true}, {Table: "t", Stage: true}, {Table: "t", MinRows: new(int64(1))},
		{Table: "t", Strategy: lakeql.FullLoad}, {Table: "t", Strategy: lakeql.ReplacePartitions},
	} {
		_, err := stream.NewWriter[event](t.Context(), &recorder{}, load, stream.Options{})
		require.ErrorIs(t, err, lakeql.ErrConfig, "%+v", load)
	}
	_, err := stream.NewWriter[string](t.Context(), &recorder{}, lakeql.Load{Table: "t"}, stream.Options{})
	require.ErrorIs(t, err, lakeql.ErrConfig)

	nameless, err := stream.NewWriter[event](t.Context(), &recorder{}, lakeql.Load{Table: "t"}, stream.Options{})
	require.NoError(t, err)
	require.ErrorContains(t, nameless.Write(t.Context(), "7", event{}), "Load.Writer")
	require.NoError(t, nameless.Close(t.Context()))
}
