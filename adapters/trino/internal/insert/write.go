package insert

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// carrier takes a load's rows to where a statement can read them.
type carrier interface {
	rows.Sink
	// finish follows the last chunk, and returns the query for the rows.
	finish(ctx context.Context) (string, error)
	// stop ends the carrier, finished or not, and reports whether the pending table may exist.
	stop(ctx context.Context) (hasPending bool)
}

// write implements driver.Write.
type write struct {
	dest    *Path
	plan    driver.Plan
	pending driver.Name
	carrier carrier
	guard   *guard
	from    rowQuery

	// spare holds the next tables of swaps that did not get as far as their renames.
	spare []driver.Name
	// done means that every change is settled, and inDoubt that a statement may still be running.
	done, inDoubt bool
}

// Write implements driver.Path.
func (d *Path) Write(ctx context.Context, plan driver.Plan) (driver.Write, error) {
	first := plan.Changes[0].Table.(*Table)
	w := &write{dest: d, plan: plan, pending: sqlload.PendingName(first.state.Name), guard: newGuard(plan)}
	literal := d.literal(plan.Batch())
	longest := len(createPending(w.pending, literal.Of("")))
	for _, change := range plan.Changes {
		s, err := d.script(change, plan, rowQuery{query: literal.Of(""), rows: 1}, false)
		if err != nil {
			return nil, err
		}
		for _, statement := range append(s.statements(), s.countRemoved) {
			longest = max(longest, len(statement))
		}
		if !d.iceberg() && !change.Table.State().Exists && len(change.Partitioning) > 0 {
			plan.Notice("table " + change.Table.State().Name.String() + " is not partitioned: in this catalog only Load.WriteStrategy storage makes partition folders")
		}
	}
	if d.ParquetPending {
		carrier, err := newFiles(ctx, d.Lake, w.pending, plan)
		w.carrier = carrier
		return w, err
	}
	b := &batches{table: first, pending: w.pending, literal: literal}
	b.Batches = sqlload.Batches{Send: b.send, Format: sqlload.Format{
		Encode: dialect.EncodeRows, Separator: ",", MaxBytes: d.MaxLength - longest, MaxRows: d.BatchRows,
	}}
	w.carrier = b
	return w, nil
}

// Worker implements rows.Sink.
func (w *write) Worker() rows.Worker { return guarded{Worker: w.carrier.Worker(), guard: w.guard} }

// Flush implements driver.Write.
func (w *write) Flush(ctx context.Context) (err error) {
	w.from.rows = w.guard.rows.Load()
	w.from.query, err = w.carrier.finish(ctx)
	return err
}

// Close implements driver.Write.
func (w *write) Close(ctx context.Context) error {
	tables := w.spare
	if w.carrier.stop(ctx) {
		tables = append(tables, w.pending)
	}
	var failures error
	for _, table := range tables {
		if w.inDoubt || w.dest.KeepPending && !w.done {
			w.plan.Notice("pending table " + table.String() + " is kept; `lakeql maintain` drops it once it is old")
		} else {
			failures = errors.Join(failures, w.dest.Ensure(ctx, dialect.SQL.DropTable(table)))
		}
	}
	return failures
}

// batches is the carrier that sends rows as literals. It holds the newest batch back, so that a load
// of one batch needs no pending table: its rows are then part of the statement that commits.
type batches struct {
	sqlload.Batches
	table   *Table
	pending driver.Name
	literal dialect.Literal

	mu         sync.Mutex
	held       []byte
	heldRows   int
	hasPending bool
}

func (b *batches) send(ctx context.Context, batch []byte, count int) error {
	if len(batch) > b.MaxBytes {
		return errs.Hint(errs.Validation("a row takes %d bytes of SQL, and a statement for %s has room for %d",
			len(batch), b.table.state.Name, max(b.MaxBytes, 0)), useStorage)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.heldRows > 0 && (len(b.held)+1+len(batch) > b.MaxBytes || b.MaxRows > 0 && b.heldRows+count > b.MaxRows) {
		if err := b.release(ctx); err != nil {
			return err
		}
	}
	if b.heldRows > 0 {
		b.held = append(b.held, ',')
	}
	b.held, b.heldRows = append(b.held, batch...), b.heldRows+count
	return nil
}

// release moves the held rows to the pending table. If that fails, so does the load: the statement
// may have committed, and must not be sent again.
func (b *batches) release(ctx context.Context) error {
	statement := fillPending
	if !b.hasPending {
		if err := b.table.createLog(ctx); err != nil { // and so the schema
			return err
		}
		statement, b.hasPending = createPending, true
	}
	query := b.literal.Of(string(b.held))
	b.held, b.heldRows = b.held[:0], 0
	return explainLimit(b.table.dest.Run(ctx, statement(b.pending, query)))
}

func (b *batches) finish(ctx context.Context) (string, error) {
	if err := b.Flush(ctx); err != nil {
		return "", err
	}
	if !b.hasPending {
		return b.literal.Of(string(b.held)), nil
	}
	return readPending(b.pending), b.release(ctx)
}

func (b *batches) stop(context.Context) bool { return b.hasPending }

// explainLimit says what to do about a statement that ran into one of the server's limits.
func explainLimit(err error) error {
	switch {
	case client.Named(err, "QUERY_TEXT_TOO_LARGE"):
		return errs.Hint(err, "Use Load.WriteStrategy storage, or set the source's longest statement to the server's query.max-length.")
	case client.Named(err, "ICEBERG_TOO_MANY_OPEN_PARTITIONS", "HIVE_TOO_MANY_OPEN_PARTITIONS", "COMPILER_ERROR", "EXCEEDED_LOCAL_MEMORY_LIMIT", "EXCEEDED_GLOBAL_MEMORY_LIMIT"),
		errors.Is(err, lakeql.ErrQuery) && strings.Contains(err.Error(), "Compiler failed"):
		return errs.Hint(err, "That is more than the server takes in one statement. "+useStorage)
	}
	return err
}
