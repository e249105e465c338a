package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// writeStage is the rows of one reading of the input, and what holds them on their way.
type writeStage struct {
	layout layout
	plan   driver.Plan

	rejects *check.Rejects
	spool   *keys.Spool
	write   driver.Write
	// count is the good rows, and deletes those of them that only remove their key.
	count   int64
	deletes atomic.Int64
}

func (l *loader) closeStage(ctx context.Context, s *writeStage) {
	err := s.rejects.Close()
	if s.write != nil {
		err = errors.Join(err, cleanUp(ctx, s.write.Close))
	}
	if s.spool != nil {
		err = errors.Join(err, s.spool.Close())
	}
	if err != nil {
		// The cause is left out: it has not been through the source's redaction of secrets.
		l.notices.add("some temporary data could not be removed; `lakeql maintain` removes what is left in the source")
	}
}

// sink returns where the rows finally go.
func (l *loader) sink(ctx context.Context, s *writeStage) (rows.Sink, error) {
	if l.DryRun {
		return rows.Discard{}, nil
	}
	write, err := l.path.Write(ctx, s.plan)
	if err != nil {
		return nil, err
	}
	s.write = write
	return write, nil
}

// read takes every row through the checks: to the driver, or in a keyed load to the spool, since a later
// row may replace it.
func (l *loader) read(ctx context.Context, a *attempt, s *writeStage) error {
	if l.Rejects != nil && !l.DryRun {
		s.rejects = &check.Rejects{}
	}
	checker, err := check.New(check.Config{
		Columns: s.plan.Batch(), Generated: s.layout.generated, Time: s.plan.LoadedAt,
		NotNull: l.notNull(s.layout), Declared: l.Columns, Validations: l.Validations, ReadOnly: l.ReadOnlyFields, Refuse: s.refuse,
		Skip: l.OnBadRow == lakeql.Skip, MaxBadRows: l.MaxBadRows, Rejects: s.rejects, Progress: l.meter.addRows,
	})
	if err != nil {
		return err
	}
	if err := l.checkAbsent(checker.Input(), a.reader, s.layout, func(string) {}); err != nil {
		return err
	}
	var sink rows.Sink
	if l.keyed() {
		s.spool = keys.NewSpool(s.plan.Batch(), s.layout.key, l.Memory/spoolShare)
		sink = s.spool
	} else if sink, err = l.sink(ctx, s); err != nil {
		return err
	}
	err = a.reader.Read(ctx, checker.Input(), checker.Into(sink))
	s.count, l.result.RowsRejected = checker.Counts()
	if err == nil && s.count > 0 && len(a.reader.Columns()) == 0 {
		err = errs.Validation("the input has %s, but no columns", errs.Rows(s.count))
	}
	if err == nil && s.count+l.result.RowsRejected > 0 {
		err = cmp.Or(l.checkAbsent(checker.Input(), a.reader, s.layout, l.notices.add), l.checkTypes(checker.Input(), a.reader, a.table()))
	}
	if err == nil {
		err = l.checkCounts(s.count, l.result.RowsRejected)
	}
	if isRefusal(err) && l.result.RowsRejected > 0 {
		// The rejects say why the load failed.
		return cmp.Or(l.deliverRejects(s), err)
	}
	return err
}

// refuse reports the values that one of the tables cannot hold.
func (s *writeStage) refuse(name string, column arrow.Array, report func(row int, reason string)) {
	for _, change := range s.plan.Changes {
		if change.Add {
			check.RefuseOverflows(change.Partitioning, name, column, report)
		}
		refuser, ok := change.Table.(driver.Refuser)
		switch {
		case ok && change.ResetSchema:
			refuser.Refuse("", column, report)
		case ok:
			refuser.Refuse(name, column, report)
		}
	}
}

// deliverRejects writes the rejects once. Only if another writer's schema has changed which rows are
// bad does it write them again, since a repeated line is better than a lost one.
func (l *loader) deliverRejects(s *writeStage) error {
	if s.rejects == nil || l.delivered > 0 && l.delivered == l.result.RowsRejected {
		return nil
	}
	l.delivered = l.result.RowsRejected
	if err := s.rejects.Deliver(l.Rejects); err != nil {
		return fmt.Errorf("writing the rejects: %w", err)
	}
	return nil
}

// replay sends the last row of each key to the driver.
func (l *loader) replay(ctx context.Context, s *writeStage) error {
	if !l.DryRun {
		s.plan.Keys = s.spool.Keys()
	}
	sink, err := l.sink(ctx, s)
	if err != nil {
		return err
	}
	if s.plan.Mixed {
		sink = deleteCounter{sink: sink, count: &s.deletes}
	}
	distinct, err := s.spool.Replay(ctx, l.workers, sink)
	if err == nil && distinct < s.count && l.adds() {
		l.notices.add("left out " + errs.Rows(s.count-distinct) + " whose key comes again later in the input")
	}
	s.count = distinct
	return err
}

// deleteCounter is a sink, and its worker, that counts the rows which only remove their key.
type deleteCounter struct {
	sink   rows.Sink
	worker rows.Worker
	count  *atomic.Int64
}

func (c deleteCounter) Worker() rows.Worker {
	c.worker = c.sink.Worker()
	return c
}

func (c deleteCounter) EndChunk(ctx context.Context, chunk int) error {
	return c.worker.EndChunk(ctx, chunk)
}

func (c deleteCounter) Write(ctx context.Context, batch rows.Batch) error {
	marks := batch.Record.Column(int(batch.Record.NumCols()) - 1).(*array.Boolean)
	for row := range marks.Len() {
		if marks.Value(row) {
			c.count.Add(1)
		}
	}
	return c.worker.Write(ctx, batch)
}
