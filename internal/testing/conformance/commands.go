package conformance

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Commands takes a path through every command but Load, or outside a soak through the parts that are named.
// A few tables go through them all, as each statement is slow on some paths. Most dry runs come just before
// the real one, which would fail, or end in other rows, if the dry run had changed anything.
func Commands(t *testing.T, target Target, parts ...string) {
	run := func(name string, part func(*testing.T)) {
		if len(parts) == 0 || testenv.Soak() || slices.Contains(parts, name) {
			t.Run(name, part)
		}
	}
	run("table", target.lifeOfATable)
	run("pair", target.lifeOfAPair)
	run("lossy alters", target.refusesLossyAlters)
	run("altered table", target.altersATable)
	run("altered pair", target.altersAPair)
	run("shaping", target.followsItsInputs)
	run("similar names", target.similarNames)
	run("stage", target.stages)
	if target.path(t).ConcurrentWriters {
		run("beside a load", target.besideALoad)
	}
}

func (target Target) can(t testing.TB) lakeql.Capabilities {
	capabilities, err := target.Source.Capabilities(t.Context())
	require.NoError(t, err)
	return capabilities
}

func (target Target) lifeOfATable(t *testing.T) {
	const table = "life"
	load1 := step{strategy: lakeql.Append, rows: first, id: "1"}
	load2 := step{strategy: lakeql.Append, rows: second, id: "2", position: "20"}
	one := target.follow(t, table, model{}, load1)
	two := target.follow(t, table, one, load2)
	target.expectPosition(t, table, two)
	history := target.expectLoads(t, table, load1, load2)
	target.expectInfo(t, table, table, two.tables[""])

	if target.travels(t, table, history) {
		target.expectScan(t, table, lakeql.Scan{Snapshot: history[0].Snapshot}, one.tables[""])
		target.rollBack(t, table, lakeql.Rollback{DryRun: true}, lakeql.Append, two)
		target.rollBack(t, table, lakeql.Rollback{}, lakeql.Append, one)
		target.expectPosition(t, table, one)
		t.Run("as of a time after a rollback", func(t *testing.T) {
			target.expectScan(t, table, lakeql.Scan{AsOf: time.Now()}, one.tables[""])
			target.expectScan(t, table, lakeql.Scan{AsOf: history[1].Time}, two.tables[""])
		})
		t.Run("history after a rollback", func(t *testing.T) {
			after := target.history(t, table)
			require.Len(t, after, 3)
			require.True(t, after[0].Current && after[1].RolledBack, "%+v", after)
			require.Equal(t, "rollback", after[2].Operation)
		})
		target.follow(t, table, one, step{strategy: lakeql.Append, rows: awkward, id: load2.id})
		target.rollBack(t, table, lakeql.Rollback{Snapshot: history[1].Snapshot}, lakeql.Append, two)
	}

	_, err := target.Source.Maintain(t.Context(), target.name(table), lakeql.Maintain{})
	require.NoError(t, err)
	target.follow(t, table, two, load2)
	target.drop(t, table, lakeql.Append)
	target.follow(t, table, model{}, load2)
}

func (target Target) lifeOfAPair(t *testing.T) {
	const table, strategy = "twins", lakeql.FullLoadAppend
	load1 := step{strategy: strategy, rows: first, id: "1"}
	load2 := step{strategy: strategy, rows: second, id: "2"}
	one := target.follow(t, table, model{}, load1)
	two := target.follow(t, table, one, load2)
	history := target.expectLoads(t, table, load1, load2)
	target.expectInfo(t, table, table+"_latest", two.tables["_latest"])

	if target.can(t).TimeTravel {
		target.expectScan(t, table, lakeql.Scan{Snapshot: history[0].Snapshot}, one.tables["_latest"])
		target.rollBack(t, table, lakeql.Rollback{}, strategy, one)
		t.Run("as of a time after a rollback", func(t *testing.T) {
			target.expectScan(t, table, lakeql.Scan{AsOf: time.Now()}, one.tables["_latest"])
			target.expectScan(t, table, lakeql.Scan{AsOf: history[1].Time}, two.tables["_latest"])
		})
		t.Run("order of a rollback", func(t *testing.T) {
			inAll, inLatest := target.lastChange(t, table+"_all"), target.lastChange(t, table+"_latest")
			require.Equal(t, []string{"rollback", "rollback"}, []string{inAll.Operation, inLatest.Operation})
			require.False(t, inLatest.Time.Before(inAll.Time), "T_all goes first")
		})
		target.follow(t, table, one, load2)
	}

	newest := sorted(without(first, second, func(a, b Row) bool { return a.ID == b.ID }), second)
	target.expectScan(t, table, lakeql.Scan{LatestBy: []string{"id"}}, newest)
	target.dedupeView(t, table, newest)
	target.deleteOld(t, table, two)
	target.drop(t, table, strategy)
}

// travels reports whether the path has snapshots, and if not requires it to say so.
func (target Target) travels(t *testing.T, table string, history []lakeql.HistoryEntry) bool {
	_, err := target.Source.Scan(t.Context(), target.name(table), lakeql.Scan{AsOf: history[0].Time.Add(-time.Hour)})
	if target.can(t).TimeTravel {
		require.ErrorIs(t, err, lakeql.ErrNotFound)
		return true
	}
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	_, err = target.Source.Rollback(t.Context(), target.name(table), lakeql.Rollback{})
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	return false
}

func (target Target) history(t *testing.T, table string) []lakeql.HistoryEntry {
	t.Helper()
	history, err := target.Source.History(t.Context(), target.name(table))
	require.NoError(t, err)
	require.NotEmpty(t, history)
	return history
}

func (target Target) lastChange(t *testing.T, table string) lakeql.HistoryEntry {
	t.Helper()
	history := target.history(t, table)
	return history[len(history)-1]
}

// expectLoads requires a table's history to be just these loads, and returns it.
func (target Target) expectLoads(t *testing.T, table string, loads ...step) []lakeql.HistoryEntry {
	t.Helper()
	history := target.history(t, table)
	require.Len(t, history, len(loads))
	for i, got := range history {
		require.Equal(t, lakeql.HistoryEntry{
			Operation: "load", LoadID: loads[i].id, Strategy: loads[i].strategy, RowsAdded: int64(len(loads[i].rows)), Current: i == len(loads)-1,
			Snapshot: got.Snapshot, Time: got.Time, BytesAdded: got.BytesAdded,
		}, got)
		require.WithinDuration(t, time.Now(), got.Time, time.Hour)
	}
	return history
}

func (target Target) expectInfo(t *testing.T, table, described string, rows []Row) {
	t.Helper()
	info, err := target.Source.Describe(t.Context(), target.name(table))
	require.NoError(t, err)
	require.Equal(t, target.Schema+"."+described, info.Schema+"."+info.Name)
	require.EqualValues(t, len(rows), info.Rows)
	require.Equal(t, []string{"id", "part", "note"}, info.Columns.Names()[:3])
}

func (target Target) expectPosition(t *testing.T, table string, m model) {
	t.Helper()
	position, err := target.Source.Position(t.Context(), target.name(table), writer)
	require.NoError(t, err)
	require.Equal(t, m.position, position)
}

func (target Target) expectScan(t *testing.T, table string, scan lakeql.Scan, want []Row) {
	t.Helper()
	rows, err := collect(target.Source.Scan(t.Context(), target.name(table), scan))
	require.NoError(t, err, "%+v", scan)
	require.Equal(t, want, sorted(rows), "%+v", scan)
}

func (target Target) rollBack(t *testing.T, table string, rollback lakeql.Rollback, strategy lakeql.Strategy, want model) {
	t.Helper()
	report, err := target.Source.Rollback(t.Context(), target.name(table), rollback)
	require.NoError(t, err)
	require.Len(t, report.Tables, len(suffixes(strategy)))
	target.expect(t, table, strategy, want, "after the rollback")
}

// dedupeView makes a view of a table, reads it and drops it.
func (target Target) dedupeView(t *testing.T, table string, want []Row) {
	name := target.ViewCatalog + target.name(table+"_view")
	view := lakeql.DedupeView{Key: []string{"id"}, View: name, DryRun: true}
	_, err := target.Source.DedupeView(t.Context(), target.name(table), view)
	if !target.can(t).Query {
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		return
	}
	require.NoError(t, err)
	query := func(statement string) ([]Row, error) { return collect(target.Source.Query(t.Context(), statement)) }
	_, err = query("SELECT id, part, note FROM " + name)
	require.ErrorContains(t, err, "does not exist")

	view.DryRun = false
	_, err = target.Source.DedupeView(t.Context(), target.name(table), view)
	require.NoError(t, err)
	rows, err := query("SELECT id, part, note FROM " + name)
	require.NoError(t, err)
	require.Equal(t, want, sorted(rows))
	dropped, err := target.Source.Query(t.Context(), "DROP VIEW "+name)
	require.NoError(t, err)
	dropped.Release()
}

// deleteOld has upkeep delete all rows of a pair, which leaves those of T_latest.
func (target Target) deleteOld(t *testing.T, table string, m model) {
	maintain := lakeql.Maintain{DeleteOlderThan: time.Microsecond, DryRun: true}
	_, err := target.Source.Maintain(t.Context(), target.name(table), maintain)
	if !slices.Contains(target.path(t).Strategies, lakeql.Delete) {
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		return
	}
	require.NoError(t, err)
	maintain.DryRun = false
	result, err := target.Source.Maintain(t.Context(), target.name(table), maintain)
	require.NoError(t, err)
	require.EqualValues(t, len(m.tables["_all"]), result.RowsDeleted)
	target.holds(t, table+"_all")
	target.holds(t, table+"_latest", m.tables["_latest"]...)
}

// listed returns the tables and views of the target's schema. A Hive table may be either.
func (target Target) listed(t *testing.T) []string {
	tables, err := target.Source.Tables(t.Context(), target.Schema)
	require.NoError(t, err)
	views, err := target.Source.Views(t.Context(), target.Schema)
	require.NoError(t, err)
	return append(tables, views...)
}

// drop removes a table or a pair, and nothing else.
func (target Target) drop(t *testing.T, table string, strategy lakeql.Strategy) {
	_, err := target.Source.Drop(t.Context(), target.name(table), lakeql.Drop{DryRun: true})
	require.NoError(t, err)
	want := target.listed(t)
	for _, suffix := range suffixes(strategy) {
		i := slices.Index(want, target.Schema+"."+table+suffix)
		require.GreaterOrEqual(t, i, 0, "%s%s is not among %v", table, suffix, want)
		want = slices.Delete(want, i, i+1)
	}
	report, err := target.Source.Drop(t.Context(), target.name(table), lakeql.Drop{})
	require.NoError(t, err)
	require.Len(t, report.Tables, len(suffixes(strategy)))
	require.ElementsMatch(t, want, target.listed(t))
	target.expect(t, table, strategy, model{}, "after the drop")
}
