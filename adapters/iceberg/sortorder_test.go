package iceberg

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func (r *rig) sortedBy(text string) lakeql.Load {
	order, err := partition.ParseOrder(text)
	require.NoError(r, err)
	return lakeql.Load{SortBy: order}
}

func (r *rig) sortBy(text string, rewrite bool) {
	r.Helper()
	_, err := r.lake.Alter(r.Context(), r.table, lakeql.Alter{SortBy: new(r.sortedBy(text).SortBy), Rewrite: rewrite})
	require.NoError(r, err)
}

// requireOrder checks what describe shows, and the order's id on each data file.
func (r *rig) requireOrder(text string, ids ...int) {
	r.Helper()
	info, err := r.lake.Describe(r.Context(), r.table)
	require.NoError(r, err)
	require.Equal(r, text, info.SortOrder.String())
	var got []int
	data, _ := r.files()
	for _, file := range data {
		got = append(got, valueOf(file.SortOrderID()))
	}
	require.ElementsMatch(r, ids, got)
}

func TestEveryWriterFollowsTheSortOrder(t *testing.T) {
	r := newRig(t)
	r.load(r.sortedBy("V desc, id"), "id,v 3,a 2,b 4, 1,a")
	require.Equal(t, "id,v 2,b 1,a 3,a 4,", r.rows())
	r.upsert("id,v 1,c 5,d 1,e")
	require.Equal(t, "id,v 2,b 3,a 4, 1,e 5,d", r.rows())
	r.maintain(lakeql.Maintain{})
	require.Equal(t, "id,v 1,e 5,d 2,b 3,a 4,", r.rows())
	r.requireOrder("v desc, id", 1)

	r.sortBy("", false)
	r.append("id,v 7,x 6,y")
	r.requireOrder("", 1, 0)
	require.Contains(t, strings.Join(r.load(r.sortedBy("id desc"), "id,v 8,p 10,q").Notices, ""), "from now on")
	r.requireOrder("id desc", 1, 0, 2)
	r.sortBy("id", true)
	require.Equal(t, "id,v 1,e 2,b 3,a 4, 5,d 6,y 7,x 8,p 10,q", r.rows())
	r.requireOrder("id", 3, 3, 3)

	require.NoError(t, r.alter("id=string", "id>code"))
	require.Equal(t, "code,v 1,e 2,b 3,a 4, 5,d 6,y 7,x 10,q 8,p", r.rows())
	r.requireOrder("code", 4, 4, 4)
	r.sortBy("v, code desc", false)
	_, err := r.lake.Alter(t.Context(), r.table, lakeql.Alter{Drop: []string{"v"}})
	require.NoError(t, err)
	r.requireOrder("code desc", 4, 4, 4)
}

func TestCopiesOnWriteAndBothTablesOfAPairAreSorted(t *testing.T) {
	r := newRig(t)
	r.load(lakeql.Load{TableProperties: map[string]string{mergeModeKey: copyOnWrite}}, "id,v 3,a 2,b 1,c")
	r.sortBy("id", false)
	r.upsert("id,v 4,d 2,e")
	require.Equal(t, "id,v 1,c 3,a 2,e 4,d", r.rows())
	r.requireOrder("id", 1, 1)

	pair := r.sortedBy("id")
	pair.Strategy = lakeql.FullLoadAppend
	r.of("p").load(pair, "id 2 1")
	for _, name := range []string{"p_all", "p_latest"} {
		require.Equal(t, "id 1 2", r.of(name).rows())
		r.of(name).requireOrder("id", 1)
	}
}

func TestAStagedLoadIsPublishedInTheOrderThatTheTableHasThen(t *testing.T) {
	r := newRig(t)
	r.load(r.sortedBy("id"), "id 1")
	r.load(lakeql.Load{Stage: true, ID: "a"}, "id 3 2")
	r.load(lakeql.Load{Stage: true, ID: "b"}, "id 4 6 5")
	r.publish("a")
	r.sortBy("id desc", false)
	r.publish("b")
	require.Equal(t, "id 1 2 3 6 5 4", r.rows())
	r.requireOrder("id desc", 1, 1, 2)

	staged := r.sortedBy("id")
	staged.Stage = true
	_, err := r.tryLoad(staged, "id 7")
	require.ErrorContains(t, err, "cannot change the sort order")
}

func TestAnOrderThatDoesNotFitIsRefused(t *testing.T) {
	r := newRig(t)
	for order, reason := range map[string]string{"nope": "no such column", "tags": "holds no single value", "tags.element": "no such column", "day(id)": "has type long"} {
		_, err := r.tryLoad(r.sortedBy(order), `{"id":1,"tags":["a"]}`)
		require.ErrorIs(t, err, lakeql.ErrConfig)
		require.ErrorContains(t, err, reason)
	}
}

func TestTheLatestRowOfASortedTableIsRightOrRefused(t *testing.T) {
	byID := lakeql.Scan{LatestBy: []string{"id"}}
	requireRefused := func(r *rig) {
		t.Helper()
		_, err := r.lake.Scan(t.Context(), r.table, byID)
		require.ErrorContains(t, err, "hides which row of a key was loaded last")
	}
	r := newRig(t)
	r.load(r.sortedBy("id"), "id,v 2,z 1,y 2,x")
	r.append("id,v 1,b 1,a")
	r.maintain(lakeql.Maintain{})
	require.Equal(t, "id,v 1,a 2,x", r.scan(byID))

	timed := r.of("timed")
	load := r.sortedBy("v")
	load.LoadedAt = true
	timed.load(load, "id,v,n 1,z,1 1,y,2 2,m,3 2,m,4")
	requireRefused(timed)
	timed.append("id,v,n 1,a,5")
	timed.maintain(lakeql.Maintain{})
	require.Equal(t, "id,v,n 1,a,5 2,m,4", timed.scan(byID))

	plain := r.of("plain")
	plain.append("id,v 1,z 1,y 2,x")
	plain.load(r.sortedBy("v"), "id,v 2,a")
	require.Equal(t, "id,v 1,y 2,a", plain.scan(byID))
	plain.maintain(lakeql.Maintain{})
	requireRefused(plain)
	plain.sortBy("", false)
	plain.maintain(lakeql.Maintain{RewriteAll: true})
	requireRefused(plain)
	plain.append("id,v 1,b 2,c")
	require.Equal(t, "id,v 1,b 2,c", plain.scan(byID))
}

func TestAKeyThatUpkeepMovedPastAnotherPartitionIsRefused(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("p"), "id,p,v 1,0,1")
	r.append("id,p,v 1,1,2")
	target := r.of("copy")
	upsert := func(load lakeql.Load) error {
		load.Table, load.Strategy, load.Key = target.table, lakeql.Upsert, []string{"id"}
		_, err := r.lake.Load(t.Context(), load, r.lake.Input(lakeql.From{Table: r.table}))
		return err
	}
	require.NoError(t, upsert(lakeql.Load{}))
	require.Equal(t, "id,p,v 1,1,2", target.rows())
	for range foldInterval - 2 {
		r.append("id,p,v 2,0,3")
	}
	require.ErrorContains(t, upsert(lakeql.Load{}), "hides which row of a key was loaded last")
	require.NoError(t, upsert(lakeql.Load{Where: "id = 2"}))
	require.NoError(t, upsert(lakeql.Load{NewestBy: "v"}))
	require.ElementsMatch(t, strings.Fields("id,p,v 1,1,2 2,0,3"), strings.Fields(target.rows()))

	_, err := r.lake.Alter(t.Context(), r.table, lakeql.Alter{PartitionBy: &partition.Spec{}})
	require.NoError(t, err)
	byID := lakeql.Scan{LatestBy: []string{"id"}}
	_, err = r.lake.Scan(t.Context(), r.table, byID)
	require.ErrorContains(t, err, "hides which row of a key was loaded last")
	r.append("id,p,v 1,2,4")
	require.Equal(t, "id,p,v 2,0,3 1,2,4", r.scan(byID))
}

func TestNewestByHoldsInASortedTable(t *testing.T) {
	r := newRig(t)
	load := r.sortedBy("at desc")
	load.Strategy, load.Key, load.NewestBy = lakeql.Upsert, []string{"id"}, "at"
	r.load(load, "id,at,v 1,5,a 2,1,b 1,4,c 2,1,d")
	r.load(load, "id,at,v 1,3,e 3,9,f")
	r.maintain(lakeql.Maintain{})
	require.Equal(t, "id,at,v 3,9,f 1,5,a 2,1,d", r.rows())
}

func TestValuesSortAsIcebergSays(t *testing.T) {
	r := newRig(t)
	for name, ascending := range map[string]string{
		"double":        "-Infinity -1.5 -0 0 1e-300 2 Infinity NaN",
		"float":         "-1.5 -0 0 2 NaN",
		"long":          "-9223372036854775808 -256 -1 0 255 256 9223372036854775807",
		"decimal(30,1)": "-99999999999999999999999.5 -0.1 0.0 0.1 18446744073709551616.0",
		"string":        "B a a! ab é \uffee 😀",
		"uuid":          "00000000-0000-0000-0000-000000000001 7fffffff-0000-0000-0000-000000000000 80000000-0000-0000-0000-000000000000",
		"boolean":       "false true",
		"date":          "1969-12-31 1970-01-01 2025-01-01",
	} {
		kind, err := schema.ParseType(name)
		require.NoError(t, err)
		table, values := r.of(string(kind.Kind)), strings.Fields(ascending)
		text, want := "n,v", "n"
		for i, value := range values {
			text += " " + string(rune('a'+i)) + "," + value
			want += " " + string(rune('a'+len(values)-1-i))
		}
		load := r.sortedBy("v desc nulls first")
		load.Types = map[string]schema.Type{"v": kind}
		table.load(load, text+" z,")
		require.Equal(t, strings.Replace(want, " ", " z ", 1), table.scan(lakeql.Scan{Select: []string{"n"}}), name)
	}
}

func TestLoadsFollowAnOrderThatPyIcebergSet(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.append(`{"id":0,"at":"2025-01-01T00:00:00","owner":{"name":"zz"}}`)
	r.pyiceberg(`from pyiceberg.transforms import *
from pyiceberg.table.sorting import NullOrder
t.update_sort_order().desc("at", DayTransform(), NullOrder.NULLS_FIRST).asc("owner.name", TruncateTransform(1), NullOrder.NULLS_LAST).commit()`)
	r.append(`{"id":5,"at":"2025-01-02T01:00:00"} {"id":3,"at":"2025-01-02T03:00:00","owner":{"name":"bz"}} {"id":6,"at":"2025-01-01T09:00:00","owner":{"name":"a"}} ` +
		`{"id":4,"at":"2025-01-02T02:00:00","owner":{"name":"ba"}} {"id":2,"at":"2025-01-02T00:00:00","owner":{"name":"a"}} {"id":1}`)
	r.maintain(lakeql.Maintain{})
	r.requireOrder("day(at) desc nulls first, truncate(owner.name, 1) nulls last", 1)
	require.Equal(t, "[1, 2, 3, 4, 5, 6, 0] [1]", r.pyiceberg(`print(t.scan().to_arrow()["id"].to_pylist(), t.inspect.files()["sort_order_id"].to_pylist())`))
}

func TestTrinoSeesTheSortOrder(t *testing.T) {
	s := newShared(t)
	s.load(s.sortedBy("v desc, id"), "id,v 1,a 2,b")
	require.Contains(t, s.value("SHOW CREATE TABLE @"), "sorted_by = ARRAY['v DESC NULLS LAST','id ASC NULLS FIRST']")
	require.Equal(t, []string{"2"}, s.ids("v = 'b'"))
}

func TestAPartialRowIsRefusedIfSortingHidesWhoseValuesItKeeps(t *testing.T) {
	r := newRig(t)
	r.load(r.sortedBy("s"), "id,s,v 1,9,1 1,2,2 2,5,3")
	partial := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Partial: true}
	_, err := r.tryLoad(partial, "id,v 1,7")
	require.ErrorContains(t, err, "hides which row of a key was loaded last")
	r.load(partial, "id,v 2,8")
	require.ElementsMatch(t, strings.Fields("id,s,v 1,9,1 1,2,2 2,5,8"), strings.Fields(r.rows()))
}
