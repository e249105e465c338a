package txload

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// A table's records with generated ids are trimmed to keptLoads with every trimEvery loads.
	keptLoads = 1000
	trimEvery = 100
	// resolveTime and resolveTries bound the search for what became of a lost COMMIT.
	resolveTime  = time.Minute
	resolveTries = 4
)

func (w *write) Committer(index int) driver.Committer {
	return &change{
		planned: w.plan.Changes[index].Table.(*table),
		before:  w.growEarly,
		remove:  func(ctx context.Context, tx *tx) error { return w.remove(ctx, tx, index) },
		apply: func(ctx context.Context, tx *tx, entry driver.Entry) error {
			return w.add(ctx, tx, index, entry.CommitRecords)
		},
		done: func(tx *tx) { w.exists = w.exists && !tx.steps.adopts },
	}
}

// Freeze implements driver.Freezer.
func (tx *tx) Freeze(ctx context.Context) error {
	tx.merged = true
	return lost(sqlload.Run(ctx, tx.table.log.Conn, tx.table.driver.Dialect.Freeze(tx.table.name)...))
}

// remove carries out a change as far as the rows that go.
func (w *write) remove(ctx context.Context, tx *tx, index int) (err error) {
	t, change := tx.table, w.plan.Changes[index]
	if !fits(t.state, change) || w.held != nil && !w.takesBatches(t, change) {
		return driver.ErrStale
	}
	tx.steps, err = w.steps(index, t)
	if err != nil {
		return err
	}
	if !tx.steps.adopts && w.held == nil {
		if err := w.checkPending(ctx, t, change); err != nil {
			return err
		}
	}
	if w.swapper != nil && len(tx.steps.grow) > 0 { // they were added ahead, and have been dropped since
		return driver.ErrStale
	}
	if len(tx.steps.moves) > 0 {
		tx.effect.RowsDeleted, err = t.Rows(ctx)
		return err
	}
	if err := sqlload.Run(ctx, t.log.Conn, slices.Concat(tx.steps.grow, tx.steps.ready)...); err != nil {
		return err
	}
	if err := w.checkKeys(ctx, tx, change); err != nil {
		return err
	}
	for _, statement := range tx.steps.remove {
		count, err := t.log.Conn.Exec(ctx, sqlload.Statement{SQL: statement})
		if err != nil {
			return err
		}
		tx.effect.RowsDeleted += count
	}
	if change.Remove != driver.RemoveKeys && len(tx.steps.remove) > 0 {
		return t.checkGone(ctx, tx.steps.remove[0])
	}
	return nil
}

// add carries out the rest of a change, and records it.
func (w *write) add(ctx context.Context, tx *tx, index int, records []driver.CommitRecord) error {
	t := tx.table
	if err := w.fill(ctx, tx); err != nil {
		return err
	}
	tx.transaction.resolve = func(ctx context.Context, cause error) error { return w.resolve(ctx, t, records[0].ID, cause) }
	return w.record(ctx, t, w.plan.Changes[index], records, tx.effect.RowsDeleted)
}

// fill defines the table if that is due, and adds the rows.
func (w *write) fill(ctx context.Context, tx *tx) error {
	if len(tx.steps.moves) > 0 {
		return w.postpone(ctx, tx)
	}
	if w.held != nil {
		return w.sendHeld(ctx, tx.table)
	}
	if err := sqlload.Run(ctx, tx.table.log.Conn, slices.Concat(tx.steps.define, tx.steps.add)...); err != nil {
		return err
	}
	if len(tx.steps.define) == 0 {
		return nil
	}
	return w.follow(ctx, tx.table)
}

// fits reports whether a table is as the change was planned against, or as it was to leave it.
func fits(now driver.State, change driver.Change) bool {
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
func after(t *table, change driver.Change) remembered {
	known := t.known
	known.Number++
	known.setLayout(change.Schema, change.Partitioning)
	known.Settled = known.Settled || !t.state.Exists || len(change.Partitioning) > 0
	return known
}

// record stores the commit records and the table's state, and removes records that are no longer needed.
func (w *write) record(ctx context.Context, t *table, change driver.Change, records []driver.CommitRecord, removed int64) error {
	known := after(t, change)
	known.Checkpoint, known.Batches = known.Checkpoint.After(records...), map[string]int64{}
	maps.Copy(known.Batches, t.known.Batches)
	var entries []sqlload.Entry
	var trims []string
	for _, commitRecord := range records {
		record := sqlload.Record{CommitRecord: commitRecord, Attempt: w.pending.Table, RecordedAt: time.Now().UTC(), RowsDeleted: removed}
		added := record.Entries(known.Number)
		if commitRecord.Generated && commitRecord.Writer == "" {
			added[0].Kind = sqlload.GeneratedEntry
		}
		entries = append(entries, added...)
		known.Last, known.Deleted = commitRecord.ID, false
		if commitRecord.Writer == "" {
			known.Loads++
			if known.Loads > keptLoads && known.Loads%trimEvery == 0 {
				trims = append(trims, t.log.Trim(sqlload.GeneratedEntry, keptLoads))
			}
			continue
		}
		if earlier, ok := t.known.Batches[commitRecord.Writer]; ok {
			trims = append(trims, "DELETE FROM "+t.log.From(sqlload.BatchEntry)+" AND entry_number = "+strconv.FormatInt(earlier, 10))
		}
		known.Batches[commitRecord.Writer] = known.Number
	}
	if err := w.remember(ctx, t, known, entries...); err != nil {
		return err
	}
	return sqlload.Run(ctx, t.log.Conn, trims...)
}

// resolve finds out what became of a COMMIT that failed with cause, and that would have recorded a load
// in witness. A second transaction on the same lock commits only once the first has ended, or can no
// longer commit, so what it reads is final.
func (w *write) resolve(ctx context.Context, witness *table, id string, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resolveTime)
	defer cancel()
	var record *sqlload.Record
	look := func() error {
		return w.locked(ctx, w.names(), witness, func(t *table) (err error) {
			record, err = t.record(ctx, id)
			return err
		})
	}
	err := repeat(ctx, backoff.WithMaxTries(resolveTries), func() error { return retry(ctx, look) })
	switch {
	case err != nil:
		return errs.New(lakeql.ErrOutcomeUnknown, "the reply to the commit on %s was lost (%s), and so was the check whether it took effect: %s",
			witness.name, errs.Typed(cause).Message, errs.Typed(err).Message)
	case record == nil || record.Attempt != w.pending.Table:
		return cause
	}
	return nil
}

// growsEarly reports whether a change's new columns must be added before its transaction.
func (w *write) growsEarly(change driver.Change) bool {
	return !w.AtomicSchemaChange && change.NewSchema && !change.ResetSchema && change.Table.State().Exists
}

// growEarly adds the columns that cannot come in the transaction. It records their types first, so that
// they are never without.
func (w *write) growEarly(ctx context.Context) error {
	for index, change := range w.plan.Changes {
		if w.grown || !w.growsEarly(change) {
			continue
		}
		var steps steps
		err := w.locked(ctx, w.names(), change.Table.(*table), func(t *table) (err error) {
			if !fits(t.state, change) {
				return driver.ErrStale
			}
			steps, err = w.steps(index, t)
			if err != nil {
				return err
			}
			if x := t.transaction; w.swapper != nil { // under the lock, or another load could add them too
				x.swap.shows, steps.grow = []step{run(x.session, steps.grow...)}, nil
			}
			return w.remember(ctx, t, after(t, change))
		})
		if err != nil {
			return err
		}
		if err := w.runAlone(ctx, steps.grow...); err != nil {
			return err
		}
	}
	w.grown = true
	return nil
}
