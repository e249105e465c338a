package iceberg

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// gate holds calls back until so many wait at once.
type gate struct {
	missing atomic.Int64
	open    chan struct{}
	jammed  atomic.Bool
}

func newGate(calls int64) *gate {
	g := &gate{open: make(chan struct{})}
	g.missing.Store(calls)
	return g
}

func (g *gate) pass(location string) {
	if !strings.HasSuffix(location, ".parquet") || g.jammed.Load() {
		return
	}
	if g.missing.Add(-1) == 0 {
		close(g.open)
	}
	select {
	case <-g.open:
	case <-time.After(30 * time.Second):
		g.jammed.Store(true)
	}
}

type gatedStore struct {
	storage.Store
	reads, writes *gate
}

func (s gatedStore) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	s.reads.pass(location)
	return s.Store.Get(ctx, location)
}

func (s gatedStore) Put(ctx context.Context, location string, data []byte) error {
	s.writes.pass(location)
	return s.Store.Put(ctx, location, data)
}

func TestSmallFilesAreReadAndWrittenManyAtOnce(t *testing.T) {
	t.Parallel()
	const files = 24
	r := newRig(t)
	r.load(r.partitionedBy("truncate(id, 2)"), numbered("id,v", "%d,7", 0, 2*files-1))
	evens := "id"
	for n := range files {
		evens += strings.TrimPrefix(numbered("id", "%d", 2*n, 2*n), "id")
	}
	for _, job := range []struct {
		name   string
		writes bool
		do     func(r *rig)
	}{
		{"delete", true, func(r *rig) { require.EqualValues(t, files, r.delete(evens)) }},
		{"scan", false, func(r *rig) { require.Len(t, r.sorted(), files) }},
		{"maintain", true, func(r *rig) { require.EqualValues(t, files, r.maintain(lakeql.Maintain{}).FilesWritten) }},
		{"alter", true, func(r *rig) { require.NoError(t, r.alter("v=string")) }},
	} {
		gated := openRig(t, r.config, r.table)
		store := gatedStore{Store: gated.lake.warehouse().store, reads: newGate(files), writes: newGate(files)}
		gated.lake.warehouse().store = store
		job.do(gated)
		require.False(t, store.reads.jammed.Load() || store.writes.jammed.Load(), job.name)
		require.LessOrEqual(t, store.reads.missing.Load(), int64(0), job.name)
		require.Equal(t, job.writes, store.writes.missing.Load() <= 0, job.name)
	}
}
