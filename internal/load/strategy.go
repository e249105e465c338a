package load

import "github.com/lakeqlgo/lakeql-go/lakeql"

// strategy is what a load strategy means. Nothing else in lakeql knows.
type strategy struct {
	// changes lacks everything but Role, Remove and Add.
	changes []Change
	// replaces means that an empty input would empty a table.
	replaces bool
	// autoFills means that it stamps the columns of lakeql.Load.AutoFill.
	autoFills bool
}

var strategies = map[lakeql.Strategy]strategy{
	lakeql.Append:   {changes: []Change{{Remove: RemoveNothing, Add: true}}, autoFills: true},
	lakeql.FullLoad: {changes: []Change{{Remove: RemoveAll, Add: true}}, replaces: true},
	lakeql.FullLoadAppend: {
		// T_all goes first: after a crash in between, history is whole and a retry can still finish T_latest.
		changes:  []Change{{Role: All, Remove: RemoveNothing, Add: true}, {Role: Latest, Remove: RemoveAll, Add: true}},
		replaces: true, autoFills: true,
	},
	lakeql.Upsert:            {changes: []Change{{Remove: RemoveKeys, Add: true}}},
	lakeql.Delete:            {changes: []Change{{Remove: RemoveKeys}}},
	lakeql.ReplacePartitions: {changes: []Change{{Remove: RemovePartitions, Add: true}}},
}

// pairDelete is what a delete means on the name of a pair.
var pairDelete = strategy{changes: []Change{{Role: All, Remove: RemoveKeys}, {Role: Latest, Remove: RemoveKeys}}}

// Strategies returns every load strategy, for a destination that offers them all.
func Strategies() []lakeql.Strategy {
	return []lakeql.Strategy{
		lakeql.Append, lakeql.FullLoad, lakeql.FullLoadAppend, lakeql.Upsert, lakeql.Delete, lakeql.ReplacePartitions,
	}
}

func (s strategy) keyed() bool  { return s.changes[0].Remove == RemoveKeys }
func (s strategy) adds() bool   { return s.changes[0].Add }
func (s strategy) paired() bool { return len(s.changes) == 2 }
