package iceberg

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// tidyPatience bounds the removal of files that nothing needs. What it leaves, maintain removes.
const tidyPatience = time.Minute

// edit is one commit's change to a table.
type edit struct {
	// operation is the history's word for it.
	operation string
	// add and remove are data and delete files. With any, or with commit records, there is a new snapshot.
	add, remove []manifest.File
	// rewrite means that the rows stay as they are.
	rewrite     bool
	rowsDeleted int64
	// effect is what else the engine is told.
	effect driver.Effect
	// columns and partitioning are the table's new ones, or nil. Fields without an id get one.
	columns      schema.Schema
	partitioning *partition.Spec

	commitRecords []driver.CommitRecord
	remember      func(*driver.Checkpoint)
	// sequence raises that of the memory.
	sequence int64
	// forget names damaged files of the journal.
	forget []string
	// set and unset change table properties.
	set   map[string]string
	unset []string
	// fence makes a snapshot where the catalog would otherwise let a racing commit pass this one.
	fence bool
	// returnTo is the snapshot that becomes the current one again.
	returnTo int64
	// expiry removes snapshots. An edit with commit records gets the table's own.
	expiry *expiry
}

// committer is the driver.Committer of one commit, over all its attempts.
type committer struct {
	lake    *warehouse
	planned *table
	// propose returns the change to a version of the table, or nil if there is none to make.
	propose func(ctx context.Context, base *table) (*edit, error)
	// id is also that of the snapshot, if there is one.
	id        int64
	manifests manifest.Builder
	// spare are manifests that lost attempts wrote, and later ones may use.
	spare []string
	// landed is the edit that is part of the table, or may be. The files of any other never will be.
	landed *edit
	// certain means that the last attempt has surely committed, or had nothing to.
	certain bool
}

func newCommitter(t *table, propose func(ctx context.Context, base *table) (*edit, error)) *committer {
	c := &committer{lake: t.lake, planned: t, propose: propose, id: 1 + rand.Int64N(1<<63-1)}
	c.manifests = manifest.Builder{Reader: t.manifests, Snapshot: c.id}
	return c
}

func (c *committer) close(ctx context.Context) {
	c.lake.tidy(ctx, c.spare)
	c.spare = nil
}

// Begin waits for this process's other commits to the table, and reads the base.
func (c *committer) Begin(ctx context.Context) (driver.Tx, error) {
	turn, _ := c.lake.turns.LoadOrStore(c.planned.name, make(chan struct{}, 1))
	tx := &tx{committer: c, turn: turn.(chan struct{})}
	select {
	case tx.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	base, err := c.planned.base(ctx)
	if err != nil {
		tx.Close()
		return nil, err
	}
	tx.base = base
	return tx, nil
}

// base returns the table's present version, if a commit may build on that.
func (t *table) base(ctx context.Context) (*table, error) {
	// The catalog is read second, so that it has whatever the witness saw.
	seen, err := t.witness(ctx)
	if err != nil {
		return nil, err
	}
	base, err := t.reload(ctx)
	switch {
	case err != nil || t.meta == nil:
		return base, err
	case !base.is(t):
		return nil, errs.New(lakeql.ErrConflict, "table %s was dropped: %w", t.name, driver.ErrStale)
	}
	return base, base.checkCurrent(ctx, seen)
}

// tx is one attempt: a compare-and-swap from base.
type tx struct {
	committer *committer
	turn      chan struct{}
	base      *table
	proposed  bool
	// edit is nil if there is nothing to commit, and so is draft until Apply.
	edit  *edit
	draft *draft
}

func (tx *tx) Table() driver.Table { return tx.base }
func (tx *tx) Close()              { <-tx.turn }

func (tx *tx) Removed(ctx context.Context) (_ int64, err error) {
	if !tx.proposed {
		tx.proposed = true
		tx.edit, err = tx.committer.propose(ctx, tx.base)
	}
	return valueOf(tx.edit).rowsDeleted, tx.overtaken(ctx, err)
}

func (tx *tx) Apply(ctx context.Context, entry driver.Entry) error {
	_, err := tx.Removed(ctx)
	if err != nil || tx.edit == nil {
		return err
	}
	tx.edit.commitRecords, tx.edit.sequence = entry.CommitRecords, entry.Sequence
	tx.draft, err = tx.committer.draft(ctx, tx.base, tx.edit)
	return tx.overtaken(ctx, err)
}

// overtaken returns driver.ErrLost for a missing file, if a later commit may have removed it.
func (tx *tx) overtaken(ctx context.Context, err error) error {
	if !isNotFound(err) {
		return err
	}
	now, reloadErr := tx.base.reload(ctx)
	if reloadErr != nil || now.pointer == tx.base.pointer {
		return err
	}
	tx.committer.manifests.Forget()
	return driver.ErrLost
}

func (tx *tx) Commit(ctx context.Context) (driver.Effect, error) {
	if tx.edit == nil {
		tx.committer.certain = true
		return driver.Effect{}, nil
	}
	err := tx.committer.send(ctx, tx.base, tx.draft)
	if unless(err, lakeql.ErrOutcomeUnknown) == nil {
		tx.committer.landed, tx.committer.certain = tx.edit, err == nil
	}
	effect := tx.edit.effect
	effect.RowsDeleted = tx.edit.rowsDeleted
	if tx.draft.snapshot != nil {
		effect.Snapshot = tx.committer.id
	}
	if x := tx.edit.expiry; x != nil && err == nil {
		effect.FilesRemoved, err = int64(x.removed), x.err
	}
	return effect, err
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
		if lists, files, err := after.trash(ctx, readerGrace, trashPortion); err == nil {
			_ = after.deleteTrash(ctx, lists, files)
		}
	}
}

func (l *warehouse) put(ctx context.Context, files object.Batch) error {
	err := files.Put(ctx, l.store)
	if errors.Is(err, lakeql.ErrAuth) && strings.Contains(err.Error(), "/_lakeql/") {
		return errs.Hint(err, "If the store takes only Iceberg's own files there, set the table property %s to a folder elsewhere.", journal.PathProperty)
	}
	return err
}

// tidy removes files that nothing points to, even when ctx has ended.
func (l *warehouse) tidy(ctx context.Context, locations []string) {
	if len(locations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	_ = l.store.Delete(ctx, locations...)
}
