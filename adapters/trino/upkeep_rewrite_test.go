package trino

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestRewriteAllIsDoneByTheLakeOrRefused(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	r.must(lakeql.Load{}, "id\n1\n")
	before := r.query(`SELECT "$path" FROM ~.t`)

	_, err := r.Maintain(t.Context(), "t", lakeql.Maintain{RewriteAll: true, Engine: lakeql.EngineTrino})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	r.settings.Lake = nil
	_, err = r.reopen().Maintain(t.Context(), "t", lakeql.Maintain{RewriteAll: true})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)

	require.EqualValues(t, 1, must(r.Maintain(t.Context(), "t", lakeql.Maintain{RewriteAll: true})).FilesCompacted)
	after := r.query(`SELECT "$path" FROM ~.t WHERE id = 1`)
	require.Len(t, after, 1)
	require.NotEqual(t, before, after)
}

func TestHiveFilesHaveEncodingsThatEveryEngineReads(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	text := "id,url\n"
	for id := range 100 {
		text += fmt.Sprintf("%d,https://example.org/%[1]d\n", id)
	}
	r.must(lakeql.Load{}, text)
	require.Equal(t, []string{"4950|100"}, r.query("SELECT sum(id), count(DISTINCT url) FROM ~.t"))

	body := must(r.cluster.store.Get(t.Context(), r.query(`SELECT DISTINCT "$path" FROM ~.t`)[0]))
	path := filepath.Join(t.TempDir(), "rows.parquet")
	require.NoError(t, os.WriteFile(path, must(io.ReadAll(body)), 0o600))
	require.NoError(t, body.Close())
	testenv.RequirePortable(t, path)

	_, err := r.Maintain(t.Context(), "t", lakeql.Maintain{RewriteAll: true})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	r.exec("CREATE TABLE ~.copy WITH (format = 'PARQUET') AS SELECT * FROM ~.t") // the remedy
	require.Equal(t, r.query("SELECT * FROM ~.t"), r.query("SELECT * FROM ~.copy"))
}
