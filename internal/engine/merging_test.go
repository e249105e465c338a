package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func keyedBy(change func(*lakeql.Load)) lakeql.Load {
	load := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}
	change(&load)
	return load
}

var (
	changeFeed = keyedBy(func(l *lakeql.Load) { l.DeletedWhen, l.Exclude = "op = 'D'", []string{"op"} })
	byVersion  = keyedBy(func(l *lakeql.Load) { l.NewestBy = "v" })
	partially  = keyedBy(func(l *lakeql.Load) { l.Partial = true })
)

func (l lake) has(table string, rows ...string) {
	l.t.Helper()
	require.ElementsMatch(l.t, rows, l.rows(table))
}

func TestTheLastChangeOfAKeyWins(t *testing.T) {
	l := newLake(t)
	l.load(changeFeed, "id,n,op\n1,1,I\n2,2,I\n3,3,I\n9,,D\n")
	result := l.load(changeFeed, "id,n,op\n1,,D\n2,,D\n2,20,I\n3,30,U\n3,n/a,D\n4,4,\n")
	require.Equal(t, [2]int64{2, 3}, [2]int64{result.RowsWritten, result.RowsDeleted})
	l.has("t", `{"id":2,"n":20}`, `{"id":4,"n":4}`)
	l.refuses(lakeql.ErrValidation, changeFeed, "id,n,op\n,1,D\n", "a key cannot be null")
	l.refuses(lakeql.ErrValidation, changeFeed, "id,n,op\nx,y,D\n", `"x"`)
	l.refuses(lakeql.ErrConfig, keyedBy(func(l *lakeql.Load) { l.DeletedWhen = "kind = 'D'" }), "id,n\n1,1\n", "Load.DeletedWhen", "kind")
}

func TestAFeedNeedNotHaveADelete(t *testing.T) {
	l := newLake(t)
	load := keyedBy(func(l *lakeql.Load) { l.DeletedWhen, l.Exclude = "gone = true", []string{"gone"} })
	l.load(load, "id,gone\n1,\n2,\n")
	l.load(load, `{"id": 3}`)
	l.load(load, `{"id": 1, "gone": true}`)
	l.refuses(lakeql.ErrValidation, load, "id,gone\n2,perhaps\n", "is not a boolean")
	l.has("t", `{"id":2}`, `{"id":3}`)
}

func TestADeleteNeedsOnlyItsKey(t *testing.T) {
	l := newLake(t)
	load := changeFeed
	load.Columns = schema.Schema{{Name: "id", Type: schema.Type{Kind: schema.Long}}, {Name: "n", Type: schema.Type{Kind: schema.Long}, Required: true}}
	l.load(load, "id,n,op\n1,1,I\n2,2,I\n3,3,I\n")
	l.load(changeFeed, "id,op\n1,D\n")
	folder := t.TempDir()
	_, err := l.try(changeFeed, input.Files(write(t, folder, "a.csv", "id,op\n2,D\n"), write(t, folder, "b.csv", "id,n,op\n4,4,I\n")))
	require.NoError(t, err)
	l.refuses(lakeql.ErrValidation, changeFeed, "id,op\n3,D\n4,U\n", `"n"`)
	l.has("t", `{"id":3,"n":3}`, `{"id":4,"n":4}`)
}

func TestShuffledAndRepeatedUpdatesGiveTheSameTable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var updates []string
	for v := range 300 {
		updates = append(updates, fmt.Sprintf("%d,%g,%d\n", random.IntN(20), float64(v-150)/4, random.IntN(1000)))
	}
	l := newLake(t)
	l.load(keyedBy(func(l *lakeql.Load) { l.Table = "ordered" }), "id,v,n\n"+strings.Join(updates, ""))
	twice := slices.Concat(updates, updates)
	random.Shuffle(len(twice), func(i, j int) { twice[i], twice[j] = twice[j], twice[i] })
	for part := range slices.Chunk(twice, 75) {
		l.load(byVersion, "id,v,n\n"+strings.Join(part, ""))
	}
	l.has("t", l.rows("ordered")...)
}

func TestALateRowChangesNothing(t *testing.T) {
	l := newLake(t)
	load := changeFeed
	load.NewestBy = "v"
	l.load(load, "id,v,n,op\n1,5,1,U\n2,5,2,U\n3,5,3,U\n4,5,4,U\n")
	result := l.load(load, "id,v,n,op\n1,4,,D\n2,5,20,U\n3,7,,D\n3,6,30,U\n")
	require.Contains(t, result.Notices, "left out 1 row, as the table has a newer v for the key")
	l.load(lakeql.Load{Strategy: lakeql.Delete, NewestBy: "v"}, "id,v\n1,4\n4,5\n")
	l.has("t", `{"id":1,"v":5,"n":1}`, `{"id":2,"v":5,"n":20}`)

	// The table keeps nothing of a deleted key, so an older row brings it back.
	l.load(load, "id,v,n,op\n3,1,3,U\n")
	require.Contains(t, l.rows("t"), `{"id":3,"v":1,"n":3}`)
	l.refuses(lakeql.ErrValidation, load, "id,v,n,op\n1,,,D\n", "Load.NewestBy needs a value")
	l.refuses(lakeql.ErrConfig, keyedBy(func(l *lakeql.Load) { l.NewestBy = "w" }), "id,v,n\n1,1,1\n", `"w"`)
}

func TestVersionsAreNeverComparedAsTextUnasked(t *testing.T) {
	l, load := newLake(t), byVersion
	l.refuses(lakeql.ErrValidation, load, "id,v\n1,9\n1,10\n2,oops\n", "10 comes before 9")
	l.load(load, "id,v\n1,9\n")
	load.Evolve = true
	l.refuses(lakeql.ErrValidation, load, "id,v\n1,10\n2,oops\n", "is not a long")
	l.load(load, "id,v\n1,10\n")
	l.has("t", `{"id":1,"v":10}`)
}

func TestAPartialRowKeepsWhatItLacks(t *testing.T) {
	l := newLake(t)
	l.load(partially, `{"id": 1, "a": "x", "s": {"p": 1, "q": [1, 2]}}
{"id": 2, "a": "y", "s": {"p": 2, "q": [3]}}
{"id": 3, "a": "z", "s": {"p": 3, "q": []}}`)
	l.load(partially, `{"id": 1, "s": {"p": 10}}
{"id": 2, "a": null}
{"id": 3, "s": null}
{"id": 3, "s": {"p": 30}}
{"id": 4, "a": "new"}
{"id": 4, "s": {}}`)
	l.has("t", `{"id":1,"a":"x","s":{"p":10,"q":[1,2]}}`, `{"id":2,"a":null,"s":{"p":2,"q":[3]}}`,
		`{"id":3,"a":"z","s":{"p":30,"q":null}}`, `{"id":4,"a":"new","s":{"p":null,"q":null}}`)
}

func TestAPartialRowKeepsWhatIsLeftOut(t *testing.T) {
	l := newLake(t)
	l.load(partially, "id,a,b\n1,1,1\n2,2,2\n")
	load := partially
	load.Exclude, load.Renames = []string{"b"}, map[string]string{"x": "a"}
	l.load(load, `{"id": 1, "x": null, "b": 5}`)
	load.Where = "b > 5"
	l.load(load, "id,x,b\n1,6,5\n2,7,7\n")
	l.has("t", `{"id":1,"a":null,"b":1}`, `{"id":2,"a":7,"b":2}`)
}

func TestEveryKindOfInputCanBePartial(t *testing.T) {
	type onlyA struct {
		ID int64 `json:"id"`
		A  int64 `json:"a"`
	}
	folder := t.TempDir()
	for name, in := range map[string]lakeql.Input{
		"files":   input.Files(write(t, folder, "a.csv", "id,a\n1,5\n"), write(t, folder, "b.csv", "id,b\n2,\n")),
		"maps":    input.Slice([]map[string]any{{"id": 1, "a": 5}, {"id": 2, "b": nil}}),
		"structs": input.Slice([]onlyA{{1, 5}}),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			l.load(partially, "id,a,b\n1,1,1\n2,2,2\n")
			result, err := l.try(partially, in)
			require.NoError(t, err)
			require.Empty(t, result.Notices)
			second := map[bool]string{true: `{"id":2,"a":2,"b":2}`, false: `{"id":2,"a":2,"b":null}`}[name == "structs"]
			l.has("t", `{"id":1,"a":5,"b":1}`, second)
		})
	}
}

func TestAPartialRowCannotLeaveARequiredColumnNull(t *testing.T) {
	l := newLake(t)
	load := partially
	long := schema.Type{Kind: schema.Long}
	load.Columns = schema.Schema{{Name: "id", Type: long}, {Name: "a", Type: long, Required: true}, {Name: "b", Type: long}}
	l.load(load, "id,a,b\n1,1,1\n")
	load = partially
	load.NewColumns = lakeql.Add
	l.load(load, "id,c\n1,3\n")
	l.has("t", `{"id":1,"a":1,"b":1,"c":3}`)
	l.refuses(lakeql.ErrValidation, partially, "id,b\n2,2\n", `key "2" lacks column "a"`)
	l.refuses(lakeql.ErrValidation, partially, `{"id": 1, "a": null}`, "required")
}

func TestRacingPartialRowsLoseNothing(t *testing.T) {
	l := newLake(t)
	l.load(partially, "id,c0,c1,c2,c3,c4,c5\n1,0,0,0,0,0,0\n")
	failures := make([]error, 6)
	var writers sync.WaitGroup
	for i := range failures {
		// A stream cannot be read again, so the merge must go on from its spool.
		in := input.Stream(strings.NewReader(fmt.Sprintf("id,c%d\n1,7\n", i)))
		writers.Go(func() { _, failures[i] = l.try(partially, in) })
	}
	writers.Wait()
	require.Equal(t, make([]error, 6), failures)
	l.has("t", `{"id":1,"c0":7,"c1":7,"c2":7,"c3":7,"c4":7,"c5":7}`)
}

func TestANestedKeyCannotBeNull(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"user.id", "user.realm"}, NewestBy: "source.at"}
	l.load(load, `{"user": {"id": 1, "realm": "a"}, "source": {"at": 2}}
{"user": {"id": 1, "realm": "b"}, "source": {"at": 2}}`)
	l.load(load, `{"user": {"id": 1, "realm": "a"}, "source": {"at": 1}}
{"user": {"id": 1, "realm": "b"}, "source": {"at": 3}}`)
	l.has("t", `{"user":{"id":1,"realm":"a"},"source":{"at":2}}`, `{"user":{"id":1,"realm":"b"},"source":{"at":3}}`)
	l.refuses(lakeql.ErrValidation, load, `{"user": {"id": 1}, "source": {"at": 2}}`, `"user.realm": a key cannot be null`)
	l.refuses(lakeql.ErrValidation, load, `{"user": null, "source": {"at": 2}}`, "a key cannot be null")
}

func TestADryRunCountsTheRowsThatWouldGo(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{PartitionBy: partition.Spec{{Column: "v", Transform: partition.Identity}}}, "id,v\n1,1\n1,1\n2,1\n3,2\n4,\n")
	for want, load := range map[int64]lakeql.Load{
		0: {}, 5: {Strategy: lakeql.FullLoad}, 3: {Strategy: lakeql.Delete, Key: []string{"id"}}, 2: byVersion,
	} {
		load.DryRun = true
		require.Equal(t, want, l.load(load, "id,v\n1,1\n3,1\n").RowsDeleted, load.Strategy)
	}
	partitions := lakeql.Load{Strategy: lakeql.ReplacePartitions, DryRun: true}
	require.EqualValues(t, 4, l.load(partitions, "id,v\n7,1\n8,\n").RowsDeleted)
	partitions.MaxShrinkPercent = new(10.0)
	l.refuses(lakeql.ErrValidation, partitions, "id,v\n7,1\n", "would shrink")
	require.Len(t, l.rows("t"), 5)
}

func TestMergeOptionsArePartOfALoadsIdentity(t *testing.T) {
	l := newLake(t)
	l.load(keyedBy(func(l *lakeql.Load) { l.ID = "one" }), "id,v\n1,1\n")
	for _, load := range []lakeql.Load{byVersion, partially, keyedBy(func(l *lakeql.Load) { l.DeletedWhen = "v = 1" })} {
		load.ID = "one"
		l.refuses(lakeql.ErrValidation, load, "id,v\n1,1\n", "was used for another")
	}
}

func TestTablePropertiesAreForNewTables(t *testing.T) {
	l := newLake(t)
	load := keyedBy(func(l *lakeql.Load) { l.TableProperties = map[string]string{"write.data.path": t.TempDir()} })
	l.load(load, "id\n1\n")
	written, err := os.ReadDir(load.TableProperties["write.data.path"])
	require.NoError(t, err)
	require.Len(t, written, 1)
	load.TableProperties = map[string]string{"lakeql.journal": "{}"}
	l.refuses(lakeql.ErrConfig, load, "id\n1\n", "lakeql.journal")
}

func TestAMisspeltWriteModeIsRefused(t *testing.T) {
	load := lakeql.Load{TableProperties: map[string]string{"write.merge.mode": "copy_on_write"}}
	newLake(t).refuses(lakeql.ErrConfig, load, "id\n1\n", "copy-on-write or merge-on-read")
}
