package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func onDay(day int, load lakeql.Load) lakeql.Load {
	load.LoadedAtTime = time.Date(2025, time.January, day, 0, 0, 0, 0, time.UTC)
	return load
}

func scd2(missing lakeql.Policy) lakeql.Load {
	return lakeql.Load{Strategy: lakeql.SCD2, Key: []string{"id"}, MissingKeys: missing}
}

// version spells a row of a history, whose end is 0 while it is current.
func version(id int, v string, from, to int) string {
	end := "null"
	if to > 0 {
		end = fmt.Sprintf(`"2025-01-%02dT00:00:00Z"`, to)
	}
	return fmt.Sprintf(`{"id":%d,"v":%s,"_valid_from":"2025-01-%02dT00:00:00Z","_valid_to":%s}`, id, v, from, end)
}

// customers is the snapshot of a day: two of 200 change, and two are deleted.
func customers(day int) string {
	var text strings.Builder
	text.WriteString("id,v\n")
	for id := range 200 {
		changed := id == 7 && day >= 10 || id == 8 && day >= 20
		if deleted := id == 50 && day >= 15 || id == 51 && day >= 25; !deleted {
			fmt.Fprintf(&text, "%d,%t\n", id, changed)
		}
	}
	return text.String()
}

func TestThirtySnapshotsGiveOneVersionForEachChange(t *testing.T) {
	l := newLake(t)
	l.load(onDay(1, scd2(lakeql.Close)), customers(1))
	for day := 2; day <= 30; day++ {
		l.load(onDay(day, lakeql.Load{Strategy: lakeql.SCD2}), customers(day))
	}
	rows := l.rows("t")
	require.Len(t, rows, 202)
	require.Subset(t, rows, []string{version(0, "false", 1, 0), version(7, "false", 1, 10), version(7, "true", 10, 0), version(51, "false", 1, 25)})
	l.refuses(lakeql.ErrValidation, onDay(29, scd2("")), customers(1), "oldest first")
}

func TestBackfillsInAnyOrderGiveTheSamePair(t *testing.T) {
	l := newLake(t)
	load := lakeql.Load{Strategy: lakeql.FullLoadAppend, Once: true}
	var all, latest []string
	for day := 1; day <= 30; day++ {
		latest = nil
		for _, line := range strings.Fields(customers(day))[1:] {
			id, v, _ := strings.Cut(line, ",")
			latest = append(latest, fmt.Sprintf(`{"id":%s,"v":%s,"_loaded_at":"2025-01-%02dT00:00:00Z"}`, id, v, day))
		}
		all = append(all, latest...)
	}
	days, failures := rand.New(rand.NewPCG(3, 4)).Perm(30), make([]error, 30)
	var writers sync.WaitGroup
	for writer := range 3 {
		writers.Go(func() {
			for _, day := range days[10*writer:][:10] {
				_, failures[day] = l.try(onDay(day+1, load), l.text(customers(day+1)))
			}
		})
	}
	writers.Wait()
	require.Equal(t, make([]error, 30), failures)
	require.Equal(t, lakeql.AlreadyLoaded, l.load(onDay(3, load), customers(3)).Status)
	require.Equal(t, sortedRows(all), sortedRows(l.rows("t_all")))
	require.Equal(t, latest, l.rows("t_latest"))
}

func TestABackfillFollowsRollbacksAndDeletes(t *testing.T) {
	l := newLake(t)
	pair := lakeql.Load{Strategy: lakeql.FullLoadAppend}
	l.load(onDay(2, pair), "id\n2\n")
	l.load(onDay(9, pair), "id\n9\n")
	require.Equal(t, []string{"default.t_latest stays as it is, since it has a newer load"}, l.load(onDay(1, pair), "id\n1\n").Notices)
	for _, left := range []int{2, 1} {
		_, err := l.Rollback(t.Context(), "t", lakeql.Rollback{})
		require.NoError(t, err)
		require.Len(t, l.rows("t_all"), left)
	}
	l.load(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"id"}}, "id\n7\n")
	l.load(onDay(3, pair), "id\n3\n")
	l.has("t_latest", `{"id":3,"_loaded_at":"2025-01-03T00:00:00Z"}`)
}

func TestABackfillFollowsTheRemovalOfAWrongOne(t *testing.T) {
	l, pair := newLake(t), lakeql.Load{Strategy: lakeql.FullLoadAppend}
	l.load(onDay(2, pair), "id\n2\n")
	l.load(onDay(30, pair), "id\n3\n")
	_, err := l.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "id = 3"})
	require.NoError(t, err)
	l.load(onDay(1, pair), "id\n1\n")
	l.has("t_latest")
	l.load(onDay(3, pair), "id\n3\n")
	l.has("t_latest", `{"id":3,"_loaded_at":"2025-01-03T00:00:00Z"}`)
}

func TestAKeysLastRowInAHistoryIsItsNewest(t *testing.T) {
	l := newLake(t)
	l.load(onDay(1, scd2(lakeql.Keep)), "id,v\n1,1\n")
	l.load(onDay(2, scd2(lakeql.Keep)), "id,v\n1,2\n")
	require.Equal(t, []string{version(1, "1", 1, 2), version(1, "2", 2, 0)}, l.rows("t"))
}

func TestALargeHistoryIsFoldedInShares(t *testing.T) {
	snapshot := func(first, day int) string {
		var text strings.Builder
		for id := first; id < first+20_000; id++ {
			fmt.Fprintf(&text, "%d,%d\n", id, id%2*day)
		}
		return "id,v\n" + text.String()
	}
	l := newLake(t)
	l.load(onDay(1, scd2(lakeql.Close)), snapshot(0, 1))
	l.load(onDay(2, scd2(lakeql.Close)), snapshot(5000, 2))
	var want []string
	for id := range 25_000 {
		v, stays := id%2, id >= 5000 && id%2 == 0
		if id < 20_000 && stays {
			want = append(want, version(id, "0", 1, 0))
			continue
		}
		if id < 20_000 {
			want = append(want, version(id, fmt.Sprint(v), 1, 2))
		}
		if id >= 5000 {
			want = append(want, version(id, fmt.Sprint(2*v), 2, 0))
		}
	}
	require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(l.rows("t"))))
}

func TestAHistoryOfChanges(t *testing.T) {
	l := newLake(t)
	load := scd2(lakeql.Keep)
	load.DeletedWhen, load.Exclude = "op = 'D'", []string{"op"}
	l.load(onDay(1, load), "id,v,op\n1,1,U\n2,2,U\n3,,U\n9,,D\n")
	result := l.load(onDay(2, load), "id,v,op\n1,10,U\n2,,D\n3,,U\n")
	require.Equal(t, [2]int64{1, 2}, [2]int64{result.RowsWritten, result.RowsDeleted})
	l.load(onDay(3, load), "id,v,op\n2,2,U\n4,4,U\n5,5,U\n")
	// A load with the same time corrects the one before.
	l.load(onDay(3, load), "id,v,op\n4,40,U\n5,,D\n")
	l.has("t", version(1, "1", 1, 2), version(1, "10", 2, 0), version(2, "2", 1, 2), version(2, "2", 3, 0), version(3, "null", 1, 0), version(4, "40", 3, 0))

	// The other policy holds for one load.
	require.EqualValues(t, 3, l.load(onDay(4, scd2(lakeql.Close)), "id,v\n1,10\n").RowsDeleted)
	require.Zero(t, l.load(onDay(5, scd2("")), "id,v\n6,6\n").RowsDeleted)
}

func TestACorrectionLeavesNoTraceOfTheWrongLoad(t *testing.T) {
	l := newLake(t)
	l.load(onDay(1, scd2(lakeql.Close)), "id,v\n1,1\n2,2\n3,3\n4,4\n5,5\n")
	l.load(onDay(2, scd2("")), "id,v\n1,10\n3,30\n6,6\n")
	load := onDay(2, scd2(""))
	load.MaxShrinkPercent = new(0.0)
	for range 2 {
		l.load(load, "id,v\n1,1\n2,2\n3,31\n4,40\n")
		l.has("t", version(1, "1", 1, 0), version(2, "2", 1, 0), version(3, "3", 1, 2), version(3, "31", 2, 0),
			version(4, "4", 1, 2), version(4, "40", 2, 0), version(5, "5", 1, 2))
	}
}

func TestATimeInTheFutureGetsANotice(t *testing.T) {
	l := newLake(t)
	require.Empty(t, l.load(lakeql.Load{LoadedAtTime: time.Now().Add(time.Hour)}, "id\n1\n").Notices)
	require.Contains(t, fmt.Sprint(l.load(lakeql.Load{LoadedAtTime: time.Now().AddDate(9, 0, 0), DryRun: true}, "id\n1\n").Notices), "in the future")
}

func TestAHistoryRefusesWhatWouldDamageIt(t *testing.T) {
	l := newLake(t)
	l.refuses(lakeql.ErrConfig, scd2(""), "id,v\n1,1\n", "Load.MissingKeys")
	l.refuses(lakeql.ErrValidation, scd2(lakeql.Close), "id,_valid_to\n1,\n", "which scd2 fills")
	l.load(scd2(lakeql.Close), "id,v\n1,1\n2,2\n")
	l.refuses(lakeql.ErrValidation, scd2(""), "id,v\n", "would close every key")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Strategy: lakeql.SCD2, Key: []string{"v"}}, "id,v\n1,1\n", "cannot change")
	l.refuses(lakeql.ErrConfig, partially, "id,v\n1,1\n", "every version")
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "id,v\n1,1\n", "_valid_from")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: lakeql.SCD2, MaxShrinkPercent: new(10.0)}, "id,v\n1,1\n", "would shrink by 50%")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Strategy: lakeql.SCD2, NewFilesOnly: true}, "id,v\n1,1\n", "every other key")
	require.EqualValues(t, 2, l.load(lakeql.Load{Strategy: lakeql.SCD2, AllowEmpty: true}, "id,v\n").RowsDeleted)

	l.load(lakeql.Load{Table: "plain"}, "id,v\n1,1\n")
	load := scd2(lakeql.Keep)
	load.Table = "plain"
	l.refuses(lakeql.ErrConfig, load, "id,v\n1,1\n", "cannot keep their versions")
}

func TestUnchangedValuesOfEveryShapeMakeNoVersion(t *testing.T) {
	l := newLake(t)
	load := scd2(lakeql.Close)
	load.LoadedAt, load.Types = true, types(t, "f=double", "m=map<string, long>")
	l.load(load, `{"id": 1, "f": "NaN", "m": {"a": 1, "b": 2}, "l": [{"x": null}]}
{"id": 2, "f": 0.0, "m": {}, "l": []}
{"id": 3, "f": 1, "m": {}, "l": []}`)
	result := l.load(load, `{"id": 1, "f": "NaN", "m": {"b": 2, "a": 1}, "l": [{"x": null}]}
{"id": 2, "f": -0.0, "m": {}, "l": []}
{"id": 3, "f": 1, "m": {}, "l": null}`)
	require.EqualValues(t, 2, result.RowsWritten)
}
