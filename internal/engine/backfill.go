package engine

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

func (r request) backfills() bool { return !r.LoadedAtTime.IsZero() }

// superseded reports whether a backfill finds a newer load in its pair, and so is for T_all alone. Such
// a load gets no number there, and T_latest takes only loads that have one.
func (l *loader) superseded(ctx context.Context, a *attempt) (bool, error) {
	if !l.backfills() || !l.paired() || !l.adds() || a.inAll != nil || !a.table().Checkpoint.LoadedAt.After(l.LoadedAtTime) {
		return false, nil
	}
	// The checkpoint also has the times of deletes, and of loads that were rolled back. T_latest's rows tell better.
	current := a.tables[1].State()
	if current.LoadedAtColumn() == "" || current.Checkpoint.Sequence < a.table().Checkpoint.Sequence {
		return true, nil
	}
	reader, err := a.tables[1].Read(ctx, driver.Read{Columns: []string{current.LoadedAtColumn()}, Limit: 1, Memory: l.Memory / inputShare})
	if err != nil {
		return false, err
	}
	defer reader.Release()
	for reader.Next() {
		if times := reader.RecordBatch().Column(0).(*array.Timestamp); times.Len() > 0 && times.IsValid(0) {
			return time.UnixMicro(int64(times.Value(0))).After(l.LoadedAtTime), nil
		}
	}
	return true, reader.Err()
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
	case now.Sequence == b.planned.Sequence:
		return b.superseded, nil
	case now.LoadedAt.After(b.planned.LoadedAt) || !now.LoadedAt.After(b.at):
		return now.LoadedAt.After(b.at), nil
	case b.superseded:
		return true, nil
	}
	return false, driver.ErrStale // the time of the load that came in between is not known
}
