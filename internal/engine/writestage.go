package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
)

// writeStage is the rows of one reading of the input, and what holds them on their way.
type writeStage struct {
	layout layout
	plan   driver.Plan

	rejects *check.Rejects
	spool   *keys.Spool
	write   driver.Write
	// count is the good rows, and deletes those of them that only remove their key.
	count, deletes int64

	// merge is nil unless the load merges. Then round is its last round, and merged what that did.
	merge  *merge.Merge
	round  *merge.Round
	merged merge.Counts
	// superseded means that a backfill was planned to leave T_latest as it is.
	superseded bool
	// partitions has those that a dry run would replace.
	partitions *partitionSet
	readBack   *readBack
}

func (l *loader) closeStage(ctx context.Context, s *writeStage) {
	l.closeWrite(ctx, s)
	err := s.rejects.Close()
	if s.spool != nil {
		err = errors.Join(err, s.spool.Close())
	}
	if s.partitions != nil {
		err = errors.Join(err, s.partitions.set.Close())
	}
	l.tellLeftovers(err)
}

func (l *loader) closeWrite(ctx context.Context, s *writeStage) {
	if s.write != nil {
		l.tellLeftovers(cleanUp(ctx, s.write.Close))
	}
	s.write = nil
}

func (l *loader) tellLeftovers(err error) {
	if err != nil {
		// The cause is left out: it has not been through the source's redaction of secrets.
		l.notices.add("some temporary data could not be removed; `lakeql maintain` removes what is left in the source")
	}
}

// sink returns where the rows finally go.
func (l *loader) sink(ctx context.Context, s *writeStage) (rows.Sink, error) {
	if change := s.plan.Changes[0]; l.DryRun && change.Remove == driver.RemovePartitions {
		s.partitions = newPartitionSet(change, l.Memory/spoolShare)
		return s.partitions, nil
	}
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
	in, err := l.newIntake(a, s)
	if err != nil {
		return err
	}
	if err := l.checkAbsent(in.columns, a.reader, s, func(string) {}); err != nil {
		return err
	}
	var sink rows.Sink
	if l.keyed() {
		s.spool = keys.NewSpool(in.checked, s.layout.key, l.Memory/spoolShare)
		sink = s.spool
	} else if sink, err = l.sink(ctx, s); err != nil {
		return err
	}
	s.readBack = l.newReadBack(a, in.checked)
	err = a.reader.Read(ctx, in.target, l.withDefaults(s.layout, a.reader, in.columns, in.into(s.readBack.into(sink))))
	s.count, l.result.RowsRejected = in.checker.Counts()
	if err == nil && s.count > 0 && len(a.reader.Columns()) == 0 {
		err = errs.Validation("the input has %s, but no columns", errs.Rows(s.count))
	}
	if err == nil && s.count+l.result.RowsRejected > 0 {
		err = cmp.Or(l.checkAbsent(in.columns, a.reader, s, l.notices.add), l.checkTypes(in.columns, a.reader, a.table()))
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
	if merge.IsMark(name) {
		return
	}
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
	s.plan.Keys = s.spool.Keys()
	sink, err := l.sink(ctx, s)
	if err != nil {
		return err
	}
	distinct, err := s.spool.Replay(ctx, l.workers, sink)
	if err != nil {
		return err
	}
	l.tellRepeats(s.count - distinct)
	s.count = distinct
	return nil
}

func (l *loader) tellRepeats(count int64) {
	switch {
	case count == 0 || !l.adds():
	case l.NewestBy != "":
		l.notices.add("left out " + errs.Rows(count) + " whose key has a row in the input that is at least as new")
	default:
		l.notices.add("left out " + errs.Rows(count) + " whose key comes again later in the input")
	}
}
