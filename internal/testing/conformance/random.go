package conformance

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// action is one thing that a writer does in a round: a load, a rollback, or else upkeep.
type action struct {
	load *step
	// rollback is the snapshot to return to, and then what the model was at that snapshot.
	rollback int64
	then     []model
	got      outcome
}

func (a action) String() string {
	switch {
	case a.load != nil:
		return fmt.Sprintf("%v: %s", *a.load, a.got.status)
	case a.rollback != 0:
		return fmt.Sprint("rollback to ", a.rollback)
	}
	return "maintain"
}

// history is a seeded run of rounds on one table or pair.
type history struct {
	Target
	path   lakeql.Path
	random *rand.Rand
	table  string
	// The loads are of every strategy, unless they all go to a pair or to a type 2 history.
	paired, versioned bool
	rollsBack         bool
	// models are those that explain all that was seen so far.
	models []model
	loads  []step
}

// Random runs one seeded history of loads, retries, rollbacks, upkeep, alters and drops. In each round
// several writers act at once, if the path allows that; some order of their actions must then explain their
// answers and the table's rows.
func Random(t *testing.T, target Target, seed uint64, rounds int) {
	h := &history{
		Target: target, path: target.path(t), random: rand.New(rand.NewPCG(seed, 0)),
		table: fmt.Sprint("random_", seed), paired: seed%3 == 0, rollsBack: target.can(t).Rollback, models: []model{{}},
	}
	h.versioned = seed%3 == 2 && slices.Contains(h.path.Strategies, lakeql.SCD2)
	var earlier, last action
	for round := range rounds {
		switch choice := h.random.IntN(12); {
		case round == 0:
		case choice == 0:
			h.rewrite(t)
		case choice == 1:
			h.startAgain(t)
			earlier, last = action{}, action{}
		}
		actions := []action{{load: h.step(true)}}
		for h.path.ConcurrentWriters && len(actions) < 4 {
			actions = append(actions, action{load: h.step(false)})
		}
		i := h.random.IntN(len(actions))
		switch choice := h.random.IntN(6); {
		case round == 0:
		case choice == 0 && h.rollsBack && earlier.rollback != 0:
			actions[i], last = earlier, action{}
		case choice == 1:
			actions[i] = action{}
		}
		h.act(t, actions)
		h.explain(t, actions, round)

		info, err := target.Source.Describe(t.Context(), target.name(h.table))
		if err != nil {
			require.ErrorIs(t, err, lakeql.ErrNotFound)
		}
		earlier, last = last, action{rollback: info.Snapshot, then: h.models}
	}
}

// rewrite alters the key's type and alters it back, which changes neither rows nor ids.
func (h *history) rewrite(t *testing.T) {
	for _, kind := range []string{"string", "long"} {
		require.NoError(t, h.alter(t, h.table, lakeql.Alter{Types: types(t, "id", kind)}))
	}
}

// startAgain drops the table, and repeats its first load, whose id is then free.
func (h *history) startAgain(t *testing.T) {
	_, err := h.Source.Drop(t.Context(), h.name(h.table), lakeql.Drop{})
	require.NoError(t, err)
	h.models = []model{h.follow(t, h.table, model{}, h.loads[0])}
}

// step returns a new load, or now and then an earlier one again.
func (h *history) step(fresh bool) *step {
	if len(h.loads) > 0 && h.random.IntN(4) == 0 && (!fresh || !h.path.ConcurrentWriters) {
		return &h.loads[len(h.loads)-1-h.random.IntN(min(len(h.loads), 8))]
	}
	s := step{strategy: lakeql.FullLoadAppend, id: strconv.Itoa(len(h.loads))}
	if h.versioned {
		s.strategy = lakeql.SCD2
	}
	for !h.paired && !h.versioned && (s.strategy == lakeql.FullLoadAppend || s.strategy == lakeql.SCD2 || s.strategy == lakeql.Delete && len(h.loads) < 4) {
		s.strategy = h.path.Strategies[h.random.IntN(len(h.path.Strategies))]
	}
	for range 1 + h.random.IntN(4) {
		s.rows = append(s.rows, Row{h.random.Int64N(8), []string{"a", "b", Null}[h.random.IntN(3)], s.id})
	}
	if h.versioned || s.strategy == lakeql.Upsert {
		s.vary(h.random, h.versioned)
	}
	// A rollback to a snapshot of T_latest does not say which backfills T_all is to keep.
	if h.paired && !h.rollsBack && h.random.IntN(2) == 0 {
		s.day = 1 + h.random.IntN(5)
	}
	h.loads = append(h.loads, s)
	return &s
}

func (h *history) act(t *testing.T, actions []action) {
	errs := make([]error, len(actions))
	var writers sync.WaitGroup
	for i := range actions {
		switch a := &actions[i]; {
		case a.load != nil:
			load, in := h.prepare(t, h.table, *a.load)
			writers.Go(func() { a.got, errs[i] = outcomeOf(h.Source.Load(t.Context(), load, in)) })
		case a.rollback != 0:
			writers.Go(func() {
				_, errs[i] = h.Source.Rollback(t.Context(), h.name(h.table), lakeql.Rollback{Snapshot: a.rollback})
			})
		default:
			writers.Go(func() {
				_, errs[i] = h.Source.Maintain(t.Context(), h.name(h.table), lakeql.Maintain{KeepSnapshots: 12})
			})
		}
	}
	writers.Wait()
	for i, err := range errs {
		require.NoError(t, err, "%v, of %v", actions[i], actions)
	}
}

// explain keeps the models in which some order of the actions gives what was seen.
func (h *history) explain(t *testing.T, actions []action, round int) {
	strategy := lakeql.Append
	if h.paired {
		strategy = lakeql.FullLoadAppend
	}
	seen := map[string][]Row{}
	for _, suffix := range suffixes(strategy) {
		rows, err := h.rows(t.Context(), h.table+suffix)
		require.NoError(t, err)
		seen[suffix] = rows
	}
	var models []model
	for _, m := range h.models {
		h.orders(m, actions, func(end model) {
			if reflect.DeepEqual(end.tables, seen) && !slices.ContainsFunc(models, func(m model) bool { return reflect.DeepEqual(m, end) }) {
				models = append(models, end)
			}
		})
	}
	require.NotEmpty(t, models, "round %d: no order of\n%v\nleads from\n%v\nto\n%v", round, actions, h.models[0].tables, seen)
	h.models = models
}

// orders calls end with the model after each order of the actions that agrees with their answers.
func (h *history) orders(m model, actions []action, end func(model)) {
	if len(actions) == 0 {
		end(m)
	}
	for i, a := range actions {
		next := []model{m}
		if a.rollback != 0 {
			next = a.then
		}
		if a.load != nil {
			var want outcome
			// Twins may share a pair's two commits between them, and then both have committed.
			if next[0], want = m.after(*a.load); want != a.got && !h.paired {
				continue
			}
		}
		for _, n := range next {
			h.orders(n, slices.Delete(slices.Clone(actions), i, i+1), end)
		}
	}
}
