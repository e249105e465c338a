package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/check"
	"github.com/lakeqlgo/lakeql-go/internal/keys"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// cleanUpTime bounds the removal of what a failed load wrote.
const cleanUpTime = 2 * time.Minute

// delivery is the rows of one reading of the input, and what holds them on their way.
type delivery struct {
	*pass
	layout layout
	plan   Plan

	rejects *check.Rejects
	spool   *keys.Spool
	write   Write
	// count is the good rows.
	count int64
}

func (d *delivery) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	err := d.rejects.Close()
	if d.write != nil {
		err = errors.Join(err, d.write.Close(ctx))
	}
	if d.spool != nil {
		err = errors.Join(err, d.spool.Close())
	}
	if err != nil {
		// The cause is left out: it has not been through the source's redaction of secrets.
		d.notices.add("some temporary data could not be removed; `lakeql maintain` removes what is left in the source")
	}
}

// sink returns where the rows finally go.
func (d *delivery) sink(ctx context.Context) (rows.Sink, error) {
	if d.DryRun {
		return rows.Discard{}, nil
	}
	write, err := d.dest.Begin(ctx, d.plan)
	if err != nil {
		return nil, err
	}
	d.write = write
	return write, nil
}

// read takes every row through the checks: to the destination, or in a keyed load to the spool,
// since a later row may replace it.
func (d *delivery) read(ctx context.Context) error {
	checker, err := d.checker()
	if err != nil {
		return err
	}
	var sink rows.Sink
	if d.keyed() {
		d.spool = keys.NewSpool(d.layout.batch, d.layout.key, d.Memory/spoolShare)
		sink = d.spool
	}
	if err := d.checkAbsent(checker.Input(), d.reader, d.layout, func(string) {}); err != nil {
		return err
	}
	if sink == nil {
		if sink, err = d.sink(ctx); err != nil {
			return err
		}
	}
	err = d.reader.Read(ctx, checker.Input(), checker.Into(sink))
	d.count, d.result.RowsRejected = checker.Counts()
	if err == nil && d.count+d.result.RowsRejected > 0 {
		err = cmp.Or(d.checkAbsent(checker.Input(), d.reader, d.layout, d.notices.add), d.checkTypes(checker.Input(), d.reader, d.tables[0].State()))
	}
	if err == nil {
		err = d.checkCounts(d.count, d.result.RowsRejected)
	}
	if isRefusal(err) && d.result.RowsRejected > 0 {
		// The rejects say why the load failed.
		return cmp.Or(d.deliverRejects(), err)
	}
	return err
}

func (d *delivery) checker() (*check.Checker, error) {
	if d.Rejects != nil && !d.DryRun {
		d.rejects = &check.Rejects{}
	}
	return check.New(check.Config{
		Columns: d.layout.batch, Stamps: d.layout.stamps, Time: d.plan.LoadedAt,
		NotNull: d.notNull(d.layout), Declared: d.Columns, Validations: d.Validations, ReadOnly: d.ReadOnlyFields, Refuse: d.refuse,
		Skip: d.OnBadRow == lakeql.Skip, MaxBadRows: d.MaxBadRows, Rejects: d.rejects, Progress: d.meter.addRows,
	})
}

// refuse reports the values that the destination, or one of the tables, cannot hold.
func (d *delivery) refuse(name string, column arrow.Array, report func(row int, reason string)) {
	if refuser, ok := d.dest.(Refuser); ok {
		refuser.Refuse(column, report)
	}
	for _, change := range d.plan.Changes {
		if refuser, ok := change.Table.(ColumnRefuser); ok && !change.ResetSchema {
			refuser.RefuseIn(name, column, report)
		}
		if change.Add {
			check.RefuseOverflows(change.Partitioning, name, column, report)
		}
	}
}

// deliverRejects writes the rejects once. Only if another writer's schema has changed which rows are
// bad does it write them again, since a repeated line is better than a lost one.
func (d *delivery) deliverRejects() error {
	if d.rejects == nil || d.delivered > 0 && d.delivered == d.result.RowsRejected {
		return nil
	}
	d.delivered = d.result.RowsRejected
	if err := d.rejects.Deliver(d.Rejects); err != nil {
		return fmt.Errorf("writing the rejects: %w", err)
	}
	return nil
}

// finish takes an input that has passed its checks to its end: a plan, a staged load or a commit.
func (d *delivery) finish(ctx context.Context) error {
	// An empty part is staged like any other, so that publish finds every id that it is given.
	if d.count == 0 && !d.replaces && !d.Stage {
		d.result.Status = lakeql.NothingToDo
		return d.deliverRejects()
	}
	receipt, err := d.receipt(ctx)
	if err != nil {
		return err
	}
	j := &judge{changes: d.plan.Changes, maxShrink: d.MaxShrinkPercent, stamped: len(d.layout.stamps) > 0}
	if d.inAll != nil {
		if err := sameLoad(*d.inAll, receipt); err != nil {
			return err
		}
		j.inAll, d.halfDone = []Receipt{*d.inAll}, !d.DryRun
	}
	if d.keyed() {
		if err := d.replay(ctx); err != nil {
			return err
		}
	}
	if d.adds() {
		receipt.Rows = d.count
	}
	if d.DryRun {
		return d.explain(ctx, receipt.Rows)
	}
	if err := d.write.Flush(ctx); err != nil {
		return err
	}
	if err := cmp.Or(d.deliverRejects(), ctx.Err()); err != nil {
		return err
	}
	if d.Stage {
		return d.stage(ctx, receipt)
	}
	j.receipts = []Receipt{receipt}
	halfDone, err := commit(ctx, d.write, j, &d.result)
	d.halfDone = err != nil && (d.halfDone || halfDone)
	if d.result.Status == lakeql.AlreadyLoaded {
		d.result.RowsRejected = 0
	}
	return err
}

// replay sends the last row of each key to the destination.
func (d *delivery) replay(ctx context.Context) error {
	if !d.DryRun {
		d.plan.Keys = d.spool.Keys()
	}
	sink, err := d.sink(ctx)
	if err != nil {
		return err
	}
	distinct, err := d.spool.Replay(ctx, d.workers, sink)
	if err == nil && distinct < d.count && d.adds() {
		d.notices.add("left out " + rowCount(d.count-distinct) + " whose key comes again later in the input")
	}
	d.count = distinct
	return err
}

func (d *delivery) receipt(ctx context.Context) (Receipt, error) {
	digest, err := d.digest(ctx, d.reader)
	receipt := Receipt{
		ID: d.result.LoadID, Generated: d.ID == "" && !d.Once, Digest: digest, Strategy: d.Strategy, LoadedAt: d.plan.LoadedAt,
		LoadedAtColumn: d.layout.loadedAt, Conventions: d.reader.Conventions(), Writer: d.Writer, Position: d.Position,
		Variant: d.variant.stored(d.result.RowsRejected),
	}
	if d.Strategy == lakeql.Upsert {
		receipt.Key = d.layout.key
	}
	if files, ok := d.reader.(rows.FileReader); ok && d.NewFilesOnly {
		receipt.Files = files.Files()
	}
	return receipt, err
}

func (d *delivery) stage(ctx context.Context, receipt Receipt) error {
	earlier, err := d.write.(Stager).Stage(ctx, receipt)
	if err == nil && earlier != nil {
		err = sameLoad(*earlier, receipt)
	}
	d.result.Status, d.result.RowsWritten = lakeql.Staged, receipt.Rows
	return err
}
