package engine

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// loadValidation is the validation of a load, or of the staged loads of a publish.
type loadValidation struct {
	changes       []driver.Change
	roles         []role
	commitRecords []driver.CommitRecord
	// maxShrink is nil for no limit.
	maxShrink *float64
	// timed means that the rows hold their commit record's LoadedAt.
	timed bool
	// position, if set, is the one that the input went on from.
	position *string
	// round, if set, is the merge that gave the rows, and backfill the plan of a backfill into a pair.
	round    *merge.Round
	backfill *backfill

	// inAll is the commit records as T_all has them, with their number: what T_latest is to get.
	inAll []driver.CommitRecord
}

func newLoadValidation(changes []driver.Change, commitRecords []driver.CommitRecord) *loadValidation {
	return &loadValidation{changes: changes, roles: rolesOf(changes), commitRecords: commitRecords}
}

func (v *loadValidation) validate(ctx context.Context, i int, tx driver.Tx) (*driver.Entry, error) {
	if v.roles[i] == latest {
		return v.validateLatest(tx.Table().State())
	}
	fresh, earlier, err := split(ctx, tx.Table(), v.commitRecords)
	if err != nil || len(fresh) == 0 {
		v.inAll = earlier
		return nil, err
	}
	if err := v.checkBase(ctx, tx.Table()); err != nil {
		return nil, err
	}
	if err := v.checkOldRows(ctx, tx); err != nil {
		return nil, err
	}
	superseded, err := v.backfill.supersededIn(tx.Table().State().Checkpoint)
	if err != nil {
		return nil, err
	}
	if superseded {
		v.inAll = fresh
		return &driver.Entry{CommitRecords: fresh}, nil
	}
	if v.roles[i] == all {
		// T_latest's number counts too, in case T_all was dropped and made again.
		number := max(tx.Table().State().Checkpoint.Sequence, v.changes[1].Table.State().Checkpoint.Sequence) + 1
		for n := range fresh {
			fresh[n].Sequence = number
		}
	}
	v.inAll = fresh
	return &driver.Entry{CommitRecords: fresh}, v.checkShrink(ctx, i, tx)
}

// split looks for the commit records' ids in a table, which must have all of them or none.
func split(ctx context.Context, table driver.Table, commitRecords []driver.CommitRecord) (fresh, earlier []driver.CommitRecord, err error) {
	for _, commitRecord := range commitRecords {
		found, err := table.Find(ctx, commitRecord.ID)
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			fresh = append(fresh, commitRecord)
			continue
		}
		if err := sameLoad(*found, commitRecord); err != nil {
			return nil, nil, err
		}
		earlier = append(earlier, *found)
	}
	if len(fresh) > 0 && len(earlier) > 0 {
		return nil, nil, errs.Hint(errs.New(lakeql.ErrConflict, "load %q is published already, but not %q", earlier[0].ID, fresh[0].ID),
			"Publish the others without it.")
	}
	return fresh, earlier, nil
}

// checkBase makes the load start again if another has changed what it chose its rows by.
func (v *loadValidation) checkBase(ctx context.Context, table driver.Table) error {
	checkpoint := table.State().Checkpoint
	switch {
	case v.position != nil && checkpoint.Positions[v.commitRecords[0].Writer] != *v.position:
		return driver.ErrStale
	case v.roles[0] == all && !v.changes[0].Add && v.changes[1].Table.State().Checkpoint.Sequence < checkpoint.Sequence:
		return driver.ErrStale // it is not known whether T_latest has the load that came in between
	}
	return unledgered(ctx, table, v.commitRecords)
}

func (v *loadValidation) checkOldRows(ctx context.Context, tx driver.Tx) error {
	if v.round == nil {
		return nil
	}
	holds, err := v.round.Holds(ctx, tx)
	if holds || err != nil {
		return err
	}
	return errOldRows
}

// validateLatest lets T_latest take only a higher number than it has, so that it ends with the newest
// load whatever the order of arrival.
func (v *loadValidation) validateLatest(table driver.State) (*driver.Entry, error) {
	if table.Checkpoint.Sequence >= v.inAll[0].Sequence {
		return nil, nil
	}
	if v.timed && !slices.EqualFunc(v.inAll, v.commitRecords, func(a, b driver.CommitRecord) bool { return a.LoadedAt.Equal(b.LoadedAt) }) {
		// A twin of this load got into T_all first, and both tables must show its time.
		return nil, driver.ErrStale
	}
	return &driver.Entry{CommitRecords: v.inAll}, nil
}

func (v *loadValidation) checkShrink(ctx context.Context, i int, tx driver.Tx) error {
	switch change := v.changes[i]; {
	case v.maxShrink == nil:
		return nil
	case v.roles[i] == all && change.Add:
		// Once T_all has the load, it is too late to refuse it for T_latest.
		return checkShrink(ctx, v.changes[1].Table, *v.maxShrink, rowsOf(v.commitRecords), nil)
	case change.Remove == driver.RemoveNothing:
		return nil
	}
	return checkShrink(ctx, tx.Table(), *v.maxShrink, rowsOf(v.commitRecords), func() (int64, error) { return tx.Removed(ctx) })
}

func rowsOf(commitRecords []driver.CommitRecord) (count int64) {
	for _, commitRecord := range commitRecords {
		count += commitRecord.Rows
	}
	return count
}
