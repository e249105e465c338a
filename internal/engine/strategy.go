package engine

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// strategy is what a load strategy means. Nothing else in lakeql knows.
type strategy struct {
	// changes lacks everything but Remove and Add. Two are those of T_all and T_latest.
	changes []driver.Change
	// replaces means that an empty input would empty a table.
	replaces bool
	// autoFills means that it stamps the columns of lakeql.Load.AutoFill.
	autoFills bool
	// versions means that the table keeps every version of a key's row.
	versions bool
}

var strategies = map[lakeql.Strategy]strategy{
	lakeql.Append:   {changes: []driver.Change{{Remove: driver.RemoveNothing, Add: true}}, autoFills: true},
	lakeql.FullLoad: {changes: []driver.Change{{Remove: driver.RemoveAll, Add: true}}, replaces: true},
	lakeql.FullLoadAppend: {
		// T_all goes first: after a crash in between, history is whole and a retry can still finish T_latest.
		changes:  []driver.Change{{Remove: driver.RemoveNothing, Add: true}, {Remove: driver.RemoveAll, Add: true}},
		replaces: true, autoFills: true,
	},
	lakeql.Upsert:            {changes: []driver.Change{{Remove: driver.RemoveKeys, Add: true}}},
	lakeql.Delete:            {changes: []driver.Change{{Remove: driver.RemoveKeys}}},
	lakeql.ReplacePartitions: {changes: []driver.Change{{Remove: driver.RemovePartitions, Add: true}}},
	lakeql.SCD2:              {changes: []driver.Change{{Remove: driver.RemoveKeys, Add: true}}, versions: true},
}

// pairDelete is what a delete means on the name of a pair.
var pairDelete = strategy{changes: []driver.Change{{Remove: driver.RemoveKeys}, {Remove: driver.RemoveKeys}}}

// Strategies returns every load strategy.
func Strategies() []lakeql.Strategy {
	return []lakeql.Strategy{
		lakeql.Append, lakeql.FullLoad, lakeql.FullLoadAppend, lakeql.Upsert, lakeql.Delete, lakeql.ReplacePartitions, lakeql.SCD2,
	}
}

func (s strategy) keyed() bool  { return s.changes[0].Remove == driver.RemoveKeys }
func (s strategy) adds() bool   { return s.changes[0].Add }
func (s strategy) paired() bool { return len(s.changes) == 2 }

// selective reports whether it removes some rows and leaves others.
func (s strategy) selective() bool {
	return s.keyed() || s.changes[0].Remove == driver.RemovePartitions
}

func strategiesOf(path driver.Promises) []lakeql.Strategy {
	return slices.DeleteFunc(Strategies(), func(s lakeql.Strategy) bool { return strategies[s].selective() && !path.Selective })
}

func rolesOf(changes []driver.Change) []role {
	if len(changes) == 2 {
		return []role{all, latest}
	}
	return []role{single}
}
