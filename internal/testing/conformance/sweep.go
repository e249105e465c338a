package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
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
	// Sample, if not 0, is how many fault points of each scenario are tried, chosen by Seed.
	Sample int
	Seed   uint64
	// Mixed lets readers see part of an append, on a path whose capabilities name that window.
	Mixed bool
}

// scenario is a load, and the loads before it.
type scenario struct {
	name   string
	before []step
	load   step
}

func scenarios(path lakeql.Path) []scenario {
	all := []scenario{
		{"create", nil, step{strategy: lakeql.Append, rows: second, id: "swept"}},
		{"create_pair", nil, step{strategy: lakeql.FullLoadAppend, rows: second, id: "swept"}},
	}
	for _, strategy := range path.Strategies {
		before := step{strategy: strategy, rows: first}
		if strategy == lakeql.Delete {
			before.strategy = lakeql.Append
		}
		all = append(all, scenario{string(strategy), []step{before}, step{strategy: strategy, rows: second, id: "swept"}})
	}
	return all
}

// Sweep moves one fault through every call of every strategy, in each mode. After each, readers
// must see old rows or new, the load's answer must be true, and a retry must end as the model does.
// It returns the number of fault points that it tried.
func Sweep(t *testing.T, target Target, config SweepConfig) (points int) {
	random := rand.New(rand.NewPCG(config.Seed, 0))
	for _, sc := range scenarios(target.path(t)) {
		t.Run(sc.name, func(t *testing.T) {
			counter := &faults.Injector{}
			config.try(t, target, sc, sc.name, counter)
			calls := counter.Calls()
			require.NotEmpty(t, calls, "no call went through the injector")

			var injectors []*faults.Injector
			for at := range calls {
				for _, mode := range []faults.Mode{faults.Fail, faults.LoseReply, faults.Die} {
					injectors = append(injectors, &faults.Injector{At: at + 1, Mode: mode})
				}
			}
			if config.Sample > 0 {
				random.Shuffle(len(injectors), reflect.Swapper(injectors))
				injectors = injectors[:min(config.Sample, len(injectors))]
			}
			for i, injector := range injectors {
				config.try(t, target, sc, fmt.Sprintf("%s_%d", sc.name, i), injector)
				points++
			}
		})
	}
	t.Logf("%d fault points", points)
	return points
}

func (config SweepConfig) try(t *testing.T, target Target, sc scenario, table string, injector *faults.Injector) {
	var before model
	for _, s := range sc.before {
		before, _ = before.after(s)
		_, err := target.run(t, table, s)
		require.NoError(t, err)
	}
	after, _ := before.after(sc.load)

	faulty := target
	faulty.Source = config.Open(t, injector)
	_, err := faulty.run(t, table, sc.load)
	_ = faulty.Source.Close() // a dead process closes nothing cleanly
	when := fmt.Sprintf("after %q in call %d of %q, which gave: %v", injector.Mode, injector.At, injector.Calls(), err)

	switch {
	case err == nil:
		target.expect(t, table, sc.load.strategy, after, when)
	case !errors.Is(err, lakeql.ErrOutcomeUnknown):
		target.expect(t, table, sc.load.strategy, before, when)
	default:
		for _, suffix := range suffixes(sc.load.strategy) {
			rows, err := target.rows(t.Context(), table+suffix)
			require.NoError(t, err, when)
			if config.Mixed && sc.load.strategy != lakeql.FullLoad && suffix != "_latest" {
				require.Subset(t, after.tables[suffix], rows, when)
				require.Subset(t, rows, before.tables[suffix], when)
			} else {
				require.Contains(t, [][]Row{before.tables[suffix], after.tables[suffix]}, rows, when)
			}
		}
	}

	retry, retryErr := target.run(t, table, sc.load)
	require.NoError(t, retryErr, "the retry %s", when)
	if err == nil {
		require.Equal(t, lakeql.AlreadyLoaded, retry.status, "the retry %s", when)
	}
	target.expect(t, table, sc.load.strategy, after, "after the retry "+when)
}
