package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/cmd/lakeql/internal/rejects"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func TestRejectsAreNeverLost(t *testing.T) {
	t.Run("disk", func(t *testing.T) { rejectsAreNeverLost(t, storage.Config{}, t.TempDir()) })
	t.Run("S3", func(t *testing.T) {
		config, folder := testenv.S3(t)
		rejectsAreNeverLost(t, config, folder)
	})
}

func rejectsAreNeverLost(t *testing.T, config storage.Config, folder string) {
	const runs, batches = 8, 3
	at := folder + "/bad.jsonl"
	open := func() (*rejects.File, error) { return rejects.Open(t.Context(), at, config, func(string) {}) }
	var group errgroup.Group
	for run := range runs {
		group.Go(func() error {
			file, err := open()
			for line := 0; line < batches && err == nil; line++ {
				_, _ = fmt.Fprintf(file, `{"file":"%d.csv","line":%d,"reason":"bad","record":{}}`+"\n", run, line)
				err = file.Flush()
			}
			if err != nil {
				return err
			}
			return file.Close()
		})
	}
	require.NoError(t, group.Wait())
	clean, err := open()
	require.NoError(t, err)
	require.NoError(t, clean.Clear())

	store, err := objstore.New(config)
	require.NoError(t, err)
	lines := map[string]bool{}
	for info, err := range store.List(t.Context(), folder) {
		require.NoError(t, err)
		require.NotEqual(t, at, info.Location)
		body, err := store.Get(t.Context(), info.Location)
		require.NoError(t, err)
		text, err := io.ReadAll(body)
		require.NoError(t, err)
		require.NoError(t, body.Close())
		for line := range strings.Lines(string(text)) {
			lines[line] = true
		}
	}
	require.Len(t, lines, runs*batches)

	require.NoError(t, store.Put(t.Context(), at, []byte(`{"file":"mine"}`)))
	_, err = open()
	require.ErrorIs(t, err, lakeql.ErrConfig)
}

func TestTheRejectsFileIsThisLoads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "in"), 0o700))
	for name, text := range map[string]string{"in/a.csv": "n\n1\nx\n", "in/b.csv": "n\n2\ny\n", "notes.txt": "mine\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	load := func(input, at string) int {
		p := command(t, dir, "load", input, "--table", "t", "--type", "n=long", "--on-bad-row", "skip", "--rejects", at)
		_ = p.Run()
		return p.ProcessState.ExitCode()
	}
	for _, at := range []string{"lake/catalog.db", "notes.txt", "in/a.csv", "in/bad.csv", "in"} {
		require.Equal(t, exitUsage, load("in", at), at)
		require.Equal(t, exitUsage, load("in/*.csv", at), at)
	}
	require.Zero(t, load("in/a.csv", "bad.jsonl"))
	require.Zero(t, load("in/b.csv", "bad.jsonl"))
	for pattern, want := range map[string]string{"bad.jsonl": `"value":"y"`, "bad.*.jsonl": `"value":"x"`} {
		names, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.Len(t, names, 1)
		text, err := os.ReadFile(names[0])
		require.NoError(t, err)
		require.Contains(t, string(text), want)
	}
}
