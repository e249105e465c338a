package iceberg

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// update is the driver.Update that commits an edit, whose new files are drafts.
type update struct {
	*committer
	// drafts is nil if the edit has no new files.
	drafts *drafts
	// plan says what the update would do to a version of the table, and may be nil.
	plan func(ctx context.Context, base *table) (driver.Effect, error)
	// unused, if set, returns files that nothing needs once the edit has committed.
	unused func() []string
}

func (t *table) newUpdate(propose func(ctx context.Context, base *table) (*edit, error)) *update {
	return &update{committer: newCommitter(t, propose)}
}

func (u *update) Plan(ctx context.Context) (driver.Effect, error) {
	return readLatest(ctx, u.planned, func(t *table) (driver.Effect, error) {
		if u.plan != nil {
			return u.plan(ctx, t)
		}
		e, err := u.propose(ctx, t)
		return valueOf(e).effect, err
	})
}

// Prepare writes the drafts, so that this does not hold up the process's other commits.
func (u *update) Prepare(ctx context.Context) error {
	if u.drafts == nil {
		return nil
	}
	e, err := readLatest(ctx, u.planned, func(t *table) (*edit, error) { return u.propose(ctx, t) })
	if e == nil {
		u.propose = func(context.Context, *table) (*edit, error) { return nil, nil }
	}
	return err
}

func (u *update) Close(ctx context.Context) error {
	u.close(ctx)
	if u.drafts != nil {
		u.lake.tidy(ctx, u.drafts.unused(valueOf(u.landed).add))
	}
	if u.unused != nil && u.certain {
		u.lake.tidy(ctx, u.unused())
	}
	return nil
}
