package iceberg

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// commitPatience is how long a commit goes on losing races before it gives up.
	commitPatience = 5 * time.Minute
	// tidyPatience bounds the removal of files that nothing needs. What it leaves, maintain removes.
	tidyPatience = time.Minute
)

// edit is one commit's change to a table.
type edit struct {
	// operation is the history's word for it.
	operation string
	// add and remove are data and delete files. With any, or with receipts, there is a new snapshot.
	add, remove []manifest.File
	// rewrite means that the rows stay as they are.
	rewrite     bool
	rowsDeleted int64
	// columns and partitioning are the table's new ones, or nil. Fields without an id get one.
	columns      schema.Schema
	partitioning *partition.Spec

	receipts []load.Receipt
	remember func(*load.Memory)
	// forget names damaged files of the journal.
	forget []string
	// set and unset change table properties.
	set   map[string]string
	unset []string
	// fence makes a snapshot where the catalog would otherwise let a racing commit pass this one.
	fence bool
	// returnTo is the snapshot that becomes the current one again.
	returnTo int64
	// expiry removes snapshots. An edit with receipts gets the table's own.
	expiry *expiry
}

// committer is one commit, over all its attempts.
type committer struct {
	lake *Lake
	// id is also that of the snapshot, if there is one.
	id        int64
	manifests manifest.Builder
	// spare are manifests that lost attempts wrote, and later ones may use.
	spare []string
}

// commit changes a table in one step, and returns it as it then is. It calls prepare with the table's
// present version, and again after each lost race; a nil edit ends it with nothing done.
//
// After lakeql.ErrOutcomeUnknown the edit's files may belong to the table. After any other error they
// do not, and never will.
func (l *Lake) commit(ctx context.Context, t *table, prepare func(ctx context.Context, base *table) (*edit, error)) (*table, error) {
	turn, _ := l.turns.LoadOrStore(t.name, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c := &committer{lake: l, id: 1 + rand.Int64N(1<<63-1)}
	c.manifests = manifest.Builder{Reader: t.manifests, Snapshot: c.id}
	defer func() { l.tidy(ctx, c.spare) }()

	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval, pause.RandomizationFactor = 10*time.Millisecond, time.Second, 0.9
	for deadline := time.Now().Add(commitPatience); time.Now().Before(deadline); {
		after, err := c.try(ctx, t, prepare)
		if !errors.Is(err, catalog.ErrLost) {
			return after, err
		}
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errs.Hint(errs.New(lakeql.ErrConflict, "other writers of table %s kept committing first, for %s", t.name, commitPatience),
		"Nothing was changed. Run it again when the table is less busy.")
}

// try makes one attempt. It returns catalog.ErrLost if another is worth making.
func (c *committer) try(ctx context.Context, t *table, prepare func(context.Context, *table) (*edit, error)) (*table, error) {
	// The catalog is read second, so that it has whatever the witness saw.
	seen, err := t.witness(ctx)
	if err != nil {
		return nil, err
	}
	base, err := t.reload(ctx)
	if err != nil {
		return nil, err
	}
	if t.meta != nil && !base.is(t) {
		return nil, errs.New(lakeql.ErrConflict, "table %s was dropped: %w", t.name, load.ErrStale)
	}
	if t.meta != nil {
		if err := base.checkCurrent(ctx, seen); err != nil {
			return nil, err
		}
	}
	var d *draft
	e, err := prepare(ctx, base)
	if err == nil && e != nil {
		d, err = c.draft(ctx, base, e)
	}
	if outlived(err) {
		if now, reloadErr := t.reload(ctx); reloadErr == nil && now.pointer != base.pointer {
			c.manifests.Forget()
			return nil, catalog.ErrLost
		}
	}
	if err != nil || e == nil {
		return base, err
	}
	return c.send(ctx, base, d)
}

// send writes a draft's files, swaps the table's pointer, and removes what that leaves unused.
func (c *committer) send(ctx context.Context, base *table, d *draft) (*table, error) {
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
		after.committed = c.id
		c.clearUp(ctx, base, after, d)
	}
	return after, err
}

// clearUp follows a commit, so what it fails to remove are orphans and no worse.
func (c *committer) clearUp(ctx context.Context, base, after *table, d *draft) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	stale, recent := base.trimmed(after, d.swap.Written())
	var writes sync.WaitGroup
	writes.Go(func() { _ = after.testify(ctx) })
	_ = after.postpone(ctx, recent)
	writes.Wait()
	c.lake.tidy(ctx, slices.Concat(d.obsolete, stale))
	if d.expiry != nil {
		d.expiry.release(ctx, base, after)
	}
	if d.snapshot != nil && after.collects() && (d.expiry != nil || d.snapshot.SequenceNumber%trashInterval == 0) {
		_, _ = after.emptyTrash(ctx, readerGrace, trashPortion, false)
	}
}

func (l *Lake) put(ctx context.Context, files object.Batch) error {
	err := files.Put(ctx, l.store)
	if errors.Is(err, lakeql.ErrAuth) && strings.Contains(err.Error(), "/_lakeql/") {
		return errs.Hint(err, "If the store takes only Iceberg's own files there, set the table property %s to a folder elsewhere.", journal.PathProperty)
	}
	return err
}

// tidy removes files that nothing points to, even when ctx has ended.
func (l *Lake) tidy(ctx context.Context, locations []string) {
	if len(locations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	_ = l.store.Delete(ctx, locations...)
}
