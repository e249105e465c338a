package txload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const commit = "COMMIT TRANSACTION"

// conflictTime is how long a statement outside a transaction is sent again while it conflicts.
const conflictTime = 10 * time.Minute

// transaction holds the lock of some tables.
type transaction struct {
	session sqlload.Session
	names   []driver.Name
	// resolve finds out what became of a COMMIT that failed with cause.
	resolve func(ctx context.Context, cause error) error
	// ended is set once COMMIT was sent, reuse if that has freed the session, and err is what became of it.
	ended, reuse bool
	err          error
	// swapper is the driver's. If it is not nil, swap has what follows the COMMIT, and applied counts the
	// tables that change, in either way.
	swapper Swapper
	swap    swap
	applied int
}

func (d *Driver) begin(ctx context.Context, names []driver.Name) (*transaction, error) {
	session, err := d.DB.Session(ctx)
	if err != nil {
		return nil, err
	}
	x := &transaction{session: session, names: names, swapper: d.swapper, resolve: func(_ context.Context, cause error) error {
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the change to %s may have committed: %s", names[0], errs.Typed(cause).Message),
			"See with `lakeql describe` whether it did.")
	}}
	if err := sqlload.Run(ctx, session, d.Dialect.Begin(names)...); err != nil {
		x.close()
		return nil, lost(err)
	}
	return x, nil
}

// commit sends COMMIT once, however often it is called.
func (x *transaction) commit(ctx context.Context) error {
	if x.ended {
		return x.err
	}
	x.ended = true
	if x.swapper != nil {
		x.err = lost(x.finish(ctx))
	} else {
		x.err = lost(sqlload.Run(ctx, x.session, commit))
		x.reuse = x.err == nil
	}
	x.close()
	if x.err != nil && !errors.Is(x.err, driver.ErrLost) && !errors.Is(x.err, lakeql.ErrOutcomeUnknown) {
		x.err = x.resolve(ctx, x.err)
	}
	return x.err
}

func (x *transaction) close() {
	if x.session != nil {
		x.session.Release(x.reuse)
		x.session = nil
	}
}

// lost marks a transaction that the server has undone because of another.
func lost(err error) error {
	if errors.Is(err, lakeql.ErrConflict) {
		return fmt.Errorf("%w: %w", driver.ErrLost, err)
	}
	return err
}

// locked runs body in a transaction of its own, with a table as it is under the lock. If the reply to
// the COMMIT is lost, that is the error.
func (d *Driver) locked(ctx context.Context, names []driver.Name, planned *table, body func(*table) error) error {
	x, err := d.begin(ctx, names)
	if err != nil {
		return err
	}
	defer x.close()
	x.resolve = func(_ context.Context, cause error) error { return cause }
	t, err := d.open(ctx, x.session, planned.name, planned.state.Schema)
	if err != nil {
		return lost(err)
	}
	t.transaction = x
	if err := body(t); err != nil {
		return lost(err)
	}
	return x.commit(ctx)
}

// change is the driver.Committer of one table. Any number of them commit in one transaction.
type change struct {
	planned *table
	// before runs ahead of the transaction, and remove counts the rows that go as it removes them.
	// Either may be nil.
	before func(ctx context.Context) error
	remove func(ctx context.Context, tx *tx) error
	apply  func(ctx context.Context, tx *tx, entry driver.Entry) error
	// done follows a commit, and may be nil.
	done   func(tx *tx)
	effect driver.Effect
}

func (c *change) own() *change { return c }

func (c *change) Begin(ctx context.Context) (driver.Tx, error) {
	txs, err := c.BeginAll(ctx, []driver.Committer{c})
	if err != nil {
		return nil, err
	}
	return txs[0], nil
}

func (c *change) BeginAll(ctx context.Context, all []driver.Committer) ([]driver.Tx, error) {
	changes, names := make([]*change, len(all)), make([]driver.Name, len(all))
	for i, committer := range all {
		changes[i] = committer.(interface{ own() *change }).own()
		names[i] = changes[i].planned.name
		if changes[i].before == nil {
			continue
		}
		if err := changes[i].before(ctx); err != nil {
			return nil, err
		}
	}
	d := c.planned.driver
	x, err := d.begin(ctx, names)
	if err != nil {
		return nil, err
	}
	txs := make([]driver.Tx, len(all))
	for i, c := range changes {
		t, err := d.open(ctx, x.session, c.planned.name, c.planned.state.Schema)
		if err != nil {
			x.close()
			return nil, lost(err)
		}
		t.transaction = x
		if i > 0 {
			txs[i-1].(*tx).table.next = t
		}
		txs[i] = &tx{transaction: x, change: c, table: t, effect: c.effect}
	}
	return txs, nil
}

// tx is one table's part in a transaction.
type tx struct {
	transaction *transaction
	change      *change
	table       *table
	effect      driver.Effect
	// steps are those of a load, and removed is set once its rows are gone.
	steps   steps
	removed bool
	// merged means that the load's rows were worked out from the table's.
	merged bool
}

func (tx *tx) Table() driver.Table { return tx.table }
func (tx *tx) Close()              { tx.transaction.close() }

func (tx *tx) Removed(ctx context.Context) (int64, error) {
	if tx.removed || tx.change.remove == nil {
		return tx.effect.RowsDeleted, nil
	}
	tx.removed = true
	err := tx.change.remove(ctx, tx)
	return tx.effect.RowsDeleted, lost(err)
}

func (tx *tx) Apply(ctx context.Context, entry driver.Entry) error {
	if _, err := tx.Removed(ctx); err != nil {
		return err
	}
	tx.transaction.applied++
	return lost(tx.change.apply(ctx, tx, entry))
}

func (tx *tx) Commit(ctx context.Context) (driver.Effect, error) {
	err := tx.transaction.commit(ctx)
	if err == nil && tx.change.done != nil {
		tx.change.done(tx)
	}
	return tx.effect, err
}

// retry repeats what the server has undone because of a conflict.
func retry(ctx context.Context, try func() error) error {
	return repeat(ctx, backoff.WithMaxElapsedTime(conflictTime), func() error {
		err := try()
		if err != nil && !errors.Is(err, lakeql.ErrConflict) {
			return backoff.Permanent(err)
		}
		return err
	})
}

func repeat(ctx context.Context, limit backoff.RetryOption, try func() error) error {
	wait := backoff.NewExponentialBackOff()
	wait.InitialInterval, wait.MaxInterval = 100*time.Millisecond, 10*time.Second
	_, err := backoff.Retry(ctx, func() (any, error) { return nil, try() }, backoff.WithBackOff(wait), limit)
	return err
}

// runAlone runs statements outside any transaction, and again while they conflict.
func (d *Driver) runAlone(ctx context.Context, statements ...string) error {
	return retry(ctx, func() error { return sqlload.Run(ctx, d.DB, statements...) })
}
