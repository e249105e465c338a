package iceberg

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestKeyedLoadsCountEachRowOnceAndDropEmptiedFiles(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a 2,a 2,again 3,a")
	require.EqualValues(t, 2, r.upsert("id,v 2,b 4,b"))
	r.requireFiles(2, 1)
	require.EqualValues(t, 1, r.upsert("id,v 2,c"))
	require.Equal(t, "id,v 1,a 3,a 4,b 2,c", r.rows())
	require.EqualValues(t, 0, r.delete("id 9"))

	require.EqualValues(t, 3, r.delete("id 1 3 4"))
	require.Equal(t, "id,v 2,c", r.rows())
	r.requireFiles(1, 0)
}

func TestUpsertOfManyRowsOnACompositeKey(t *testing.T) {
	r := newRig(t)
	r.append(numbered("a,b,v", "k%[1]d,%[1]d,old", 1, 100_000))
	result := r.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"a", "b"}, Memory: 64 << 20}, numbered("a,b,v", "k%[1]d,%[1]d,new", 50_001, 150_000)+" k1,2,new")
	require.Equal(t, [2]int64{100_001, 50_000}, [2]int64{result.RowsWritten, result.RowsDeleted})
	rows := r.rows()
	require.Equal(t, [2]int{50_000, 100_001}, [2]int{strings.Count(rows, "old"), strings.Count(rows, "new")})
}

func TestUpsertedKeyMovesToAnotherPartition(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("country"), "id,country 1,DE 2,DE 3, 4, 5,FR")
	require.EqualValues(t, 3, r.upsert("id,country 1,FR 3,DE 5,"))
	require.Equal(t, []string{"1,FR", "2,DE", "3,DE", "4,", "5,"}, r.sorted())
}

func TestLastRowOfAKeyInSeveralFilesWins(t *testing.T) {
	r, folder := newRig(t), t.TempDir()
	var paths []string
	for _, name := range []string{"c", "a", "b"} {
		paths = append(paths, filepath.Join(folder, name+".csv"))
		require.NoError(t, os.WriteFile(paths[len(paths)-1], fmt.Appendf(nil, "id,v\n1,early\n1,%s\n", name), 0o600))
	}
	_, err := r.lake.Load(t.Context(), lakeql.Load{Table: r.table, Strategy: lakeql.Upsert, Key: []string{"id"}}, input.Files(paths...))
	require.NoError(t, err)
	require.Equal(t, "id,v 1,b", r.rows())
}

func TestNullKeyIsABadRow(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a ,kept")
	upsert := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}
	_, err := r.tryLoad(upsert, "id,v 1,b ,x")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	upsert.OnBadRow = lakeql.Skip
	require.EqualValues(t, 1, r.load(upsert, "id,v 1,b ,x").RowsRejected)
	require.Equal(t, "id,v ,kept 1,b", r.rows())
}

func TestKeysAndPartitionsOfEveryType(t *testing.T) {
	long := strings.Repeat("é", 5000)
	for text, values := range map[string][2]string{
		"boolean": {"true", "false"}, "int": {"-7", "7"}, "long": {"-1", "9007199254740993"}, "float": {"NaN", "1.5"}, "double": {"-2.5", "NaN"},
		"decimal(4,2)": {"-1.50", "1.50"}, "decimal(38,18)": {"-1.000000000000000001", "1.000000000000000000"},
		"date": {"1969-12-31", "2025-01-01"}, "time": {"00:00:01", "23:00:00"}, "timestamp": {"1969-12-31T23:59:59", "2025-01-01T00:00:00"},
		"timestamptz": {"1969-12-31T23:59:59Z", "2025-01-01T00:00:00Z"}, "string": {long + "a", long + "b"},
		"uuid": {"ff000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"},
	} {
		r := newRig(t)
		kind, err := schema.ParseType(text)
		require.NoError(t, err)
		load := r.partitionedBy("id")
		if load.Types = map[string]schema.Type{"id": kind}; text == "string" {
			load.PartitionBy = nil
		}
		r.load(load, fmt.Sprintf("id,v %[1]s,a %[1]s,b %[2]s,c", values[0], values[1]))
		require.EqualValues(t, 1, r.load(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id", "v"}}, "id,v "+values[0]+",a").RowsDeleted, text)
		want := []string{values[0] + ",b", values[1] + ",c"}
		require.ElementsMatch(t, want, r.sorted(), text)
		r.maintain(lakeql.Maintain{})
		require.ElementsMatch(t, want, r.sorted(), text)
		require.EqualValues(t, 2, r.delete("id "+values[0]+" "+values[1]), text)
	}
}

func TestUpsertMatchesAgainAfterALostRace(t *testing.T) {
	for name, c := range map[string]struct {
		other   func(r *rig)
		deleted int64
		rows    string
	}{
		"a new file holds its key": {func(r *rig) { r.append("id,v 1,other") }, 2, "id,v 2,a 3,a 4,a 1,new"},
		"a new file does not":      {func(r *rig) { r.append("id,v 5,other") }, 1, "id,v 2,a 3,a 4,a 5,other 1,new"},
		"its file was compacted":   {func(r *rig) { r.maintain(lakeql.Maintain{}) }, 1, "id,v 2,a 3,a 4,a 1,new"},
		"its row was deleted":      {func(r *rig) { r.delete("id 1") }, 0, "id,v 2,a 3,a 4,a 1,new"},
		"the other rows were":      {func(r *rig) { r.delete("id 2 3") }, 1, "id,v 4,a 1,new"},
		"its key was upserted":     {func(r *rig) { r.upsert("id,v 1,other") }, 1, "id,v 2,a 3,a 4,a 1,new"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.append("id,v 1,a 2,a 3,a")
			r.append("id,v 4,a")
			loser := r.racing(func() { c.other(r) })
			require.Equal(t, c.deleted, loser.upsert("id,v 1,new"))
			require.Equal(t, c.rows, r.rows())
		})
	}
}

func TestRefusedUpsertLeavesNoDeleteFile(t *testing.T) {
	r := newRig(t)
	r.append("id 1 2 3")
	_, err := r.tryLoad(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id"}, MaxShrinkPercent: new(10.0)}, "id 1 2")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.Equal(t, 1, r.onDisk())
}

func TestStagedUpsertsMatchAtPublish(t *testing.T) {
	r := newRig(t)
	r.append("id,v 1,a 2,a")
	for id, rows := range map[string]string{"x": "id,v 1,x 3,x 4,x", "y": "id,v 3,y"} {
		r.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Stage: true, ID: id}, rows)
	}
	r.append("id,v 4,later")
	_, err := r.lake.Publish(t.Context(), r.table, lakeql.Publish{IDs: []string{"x", "y"}})
	require.NoError(t, err)
	require.Equal(t, []string{"1,x", "2,a", "3,y", "4,x"}, r.sorted())
}
