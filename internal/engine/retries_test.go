package engine_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestOnceSkipsARetryAndLoadsACorrection(t *testing.T) {
	l := newLake(t)
	once := lakeql.Load{Once: true, ID: "daily"}
	first := l.load(once, "n\n1\n")
	require.True(t, strings.HasPrefix(first.LoadID, "daily-"), first.LoadID)
	require.Equal(t, lakeql.AlreadyLoaded, l.load(once, "n\n1\n").Status)

	// The same bytes from a pipe, and the printed id with or without Once, are the same load.
	piped, err := l.try(once, input.Stream(strings.NewReader("n\n1\n")))
	require.NoError(t, err)
	require.Equal(t, lakeql.AlreadyLoaded, piped.Status)
	require.Equal(t, lakeql.AlreadyLoaded, l.load(lakeql.Load{ID: first.LoadID}, "n\n1\n").Status)
	require.Equal(t, lakeql.AlreadyLoaded, l.load(lakeql.Load{ID: first.LoadID, Once: true}, "n\n1\n").Status)

	require.Equal(t, lakeql.Committed, l.load(once, "n\n2\n").Status)
	require.Equal(t, []string{`{"n":1}`, `{"n":2}`}, l.rows("t"))
}

// Stored digests must match the same input in every later version.
func TestTheDigestDoesNotChange(t *testing.T) {
	require.Equal(t, "once-819c00291a97b1a5b9934eb235996789", newLake(t).load(lakeql.Load{Once: true}, "n\n1\n").LoadID)
}

func TestAnIDBelongsToOneStrategy(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{ID: "x"}, "n\n1\n")
	l.refuses(lakeql.ErrValidation, lakeql.Load{ID: "x", Strategy: lakeql.FullLoad}, "n\n1\n", `"x"`, "Load.Once")
}

// meanwhile runs a function between a load's last row and its commit, once.
func meanwhile(load lakeql.Load, do func()) lakeql.Load {
	load.OnBadRow, load.Rejects = lakeql.Skip, flusher{io.Discard, sync.OnceFunc(do)}
	return load
}

type flusher struct {
	io.Writer
	do func()
}

func (f flusher) Flush() error {
	f.do()
	return nil
}

func TestTheLoserOfARaceToCreateFollowsTheWinner(t *testing.T) {
	l := newLake(t)
	l.load(meanwhile(lakeql.Load{}, func() { l.load(lakeql.Load{}, "b,a\nx,1.5\n") }), "a,b\n2,3\n")
	require.Equal(t, []string{`{"b":"x","a":1.5}`, `{"b":"3","a":2.0}`}, l.rows("t"))
}

func TestATwinThatCommitsFirstMakesTheLoadAlreadyLoaded(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "x"}
	require.Equal(t, lakeql.AlreadyLoaded, l.load(meanwhile(load, func() { l.load(load, "n\n1\n") }), "n\n1\n").Status)
	require.Len(t, l.rows("t_all"), 1)
	require.Equal(t, l.rows("t_all"), l.rows("t_latest"))
}

func TestARetryFinishesLatestWithTheTimeThatAllHas(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "x"}
	l.load(load, "n\n1\n")
	_, err := l.Drop(t.Context(), "t_latest", lakeql.Drop{})
	require.NoError(t, err)

	l.refuses(lakeql.ErrValidation, load, "n\n2\n", "another input")
	require.Equal(t, lakeql.Committed, l.load(load, "n\n1\n").Status)
	require.Len(t, l.rows("t_all"), 1)
	require.Equal(t, l.rows("t_all"), l.rows("t_latest"))
}

func TestACancelledLoadLeavesNothing(t *testing.T) {
	l := newLake(t)
	ctx, cancel := context.WithCancel(t.Context())
	result, err := l.Load(ctx, meanwhile(lakeql.Load{Table: "t"}, cancel), l.text("n\n1\n"))
	require.ErrorIs(t, err, lakeql.ErrCancelled)
	require.NotEmpty(t, result.LoadID)
	require.Empty(t, l.dataFiles())
}

func TestNewFilesOnlyLoadsEachFileOnce(t *testing.T) {
	l, folder := newLake(t), t.TempDir()
	scheduled := func(load lakeql.Load) lakeql.Result {
		load.NewFilesOnly = true
		result, err := l.try(load, input.Files(folder))
		require.NoError(t, err)
		return result
	}
	require.Equal(t, lakeql.NothingToDo, scheduled(lakeql.Load{}).Status)
	write(t, folder, "a.csv", "n\n1\n")
	write(t, folder, "b.csv", "n\n2\n")
	require.EqualValues(t, 2, scheduled(lakeql.Load{}).RowsWritten)

	// A racing run takes c.csv, which leaves this one nothing.
	write(t, folder, "c.csv", "n\n3\n")
	require.Equal(t, lakeql.NothingToDo, scheduled(meanwhile(lakeql.Load{}, func() { scheduled(lakeql.Load{}) })).Status)

	later := time.Now().Add(time.Hour)
	require.NoError(t, os.Chtimes(filepath.Join(folder, "a.csv"), later, later))
	require.NoError(t, os.Chtimes(write(t, folder, "b.csv", "n\n9\n"), later, later))
	result := scheduled(lakeql.Load{ChangedFiles: lakeql.Skip})
	require.Equal(t, lakeql.NothingToDo, result.Status)
	require.Len(t, result.ChangedFiles, 1)
	require.Equal(t, "b.csv", filepath.Base(result.ChangedFiles[0]))
	require.Equal(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`}, l.rows("t"))
}

func TestOnceTakesANewFileWithTheBytesOfAnOldOne(t *testing.T) {
	l, folder := newLake(t), t.TempDir()
	for _, step := range []struct {
		file   string
		status lakeql.Status
	}{{"a.csv", lakeql.Committed}, {"b.csv", lakeql.Committed}, {"b.csv", lakeql.NothingToDo}} {
		write(t, folder, step.file, "n\n1\n")
		result, err := l.try(lakeql.Load{NewFilesOnly: true, Once: true}, input.Files(folder))
		require.NoError(t, err)
		require.Equal(t, step.status, result.Status)
	}
	require.Len(t, l.rows("t"), 2)
}
