package engine

import (
	"context"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/engine/drift"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// The input, the spool of a keyed load and the driver each get this fraction of a load's memory. The
// rest is the garbage collector's slack, and the program itself.
const (
	inputShare  = 4
	spoolShare  = 4
	driverShare = 3
)

// attempt is an open input, and the tables as they were when it was opened.
type attempt struct {
	tables  []driver.Table
	stat    rows.Stat
	reader  rows.Reader
	variant driver.Variant
	// drift is nil unless the table's types may follow the input.
	drift *drift.Drift
	// listed holds the files that go into the ledger, beside the new ones of Load.NewFilesOnly.
	listed []rows.File
	// inAll is the load's commit record in T_all, when only T_latest is left to do.
	inAll *driver.CommitRecord
}

// table is the one that rules the columns.
func (a *attempt) table() driver.State { return a.tables[0].State() }

// try runs the load against the tables as they are now.
func (l *loader) try(ctx context.Context, a *attempt) (err error) {
	a.tables, err = l.openTables(ctx)
	if err != nil {
		return err
	}
	if files, ok := l.input.(rows.FileSource); ok {
		l.input = files.Outside(a.table().OwnFolders...)
	}
	source := l.input
	if l.NewFilesOnly {
		source, err = l.newFiles(ctx, a)
	}
	if source == nil {
		l.result.Status = lakeql.NothingToDo
		return err
	}
	if err := l.openInput(ctx, a, source); err != nil {
		return err
	}
	defer closeInput(a.reader)
	if err := l.defaultShrink(ctx, a.stat, a.tables); err != nil {
		return err
	}
	if done, err := l.recognise(ctx, a); done || err != nil {
		return err
	}
	a.listed, err = l.listedOnce(ctx, a)
	if err != nil {
		return err
	}
	if l.paired() && !l.adds() && a.inAll == nil && a.tables[1].State().Checkpoint.Sequence < a.table().Checkpoint.Sequence {
		return errPairBehind
	}
	if a.drift != nil {
		return l.evolve(ctx, a)
	}
	for range mostAttempts {
		err = l.transfer(ctx, a)
		if !errors.Is(err, rows.ErrWidened) {
			break
		}
		l.Logger.Debug("a later value changed the input's columns; starting again")
	}
	return err
}

// openInput gives an attempt its reader, which the caller closes.
func (l *loader) openInput(ctx context.Context, a *attempt, source rows.Source) (err error) {
	source, err = l.shape(source, a.table(), l.conditionColumns())
	if err != nil {
		return err
	}
	source = l.onlyNew(source, a.tables[0])
	a.stat, err = source.Stat(ctx)
	if err != nil {
		return err
	}
	l.inputKey = a.stat.Key
	if l.Once && a.stat.Values {
		return errs.Hint(errs.Unsupported("Load.Once needs an input with bytes, such as files"), "Give this load an id with Load.ID instead.")
	}
	table := a.table()
	known, err := l.known(table)
	if err != nil {
		return err
	}
	a.drift, err = l.followDrift(ctx, a)
	if err != nil {
		return err
	}
	if a.drift != nil {
		source, known = a.drift.Watch(source), a.drift.Known(known)
	}
	options := rows.Options{
		Known: known, Declared: l.declared().Names(), Conventions: table.Checkpoint.Conventions, Position: table.Checkpoint.Positions[l.Writer],
		Key: l.Key, Order: l.NewestBy, TruncateTimestamps: l.TruncateTimestamps, Spool: l.Once || l.Evolve, Partial: l.Partial || l.DeletedWhen != "",
		Strict:  a.drift != nil && a.drift.Repeatable,
		Workers: l.workers, Memory: l.Memory / inputShare, Notice: l.notices.add, Progress: l.meter.addBytes,
	}
	if l.NewestBy == "" && (l.Strategy == lakeql.Upsert || l.versions) {
		options.LastWins = l.Key
		if len(l.Key) == 0 {
			options.LastWins = table.Checkpoint.Key
		}
	}
	if len(l.kept(table)) > 0 {
		options.Table = l.Table
	}
	a.reader, err = source.Open(ctx, options)
	if err != nil {
		return err
	}
	if spooled, ok := a.reader.(rows.SpooledReader); ok && l.Once && !a.stat.Repeatable {
		a.stat.Selection, err = spooled.Selection(ctx)
	}
	if err != nil {
		closeInput(a.reader)
	}
	named := a.stat
	named.Selection = l.withFileNames(named.Selection, a.reader)
	a.variant = l.variant(named, table)
	return err
}

// closeInput drops the error: nothing was written to an input, and the load's outcome stands.
func closeInput(reader rows.Reader) { _ = reader.Close() }

// transfer reads the input once, and commits it.
func (l *loader) transfer(ctx context.Context, a *attempt) error {
	if len(a.reader.Columns()) == 0 && len(l.kept(a.table())) == 0 && len(l.Columns) == 0 {
		return l.withoutColumns(ctx, a)
	}
	s, err := l.newStage(a)
	if err != nil {
		return err
	}
	defer l.closeStage(ctx, s)
	if err := l.read(ctx, a, s); err != nil {
		if a.inAll != nil && !isRefusal(err) && !errors.Is(err, rows.ErrWidened) && !errors.Is(err, drift.ErrMisfit) {
			l.halfDone = true
		}
		return err
	}
	return l.finish(ctx, a, s)
}

// newStage lays out one reading of the input.
func (l *loader) newStage(a *attempt) (*writeStage, error) {
	l.meter.restart(a.stat.Bytes)
	layout, err := l.layout(a.tables, a.reader.Columns(), l.notices.add)
	if err != nil {
		return nil, err
	}
	if change := layout.changes[0]; change.NewSchema {
		err = checkCapitals(l.routes, change.Schema)
	}
	if err != nil {
		return nil, err
	}
	return &writeStage{layout: layout, plan: l.plan(a, layout)}, nil
}

// withoutColumns ends a load that has nothing to make a table from.
func (l *loader) withoutColumns(ctx context.Context, a *attempt) error {
	l.meter.restart(a.stat.Bytes)
	checker, err := check.New(check.Config{Progress: l.meter.addRows})
	if err != nil {
		return err
	}
	if err := a.reader.Read(ctx, nil, checker.Into(rows.Discard{})); err != nil {
		return err
	}
	if count, _ := checker.Counts(); count > 0 {
		return errs.Validation("the input has %s, but no columns", errs.Rows(count))
	}
	if err := l.checkCounts(0, 0); err != nil {
		return err
	}
	if a.table().Exists {
		return errs.Validation("Load.ResetSchema needs an input with columns")
	}
	l.result.Status = lakeql.NothingToDo
	return nil
}

func (l *loader) plan(a *attempt, layout layout) driver.Plan {
	plan := driver.Plan{
		Name: l.name, Changes: layout.changes, Columns: layout.batch, LoadedAt: now(a.tables), LoadedAtColumn: layout.loadedAt,
		BasePath: l.BasePath, Properties: l.TableProperties, Stage: l.Stage,
		MaxPartitions: l.MaxPartitions, TargetFileSize: l.TargetFileSize, Workers: l.workers, Memory: l.Memory / driverShare,
		Notice: l.notices.add, Logger: l.Logger,
	}
	if l.backfills() {
		plan.LoadedAt = l.LoadedAtTime
	}
	if a.inAll != nil {
		plan.Changes, plan.LoadedAt = layout.changes[1:], a.inAll.LoadedAt.UTC()
	}
	return plan
}

// now returns the time of a load that starts now: later than that of every load that tables have,
// even if this machine's clock is behind.
func now(tables []driver.Table) time.Time {
	at := time.Now().Truncate(time.Microsecond)
	for _, table := range tables {
		if last := table.State().Checkpoint.LoadedAt; !at.After(last) {
			at = last.Add(time.Microsecond)
		}
	}
	return at.UTC()
}
