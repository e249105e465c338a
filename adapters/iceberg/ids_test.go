package iceberg

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// rememberIDs gives a table's journal the ids of many loads whose snapshots have gone, without loading.
func rememberIDs(ctx context.Context, lake *Lake, name, prefix string, count int) error {
	commitRecords := make([]driver.CommitRecord, count)
	for i := range commitRecords {
		commitRecords[i] = driver.CommitRecord{ID: fmt.Sprint(prefix, i), Digest: fmt.Sprintf("v1:%032x", i), Strategy: lakeql.Append, Rows: 1, LoadedAt: time.Unix(1e9, 0).UTC()}
	}
	// The second commit moves them out of the head.
	for _, commitRecords := range [][]driver.CommitRecord{commitRecords, nil} {
		tables, err := lake.lookup(ctx, name)
		if err != nil {
			return err
		}
		t, files := tables[0], object.Batch{}
		head, _, err := t.journal.Next(ctx, journal.Commit{Mark: t.mark(), CommitRecords: commitRecords}, files)
		if err != nil {
			return err
		}
		if err := lake.warehouse().put(ctx, files); err != nil {
			return err
		}
		update := itable.NewSetPropertiesUpdate(ice.Properties{journal.Property: head})
		if _, err := lake.warehouse().catalog.Commit(ctx, &catalog.Swap{Name: t.name, Base: t.version(), Updates: []itable.Update{update}, Mark: t.mark()}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) remember(prefix string, count int) {
	r.Helper()
	require.NoError(r, rememberIDs(r.Context(), r.lake, r.table, prefix, count))
}

func TestOldIDsCountUntilTheyAreRolledBack(t *testing.T) {
	r := newRig(t)
	first := r.load(lakeql.Load{ID: "first"}, "id 1").Tables[0].Snapshot
	r.foreign(itable.NewSetSnapshotRefUpdate("audit", first, itable.TagRef, 0, 0, 0))
	r.load(lakeql.Load{ID: "second <é>"}, "id 2")
	r.append("id 3")
	r.foreignExpiry()
	for round := range 8 {
		r.remember(fmt.Sprint(round, "-"), 1000)
	}
	r.maintain(lakeql.Maintain{MinAge: new(time.Duration)})
	for n := range 200 {
		require.True(t, r.remembers(fmt.Sprint(n%8, "-", n)))
		require.False(t, r.remembers(fmt.Sprint("9-", n)))
	}
	require.True(t, r.remembers("second <é>"))
	r.rollback(first)
	require.Equal(t, []bool{true, false}, []bool{r.remembers("first"), r.remembers("second <é>")})
	require.Contains(t, r.handle().properties()[journal.Property], `"version":2`, "which an older lakeql refuses")
}

func TestDamagedIDsAreForgottenOnlyOnRequest(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.remember("", 2000)
	var leaf, text string
	for _, file := range r.stored("/ids-") {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		if !strings.Contains(string(data), "ids-") {
			leaf, text = file, string(data)
		}
	}
	// The file loses its last line, and is still valid JSON.
	end := strings.LastIndex(text, `{"id":"`)
	id := strings.Split(text[end:], `"`)[3]
	require.NoError(t, os.WriteFile(leaf, []byte(text[:end]), 0o600))
	_, err := r.tryLoad(lakeql.Load{ID: id}, "id 1")
	require.ErrorContains(t, err, "Maintain.ForgetDamaged")
	_, err = r.lake.Maintain(t.Context(), "t", keepNothing)
	require.ErrorContains(t, err, "Maintain.ForgetDamaged")

	r.maintain(lakeql.Maintain{ForgetDamaged: true})
	require.False(t, r.remembers(id))
	for n := range 100 {
		require.Equal(t, !strings.Contains(text, fmt.Sprintf(`"id":"%d"`, n)), r.remembers(fmt.Sprint(n)))
	}
}

// BenchmarkLoadAmongIDs times small loads into tables that remember ten ids and a million. The two
// take turns, and the index gets the ids that leave the archive.
func BenchmarkLoadAmongIDs(b *testing.B) {
	counts := []int{10, 1_000_000}
	var lakes []*Lake
	for _, count := range counts {
		lake, err := Open(b.Context(), Config{Location: b.TempDir()})
		require.NoError(b, err)
		b.Cleanup(func() { require.NoError(b, lake.Close()) })
		require.NoError(b, smallLoad(b, lake, 0))
		require.NoError(b, rememberIDs(b.Context(), lake, "t", "old-", count-1))
		lakes = append(lakes, lake)
	}
	var spent [2]time.Duration
	for n := int64(1); b.Loop(); n++ {
		for i, lake := range lakes {
			start := time.Now()
			require.NoError(b, smallLoad(b, lake, n))
			spent[i] += time.Since(start)
		}
	}
	for i, count := range counts {
		b.ReportMetric(spent[i].Seconds()*1000/float64(b.N), fmt.Sprintf("ms/load-among-%d", count))
	}
}
