package iceberg

import (
	"context"
	"math/rand/v2"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// erasureKey is the table property that each erasure changes. An erasure removes the files that no commit
// has, so no change that was begun before it may commit.
const erasureKey = "lakeql.erasure"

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
	// folds means that it has committed a load after which the table's upkeep is due.
	folds bool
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
	case err != nil:
		return nil, err
	case base.meta != nil && base.properties()[erasureKey] != t.properties()[erasureKey]:
		return nil, errs.New(lakeql.ErrConflict, "rows of table %s were erased: %w", t.name, driver.ErrStale)
	case t.meta == nil:
		return base, nil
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
	if object.Except(err, lakeql.ErrOutcomeUnknown) == nil {
		tx.committer.landed, tx.committer.certain = tx.edit, err == nil
	}
	effect := tx.edit.effect
	effect.RowsDeleted = tx.edit.rowsDeleted
	if tx.draft.snapshot != nil {
		effect.Snapshot = tx.committer.id
		tx.committer.folds = err == nil && tx.base.foldsAt(tx.draft.snapshot.SequenceNumber)
	}
	if x := tx.edit.expiry; x != nil && err == nil {
		effect.FilesRemoved, err = int64(x.removed), x.err
	}
	return effect, err
}
