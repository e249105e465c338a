package insert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// verdictEntry is the kind of entry that holds a verdict, under its query id.
const verdictEntry sqlload.Kind = "verdict"

// attempt is a change as it is recorded before its statement can start. One with no load id is an
// alter or a rollback. Its JSON, and a verdict's, is a stored format.
type attempt struct {
	sqlload.Record
	// Bare marks a change with no statement: it has happened once it is recorded. Its QueryID is made up.
	Bare bool `json:"bare,omitempty"`
	// Creates means that earlier attempts were on another table of this name.
	Creates bool `json:"creates,omitempty"`
	// Base is the Iceberg snapshot that the change builds on.
	Base int64 `json:"base,omitempty,string"`
	// Identity is the id of the query that created the Hive table, as it is after the change.
	Identity string `json:"identity,omitempty"`
	// Next is the table that a swap renames into place, and Old the name to which the present one goes.
	Next string `json:"next,omitempty"`
	Old  string `json:"old,omitempty"`
	// KeepsOld means that Old is the user's to drop.
	KeepsOld bool `json:"keeps_old,omitempty"`
	// Columns is set when they change, and Partitioning with them if the table does not record it.
	Columns      dialect.Known  `json:"columns,omitempty"`
	Partitioning partition.Spec `json:"partitioning,omitempty"`
	Summary      *summary       `json:"summary,omitempty"`

	number   int64
	verdict  *verdict
	status   status
	snapshot *lineage.Snapshot
}

// verdict is what became of an attempt, for the time when the table no longer shows it.
type verdict struct {
	QueryID   string `json:"query_id"`
	Committed bool   `json:"committed"`
	// NoSnapshot marks a statement that ran to its end and changed no row.
	NoSnapshot bool `json:"no_snapshot,omitempty"`
	// Folder is the location of the Iceberg table that it committed to, if that is known.
	Folder string `json:"folder,omitempty"`
}

func (v verdict) entry(number int64) sqlload.Entry {
	return sqlload.Entry{Kind: verdictEntry, Key: v.QueryID, Number: number, Body: v}
}

type status int

const (
	unknown status = iota
	live           // its rows are part of the table's history
	undone         // it failed, was rolled back, or was on a table that is gone
)

func (t *Table) log() sqlload.Log { return sqlload.Log{Server: t.dest.Server(), Table: t.state.Name} }

// logRow is an entry as it is read.
type logRow struct {
	kind   sqlload.Kind
	number int64
	body   string
}

// newestEntries is how many are read at first. They reach back to a summary unless one is overdue.
const newestEntries = 5 * keptAttempts

// readEntries returns those from the newest summary on, oldest first. A query that looked for the summary
// itself would take Trino three times as long.
func (t *Table) readEntries(ctx context.Context) ([]logRow, error) {
	query := "SELECT kind, entry_number, body FROM " + t.log().From(sqlload.LoadEntry, sqlload.BatchEntry, verdictEntry, summaryEntry)
	entries, err := t.queryEntries(ctx, fmt.Sprint(query, " ORDER BY entry_number DESC LIMIT ", newestEntries))
	if err != nil {
		return nil, err
	}
	since := sinceSummary(entries)
	if len(entries) < newestEntries || len(since) < len(entries) {
		return since, nil
	}
	entries, err = t.queryEntries(ctx, query)
	return sinceSummary(entries), err
}

func (t *Table) queryEntries(ctx context.Context, query string) (entries []logRow, err error) {
	var row logRow
	err = sqlload.Each(ctx, t.dest.Client, query, func() error {
		entries = append(entries, row)
		return nil
	}, &row.kind, &row.number, &row.body)
	return entries, err
}

// sinceSummary sorts entries, and returns those whose number is at least the newest summary's.
func sinceSummary(entries []logRow) []logRow {
	order := []sqlload.Kind{summaryEntry, sqlload.BatchEntry, sqlload.LoadEntry, verdictEntry}
	slices.SortStableFunc(entries, func(a, b logRow) int {
		return cmp.Or(cmp.Compare(a.number, b.number), slices.Index(order, a.kind)-slices.Index(order, b.kind))
	})
	start := 0
	for i, row := range entries {
		if row.kind == summaryEntry && row.number > entries[start].number {
			start = i
		}
	}
	return entries[start:]
}

// readLog reads the table's attempts from the newest summary on, oldest first, each with its newest verdict.
func (t *Table) readLog(ctx context.Context) error {
	t.attempts, t.number = nil, 0
	entries, err := t.readEntries(ctx)
	t.hasLog = err == nil
	if err != nil && !client.Missing(err) {
		return err
	}
	byQuery := map[string]*attempt{}
	for _, row := range entries {
		t.number = row.number
		var a attempt
		var v verdict
		if json.Unmarshal([]byte(row.body), &a) != nil || json.Unmarshal([]byte(row.body), &v) != nil || a.Summary != nil && a.Summary.Version != summaryVersion {
			return fmt.Errorf("%s has an entry for %s that lakeql cannot read", sqlload.LoadsName(t.state.Name), t.state.Name)
		}
		switch earlier := byQuery[v.QueryID]; {
		case row.kind == verdictEntry && earlier != nil:
			earlier.verdict = &v
		case a.Summary != nil && len(t.attempts) > 0: // another writer made the same one
		case a.Summary != nil:
			a.verdict = &verdict{QueryID: a.QueryID, Committed: true, Folder: a.Summary.Folder}
			fallthrough
		case row.kind != verdictEntry && earlier == nil: // an entry that was sent twice counts once
			a.number = t.number
			byQuery[a.QueryID], t.attempts = &a, append(t.attempts, &a)
		}
	}
	return nil
}

// createLog makes sure that the table's schema and its _lakeql_loads exist.
func (t *Table) createLog(ctx context.Context) error {
	if t.hasLog {
		return nil
	}
	name := sqlload.LoadsName(t.state.Name)
	statements := []string{"CREATE TABLE IF NOT EXISTS " + dialect.SQL.Name(name) + " (" + sqlload.List(sqlload.LoadsColumns(), dialect.SQL.Definition) + ")"}
	if !t.relation.Exists {
		statements = append([]string{dialect.CreateSchema(name)}, statements...)
	}
	err := t.dest.Ensure(ctx, statements...)
	if err != nil && ctx.Err() == nil { // IF NOT EXISTS fails if another table's load makes it at the same moment
		if made, lookErr := t.dest.Show(ctx, name); lookErr == nil && made.Exists {
			err = nil
		}
	}
	t.hasLog = err == nil
	return err
}

// newVerdicts returns what the table shows of its attempts, and the log does not say yet.
func (t *Table) newVerdicts() []sqlload.Entry {
	var entries []sqlload.Entry
	for _, a := range t.attempts {
		recorded := a.Bare || a.verdict != nil && a.verdict.Committed
		if a.status != unknown && ((a.status == live) != recorded || a.verdict == nil && !a.Bare) {
			v := verdict{QueryID: a.QueryID, Committed: a.status == live, NoSnapshot: a.verdict != nil && a.verdict.NoSnapshot}
			if v.Committed && t.dest.iceberg() {
				v.Folder = t.folder()
			}
			entries = append(entries, v.entry(t.number+1))
		}
	}
	return entries
}

// record adds an attempt to the log, and with it the verdicts on earlier ones.
func (t *Table) record(ctx context.Context, a *attempt) error {
	a.number = t.number + 1
	entries := a.Entries(a.number)
	stored := *a
	stored.Files = nil
	entries[0].Body = stored
	return t.log().Add(ctx, slices.Concat(entries, t.newVerdicts(), t.newSummary())...)
}

// Outbox holds each table's last verdict. The table's next load records that with its own attempt,
// which saves a statement for each load; Flush is for the loads that none followed.
type Outbox struct {
	// waiting holds a func(context.Context) error for each driver.Name.
	waiting sync.Map
}

func (o *Outbox) put(log sqlload.Log, entry sqlload.Entry) {
	o.waiting.Store(log.Table, func(ctx context.Context) error { return log.Add(ctx, entry) })
}

func (o *Outbox) forget(name driver.Name) { o.waiting.Delete(name) }

// Flush records the waiting verdicts. One that it cannot record is still in the table's snapshots.
func (o *Outbox) Flush(ctx context.Context) {
	for name := range o.waiting.Range {
		if add, ok := o.waiting.LoadAndDelete(name); ok {
			_ = add.(func(context.Context) error)(ctx)
		}
	}
}
