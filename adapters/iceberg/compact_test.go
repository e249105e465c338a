package iceberg

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestManySmallLoadsEndAsOneFile(t *testing.T) {
	r, loads := rigWithoutUpkeep(t), 60
	if testenv.Soak() {
		loads = 1000
	}
	for n := 1; n <= loads; n++ {
		r.load(lakeql.Load{ID: fmt.Sprint(n)}, fmt.Sprint("id ", n))
	}
	upkeep := lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration), DryRun: true}
	planned := r.maintain(upkeep)
	require.Equal(t, loads, r.onDisk())

	upkeep.DryRun = false
	for _, result := range []lakeql.MaintainResult{planned, r.maintain(upkeep)} {
		require.Equal(t, [2]int64{int64(loads), 1}, [2]int64{result.FilesCompacted, result.FilesWritten})
	}
	require.Equal(t, 1, r.onDisk())
	require.Equal(t, numbered("id", "%d", 1, loads), r.rows())
	history, err := r.lake.History(t.Context(), r.table)
	require.NoError(t, err)
	require.Len(t, history, 1)
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "1"}, "id 1").Status)
	require.Zero(t, r.maintain(upkeep).FilesCompacted)
}

func TestCompactionKeepsOrderAroundLargeFiles(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), TableProperties: map[string]string{"write.target-file-size-bytes": "20000"}}, "t")
	var large strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&large, " %d,%s", 100+n, rand.Text())
	}
	for _, rows := range []string{" 1,a", " 2,b 3,c", large.String(), " 4,d", " 5,e"} {
		r.append("id,v" + rows)
	}
	r.delete("id 2")
	before := r.rows()
	require.EqualValues(t, 4, r.maintain(lakeql.Maintain{}).FilesCompacted)
	r.requireFiles(3, 0)
	require.Equal(t, before, r.rows())
}

func TestCompactionKeepsPartitions(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("p"), `id,p 1,a 2,a 3, 4,"" 5,null`)
	r.upsert(`id,p 1, 6,"" 7,null`)
	before := r.sorted()
	r.maintain(lakeql.Maintain{})
	r.requireFiles(4, 0)
	require.Equal(t, before, r.sorted())
	require.EqualValues(t, 2, r.load(lakeql.Load{Strategy: lakeql.ReplacePartitions}, `id,p 8,""`).RowsDeleted)
}

func TestCompactionBesideRunningLoads(t *testing.T) {
	for name, c := range map[string]struct {
		other func(r *rig)
		rows  string
		files int
	}{
		"an append":          {func(r *rig) { r.append("id,v 4,x") }, "id,v 1,a 2,a 3,a 4,x", 2},
		"new deletes":        {func(r *rig) { r.upsert("id,v 1,x") }, "id,v 2,a 3,a 1,x", 1},
		"a file went":        {func(r *rig) { r.delete("id 3") }, "id,v 1,a 2,a", 1},
		"a full load":        {func(r *rig) { r.load(lakeql.Load{Strategy: lakeql.FullLoad}, "id,v 9,x") }, "id,v 9,x", 1},
		"another compaction": {func(r *rig) { r.maintain(lakeql.Maintain{}) }, "id,v 1,a 2,a 3,a", 1},
		"an alter":           {func(r *rig) { require.NoError(r, r.alter("id=decimal(2,1)")) }, "id,v 1.0,a 2.0,a 3.0,a", 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.append("id,v 1,a 2,a")
			r.append("id,v 3,a")
			r.racing(func() { c.other(r) }).maintain(lakeql.Maintain{})
			require.Equal(t, c.rows, r.rows())
			r.requireFiles(c.files, 0)
			r.maintain(lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration)})
			require.Equal(t, 1, r.onDisk(), "what a lost race wrote is deleted")
		})
	}
}

func TestRetention(t *testing.T) {
	for column, layout := range map[string]string{"at": time.RFC3339, "local": "2006-01-02T15:04:05", "day": time.DateOnly} {
		r := newRig(t)
		ago := func(days int) string { return time.Now().UTC().AddDate(0, 0, -days).Format(layout) }
		r.append(fmt.Sprintf("id,%s 1,%s 2,%s", column, ago(200), ago(100)))
		r.append(fmt.Sprintf("id,%s 3,%s 4,%s", column, ago(91), ago(89)))
		r.append(fmt.Sprintf("id,%s 5,%s 6,", column, ago(300)))
		// A file that is old as a whole is dropped unread.
		data, _ := r.files()
		require.NoError(t, os.WriteFile(strings.TrimPrefix(data[0].FilePath(), "file://"), nil, 0o600))

		retention := lakeql.Maintain{DeleteOlderThan: 90 * 24 * time.Hour, TimeColumn: column, DryRun: true}
		require.EqualValues(t, 4, r.maintain(retention).RowsDeleted)
		r.requireFiles(3, 0)
		retention.DryRun = false
		require.EqualValues(t, 4, r.maintain(retention).RowsDeleted)
		require.Regexp(t, `^id,\w+ 4,\S+ 6,$`, r.rows())
		r.requireFiles(1, 0)
		require.Zero(t, r.maintain(retention).RowsDeleted)
	}
}

func TestRetentionByLoadTime(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	for _, column := range []string{"", "id", "nope"} {
		_, err := r.lake.Maintain(t.Context(), r.table, lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: column})
		require.ErrorIs(t, err, lakeql.ErrConfig)
	}
	r = r.of("stamped")
	r.load(lakeql.Load{LoadedAt: true}, "id 1 2")
	require.Zero(t, r.maintain(lakeql.Maintain{DeleteOlderThan: time.Hour}).RowsDeleted)
	require.EqualValues(t, 2, r.maintain(lakeql.Maintain{DeleteOlderThan: time.Microsecond}).RowsDeleted)
	require.Equal(t, "id", r.rows())
}
