package insert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// compactEvery is how many of a table's attempts, each a file of _lakeql_loads, go by between
// compactions of it.
const compactEvery = 100

// Committer implements driver.Write. With one writer at a time, each table is still as Open found it.
func (w *write) Committer(i int) driver.Committer {
	return &driver.Action{
		On:    w.plan.Changes[i].Table,
		Count: func(ctx context.Context) (int64, error) { return w.removed(ctx, w.plan.Changes[i]) },
		Do: func(ctx context.Context, entry driver.Entry, effect *driver.Effect) (err error) {
			effect.RowsDeleted, err = w.commit(ctx, i, entry.CommitRecords[0])
			w.inDoubt = errors.Is(err, lakeql.ErrOutcomeUnknown)
			w.done = err == nil && i == len(w.plan.Changes)-1
			return explainLimit(err)
		},
	}
}

func (w *write) removed(ctx context.Context, change driver.Change) (count int64, err error) {
	s, err := w.dest.script(change, w.plan, w.from, false)
	if err != nil {
		return 0, err
	}
	if s.countRemoved == "" || change.Remove == driver.RemoveAll {
		return catalog.Removed(ctx, change)
	}
	err = sqlload.One(ctx, w.dest.Client, s.countRemoved, &count)
	return count, err
}

// commit carries a change out, and returns how many rows it removed.
func (w *write) commit(ctx context.Context, i int, commitRecord driver.CommitRecord) (removed int64, err error) {
	change := w.plan.Changes[i]
	t := change.Table.(*Table)
	s, err := w.dest.script(change, w.plan, w.from, false)
	if err != nil {
		return 0, err
	}
	a := t.newAttempt(commitRecord, change)
	a.RowsDeleted, err = catalog.Removed(ctx, change)
	if err != nil {
		return 0, err
	}
	t.hasLog = t.hasLog || w.plan.Changes[0].Table.(*Table).hasLog // the plan's tables have one schema
	if err := t.createLog(ctx); err != nil {
		return 0, err
	}
	if err := w.prepare(ctx, t, s, a); err != nil {
		return 0, err
	}
	changed, err := t.carryOut(ctx, s, a)
	if a.QueryID != "" && s.next.Table != "" {
		w.spare = w.spare[:len(w.spare)-1] // the log has it now, and recovery sees to it
	}
	if !t.state.Exists && !errors.Is(err, lakeql.ErrOutcomeUnknown) && client.Named(err, "TABLE_ALREADY_EXISTS", "ALREADY_EXISTS") {
		return 0, driver.ErrStale
	}
	if s.countRemoved != "" && change.Remove != driver.RemoveAll {
		return max(changed-commitRecord.Rows, 0), err
	}
	return a.RowsDeleted, err
}

func (t *Table) newAttempt(commitRecord driver.CommitRecord, change driver.Change) *attempt {
	a := &attempt{
		Record:  sqlload.Record{CommitRecord: commitRecord, RecordedAt: time.Now().UTC()},
		Creates: !t.state.Exists, Base: t.snapshots.Current, Identity: t.identity,
	}
	if known := dialect.Remember(change.Schema); change.NewSchema || !reflect.DeepEqual(known, t.known) {
		if a.Columns = known; !t.dest.iceberg() && (!t.state.AnyPartitioning || change.ResetSchema) {
			a.Partitioning = change.Partitioning
		}
	}
	return a
}

func (w *write) prepare(ctx context.Context, t *Table, s script, a *attempt) error {
	if s.empties {
		if err := t.dest.RefuseFiltered(ctx, t.state.Name); err != nil {
			return err
		}
	}
	if s.next.Table == "" {
		return w.dest.Run(ctx, s.prepare...)
	}
	w.spare = append(w.spare, s.next)
	a.Next, a.Old, a.KeepsOld = s.next.Table, s.old.Table, s.keepsOld
	queryID, err := w.dest.Track(ctx, s.prepare[0])
	if err != nil {
		return err
	}
	if t.dest.Kind == catalog.Hive {
		a.Identity = queryID
	}
	return w.dest.Run(ctx, s.prepare[1:]...)
}

// carryOut records an attempt and runs its statements. It returns how many rows those added and
// removed. The attempt has a query id afterwards unless no statement can have started.
func (t *Table) carryOut(ctx context.Context, s script, a *attempt) (changed int64, err error) {
	if len(s.commit) == 0 {
		return 0, t.note(ctx, a)
	}
	var started string
	changed, err = t.dest.Announce(ctx, s.commit[0], func(queryID string) error {
		recorded := *a
		recorded.QueryID = queryID
		if err := t.record(ctx, &recorded); err != nil {
			return err
		}
		*a, started = recorded, queryID
		return nil
	})
	if started == "" {
		return 0, err
	}
	// From here on the outcome must be established, whatever becomes of ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), inquiryTimeout)
	defer cancel()
	if err == nil && len(s.commit) > 1 {
		var second string
		second, err = t.dest.Track(ctx, s.commit[1])
		started = cmp.Or(second, started)
	}
	if err != nil {
		return t.inquire(ctx, a, started, err)
	}
	return changed, t.confirm(ctx, a, changed == 0 && (s.countRemoved != "" || s.empties))
}

// note records an attempt that has no statement.
func (t *Table) note(ctx context.Context, a *attempt) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), inquiryTimeout)
	defer cancel()
	a.Bare, a.QueryID = true, "none_"+rand.Text()
	if err := t.record(ctx, a); err != nil {
		return catalog.Unknown(t.state.Name, err)
	}
	t.dest.Outbox.forget(t.state.Name)
	return nil
}

// confirm follows statements that succeeded.
func (t *Table) confirm(ctx context.Context, a *attempt, noSnapshot bool) error {
	v := verdict{QueryID: a.QueryID, Committed: true, NoSnapshot: noSnapshot}
	if t.dest.iceberg() {
		if a.Creates {
			t.relation, _ = t.dest.Show(ctx, t.state.Name) // without its folder, only the snapshots tell the table from a later one
		}
		v.Folder = t.folder()
	}
	entry := v.entry(a.number)
	switch {
	case noSnapshot: // the log is all that will ever show it
		t.dest.Outbox.forget(t.state.Name)
		if err := t.log().Add(ctx, entry); err != nil {
			return catalog.Unknown(t.state.Name, err)
		}
	case t.dest.iceberg():
		t.dest.Outbox.put(t.log(), entry)
		if a.number%compactEvery == 0 {
			_ = t.dest.Run(ctx, optimize(sqlload.LoadsName(t.state.Name))) // it only saves time
		}
	case a.Old == "" || a.KeepsOld || t.dest.Ensure(ctx, dialect.SQL.DropTable(t.beside(a.Old))) == nil:
		_ = t.log().Add(ctx, entry) // with no verdict, the next load settles the attempt
	}
	return nil
}

// inquire finds out what a statement did although it failed, or its reply was lost.
func (t *Table) inquire(ctx context.Context, a *attempt, queryID string, failure error) (changed int64, err error) {
	t.dest.Outbox.forget(t.state.Name)
	now := &Table{dest: t.dest, state: driver.State{Name: t.state.Name}}
	t.dest.Kill(ctx, queryID)
	if err = t.dest.Await(ctx, queryID); err == nil {
		err = now.read(ctx)
	}
	at := slices.IndexFunc(now.attempts, func(other *attempt) bool { return other.QueryID == a.QueryID })
	if err != nil || at < 0 {
		return 0, catalog.Unknown(t.state.Name, failure)
	}
	a = now.attempts[at]
	if a.status == unknown && !t.dest.iceberg() && errors.Is(failure, lakeql.ErrQuery) && now.relation.Exists {
		a.status = undone // the server's word is all that such a connector gives
	}
	if err := now.repair(ctx, a); a.status == unknown || err != nil && a.status != live {
		return 0, catalog.Unknown(t.state.Name, failure)
	}
	t.dest.Outbox.put(t.log(), verdict{QueryID: a.QueryID, Committed: a.status == live}.entry(a.number))
	if a.status != live {
		return 0, failure
	}
	if a.snapshot != nil {
		changed = a.snapshot.RowsAdded + a.snapshot.RowsDeleted
	}
	return changed, nil
}
