package engine

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

func (r request) backfills() bool { return !r.LoadedAtTime.IsZero() }

// tellFuture warns of a time that is ahead in every zone, which is mostly a slip.
func (l *loader) tellFuture() {
	if time.Until(l.LoadedAtTime) > 24*time.Hour {
		l.notices.add("Load.LoadedAtTime is in the future, and every later load of the table gets a time after it")
	}
}

// superseded reports whether a backfill finds a newer load in its pair, and so is for T_all alone. Such
// a load gets no number there, and T_latest takes only loads that have one.
func (l *loader) superseded(ctx context.Context, a *attempt) (bool, error) {
	if !l.backfills() || !l.paired() || !l.adds() || a.inAll != nil {
		return false, nil
	}
	// The checkpoint also has the times of deletes and of loads that were rolled back, and lacks those of
	// other paths. T_latest's rows tell better, unless a load is still on its way there.
	newest, err := l.timeOfRows(ctx, a.tables[1], 1)
	history := a.table().Checkpoint
	behind := a.tables[1].State().Checkpoint.Sequence < history.Sequence
	if newest.IsZero() && !behind && err == nil && history.LoadedAt.After(l.LoadedAtTime) {
		// If a delete has emptied it, and not a load, the newest load is among those that T_all still has.
		var last []string
		if last, err = a.tables[1].Last(ctx); len(last) == 0 && err == nil {
			newest, err = l.timeOfRows(ctx, a.tables[0], 0)
			return newest.After(l.LoadedAtTime), err
		}
	}
	if newest.IsZero() || behind && history.LoadedAt.After(newest) {
		newest = history.LoadedAt
	}
	return newest.After(l.LoadedAtTime), err
}

// timeOfRows returns the latest load time among a table's first rows, or with no limit among all. It is
// zero if they do not say.
func (l *loader) timeOfRows(ctx context.Context, table driver.Table, limit int64) (newest time.Time, err error) {
	column := table.State().LoadedAtColumn()
	if column == "" {
		return time.Time{}, nil
	}
	reader, err := table.Read(ctx, driver.Read{Columns: []string{column}, Limit: limit, Memory: l.Memory / inputShare})
	if err != nil {
		return time.Time{}, err
	}
	defer reader.Release()
	for reader.Next() {
		times := reader.RecordBatch().Column(0).(*array.Timestamp)
		for row := range times.Len() {
			if at := time.UnixMicro(int64(times.Value(row))); times.IsValid(row) && at.After(newest) {
				newest = at
			}
		}
	}
	return newest, reader.Err()
}

// backfill is what a backfill into a pair was planned with.
type backfill struct {
	at         time.Time
	planned    driver.Checkpoint
	superseded bool
}

// supersededIn decides again, by T_all's checkpoint as a commit finds it.
func (b *backfill) supersededIn(now driver.Checkpoint) (bool, error) {
	switch {
	case b == nil:
		return false, nil
	case b.superseded, now.Sequence == b.planned.Sequence:
		return b.superseded, nil
	case now.LoadedAt.After(b.planned.LoadedAt) || !now.LoadedAt.After(b.at):
		return now.LoadedAt.After(b.at), nil
	}
	return false, driver.ErrStale // the time of the load that came in between is not known
}
