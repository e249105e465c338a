package conformance

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// SweepConfig says what a Sweep tries.
type SweepConfig struct {
	// Open returns a new source over the same tables as Target.Source, as a new process would, whose
	// every call goes through the injector. The sweep closes it.
	Open func(t *testing.T, injector *faults.Injector) Source
	// Sample, if not 0, is how many fault points are tried for each kind of call, chosen by Seed.
	Sample int
	Seed   uint64
	// Slow spares a path the work that would be the same again. The faults of a scenario follow each
	// other on one table, and the calls with which several scenarios begin are swept in only one.
	Slow bool
	// Brief, if not empty, names the only scenarios to try, and gives no fault to a call that only reads.
	Brief []string
	// Mixed lets readers see part of an append, on a path whose capabilities name that window.
	Mixed bool
}

// scenario is a load, and the load before it if there is one.
type scenario struct {
	name     string
	before   *step
	strategy lakeql.Strategy
	merging  merging

	// calls are those that the load makes when nothing fails.
	calls []string
	// tries counts its loads. The last one left table as in model.
	tries int
	table string
	model model
}

func scenarios(path lakeql.Path) []*scenario {
	all := []*scenario{{name: "create", strategy: lakeql.Append}, {name: "create_pair", strategy: lakeql.FullLoadAppend}}
	for _, strategy := range path.Strategies {
		before := &step{strategy: strategy, rows: first}
		if strategy == lakeql.Delete {
			before.strategy = lakeql.Append
		}
		all = append(all, &scenario{name: string(strategy), before: before, strategy: strategy})
	}
	if slices.Contains(path.Strategies, lakeql.Upsert) {
		feed := merging{deletes: []bool{false, true, false}, byNote: true, partial: true}
		all = append(all, &scenario{name: "feed", before: &step{strategy: lakeql.Upsert, rows: []Row{{2, "a", "0"}, {5, "a", "0"}}}, strategy: lakeql.Upsert, merging: feed})
	}
	backfill := &scenario{name: "backfill", before: &step{strategy: lakeql.FullLoadAppend, rows: first}, strategy: lakeql.FullLoadAppend, merging: merging{day: 1}}
	return append(all, backfill)
}

// next sets the scene for a load. Each load keeps some keys and partitions of the one before, and has a
// new one of each.
func (sc *scenario) next(t *testing.T, target Target, sameTable bool) (Target, step) {
	sc.tries++
	mark := fmt.Sprint(sc.tries)
	load := step{strategy: sc.strategy, id: "swept " + mark, rows: []Row{{2, "b", mark}, {5, Null, mark}, {int64(5 + sc.tries), "c" + mark, ""}}}
	load.merging = sc.merging
	if load.partial {
		load.rows[0].Part, load.rows[2].Note = absent, mark
	}
	target.Schema += "_" + sc.name
	if sc.before == nil { // it creates the schema too, and what lakeql keeps there
		target.Schema += mark
	}
	// What these send depends on the rows that they find, and each try must make the same calls.
	readsRows := sc.strategy == lakeql.Delete || sc.strategy == lakeql.SCD2 || load.partial
	if sameTable && sc.tries > 1 && sc.before != nil && !readsRows {
		return target, load
	}
	sc.table, sc.model = sc.name+"_"+mark, model{}
	if sc.before != nil {
		sc.model, _ = sc.model.after(*sc.before)
		_, err := target.run(t, sc.table, *sc.before)
		require.NoError(t, err)
	}
	return target, load
}

// Sweep moves one fault through every call of every strategy, in each mode, or through a sample that
// has every kind of call. After each, readers must see old rows or new, the load's answer must be true,
// and a retry must end as the model does.
func Sweep(t *testing.T, target Target, config SweepConfig) {
	// The very first load of a lake makes calls that no later one repeats.
	if len(config.Brief) == 0 {
		target.follow(t, "first", model{}, step{strategy: lakeql.Append, rows: first})
	}
	all := scenarios(target.path(t))
	brief := len(config.Brief) > 0
	all = slices.DeleteFunc(all, func(sc *scenario) bool { return brief && !slices.Contains(config.Brief, sc.name) })
	var calls []point
	unreached := map[string]bool{}
	for _, sc := range all {
		config.record(t, target, sc)
		for _, call := range callsOf(sc) {
			calls, unreached[call.kind] = append(calls, call), true
		}
	}
	distinct := calls
	if config.Slow {
		distinct = distinctCalls(all)
	}
	if brief {
		distinct = slices.DeleteFunc(distinct, func(call point) bool { return reads(call.kind) })
		maps.DeleteFunc(unreached, func(kind string, _ bool) bool { return reads(kind) })
	}
	points := inEveryMode(distinct)
	if config.Sample > 0 {
		points = sample(distinct, config.Sample, config.Seed)
	}
	t.Logf("%d calls, %d of them distinct, of %d kinds: %q", len(calls), len(distinct), len(unreached), slices.Sorted(maps.Keys(unreached)))
	for _, p := range points {
		delete(unreached, p.kind)
	}
	require.Empty(t, unreached, "these kinds of call would get no fault")

	tried := 0
	for _, sc := range all {
		t.Run(sc.name, func(t *testing.T) {
			for _, p := range points {
				if p.scenario == sc {
					config.try(t, target, p)
					tried++
				}
			}
		})
	}
	t.Logf("%d of %d fault points passed", tried, len(points))
}

// runThrough runs a load as a new process whose calls go through an injector.
func (config SweepConfig) runThrough(t *testing.T, injector *faults.Injector, target Target, table string, load step) error {
	target.Source = config.Open(t, injector)
	_, err := target.run(t, table, load)
	_ = target.Source.Close() // a dead process closes nothing cleanly
	return err
}

// record finds out a scenario's calls.
func (config SweepConfig) record(t *testing.T, target Target, sc *scenario) {
	target, load := sc.next(t, target, config.Slow)
	counter := &faults.Injector{}
	require.NoError(t, config.runThrough(t, counter, target, sc.table, load))
	sc.model, _ = sc.model.after(load)
	sc.calls = counter.Calls()
	require.NotEmpty(t, sc.calls, "no call went through the injector")
}

func (config SweepConfig) try(t *testing.T, target Target, p point) {
	sc := p.scenario
	target, load := sc.next(t, target, config.Slow)
	table, before := sc.table, sc.model
	after, _ := before.after(load)
	sc.model = after

	injector := &faults.Injector{Kind: p.kind, At: p.at, Mode: p.mode}
	err := config.runThrough(t, injector, target, table, load)
	when := fmt.Sprintf("after %q in call %d of %q, among %.90q, which gave: %v", p.mode, p.at, p.kind, injector.Calls(), err)
	require.True(t, injector.Fired(), "there was no fault %s", when)

	switch {
	case err == nil:
		target.expect(t, table, load.strategy, after, when)
	case !errors.Is(err, lakeql.ErrOutcomeUnknown):
		target.expect(t, table, load.strategy, before, when)
	default:
		for _, suffix := range suffixes(load.strategy) {
			rows, err := target.rows(t.Context(), table+suffix)
			require.NoError(t, err, when)
			if config.Mixed && load.strategy != lakeql.FullLoad && suffix != "_latest" {
				require.Subset(t, after.tables[suffix], rows, when)
				require.Subset(t, rows, before.tables[suffix], when)
			} else {
				require.Contains(t, [][]Row{before.tables[suffix], after.tables[suffix]}, rows, when)
			}
		}
	}

	retry, retryErr := target.run(t, table, load)
	require.NoError(t, retryErr, "the retry %s", when)
	if err == nil {
		require.Equal(t, lakeql.AlreadyLoaded, retry.status, "the retry %s", when)
	}
	target.expect(t, table, load.strategy, after, "after the retry "+when)
}
