package txload

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// path is the one way to a driver's tables.
type path struct{ *Driver }

func (d path) Promises() driver.Promises {
	return driver.Promises{
		WriteStrategy: lakeql.WriteInsert, Selective: true, Joint: true,
		Atomic: true, AtomicSchemaChange: d.AtomicSchemaChange, ConcurrentWriters: true, Limits: d.Limits,
	}
}

// Open refuses a read-only server before any input is read.
func (d path) Open(ctx context.Context, name driver.Name, hints driver.Hints) (driver.Table, error) {
	t, err := d.open(ctx, d.DB, name, hints.Columns)
	if err != nil {
		return nil, err
	}
	if t.shape.ReadOnly {
		return nil, d.readOnlyError()
	}
	return t, nil
}

func (d path) Explain(_ context.Context, plan driver.Plan) ([]string, error) {
	w, err := d.newWrite(plan, sqlload.ExamplePendingName(plan.Changes[0].Table.State().Name))
	if err != nil {
		return nil, err
	}
	send := func(to driver.Name) string { return d.Dialect.Send(to, []byte("(...)")).SQL }
	var statements []string
	if w.held == nil {
		statements = slices.Concat(w.creation(), []string{send(w.pending)}, w.analysis())
	}
	inside := d.Dialect.Begin(w.names())
	adopted := false
	var later []string
	var moves []Move
	for i, change := range plan.Changes {
		steps, err := w.steps(i, change.Table.(*table))
		if err != nil {
			return nil, err
		}
		if w.held != nil {
			steps.add = []string{send(change.Table.State().Name)}
		}
		if w.growsEarly(change) {
			statements, steps.grow = append(statements, steps.grow...), nil
		}
		adopted, moves = steps.adopts, append(moves, steps.moves...)
		if len(steps.moves) > 0 {
			later = append(later, steps.all()...)
		} else {
			inside = append(inside, steps.all()...)
		}
		log := sqlload.LoadsName(w.pending)
		inside = append(inside, "INSERT INTO "+d.sql.Name(log)+" ("+strings.Join(sqlload.LoadsColumns().Names(), ", ")+") VALUES (...)")
	}
	switch {
	case d.swapper == nil:
		inside = append(inside, commit)
	case len(moves) == 0:
		inside = append(inside, "COMMIT", d.swapper.Unlock())
	default:
		inside = slices.Concat(inside, []string{"COMMIT"}, later, []string{d.swapper.Rename(moves), d.swapper.Unlock()})
	}
	if !adopted && w.held == nil {
		inside = append(inside, d.sql.DropTable(w.pending))
	}
	return append(statements, inside...), nil
}

func (d path) Write(_ context.Context, plan driver.Plan) (driver.Write, error) {
	w, err := d.newWrite(plan, sqlload.PendingName(plan.Changes[0].Table.State().Name))
	if err != nil {
		return nil, err
	}
	return w, nil
}

// write is the rows of a plan on their way to its pending table.
type write struct {
	*sqlload.Batches
	*Driver
	plan    driver.Plan
	pending driver.Name
	// keep means that the pending table is made so that it can become the last table of the plan.
	keep bool
	// held, unless nil, has the rows, and there is no pending table.
	held *held

	creating  sync.Once
	createErr error
	// exists means that there may be a pending table to drop.
	exists bool
	// leftovers are the other tables that there may be to drop.
	leftovers []driver.Name
	// grown means that the columns which are added ahead of the transaction are there.
	grown bool
}

func (d *Driver) newWrite(plan driver.Plan, pending driver.Name) (*write, error) {
	last := plan.Changes[len(plan.Changes)-1]
	w := &write{Driver: d, plan: plan, pending: pending}
	w.keep = last.Add && !plan.Mixed && !last.Table.State().Exists && (d.swapper != nil || len(d.Dialect.Adopt(pending, pending)) > 0)
	w.keep = w.keep && !last.Table.(*table).shape.Published
	w.Batches = &sqlload.Batches{Format: d.Dialect.Format(), Send: w.send}
	if share := plan.Memory / int64(2*max(plan.Workers, 1)); share > 0 {
		w.MaxBytes = int(min(int64(w.MaxBytes), share))
	}
	w.held = w.hold()
	for i, change := range plan.Changes {
		if err := d.Dialect.CheckColumns(change.Schema); err != nil {
			return nil, err
		}
		if _, err := w.steps(i, change.Table.(*table)); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *write) names() []driver.Name {
	var names []driver.Name
	for _, change := range w.plan.Changes {
		names = append(names, change.Table.State().Name)
	}
	return names
}

func (w *write) creation() []string {
	var statements []string
	if !w.plan.Changes[0].Table.(*table).shape.HasLog {
		statements = w.Dialect.Prepare(w.pending)
	}
	columns := w.plan.Batch()
	if w.keep {
		columns = w.plan.Changes[len(w.plan.Changes)-1].Schema
	}
	for i := range columns {
		if w.plan.Mixed {
			columns[i].Required = false
		}
	}
	return append(statements, w.Dialect.CreatePending(w.pending, columns, w.keep))
}

func (w *write) analysis() []string {
	first := w.plan.Changes[0]
	if !first.Table.State().Exists || first.Remove != driver.RemoveKeys && first.Remove != driver.RemovePartitions {
		return nil
	}
	var statements []string
	key := sqlload.Plain(w.plan.Columns).Pick(first.Key...)
	if indexer, ok := w.Dialect.(PendingIndexer); ok && len(key) > 0 {
		statements = indexer.IndexPending(w.pending, key.Schema())
	}
	return append(statements, w.Dialect.Analyze(w.pending)...)
}

// create waits for the first batch, so that an input which is refused early leaves nothing behind.
func (w *write) create(ctx context.Context) error {
	w.creating.Do(func() {
		w.exists = true
		w.createErr = w.runAlone(ctx, w.creation()...)
	})
	return w.createErr
}

func (w *write) send(ctx context.Context, batch []byte, _ int) error {
	if w.held != nil {
		if w.held.add(batch, w.MostHeld) {
			return nil
		}
		if err := w.release(ctx); err != nil {
			return err
		}
	}
	if err := w.create(ctx); err != nil {
		return err
	}
	_, err := w.DB.Exec(ctx, w.Dialect.Send(w.pending, batch))
	return err
}

func (w *write) Flush(ctx context.Context) error {
	if err := w.Batches.Flush(ctx); err != nil || w.held != nil {
		return err
	}
	if err := w.create(ctx); err != nil {
		return err
	}
	return sqlload.Run(ctx, w.DB, w.analysis()...)
}

// checkPending makes sure that the pending table has all that was sent, which a server's crash can
// undo, and that each column can take it as it is.
func (w *write) checkPending(ctx context.Context, t *table, change driver.Change) error {
	count, err := t.log.Count(ctx, w.sql.Name(w.pending))
	if err != nil {
		return err
	}
	if count != w.Sent() {
		return errs.Hint(errs.New(lakeql.ErrQuery, "the pending table %s has %d rows of the %d that were sent", w.pending, count, w.Sent()),
			"The server may have restarted. Run the load again.")
	}
	for _, f := range w.plan.Columns {
		if c := t.column(f.Name); c != nil && c.Lossy != nil && !change.ResetSchema {
			value := w.sql.Quote(f.Name)
			if err := refuseAny(ctx, t.log.Server, w.pending, value, c.Lossy.Of(value), f.Name, c.Native); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseAny fails with the first value of a table for which a condition holds.
func refuseAny(ctx context.Context, e sqlload.Server, table driver.Name, value, condition, column, target string) error {
	var found any
	err := sqlload.One(ctx, e.Conn, e.Limit(value+" FROM "+e.Name(table)+" WHERE "+condition, 1), &found)
	if err != nil || found == nil {
		return err
	}
	return errs.Validation("column %s: %s would not stay the same as %s", errs.Quote(column), errs.Quote(sqlload.Text(found)), target)
}

// Close drops the pending table whatever the outcome: a commit either has copied its rows or has
// renamed it, and DROP waits for one that is still under way.
func (w *write) Close(ctx context.Context) error {
	w.held.close()
	var statements []string
	for _, name := range w.leftovers {
		statements = append(statements, w.sql.DropTable(name))
	}
	if w.exists {
		statements = append(statements, w.sql.DropTable(w.pending))
	}
	return sqlload.Run(ctx, w.DB, statements...)
}
