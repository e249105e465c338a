package conformance

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// cut is a delete by a condition, and the rows that meet it.
type cut struct {
	where string
	meets func(Row) bool
}

var cuts = []cut{
	{"id = 2", func(r Row) bool { return r.ID == 2 }},
	{"part <> 'a'", func(r Row) bool { return r.Part != "a" && r.Part != Null }},
	{"part IS NULL OR id IN (1, 5)", func(r Row) bool { return r.Part == Null || r.ID == 1 || r.ID == 5 }},
	{"NOT (id >= 3 OR part = 'b')", func(r Row) bool { return r.ID < 3 && r.Part != "b" && r.Part != Null }},
	{"part = 'a'", func(r Row) bool { return r.Part == "a" }},
	{"id > 100", func(r Row) bool { return r.ID > 100 }},
}

// afterCut returns the model after a delete, and the number of rows that went. Load ids stay.
func (m model) afterCut(c cut) (_ model, deleted int64) {
	m.tables = maps.Clone(m.tables)
	for suffix, rows := range m.tables {
		m.tables[suffix] = slices.DeleteFunc(sorted(rows), c.meets)
		deleted += int64(len(rows) - len(m.tables[suffix]))
	}
	return m, deleted
}

func (target Target) cut(t testing.TB, table string, options lakeql.DeleteRows) (int64, error) {
	result, err := target.Source.DeleteRows(t.Context(), target.name(table), options)
	return result.RowsDeleted, err
}

// followCut holds a delete's answer and the rows after it to the model, which it returns.
func (target Target) followCut(t testing.TB, table string, strategy lakeql.Strategy, m model, c cut, options lakeql.DeleteRows) model {
	t.Helper()
	options.Where = c.where
	after, want := m.afterCut(c)
	if options.DryRun {
		after = m
	}
	got, err := target.cut(t, table, options)
	require.NoError(t, err, "%+v", options)
	require.Equal(t, want, got, "%+v", options)
	target.expect(t, table, strategy, after, fmt.Sprintf("after %+v", options))
	return after
}

func (target Target) deletesRows(t testing.TB) bool {
	return slices.Contains(target.path(t).Strategies, lakeql.Delete)
}

func (target Target) erases(t testing.TB) bool {
	return slices.ContainsFunc(target.can(t).Paths, func(p lakeql.Path) bool { return p.Stage })
}

// Deletes takes a pair through a delete, its rollback and an erasure, as far as the path has them.
func Deletes(t *testing.T, target Target) {
	const table, strategy = "cut", lakeql.FullLoadAppend
	load1, load2 := step{strategy: strategy, rows: first, id: "1"}, step{strategy: strategy, rows: second, id: "2"}
	loaded := target.follow(t, table, model{}, load1)
	if !target.deletesRows(t) {
		_, err := target.cut(t, table, lakeql.DeleteRows{Where: "id = 2"})
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		target.expectScan(t, table, lakeql.Scan{Where: "id = 2"}, slices.DeleteFunc(sorted(first), func(r Row) bool { return r.ID != 2 }))
		return
	}
	target.followCut(t, table, strategy, loaded, cuts[0], lakeql.DeleteRows{DryRun: true})
	m := target.followCut(t, table, strategy, loaded, cuts[0], lakeql.DeleteRows{})
	if target.can(t).Rollback {
		target.expectScan(t, table, lakeql.Scan{AsOf: target.lastChange(t, table).Time}, m.tables["_latest"])
		target.rollBack(t, table, lakeql.Rollback{}, strategy, loaded)
		m = loaded
	}
	if !target.erases(t) {
		_, err := target.cut(t, table, lakeql.DeleteRows{Where: "id = 2", Erase: true})
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		return
	}
	m = target.followCut(t, table, strategy, m, cuts[0], lakeql.DeleteRows{Erase: true})
	require.Len(t, target.history(t, table), 1)
	target.follow(t, table, m, load1, load2)
	target.rollBack(t, table, lakeql.Rollback{}, strategy, m)
}

// RandomDeletes runs a seeded history of loads, their retries, deletes, erasures and upkeep. Where writers
// may race, a load races each delete, and one of their two orders must explain the rows.
func RandomDeletes(t *testing.T, target Target, seed uint64, rounds int) {
	random, table, races, erases := rand.New(rand.NewPCG(seed, 1)), fmt.Sprint("cuts_", seed), target.path(t).ConcurrentWriters, target.erases(t)
	loads := []step{{strategy: lakeql.Append, rows: first, id: "first"}}
	m := target.follow(t, table, model{}, loads[0])
	for round := range rounds {
		load := step{strategy: []lakeql.Strategy{lakeql.Append, lakeql.Upsert}[random.IntN(2)], id: fmt.Sprint(round)}
		for range 2 + random.IntN(4) {
			load.rows = append(load.rows, Row{random.Int64N(8), []string{"a", "b", Null}[random.IntN(3)], load.id})
		}
		c := cuts[random.IntN(len(cuts))]
		options := lakeql.DeleteRows{Where: c.where, Erase: erases && random.IntN(3) == 0}
		if races {
			m = target.raceCut(t, table, m, load, c, options)
		} else {
			m = target.followCut(t, table, lakeql.Append, target.follow(t, table, m, load), c, options)
		}
		loads = append(loads, load)
		if random.IntN(4) == 0 {
			_, err := target.Source.Maintain(t.Context(), target.name(table), lakeql.Maintain{KeepSnapshots: 2})
			require.NoError(t, err)
		}
		m = target.follow(t, table, m, loads[random.IntN(len(loads))])
	}
}

func (target Target) raceCut(t *testing.T, table string, m model, s step, c cut, options lakeql.DeleteRows) model {
	var loader sync.WaitGroup
	var loadErr error
	load, in := target.prepare(t, table, s)
	loader.Go(func() { _, loadErr = target.Source.Load(t.Context(), load, in) })
	deleted, err := target.cut(t, table, options)
	loader.Wait()
	if loadErr != nil && options.Erase { // it may lose a file that it is writing
		_, loadErr = target.run(t, table, s)
	}
	require.NoError(t, errors.Join(err, loadErr), "%v beside %+v", s, options)
	rows, err := target.rows(t.Context(), table)
	require.NoError(t, err)

	loadFirst, _ := m.after(s)
	loadFirst, count := loadFirst.afterCut(c)
	if count == deleted && slices.Equal(loadFirst.tables[""], rows) {
		return loadFirst
	}
	cutFirst, count := m.afterCut(c)
	cutFirst, _ = cutFirst.after(s)
	require.Equal(t, cutFirst.tables[""], rows, "%v beside %+v", s, options)
	require.Equal(t, count, deleted, "%v beside %+v", s, options)
	return cutFirst
}

// SweepDeletes is Sweep for a delete from a pair, or an erasure. Finished checks a table after the retry.
func SweepDeletes(t *testing.T, target Target, config SweepConfig, erase bool, finished func(table string)) {
	const strategy = lakeql.FullLoadAppend
	options, tries := lakeql.DeleteRows{Where: cuts[0].where, Erase: erase}, 0
	try := func(injector *faults.Injector) {
		tries++
		table := fmt.Sprint("cut_", erase, tries)
		before := target.follow(t, table, model{}, step{strategy: strategy, rows: first})
		after, _ := before.afterCut(cuts[0])
		faulty := target
		faulty.Source = config.Open(t, injector)
		_, err := faulty.cut(t, table, options)
		_ = faulty.Source.Close() // a dead process closes nothing cleanly
		when := fmt.Sprintf("after %q in call %d of %q, which gave: %v", injector.Mode, injector.At, injector.Kind, err)
		switch {
		case err == nil:
			target.expect(t, table, strategy, after, when)
		case !errors.Is(err, lakeql.ErrOutcomeUnknown):
			target.expect(t, table, strategy, before, when)
		}
		if err != nil {
			_, err = target.cut(t, table, options)
			require.NoError(t, err, "the retry %s", when)
			target.expect(t, table, strategy, after, "after the retry "+when)
		}
		finished(table)
	}
	counter := &faults.Injector{}
	try(counter)
	calls := callsOf(&scenario{calls: counter.Calls()})
	require.NotEmpty(t, calls)
	points := inEveryMode(calls)
	if config.Sample > 0 {
		points = sample(calls, config.Sample, config.Seed)
	}
	for _, p := range points {
		try(&faults.Injector{Kind: p.kind, At: p.at, Mode: p.mode})
	}
	t.Logf("%d fault points passed", len(points))
}
