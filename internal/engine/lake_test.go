package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// lake is an embedded lake, whose loads go to table "t" unless they name another.
type lake struct {
	*iceberg.Lake
	t      *testing.T
	folder string
}

func newLake(t *testing.T) lake {
	folder := t.TempDir()
	opened, err := iceberg.Open(t.Context(), iceberg.Config{Location: folder})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return lake{opened, t, folder}
}

func write(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// text returns a file of CSV, or of JSON Lines if it starts with a brace.
func (l lake) text(content string) lakeql.Input {
	name := "in.csv"
	if strings.HasPrefix(content, "{") {
		name = "in.jsonl"
	}
	return input.Files(write(l.t, l.t.TempDir(), name, content))
}

func (l lake) try(load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	if load.Table == "" {
		load.Table = "t"
	}
	return l.Load(l.t.Context(), load, in)
}

func (l lake) load(load lakeql.Load, content string) lakeql.Result {
	l.t.Helper()
	result, err := l.try(load, l.text(content))
	require.NoError(l.t, err)
	return result
}

// refuses requires a load to fail with this kind and these words, and to leave no file behind.
func (l lake) refuses(kind error, load lakeql.Load, content string, words ...string) {
	l.t.Helper()
	before := l.dataFiles()
	_, err := l.try(load, l.text(content))
	require.ErrorIs(l.t, err, kind)
	for _, word := range words {
		require.ErrorContains(l.t, err, word)
	}
	require.Equal(l.t, before, l.dataFiles())
}

func (l lake) dataFiles() (paths []string) {
	require.NoError(l.t, filepath.WalkDir(l.folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "catalog.db") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// rows returns a table's rows as JSON objects.
func (l lake) rows(table string) (rows []string) {
	l.t.Helper()
	reader, err := l.Scan(l.t.Context(), table, lakeql.Scan{})
	require.NoError(l.t, err)
	defer reader.Release()
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			rows = append(rows, string(render.Row(nil, reader.RecordBatch(), row)))
		}
	}
	require.NoError(l.t, reader.Err())
	return rows
}

func types(t *testing.T, pairs ...string) map[string]schema.Type {
	parsed := map[string]schema.Type{}
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		var err error
		parsed[name], err = schema.ParseType(text)
		require.NoError(t, err)
	}
	return parsed
}
