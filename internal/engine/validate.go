package engine

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// loadValidation is the validation of a load, or of the staged loads of a publish.
type loadValidation struct {
	changes  []driver.Change
	roles    []role
	receipts []driver.Receipt
	// maxShrink is nil for no limit.
	maxShrink *float64
	// stamped means that the rows hold their receipt's LoadedAt.
	stamped bool
	// position, if set, is the one that the input went on from.
	position *string

	// inAll is the receipts as T_all has them, with their number: what T_latest is to get.
	inAll []driver.Receipt
}

func newLoadValidation(changes []driver.Change, receipts []driver.Receipt) *loadValidation {
	return &loadValidation{changes: changes, roles: rolesOf(changes), receipts: receipts}
}

func (v *loadValidation) validate(ctx context.Context, i int, tx driver.Tx) (*driver.Entry, error) {
	if v.roles[i] == latest {
		return v.validateLatest(tx.Table().State())
	}
	fresh, earlier, err := split(ctx, tx.Table(), v.receipts)
	if err != nil || len(fresh) == 0 {
		v.inAll = earlier
		return nil, err
	}
	if err := v.checkBase(ctx, tx.Table()); err != nil {
		return nil, err
	}
	if v.roles[i] == all {
		// T_latest's number counts too, in case T_all was dropped and made again.
		number := max(tx.Table().State().Memory.Sequence, v.changes[1].Table.State().Memory.Sequence) + 1
		for n := range fresh {
			fresh[n].Sequence = number
		}
	}
	v.inAll = fresh
	return &driver.Entry{Receipts: fresh}, v.checkShrink(ctx, i, tx)
}

// split looks for the receipts' ids in a table, which must have all of them or none.
func split(ctx context.Context, table driver.Table, receipts []driver.Receipt) (fresh, earlier []driver.Receipt, err error) {
	for _, receipt := range receipts {
		found, err := table.Find(ctx, receipt.ID)
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			fresh = append(fresh, receipt)
			continue
		}
		if err := sameLoad(*found, receipt); err != nil {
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
	memory := table.State().Memory
	switch {
	case v.position != nil && memory.Positions[v.receipts[0].Writer] != *v.position:
		return driver.ErrStale
	case v.roles[0] == all && !v.changes[0].Add && v.changes[1].Table.State().Memory.Sequence < memory.Sequence:
		return driver.ErrStale // it is not known whether T_latest has the load that came in between
	}
	return unledgered(ctx, table, v.receipts)
}

// validateLatest lets T_latest take only a higher number than it has, so that it ends with the newest
// load whatever the order of arrival.
func (v *loadValidation) validateLatest(table driver.State) (*driver.Entry, error) {
	if table.Memory.Sequence >= v.inAll[0].Sequence {
		return nil, nil
	}
	if v.stamped && !slices.EqualFunc(v.inAll, v.receipts, func(a, b driver.Receipt) bool { return a.LoadedAt.Equal(b.LoadedAt) }) {
		// A twin of this load got into T_all first, and both tables must show its time.
		return nil, driver.ErrStale
	}
	return &driver.Entry{Receipts: v.inAll}, nil
}

func (v *loadValidation) checkShrink(ctx context.Context, i int, tx driver.Tx) error {
	switch change := v.changes[i]; {
	case v.maxShrink == nil:
		return nil
	case v.roles[i] == all && change.Add:
		// Once T_all has the load, it is too late to refuse it for T_latest.
		return checkShrink(ctx, v.changes[1].Table, *v.maxShrink, rowsOf(v.receipts), nil)
	case change.Remove == driver.RemoveNothing:
		return nil
	}
	return checkShrink(ctx, tx.Table(), *v.maxShrink, rowsOf(v.receipts), func() (int64, error) { return tx.Removed(ctx) })
}

func rowsOf(receipts []driver.Receipt) (count int64) {
	for _, receipt := range receipts {
		count += receipt.Rows
	}
	return count
}
