package load

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// judge is the Judge of one commit: of a load, or of the staged loads of a publish.
type judge struct {
	changes   []Change
	receipts  []Receipt
	maxShrink *float64
	// stamped means that the rows hold their receipt's LoadedAt.
	stamped bool

	// inAll is the receipts as T_all has them, with their number: what T_latest is to get.
	inAll []Receipt
	// added is how many rows the receipts that Decide last returned add.
	added int64
}

func (j *judge) Decide(ctx context.Context, change int, current Table) ([]Receipt, error) {
	role := j.changes[change].Role
	if role == Latest {
		return j.decideLatest(current.State())
	}
	var fresh, earlier []Receipt
	for _, receipt := range j.receipts {
		found, err := current.Find(ctx, receipt.ID)
		if err != nil {
			return nil, err
		}
		if found == nil {
			fresh = append(fresh, receipt)
			continue
		}
		if err := sameLoad(*found, receipt); err != nil {
			return nil, err
		}
		earlier = append(earlier, *found)
	}
	if len(fresh) == 0 {
		j.inAll = earlier
		return nil, nil
	}
	if len(earlier) > 0 {
		return nil, errs.Hint(errs.New(lakeql.ErrConflict, "load %q is published already, but not %q", earlier[0].ID, fresh[0].ID),
			"Publish the others without it.")
	}
	if err := unledgered(ctx, current, fresh); err != nil {
		return nil, err
	}
	if role == All && !j.changes[change].Add && j.changes[change+1].Table.State().Memory.Sequence < current.State().Memory.Sequence {
		return nil, ErrStale // it is not known whether T_latest has the load that came in between
	}
	j.added = 0
	for i := range fresh {
		j.added += fresh[i].Rows
		if role == All {
			// T_latest's number counts too, in case T_all was dropped and made again.
			fresh[i].Sequence = max(current.State().Memory.Sequence, j.changes[len(j.changes)-1].Table.State().Memory.Sequence) + 1
		}
	}
	j.inAll = fresh
	return fresh, nil
}

// decideLatest lets T_latest take only a higher number than it has, so that it ends with the newest
// load whatever the order of arrival.
func (j *judge) decideLatest(latest State) ([]Receipt, error) {
	if latest.Memory.Sequence >= j.inAll[0].Sequence {
		return nil, nil
	}
	if j.stamped && !slices.EqualFunc(j.inAll, j.receipts, func(a, b Receipt) bool { return a.LoadedAt.Equal(b.LoadedAt) }) {
		// A twin of this load got into T_all first, and both tables must show its time.
		return nil, ErrStale
	}
	return j.inAll, nil
}

func (j *judge) Allow(ctx context.Context, change int, current Table, removed func() (int64, error)) error {
	switch c := j.changes[change]; {
	case j.maxShrink == nil || c.Role == Latest:
		return nil
	case c.Role == All && c.Add:
		// Once T_all has the load, it is too late to refuse it for T_latest.
		return checkShrink(ctx, j.changes[change+1].Table, *j.maxShrink, j.added, nil)
	case c.Remove == RemoveNothing:
		return nil
	}
	return checkShrink(ctx, current, *j.maxShrink, j.added, removed)
}
