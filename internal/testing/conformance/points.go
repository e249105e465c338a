package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
)

var modes = []faults.Mode{faults.Fail, faults.LoseReply, faults.Die}

// point is a fault in a scenario's call: the one with this number, from 1, among those of its kind.
type point struct {
	scenario *scenario
	kind     string
	at       int
	mode     faults.Mode
}

// callsOf returns a point with no mode for each call of a scenario.
func callsOf(sc *scenario) (calls []point) {
	counts := map[string]int{}
	for _, op := range sc.calls {
		kind := faults.Kind(op)
		counts[kind]++
		calls = append(calls, point{scenario: sc, kind: kind, at: counts[kind]})
	}
	return calls
}

// distinctCalls leaves out the calls with which a scenario begins just as an earlier one does: the
// same statements, up to the first that may change more than a pending table.
func distinctCalls(all []*scenario) (calls []point) {
	seen := map[string]bool{}
	for _, sc := range all {
		prefix, shared := fmt.Sprint(sc.before == nil), true
		for i, call := range callsOf(sc) {
			prefix, shared = prefix+"\n"+faults.Shape(sc.calls[i]), shared && prepares(call.kind)
			if !shared || !seen[prefix] {
				calls = append(calls, call)
			}
			seen[prefix] = true
		}
	}
	return calls
}

func reads(kind string) bool {
	first, _, _ := strings.Cut(kind, " ")
	return slices.Contains([]string{"SELECT", "SHOW", "get", "open", "list"}, first)
}

// prepares reports whether a kind of call only reads, or only fills a pending table.
func prepares(kind string) bool {
	return reads(kind) || kind == "CREATE TABLE _lakeql_pending" || kind == "INSERT INTO _lakeql_pending"
}

func inEveryMode(calls []point) (points []point) {
	for _, call := range calls {
		for _, call.mode = range modes {
			points = append(points, call)
		}
	}
	return points
}

// sample picks so many calls of each kind, and gives them the modes in turn.
func sample(calls []point, each int, seed uint64) (points []point) {
	random := rand.New(rand.NewPCG(seed, 0))
	byKind := map[string][]point{}
	for _, call := range calls {
		byKind[call.kind] = append(byKind[call.kind], call)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		order := random.Perm(len(byKind[kind]))
		for i := range each {
			p := byKind[kind][order[i%len(order)]]
			p.mode = modes[len(points)%len(modes)]
			points = append(points, p)
		}
	}
	return points
}
