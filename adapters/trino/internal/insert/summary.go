package insert

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// A table's log is read from its newest summary on, so that a load costs the same however many came
// before. Once twice keptAttempts follow that summary, a new one takes in all but keptAttempts of them.
// The entries themselves stay, and are looked up by their key.
const keptAttempts = 1000

const summaryEntry sqlload.Kind = "summary"

const summaryVersion = 1

// summary stands for the attempts from number First to Last, which nothing but the end of the table can
// undo any more. It is part of an attempt of its own. Its JSON is a stored format.
type summary struct {
	Version    int               `json:"version"`
	First      int64             `json:"first"`
	Last       int64             `json:"last"`
	Undone     []int64           `json:"undone,omitempty"`
	Folder     string            `json:"folder,omitempty"`
	Checkpoint driver.Checkpoint `json:"checkpoint"`
}

// has reports whether the attempt with this number is among the summary's, and counts.
func (s *summary) has(number int64) bool {
	return s != nil && s.First <= number && number <= s.Last && !slices.Contains(s.Undone, number)
}

// summary returns the one that counts, or nil.
func (t *Table) summary() *summary {
	if len(t.attempts) == 0 || t.attempts[0].status != live {
		return nil
	}
	return t.attempts[0].Summary
}

// newSummary returns the entry of one, if it is due.
func (t *Table) newSummary() []sqlload.Entry {
	if len(t.attempts) < 2*keptAttempts || t.state.Versioned && t.snapshots.cut == 0 {
		return nil
	}
	old := t.attempts[:len(t.attempts)-keptAttempts]
	// A rollback can reach any attempt whose snapshot, or whose base, is kept.
	if open := slices.IndexFunc(old, func(a *attempt) bool {
		return a.status == unknown || a.snapshot != nil || t.snapshots.summaries[a.Base] != nil
	}); open >= 0 {
		old = old[:open]
	}
	if len(old) < keptAttempts/2 {
		return nil
	}
	then := Table{attempts: old}
	then.recall()
	next := t.attempts[len(old)].number
	s := &summary{Version: summaryVersion, First: old[0].number, Last: next - 1, Checkpoint: then.state.Checkpoint}
	if t.state.Versioned {
		s.Folder = t.folder()
	}
	if earlier := then.summary(); earlier != nil {
		s.First, s.Undone, old = earlier.First, slices.Clone(earlier.Undone), old[1:]
	}
	for _, a := range old {
		if a.status != live && a.Summary == nil {
			s.Undone = append(s.Undone, a.number)
		}
	}
	a := attempt{Summary: s, Creates: t.attempts[0].Creates, Identity: t.identity, Columns: then.known, Partitioning: then.state.Partitioning}
	a.QueryID = "none_" + rand.Text()
	return []sqlload.Entry{{Kind: summaryEntry, Number: next, Body: a}}
}

// findSummarized looks for a load among those that the summary stands for.
func (t *Table) findSummarized(ctx context.Context, id string) (found *driver.CommitRecord, err error) {
	if t.summary() == nil {
		return nil, nil
	}
	var number int64
	var body string
	err = sqlload.Each(ctx, t.dest.Client, "SELECT entry_number, body FROM "+t.log().Keyed(id), func() error {
		if !t.summary().has(number) {
			return nil
		}
		found = &driver.CommitRecord{}
		return json.Unmarshal([]byte(body), found)
	}, &number, &body)
	return found, err
}
