package iceberg

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestEveryFileHasEncodingsThatEveryEngineReads(t *testing.T) {
	r := newRig(t)
	r.append(numbered("id,url,at,kind", "%d,https://example.org/%[1]d,2025-01-01T00:00:00.%06[1]d,a", 1, 3000))
	r.delete(numbered("id", "%d", 100, 400))
	r.requireFiles(1, 1)
	data, deletes := r.files()
	r.maintain(lakeql.Maintain{})
	r.requireFiles(1, 0)
	compacted, _ := r.files()

	var paths []string
	for _, file := range []manifest.File{data[0], deletes[0], compacted[0]} {
		paths = append(paths, strings.TrimPrefix(file.FilePath(), "file://"))
	}
	testenv.RequirePortable(t, paths...)
}

func TestRewriteAllWritesEveryFileAnew(t *testing.T) {
	// At this target size no file is small, so a plain compaction leaves them all.
	r := openRig(t, Config{Location: t.TempDir(), TableProperties: map[string]string{"write.target-file-size-bytes": "100"}}, "t")
	r.load(lakeql.Load{ID: "first", PartitionBy: r.partitionedBy("p").PartitionBy}, "id,p 1,a 2,b")
	r.append("id,p 3,a")
	rows := r.sorted()
	old, _ := r.files()
	require.Zero(t, r.maintain(lakeql.Maintain{}).FilesCompacted)

	require.EqualValues(t, len(old), r.maintain(lakeql.Maintain{RewriteAll: true, DryRun: true}).FilesCompacted)
	require.Equal(t, len(old), r.onDisk())
	require.EqualValues(t, len(old), r.maintain(lakeql.Maintain{RewriteAll: true}).FilesCompacted)
	now, _ := r.files()
	for _, path := range manifest.Paths(now) {
		require.NotContains(t, manifest.Paths(old), path)
	}
	require.Equal(t, rows, r.sorted())
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "first"}, "id,p 1,a 2,b").Status)
}

func TestRewriteAllBesideAnUpsert(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a 2,a")
	r.racing(func() { r.upsert("id,v 1,x") }).maintain(lakeql.Maintain{RewriteAll: true})
	require.Equal(t, "id,v 2,a 1,x", r.rows())
	r.requireFiles(1, 0)
}
