package engine

import (
	"context"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// readBack refuses an append with a cursor if the table gives rows back otherwise than it got them. A
// later load that reads them again would take them for new ones.
type readBack struct {
	reader *newRowsReader
	// sent is the sum of the hashes of the load's rows.
	sent atomic.Uint64
}

// newReadBack returns nil if a load needs none.
func (l *loader) newReadBack(a *attempt, columns schema.Schema) *readBack {
	table, ok := a.tables[0].(driver.Respeller)
	if l.atCursor == nil || l.Strategy != lakeql.Append || !ok || !table.Respells() || len(l.atCursor.compared(columns)) == 0 {
		return nil
	}
	return &readBack{reader: l.atCursor}
}

// into returns a sink that passes the rows on to next.
func (b *readBack) into(next rows.Sink) rows.Sink {
	if b == nil {
		return next
	}
	return rows.Before(next, func(batch *rows.Batch) error {
		hasher := b.reader.hasher(batch.Record)
		for row := range int(batch.Record.NumRows()) {
			b.sent.Add(hasher.hash(row).Lo)
		}
		return nil
	})
}

// around returns a write whose commit reads the rows back.
func (b *readBack) around(write committers) committers {
	if b == nil {
		return write
	}
	return readBackCommitter{b, write.Committer(0)}
}

// readBackCommitter is a write of one table, and its committer.
type readBackCommitter struct {
	*readBack
	inner driver.Committer
}

func (c readBackCommitter) Committer(int) driver.Committer { return c }

func (c readBackCommitter) Begin(ctx context.Context) (driver.Tx, error) {
	tx, err := c.inner.Begin(ctx)
	return readBackTx{tx, c.readBack}, err
}

type readBackTx struct {
	driver.Tx
	*readBack
}

func (t readBackTx) Apply(ctx context.Context, entry driver.Entry) error {
	if _, err := t.Removed(ctx); err != nil { // it finds out whether the table's columns have changed
		return err
	}
	before, err := t.sum(ctx)
	if err != nil {
		return err
	}
	if err := t.Tx.Apply(ctx, entry); err != nil {
		return err
	}
	after, err := t.sum(ctx)
	if err != nil || after-before == t.sent.Load() {
		return err
	}
	return errs.Hint(errs.Validation("%s does not give the rows back as they were sent, so a later load would append them again: "+
		"it respells a value such as JSON, fills a null with a default, or has a trigger or another writer", t.Table().State().Name),
		"Use Load.Strategy upsert, or make such a column plain text that may be null.")
}

func (t readBackTx) sum(ctx context.Context) (sum uint64, err error) {
	err = t.reader.readTable(ctx, t.Table(), t.reader.columns, t.reader.step.From, func(hasher *rowHasher, count int) error {
		for row := range count {
			sum += hasher.hash(row).Lo
		}
		return nil
	})
	return sum, err
}
