package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The inputs A, B and C, and their rows.
const (
	csvA = "id,part,note\n1,a,one\n"
	csvB = "id,part,note\n1,a,two\n"
	csvC = "id,part,note\n2,b,three\n"
)

var rowA, rowB, rowC = Row{1, "a", "one"}, Row{1, "a", "two"}, Row{2, "b", "three"}

var noteAsString = map[string]schema.Type{"note": {Kind: schema.String}}

// try loads CSV on the target's path. The load's Table has no schema.
func (target Target) try(t *testing.T, load lakeql.Load, csv string) (lakeql.Result, error) {
	load.Table, load.WriteStrategy, load.Engine = target.name(load.Table), target.WriteStrategy, target.Engine
	return target.Source.Load(t.Context(), load, named(t, "rows.csv", csv))
}

func (target Target) answers(t *testing.T, want lakeql.Status, load lakeql.Load, csv string) lakeql.Result {
	t.Helper()
	result, err := target.try(t, load, csv)
	require.NoError(t, err)
	require.Equal(t, want, result.Status)
	return result
}

func (target Target) refuses(t *testing.T, kind error, words string, load lakeql.Load, csv string) {
	t.Helper()
	_, err := target.try(t, load, csv)
	require.ErrorIs(t, err, kind)
	require.ErrorContains(t, err, words)
}

func (target Target) holds(t *testing.T, table string, want ...Row) {
	t.Helper()
	rows, err := target.rows(t.Context(), table)
	require.NoError(t, err)
	require.Equal(t, sorted(want), rows)
}

// once checks that a load is skipped only while it is the table's last, and only in the same reading.
func (target Target) once(t *testing.T) {
	full := lakeql.Load{Table: "once", Strategy: lakeql.FullLoad, Once: true}
	target.answers(t, lakeql.Committed, full, csvA)
	target.answers(t, lakeql.Committed, full, csvB)
	target.answers(t, lakeql.Committed, full, csvA)
	target.answers(t, lakeql.AlreadyLoaded, full, csvA)

	if target.deletesRows(t) {
		_, err := target.cut(t, "once", lakeql.DeleteRows{Where: "TRUE"})
		require.NoError(t, err)
		target.answers(t, lakeql.Committed, full, csvA)
	}

	add := lakeql.Load{Table: "once", Once: true}
	target.answers(t, lakeql.Committed, add, csvC)
	add.Types = noteAsString
	target.refuses(t, lakeql.ErrValidation, "rollback", add, csvC)
	target.holds(t, "once", rowA, rowC)
}

// namesakes checks what a load makes of the name of a pair.
func (target Target) namesakes(t *testing.T) {
	target.answers(t, lakeql.Committed, lakeql.Load{Table: "both", Strategy: lakeql.FullLoadAppend}, csvA+"2,b,three\n")
	target.refuses(t, lakeql.ErrConfig, "Load.Strategy full_load_append", lakeql.Load{Table: "both"}, csvA)
	if !slices.Contains(target.path(t).Strategies, lakeql.Delete) {
		return
	}
	remove := lakeql.Load{Table: "both", Strategy: lakeql.Delete, Key: []string{"id"}, Once: true}
	require.EqualValues(t, 2, target.answers(t, lakeql.Committed, remove, csvA).RowsDeleted)
	target.answers(t, lakeql.AlreadyLoaded, remove, csvA)
	target.holds(t, "both_all", rowC)
	target.holds(t, "both_latest", rowC)
}

// Released checks tables that the first release wrote, with these commands:
//
//	lakeql load A.csv --table t Load.ID day-1
//	lakeql load B.csv --table t Load.Once Load.Types note=string
//	lakeql load C.csv --table t Load.Once
//	lakeql load A.csv --table f Load.Once Load.Strategy full_load
//	lakeql load B.csv --table f Load.Once Load.Strategy full_load
//
// and, where the path can delete:
//
//	lakeql load A.csv C.csv --table k
//	lakeql load C.csv --table k Load.Strategy delete Load.Key part
func Released(t *testing.T, target Target) {
	target.answers(t, lakeql.AlreadyLoaded, lakeql.Load{Table: "t", ID: "day-1"}, csvA)
	target.answers(t, lakeql.AlreadyLoaded, lakeql.Load{Table: "t", Once: true, Types: noteAsString}, csvB)
	target.answers(t, lakeql.Committed, lakeql.Load{Table: "t", Once: true}, csvA)
	target.answers(t, lakeql.AlreadyLoaded, lakeql.Load{Table: "t", Once: true}, csvC)
	target.holds(t, "t", rowA, rowA, rowB, rowC)

	full := lakeql.Load{Table: "f", Strategy: lakeql.FullLoad, Once: true}
	target.answers(t, lakeql.AlreadyLoaded, full, csvB)
	target.holds(t, "f", rowB)
	target.answers(t, lakeql.Committed, full, csvA)
	target.holds(t, "f", rowA)

	if slices.Contains(target.path(t).Strategies, lakeql.Delete) {
		target.refuses(t, lakeql.ErrConfig, "comes from a load with Load.Strategy delete", lakeql.Load{Table: "k", Strategy: lakeql.Upsert}, "id,part,note\n7,a,x\n")
		target.holds(t, "k", rowA)
	}
}
