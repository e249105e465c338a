package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// absent stands for a key that the record of a Row lacks.
const absent = "<absent>"

// merging is how the rows of an upsert or an scd2 combine, and the time of a backfill.
type merging struct {
	// deletes, unless nil, says which rows delete their key.
	deletes []bool
	// byNote makes the note say which row is the newest.
	byNote, partial bool
	// changesOnly means that scd2 keeps the keys which the input lacks.
	changesOnly bool
	// day, unless 0, is that of a backfill.
	day int
}

// today is later than the day of any backfill.
const today = 1000

func (s step) closesMissing() bool { return s.strategy == lakeql.SCD2 && !s.changesOnly }

func (s step) deletesRow(i int) bool { return s.deletes != nil && s.deletes[i] }

// merged returns what a step makes of a table's rows, and how many of its own rows are there in the end.
func (s step) merged(old []Row) (rows []Row, written int64) {
	order := make([]int, len(s.rows))
	for i := range order {
		order[i] = i
	}
	if s.byNote {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.rows[a].Note, s.rows[b].Note) })
	}
	rows, own := slices.Clone(old), map[int64]bool{}
	for _, i := range order {
		row, before := s.rows[i], Row{Part: Null, Note: Null}
		for _, other := range rows {
			if other.ID == row.ID && (before.Note == Null || other.Note != Null && other.Note > before.Note) {
				before = other
			}
		}
		if s.byNote && before.Note != Null && before.Note > row.Note {
			continue
		}
		if row.Part == absent {
			row.Part = before.Part
		}
		if row.Note == absent {
			row.Note = before.Note
		}
		rows = without(rows, []Row{row}, sameKey)
		delete(own, row.ID)
		if !s.deletesRow(i) {
			rows, own[row.ID] = append(rows, row), true
		}
	}
	return sorted(rows), int64(len(own))
}

func sameKey(a, b Row) bool { return a.ID == b.ID }

// versioned returns the current versions of a history after a step, and those of them that are new.
func (s step) versioned(current []Row) (after, begun []Row) {
	after, _ = s.merged(current)
	if s.closesMissing() {
		after = without(after, without(after, s.rows, sameKey), sameKey)
	}
	return after, without(after, current, func(a, b Row) bool { return a == b })
}

// lines returns a step's rows as JSON Lines.
func (s step) lines(t testing.TB) *bytes.Buffer {
	var lines bytes.Buffer
	for i, row := range s.rows {
		record := map[string]any{"id": row.ID}
		for key, text := range map[string]string{"part": row.Part, "note": row.Note} {
			if text == Null {
				record[key] = nil
			} else if text != absent {
				record[key] = text
			}
		}
		if s.deletes != nil {
			record["op"] = map[bool]string{true: "D", false: "U"}[s.deletes[i]]
		}
		require.NoError(t, json.NewEncoder(&lines).Encode(record))
	}
	return &lines
}

// mergeOptions gives a load the options of a step's merging.
func (s step) mergeOptions(load *lakeql.Load) {
	load.Partial = s.partial
	if s.deletes != nil {
		load.DeletedWhen, load.Exclude = "op = 'D'", []string{"op"}
	}
	if s.byNote {
		load.NewestBy = "note"
	}
	if s.strategy == lakeql.SCD2 {
		load.Key, load.MissingKeys = []string{"id"}, map[bool]lakeql.Policy{true: lakeql.Keep, false: lakeql.Close}[s.changesOnly]
	}
	if s.day != 0 {
		load.LoadedAtTime = time.Date(2020, time.January, s.day, 0, 0, 0, 0, time.UTC)
	}
}

// vary gives a step of an upsert or an scd2 a random form. Which of two rows with one key a partial row
// builds on is not promised, so it needs to know whether the table's keys are unique.
func (s *step) vary(random *rand.Rand, unique bool) {
	s.byNote, s.partial, s.changesOnly = random.IntN(3) == 0, unique && random.IntN(2) == 0, random.IntN(2) == 0
	if random.IntN(2) == 0 {
		s.deletes = make([]bool, len(s.rows))
	}
	for i := range s.rows {
		s.rows[i].Note = string(rune('0' + random.IntN(4)))
		if s.deletes != nil {
			s.deletes[i] = random.IntN(3) == 0
		}
		if s.partial && random.IntN(2) == 0 {
			s.rows[i].Part = absent
		}
	}
}

// mergeHistories are fixed histories of merges and backfills.
var mergeHistories = []fixedHistory{
	{"feed", []step{
		{strategy: lakeql.Upsert, rows: first, merging: merging{deletes: []bool{false, false, true, false}}},
		{strategy: lakeql.Upsert, id: "1", merging: merging{deletes: []bool{true, false, false, true, false, false}, partial: true},
			rows: []Row{{1, absent, absent}, {2, absent, "2"}, {4, "c", absent}, {4, absent, absent}, {5, "b", "5"}, {5, Null, absent}}},
		{strategy: lakeql.Upsert, merging: merging{deletes: []bool{true, false, true, false}, byNote: true},
			rows: []Row{{2, "a", "1"}, {5, "a", "4"}, {6, "a", "7"}, {6, "a", "6"}}},
	}, []int{0, 1, 2}},
	{"versions", []step{
		{strategy: lakeql.SCD2, rows: first},
		{strategy: lakeql.SCD2},
		{strategy: lakeql.SCD2, rows: slices.Concat(first[:1], second), id: "1"},
		{strategy: lakeql.SCD2, rows: first, merging: merging{changesOnly: true, deletes: []bool{false, true, false, false}}},
	}, []int{0, 2}},
	{"backfill", []step{
		{strategy: lakeql.FullLoadAppend, rows: second, merging: merging{day: 2}},
		{strategy: lakeql.FullLoadAppend, rows: first, id: "1", merging: merging{day: 1}},
		{strategy: lakeql.FullLoadAppend, rows: first[:1], merging: merging{day: 3}},
	}, []int{0, 1}},
}
