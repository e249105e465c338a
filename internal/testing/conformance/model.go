// Package conformance holds every path to one in-memory model of the contract: with fixed
// histories, with random ones from racing writers, and with a fault in each call.
package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Row is a row of the tables under test. ID is their key, and Part their partition.
type Row struct {
	ID         int64
	Part, Note string
}

// Null stands for null in a Row.
const Null = "<null>"

// writer is the name of the stream that gives positions.
const writer = "stream"

// step is one load.
type step struct {
	strategy lakeql.Strategy
	id       string
	rows     []Row
	// position, if not empty, is that of the stream called writer.
	position string
	// bad adds a row whose id is no number, and skip asks to skip it.
	bad, skip  bool
	allowEmpty bool
	// refused makes the load fail at the last moment before its commit.
	refused bool
	merging
}

func (s step) String() string {
	return fmt.Sprintf("%s id=%q rows=%v bad=%t %+v", s.strategy, s.id, s.rows, s.bad, s.merging)
}

// outcome is what a load answers: a status with its counts, or the kind of its error.
type outcome struct {
	status            lakeql.Status
	written, rejected int64
	err               error
}

// model is what a table, or the pair of a full_load_append, must hold. A rollback returns to an earlier
// model and a drop to the zero one, while an alter and upkeep leave it as it is.
type model struct {
	// tables has an entry for each table that exists, by the suffix of its name.
	tables map[string][]Row
	// ids has the input of each load id.
	ids      map[string]string
	position string
	// current has the current versions of a history, and day is that of the load in T_latest.
	current []Row
	day     int
}

// after returns the model after a load, and leaves m as it is.
func (m model) after(s step) (model, outcome) {
	if input, ok := m.ids[s.id]; ok {
		if input != s.String() {
			return m, outcome{err: lakeql.ErrValidation}
		}
		return m, outcome{status: lakeql.AlreadyLoaded}
	}
	replaces := s.strategy == lakeql.FullLoad || s.strategy == lakeql.FullLoadAppend || s.closesMissing()
	old, exists := m.tables[""]
	result := outcome{status: lakeql.Committed, written: int64(len(s.rows))}
	if s.bad {
		result.rejected = 1
	}
	switch {
	case s.strategy == lakeql.Delete && !exists:
		return m, outcome{err: lakeql.ErrNotFound}
	case s.refused, s.bad && (!s.skip || len(s.rows) == 0), len(s.rows) == 0 && replaces && !s.allowEmpty:
		return m, outcome{err: lakeql.ErrValidation}
	case len(s.rows) == 0 && !replaces:
		return m, outcome{status: lakeql.NothingToDo, rejected: result.rejected}
	}

	next := model{tables: map[string][]Row{}, ids: map[string]string{}, position: cmp.Or(s.position, m.position), current: m.current, day: m.day}
	maps.Copy(next.tables, m.tables)
	maps.Copy(next.ids, m.ids)
	if s.id != "" {
		next.ids[s.id] = s.String()
	}
	switch s.strategy {
	case lakeql.Append:
		next.tables[""] = sorted(old, s.rows)
	case lakeql.FullLoad:
		next.tables[""] = sorted(s.rows)
	case lakeql.FullLoadAppend:
		next.tables["_all"] = sorted(m.tables["_all"], s.rows)
		if day := cmp.Or(s.day, today); day >= m.day {
			next.tables["_latest"], next.day = sorted(s.rows), day
		}
	case lakeql.Upsert:
		next.tables[""], result.written = s.merged(old)
	case lakeql.SCD2:
		var begun []Row
		next.current, begun = s.versioned(m.current)
		next.tables[""], result.written = sorted(old, begun), int64(len(begun))
	case lakeql.Delete:
		next.tables[""], result.written = sorted(without(old, s.rows, sameKey)), 0
	case lakeql.ReplacePartitions:
		next.tables[""] = sorted(without(old, s.rows, func(a, b Row) bool { return a.Part == b.Part }), s.rows)
	}
	return next, result
}

func without(rows, others []Row, same func(a, b Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
		return slices.ContainsFunc(others, func(other Row) bool { return same(row, other) })
	})
}

// sorted joins rows in one fixed order. It never returns nil, which stands for a missing table.
func sorted(rows ...[]Row) []Row {
	all := append([]Row{}, slices.Concat(rows...)...)
	slices.SortFunc(all, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Part, b.Part), cmp.Compare(a.Note, b.Note))
	})
	return all
}

// suffixes returns those of the tables that a strategy writes.
func suffixes(strategy lakeql.Strategy) []string {
	if strategy == lakeql.FullLoadAppend {
		return []string{"_all", "_latest"}
	}
	return []string{""}
}
