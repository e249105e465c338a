package conformance

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

var (
	first  = []Row{{1, "a", "one"}, {2, "a", "two"}, {3, "b", "three"}, {4, Null, Null}}
	second = []Row{{2, "b", "moved"}, {5, Null, "five"}, {6, "c", ""}}
	// awkward is text that has broken SQL, object keys or partition folders elsewhere.
	awkward = []Row{
		{1, "a/", `'); DROP TABLE t; --`}, {2, "a?", `back\slash "quoted" ''`}, {3, "é", "line\nbreak\ttab"},
		{4, "x%3Ay", "😀 \u2028"}, {5, "", ""}, {6, Null, Null}, {7, "null", "NULL"}, {8, "../k=v #", `\N ? $1 @p1`},
	}
)

// fixedHistory is some loads, and the table that is their own.
type fixedHistory struct {
	table string
	steps []step
	// brief picks the steps that a slow path takes outside a soak. The others repeat its statements, or
	// are decided before it is asked.
	brief []int
}

func (h fixedHistory) briefly() (steps []step) {
	for _, i := range h.brief {
		steps = append(steps, h.steps[i])
	}
	return steps
}

// brief reports whether each of the path's loads takes seconds, and this is no soak.
func (target Target) brief(t *testing.T) bool {
	return !target.path(t).ConcurrentWriters && !testenv.Soak()
}

// histories are the loads that every path is taken through.
var histories = append([]fixedHistory{
	{"appends", []step{
		{strategy: lakeql.Append},
		{strategy: lakeql.Append, rows: first, refused: true},
		{strategy: lakeql.Append, rows: first, id: "day 1"},
		{strategy: lakeql.Append, rows: first, id: "day 1"},
		{strategy: lakeql.Append, rows: second, id: "day 1"},
		{strategy: lakeql.Append, rows: second, bad: true, id: "day 2"},
		{strategy: lakeql.Append, rows: second, bad: true, skip: true, id: "day 2"},
		{strategy: lakeql.Append, rows: first},
	}, []int{1, 2, 4}},
	{"replaces", []step{
		{strategy: lakeql.FullLoad, rows: first, id: "1"},
		{strategy: lakeql.FullLoad, rows: second, refused: true, id: "2"},
		{strategy: lakeql.FullLoad},
		{strategy: lakeql.FullLoad, bad: true, skip: true, allowEmpty: true},
		{strategy: lakeql.FullLoad, rows: second, id: "2"},
		{strategy: lakeql.FullLoad, rows: first, id: "1"},
		{strategy: lakeql.Append, rows: first},
		{strategy: lakeql.FullLoad, allowEmpty: true},
	}, []int{0, 4, 7}},
	{"pair", []step{
		{strategy: lakeql.FullLoadAppend, rows: first, id: "1"},
		{strategy: lakeql.FullLoadAppend, rows: second, bad: true},
		{strategy: lakeql.FullLoadAppend, rows: second, id: "2"},
		{strategy: lakeql.FullLoadAppend, rows: first, id: "1"},
		{strategy: lakeql.FullLoadAppend},
		{strategy: lakeql.FullLoadAppend, allowEmpty: true, id: "3"},
		{strategy: lakeql.FullLoadAppend, rows: second, id: "2"},
	}, nil},
	{"keyed", []step{
		{strategy: lakeql.Delete, rows: first},
		{strategy: lakeql.Upsert, rows: slices.Concat(second[:1], first), id: "1"},
		{strategy: lakeql.Upsert},
		{strategy: lakeql.Append, rows: first[1:2]},
		{strategy: lakeql.Upsert, rows: second, bad: true, skip: true, id: "2"},
		{strategy: lakeql.Delete, rows: []Row{{ID: 1}, {ID: 5}, {ID: 5}, {ID: 99}}, id: "3"},
		{strategy: lakeql.Upsert, rows: second, bad: true, skip: true, id: "2"},
	}, []int{1, 5}},
	{"partitions", []step{
		{strategy: lakeql.ReplacePartitions, rows: first},
		{strategy: lakeql.ReplacePartitions},
		{strategy: lakeql.ReplacePartitions, rows: second, id: "1"},
		{strategy: lakeql.ReplacePartitions, rows: second, id: "1"},
	}, []int{0, 2}},
	{`it's a "t" -- é`, []step{
		{strategy: lakeql.Append, rows: awkward, id: `'; -- "é" /../%2F`},
		{strategy: lakeql.Append, rows: awkward, id: `'; -- "é" /../%2F`},
		{strategy: lakeql.FullLoad, rows: awkward[2:]},
	}, []int{0, 1}},
}, mergeHistories...)

// Run takes a path through the fixed histories, and through the tests of types and schema changes.
func Run(t *testing.T, target Target) {
	path := target.path(t)
	for _, history := range histories {
		if target.brief(t) {
			history.steps = history.briefly()
		}
		if len(history.steps) == 0 {
			continue
		}
		t.Run(history.table, func(t *testing.T) {
			if target.PlainNames {
				history.table = regexp.MustCompile(`\W`).ReplaceAllString(history.table, "_")
			}
			lacking := slices.IndexFunc(history.steps, func(s step) bool { return !slices.Contains(path.Strategies, s.strategy) })
			if lacking < 0 {
				target.follow(t, history.table, model{}, history.steps...)
				return
			}
			_, err := target.run(t, history.table, history.steps[lacking])
			require.ErrorIs(t, err, lakeql.ErrUnsupported)
		})
	}
	t.Run("once", target.once)
	t.Run("namesakes", target.namesakes)
	t.Run("schema changes", target.schemaChanges)
	if !target.brief(t) { // the Trino adapter has its own tests of these
		t.Run("types", target.everyType)
		t.Run("load times", target.loadTimes)
	}
}
