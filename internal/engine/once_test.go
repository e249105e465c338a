package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

const (
	inputA, rowA = "id,v\n1,a\n", `{"id":1,"v":"a"}`
	inputB, rowB = "id,v\n1,b\n", `{"id":1,"v":"b"}`
)

func (l lake) answers(want lakeql.Status, load lakeql.Load, content string) lakeql.Result {
	l.t.Helper()
	result := l.load(load, content)
	require.Equal(l.t, want, result.Status)
	return result
}

func (l lake) rollback() {
	_, err := l.Rollback(l.t.Context(), "t", lakeql.Rollback{})
	require.NoError(l.t, err)
}

func TestOnceSkipsOnlyTheLastLoad(t *testing.T) {
	for _, load := range []lakeql.Load{
		{Strategy: lakeql.FullLoad},
		{Strategy: lakeql.Upsert, Key: []string{"id"}},
		{Strategy: lakeql.ReplacePartitions, PartitionBy: partition.Spec{{Column: "id", Transform: partition.Identity}}},
	} {
		l := newLake(t)
		load.Once = true
		var printed []string
		for range 6 {
			l.answers(lakeql.Committed, load, inputB)
			id := l.answers(lakeql.Committed, load, inputA).LoadID
			require.Equal(t, id, l.answers(lakeql.AlreadyLoaded, load, inputA).LoadID)
			require.Equal(t, []string{rowA}, l.rows("t"))
			printed = append(printed, id)
		}
		// A printed id names its run, however late it comes back.
		l.answers(lakeql.Committed, load, inputB)
		for i, id := range printed {
			load.ID, load.Once = id, i%2 == 0
			l.answers(lakeql.AlreadyLoaded, load, inputA)
		}
		require.Equal(t, []string{rowB}, l.rows("t"))
	}
}

func TestOnceWithAnIDSkipsALateRetry(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.FullLoad, Once: true, ID: "daily"}
	l.load(load, inputA)
	l.load(load, inputB)
	l.answers(lakeql.AlreadyLoaded, load, inputA)
	require.Equal(t, []string{rowB}, l.rows("t"))
}

func TestOnceOnAPairFollowsRollbacksTwinsAndUpkeep(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.FullLoadAppend, Once: true}
	l.load(load, inputA)
	l.load(load, inputB)
	l.rollback()
	l.answers(lakeql.AlreadyLoaded, load, inputA)
	l.answers(lakeql.Committed, load, inputB)

	twin := meanwhile(load, func() {})
	l.answers(lakeql.Committed, twin, inputA)
	l.answers(lakeql.Committed, load, inputB)
	l.answers(lakeql.AlreadyLoaded, meanwhile(load, func() { l.load(twin, inputA) }), inputA)
	require.Len(t, l.rows("t_all"), 5)

	_, err := l.Alter(t.Context(), "t", lakeql.Alter{Types: types(t, "id=string")})
	require.NoError(t, err)
	_, err = l.Maintain(t.Context(), "t", lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration(0))})
	require.NoError(t, err)
	l.answers(lakeql.AlreadyLoaded, twin, inputA)

	// The same command finishes a run that has not reached T_latest.
	_, err = l.Drop(t.Context(), "t_latest", lakeql.Drop{})
	require.NoError(t, err)
	l.answers(lakeql.Committed, twin, inputA)
	require.Len(t, l.rows("t_all"), 5)
	require.Contains(t, l.rows("t_latest")[0], `"v":"a"`)
}

func TestTheKeyIsPartOfALoad(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, "a,b\n1,9\n9,2\n3,3\n")
	remove := lakeql.Load{Strategy: lakeql.Delete, Key: []string{"a"}, Once: true, ID: "run"}
	id := l.answers(lakeql.Committed, remove, "a,b\n1,2\n").LoadID
	remove.Key = []string{"b"}
	l.answers(lakeql.Committed, remove, "a,b\n1,2\n")
	require.Equal(t, []string{`{"a":3,"b":3}`}, l.rows("t"))
	remove.ID, remove.Once = id, false
	l.refuses(lakeql.ErrValidation, remove, "a,b\n1,2\n", "another input")

	// A remembered key is the same key.
	l.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"a"}, Once: true}, "a,b\n3,4\n")
	l.answers(lakeql.AlreadyLoaded, lakeql.Load{Strategy: lakeql.Upsert, Once: true}, "a,b\n3,4\n")
}

func TestAnotherReadingIsAnotherLoad(t *testing.T) {
	const content = "zip\n1234\n"
	l := newLake(t)
	full := lakeql.Load{Strategy: lakeql.FullLoad, Once: true}
	l.load(full, content)
	full.ResetSchema, full.Types = true, types(t, "zip=string")
	l.answers(lakeql.Committed, full, content)
	l.answers(lakeql.AlreadyLoaded, full, content)
	require.Equal(t, []string{`{"zip":"1234"}`}, l.rows("t"))

	l.load(lakeql.Load{ID: "x"}, content)
	l.refuses(lakeql.ErrValidation, lakeql.Load{ID: "x", Types: full.Types}, content, "way of reading")
}

func TestAnAppendIsRefusedInAReadingThatGivesOtherRows(t *testing.T) {
	l := newLake(t)
	strict := lakeql.Load{Once: true}
	lenient := lakeql.Load{Once: true, OnBadRow: lakeql.Skip, NewColumns: lakeql.Ignore, TruncateTimestamps: true}
	adding := lakeql.Load{Once: true, NewColumns: lakeql.Add}

	// A loop that stopped at a bad file may be run again with options that get it through.
	l.load(strict, "n\n1\n")
	l.answers(lakeql.AlreadyLoaded, lenient, "n\n1\n")
	l.answers(lakeql.AlreadyLoaded, adding, "n\n1\n")

	const wider = "n,m\n2,3\n"
	l.load(lenient, wider)
	l.answers(lakeql.AlreadyLoaded, lenient, wider)
	l.refuses(lakeql.ErrValidation, adding, wider, "lakeql rollback")
	l.rollback()
	l.answers(lakeql.Committed, adding, wider)
	l.answers(lakeql.AlreadyLoaded, adding, wider)
	require.ElementsMatch(t, []string{`{"n":1,"m":null}`, `{"n":2,"m":3}`}, l.rows("t"))

	checked := lakeql.Load{Once: true, OnBadRow: lakeql.Skip, Validations: []lakeql.Validation{{Field: "n", Rule: lakeql.RuleMax, Value: "5"}}}
	l.load(checked, "n\n5\n6\n")
	checked.Validations[0].Value = "9"
	l.refuses(lakeql.ErrValidation, checked, "n\n5\n6\n", "lakeql rollback")
}

func TestOnlyAnUpsertSetsTheKey(t *testing.T) {
	l := newLake(t)
	const orders = "id,user\n1,7\n2,7\n3,8\n"
	l.load(lakeql.Load{Key: []string{"user"}}, orders)
	l.load(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"user"}}, "user\n8\n")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Strategy: lakeql.Upsert}, "id,user\n1,7\n", "remembers none")

	l.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,user\n1,7\n")
	l.load(lakeql.Load{Key: []string{"user"}}, "id,user\n4,7\n")
	l.load(lakeql.Load{Strategy: lakeql.Upsert}, "id,user\n1,7\n")
	require.Len(t, l.rows("t"), 3)
}

func TestADeleteFromAPair(t *testing.T) {
	l := newLake(t)
	remove := lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id"}}
	l.refuses(lakeql.ErrNotFound, remove, "id\n1\n")
	version := lakeql.Load{Strategy: lakeql.FullLoadAppend}
	l.load(version, "id\n1\n2\n")
	l.load(version, "id\n1\n2\n3\n")
	counts := func() []int { return []int{len(l.rows("t_all")), len(l.rows("t_latest"))} }

	guarded := remove
	guarded.MaxShrinkPercent = new(10.0)
	l.refuses(lakeql.ErrValidation, guarded, "id\n1\n", "Load.MaxShrinkPercent")
	l.load(remove, "id\n1\n")
	require.Equal(t, []int{3, 2}, counts())
	l.rollback()
	require.Equal(t, []int{5, 3}, counts())

	// Of two that race, neither is lost.
	l.load(meanwhile(remove, func() { l.load(remove, "id\n1\n") }), "id\n2\n")
	require.Equal(t, []int{1, 1}, counts())
	l.load(version, "id\n1\n2\n")
	require.Equal(t, []int{3, 2}, counts())
}

func TestADeleteDoesNotOvertakeAnUnfinishedLoad(t *testing.T) {
	l := newLake(t)
	version := lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "x"}
	l.load(version, "id\n1\n2\n")
	_, err := l.Drop(t.Context(), "t_latest", lakeql.Drop{})
	require.NoError(t, err)
	l.load(lakeql.Load{Table: "t_latest"}, "id\n9\n")
	_, err = l.try(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id"}}, input.Stream(strings.NewReader("id\n1\n")))
	require.ErrorIs(t, err, lakeql.ErrConflict)
	require.Len(t, l.rows("t_all"), 2)
}

func TestATableAndAPairDoNotShareAName(t *testing.T) {
	single, pair := lakeql.Load{}, lakeql.Load{Strategy: lakeql.FullLoadAppend}
	for _, order := range [][]lakeql.Load{{single, pair}, {pair, single}} {
		l := newLake(t)
		l.load(order[0], inputA)
		l.refuses(lakeql.ErrConfig, order[1], inputA, "of the same name")
	}

	// A table that merely ends in _all is no pair, and those that stand side by side keep working.
	l := newLake(t)
	l.load(lakeql.Load{Table: "t_all"}, inputA)
	for _, load := range []lakeql.Load{single, pair, single} {
		l.answers(lakeql.Committed, load, inputA)
	}
}
