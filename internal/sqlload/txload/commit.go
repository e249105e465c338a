package txload

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// A table's records with generated ids are trimmed to keptLoads with every trimEvery loads.
	keptLoads = 1000
	trimEvery = 100
	// settleTime and settleTries bound the search for what became of a lost COMMIT.
	settleTime  = time.Minute
	settleTries = 4
)

// attempt is one try at the transaction of a commit.
type attempt struct {
	*write
	judge    load.Judge
	outcomes []load.Outcome
	adopted  bool
	// witness is a table that the transaction changes, and the id of a load that it records there.
	witness   load.Name
	witnessID string
}

func (w *write) Commit(ctx context.Context, judge load.Judge) ([]load.Outcome, error) {
	for i, change := range w.plan.Changes {
		if w.growsEarly(change) {
			if err := w.growEarly(ctx, i); err != nil {
				return nil, err
			}
		}
	}
	var a attempt
	err := w.transact(ctx, w.names(), func(conn sqlload.Conn) error {
		a = attempt{write: w, judge: judge}
		for i := range w.plan.Changes {
			outcome, err := a.apply(ctx, conn, i)
			if err != nil {
				return err
			}
			a.outcomes = append(a.outcomes, outcome)
		}
		return nil
	})
	if lost, ok := errors.AsType[lostReply](err); ok {
		err = a.settle(ctx, lost.error)
	}
	if err != nil {
		return nil, err
	}
	w.exists = !a.adopted
	return a.outcomes, nil
}

// apply carries out one change, under the lock.
func (a *attempt) apply(ctx context.Context, conn sqlload.Conn, index int) (outcome load.Outcome, err error) {
	change := a.plan.Changes[index]
	t, err := a.open(ctx, conn, change.Table.State().Name, change.Table.State().Schema)
	if err != nil {
		return outcome, err
	}
	receipts, err := a.judge.Decide(ctx, index, t)
	if err != nil || len(receipts) == 0 {
		return load.Outcome{Skipped: true}, err
	}
	if !fits(t.state, change) {
		return outcome, load.ErrStale
	}
	steps, err := a.steps(index, t)
	if err != nil {
		return outcome, err
	}
	if !steps.adopts {
		if err := a.checkPending(ctx, t, change); err != nil {
			return outcome, err
		}
	}
	if outcome.RowsDeleted, err = a.run(ctx, index, t, steps); err != nil {
		return outcome, err
	}
	a.witness, a.witnessID, a.adopted = t.name, receipts[0].ID, steps.adopts
	return outcome, a.record(ctx, t, change, receipts, outcome.RowsDeleted)
}

func (a *attempt) run(ctx context.Context, index int, t *table, steps steps) (removed int64, err error) {
	conn := t.log.Conn
	if err := sqlload.Run(ctx, conn, steps.grow...); err != nil {
		return 0, err
	}
	// The judge counts the table's rows before it asks how many go.
	remove := sync.OnceValues(func() (total int64, err error) {
		for _, statement := range steps.remove {
			count, err := conn.Exec(ctx, sqlload.Statement{SQL: statement})
			if err != nil {
				return 0, err
			}
			total += count
		}
		return total, nil
	})
	if err := a.judge.Allow(ctx, index, t, remove); err != nil {
		return 0, err
	}
	if removed, err = remove(); err != nil {
		return 0, err
	}
	if err := sqlload.Run(ctx, conn, slices.Concat(steps.define, steps.add)...); err != nil || len(steps.define) == 0 {
		return removed, err
	}
	return removed, a.follow(ctx, t)
}

// fits reports whether a table is as the change was planned against, or as it was to leave it.
func fits(now load.State, change load.Change) bool {
	then := change.Table.State()
	if now.Exists == then.Exists && sameColumns(now.Schema, then.Schema) && now.Partitioning.Equal(then.Partitioning) {
		return true
	}
	return now.Exists && sameColumns(now.Schema, change.Schema) && now.Partitioning.Equal(change.Partitioning)
}

func sameColumns(a, b schema.Schema) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Field) bool {
		return a.Name == b.Name && a.Required == b.Required && a.Type.Equal(b.Type)
	})
}

// after returns what the table remembers of its layout once the change is made.
func after(t *table, change load.Change) remembered {
	known := t.known
	known.Number++
	known.setLayout(change.Schema, change.Partitioning)
	known.Settled = known.Settled || !t.state.Exists || len(change.Partitioning) > 0
	return known
}

// record stores the receipts and the table's state, and removes records that are no longer needed.
func (a *attempt) record(ctx context.Context, t *table, change load.Change, receipts []load.Receipt, removed int64) error {
	known := after(t, change)
	known.Memory, known.Batches = known.Memory.After(receipts...), map[string]int64{}
	maps.Copy(known.Batches, t.known.Batches)
	var entries []sqlload.Entry
	var trims []string
	for _, receipt := range receipts {
		record := sqlload.Record{Receipt: receipt, Attempt: a.pending.Table, RecordedAt: time.Now().UTC(), RowsDeleted: removed}
		added := record.Entries(known.Number)
		if receipt.Generated && receipt.Writer == "" {
			added[0].Kind = sqlload.GeneratedEntry
		}
		entries = append(entries, added...)
		known.Last = receipt.ID
		if receipt.Writer == "" {
			if known.Loads++; known.Loads > keptLoads && known.Loads%trimEvery == 0 {
				trims = append(trims, t.log.Trim(sqlload.GeneratedEntry, keptLoads))
			}
			continue
		}
		if earlier, ok := t.known.Batches[receipt.Writer]; ok {
			trims = append(trims, "DELETE FROM "+t.log.From(sqlload.BatchEntry)+" AND entry_number = "+strconv.FormatInt(earlier, 10))
		}
		known.Batches[receipt.Writer] = known.Number
	}
	if err := a.remember(ctx, t, known, entries...); err != nil {
		return err
	}
	return sqlload.Run(ctx, t.log.Conn, trims...)
}

// settle finds out what became of a COMMIT that failed with cause. A second transaction on the same
// lock commits only once the first has ended, or can no longer commit, so what it reads is final.
func (a *attempt) settle(ctx context.Context, cause error) error {
	if a.witnessID == "" {
		return nil // the transaction changed nothing
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()
	var record *sqlload.Record
	err := repeat(ctx, func() error {
		return a.transact(ctx, a.names(), func(conn sqlload.Conn) error {
			t, err := a.open(ctx, conn, a.witness, nil)
			if err == nil {
				record, err = t.record(ctx, a.witnessID)
			}
			return err
		})
	}, func(error) bool { return true }, backoff.WithMaxTries(settleTries))
	switch {
	case err != nil:
		return errs.New(lakeql.ErrOutcomeUnknown, "the reply to the commit on %s was lost (%s), and so was the check whether it took effect: %s",
			a.witness, errs.Typed(cause).Message, errs.Typed(err).Message)
	case record == nil || record.Attempt != a.pending.Table:
		return cause
	}
	return nil
}

// growsEarly reports whether a change's new columns must be added before its transaction.
func (w *write) growsEarly(change load.Change) bool {
	return !w.AtomicSchemaChange && change.NewSchema && !change.ResetSchema && change.Table.State().Exists
}

// growEarly records the new columns' types before it adds them, so that they are never without.
func (w *write) growEarly(ctx context.Context, index int) error {
	change := w.plan.Changes[index]
	var grow []string
	err := w.transact(ctx, w.names(), func(conn sqlload.Conn) error {
		t, err := w.open(ctx, conn, change.Table.State().Name, change.Table.State().Schema)
		if err != nil {
			return err
		}
		if !fits(t.state, change) {
			return load.ErrStale
		}
		steps, err := w.steps(index, t)
		if err != nil {
			return err
		}
		grow = steps.grow
		return w.remember(ctx, t, after(t, change))
	})
	if err != nil {
		return err
	}
	return retry(ctx, func() error { return sqlload.Run(ctx, w.DB, grow...) })
}
