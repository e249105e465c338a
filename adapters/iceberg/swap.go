package iceberg

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// A swap whose outcome is in doubt is looked into inquiryTries times, within inquiryPatience.
const (
	inquiryTries    = 4
	inquiryPatience = 2 * time.Minute
)

// inquiryPause is the first wait between those tries. Tests shorten it.
var inquiryPause = 200 * time.Millisecond

// swap sends a draft's swap and finds out what became of it. It returns the table that has it,
// driver.ErrLost, lakeql.ErrOutcomeUnknown, or another error after which it never happens.
//
// No reply but a refusal is taken on trust, since a client that sends a request twice hears that it
// lost to itself. And a swap that is not in the table may still be on its way there, so it is sent
// again until the table has moved, one way or the other.
func (c *committer) swap(ctx context.Context, base *table, d *draft) (*table, error) {
	var doubt error
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.Multiplier = inquiryPause, 3
	for try, deadline := 1, time.Now().Add(inquiryPatience); ; try++ {
		version, err := c.lake.catalog.Commit(ctx, d.swap)
		switch {
		case err == nil:
			if after, err := c.lake.tableAt(ctx, base.name, version, base.manifests); err == nil {
				return after, nil
			}
		case doubt == nil && errors.Is(err, catalog.ErrRefused):
			return nil, err
		case doubt == nil && !errors.Is(err, driver.ErrLost):
			doubt = err
		}
		now, verdict := c.inquire(ctx, base, d, doubt == nil && err != nil)
		if verdict == nil || errors.Is(verdict, driver.ErrLost) {
			return now, verdict
		}
		if doubt == nil {
			doubt = verdict
		}
		if try == inquiryTries || time.Now().After(deadline) {
			return nil, errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "cannot tell whether the commit to table %s went through: %s", base.name, errs.Typed(doubt).Message),
				"Its files are kept. Run it again, a load with the same id, and it happens once.")
		}
		time.Sleep(pause.NextBackOff())
	}
}

var errUnsettled = errors.New("the table does not show it")

// inquire returns the table if it has the commit, driver.ErrLost if it never will, and otherwise
// why it cannot tell. With answered, the catalog has said that the swap lost.
func (c *committer) inquire(ctx context.Context, base *table, d *draft, answered bool) (*table, error) {
	now, err := base.reload(ctx)
	if err != nil {
		return nil, err
	}
	// A table that is gone took any commit with it.
	if base.meta != nil && !now.is(base) {
		return nil, driver.ErrLost
	}
	passed := false // whether snapshots have come and gone, so that this one may be among them
	if now.meta != nil {
		if now.meta.SnapshotByID(c.id) != nil {
			return now, nil
		}
		if recorded, err := now.journal.Recorded(ctx, c.id); recorded || err != nil {
			return now, err
		}
		if d.snapshot != nil {
			for _, other := range now.meta.Snapshots() {
				if other.SequenceNumber == d.snapshot.SequenceNumber {
					return nil, driver.ErrLost
				}
			}
			passed = now.meta.LastSequenceNumber() >= d.snapshot.SequenceNumber
		}
	}
	if answered || !passed && catalog.Blocked(c.lake.catalog, d.swap, now.version()) {
		return nil, driver.ErrLost
	}
	return nil, errUnsettled
}

// send writes a draft's files, swaps the table's pointer, and removes what that leaves unused.
func (c *committer) send(ctx context.Context, base *table, d *draft) error {
	var after *table
	err := c.lake.put(ctx, d.files)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		after, err = c.swap(context.WithoutCancel(ctx), base, d)
	}
	switch {
	case errors.Is(err, lakeql.ErrOutcomeUnknown):
		c.spare = nil
	case err != nil:
		unused := d.swap.Written()
		for location := range d.files {
			if c.manifests.Reuses(location) {
				c.spare = append(c.spare, location)
			} else {
				unused = append(unused, location)
			}
		}
		c.lake.tidy(ctx, unused)
	default:
		c.spare = slices.DeleteFunc(c.spare, d.lists)
		c.clearUp(ctx, base, after, d)
	}
	return err
}

func (l *warehouse) put(ctx context.Context, files object.Batch) error {
	err := files.Put(ctx, l.store)
	if errors.Is(err, lakeql.ErrAuth) && strings.Contains(err.Error(), "/_lakeql/") {
		return errs.Hint(err, "If the store takes only Iceberg's own files there, set the table property %s to a folder elsewhere.", journal.PathProperty)
	}
	return err
}
