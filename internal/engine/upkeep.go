package engine

import (
	"context"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// The upkeep that follows a load is left to a later one after so much time, or so many lost races.
const (
	upkeepPatience = 2 * time.Minute
	upkeepAttempts = 4
)

// committersOf returns the committers of the changes that were made.
func committersOf(write interface{ Committer(int) driver.Committer }, ended []outcome) (made []driver.Committer) {
	for i, outcome := range ended {
		if !outcome.skipped {
			made = append(made, write.Committer(i))
		}
	}
	return made
}

// keepUp does the upkeep that is due after a load's commits. The load has landed whatever happens here,
// so a failure is only a notice.
func keepUp(ctx context.Context, made []driver.Committer, memory int64) (notices []string) {
	ctx, cancel := context.WithTimeout(ctx, upkeepPatience)
	defer cancel()
	for _, committer := range made {
		keeper, ok := committer.(driver.SelfKeeper)
		if !ok {
			continue
		}
		err := keepTable(ctx, keeper, memory)
		if err != nil && !errors.Is(err, driver.ErrStale) && !errors.Is(ctx.Err(), context.Canceled) {
			notices = append(notices, "the load is committed, but the upkeep after it failed: "+errs.Typed(err).Message)
		}
	}
	return notices
}

func keepTable(ctx context.Context, keeper driver.SelfKeeper, memory int64) error {
	update, err := keeper.DueUpkeep(ctx, memory)
	if update == nil {
		return err
	}
	attempts := 0
	_, err = apply(ctx, func(context.Context, int, driver.Tx) (*driver.Entry, error) {
		attempts++
		if attempts > upkeepAttempts {
			return nil, nil
		}
		return &driver.Entry{}, nil
	}, update)
	return err
}
