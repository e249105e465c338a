package driver

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Committer is a change to one table that is ready to commit.
type Committer interface {
	// Begin starts one attempt. It takes the table's lock, or reads the base of a compare-and-swap.
	Begin(ctx context.Context) (Tx, error)
}

// Joiner is a Committer that commits in one step with others of its driver.
type Joiner interface {
	// BeginAll starts one attempt for all of them, of which it is the first. The first Commit of any
	// of the transactions ends them all.
	BeginAll(ctx context.Context, all []Committer) ([]Tx, error)
}

// Tx is one attempt to commit. The engine calls its methods in this order, and may leave out any but
// Close. Each may return ErrLost or ErrStale.
type Tx interface {
	// Table returns the table as the commit would find it.
	Table() Table
	// Removed counts the rows that the change takes out of that table.
	Removed(ctx context.Context) (int64, error)
	// Apply makes the change part of the transaction, with the entry.
	Apply(ctx context.Context, entry Entry) error
	// Commit makes both visible in one step. If its reply is lost it finds out what happened, even when
	// ctx has ended, and failing that returns lakeql.ErrOutcomeUnknown. Any other error means that the
	// change is not visible, and never will be.
	Commit(ctx context.Context) (Effect, error)
	Close()
}

var (
	// ErrLost means that another writer committed first. The engine begins another attempt.
	ErrLost = errors.New("another writer committed first")
	// ErrStale means that the table is no longer one that the change fits: another writer created it,
	// or changed its columns or partitioning. The engine starts the whole command again if it can.
	ErrStale = errors.New("the table changed meanwhile")
)

// Entry is what a table remembers of a commit.
type Entry struct {
	// CommitRecords are those of the loads that it has.
	CommitRecords []CommitRecord
	// Sequence raises the table's Checkpoint.Sequence, in a commit that has no load.
	Sequence int64
}

// Update is a change to a table other than a load.
type Update interface {
	// Plan returns what the update would do, and changes nothing.
	Plan(ctx context.Context) (Effect, error)
	// Prepare does the slow work that no reader sees.
	Prepare(ctx context.Context) error
	Committer
	// Close always follows, with a context that has not ended. It removes what was written for a
	// commit that certainly did not happen.
	Close(ctx context.Context) error
}

// Effect is what a change does. What does not apply is zero.
type Effect struct {
	// Steps says it in words, and Notices what else the user may want to know.
	Steps, SQL, Notices []string
	// Snapshot is the one that it made.
	Snapshot int64

	RowsDeleted, StagedRowsDeleted, FilesWritten, BytesWritten                     int64
	FilesCompacted, FilesRemoved, SnapshotsExpired, PendingDropped, UploadsAborted int64
}

// Action is an Update, and its own Tx, for a change that has no lock or base: nothing can come between
// it and the table, or nothing can be done about that.
type Action struct {
	On     Table
	Effect Effect
	// Count implements Removed, if Effect.RowsDeleted does not say.
	Count func(ctx context.Context) (int64, error)
	// Do carries the change out, and may add to its effect. It is nil if there is nothing to do.
	Do func(ctx context.Context, entry Entry, effect *Effect) error

	entry Entry
}

// Plan implements Update.
func (a *Action) Plan(context.Context) (Effect, error) { return a.Effect, nil }

// Prepare implements Update.
func (*Action) Prepare(context.Context) error { return nil }

// Begin implements Update.
func (a *Action) Begin(context.Context) (Tx, error) { return actionTx{a}, nil }

// Close implements Update.
func (*Action) Close(context.Context) error { return nil }

type actionTx struct{ action *Action }

func (tx actionTx) Table() Table { return tx.action.On }
func (actionTx) Close()          {}

func (tx actionTx) Removed(ctx context.Context) (int64, error) {
	if tx.action.Count == nil {
		return tx.action.Effect.RowsDeleted, nil
	}
	return tx.action.Count(ctx)
}

func (tx actionTx) Apply(_ context.Context, entry Entry) error {
	tx.action.entry = entry
	return nil
}

func (tx actionTx) Commit(ctx context.Context) (Effect, error) {
	effect := tx.action.Effect
	if tx.action.Do == nil {
		return effect, nil
	}
	err := tx.action.Do(ctx, tx.action.entry, &effect)
	return effect, err
}

// Step plans one step of a table's upkeep.
type Step func(ctx context.Context, upkeep Upkeep) (Update, error)

// Steps is a Table's Upkeep, made of its steps.
func Steps(ctx context.Context, upkeep Upkeep, steps ...Step) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		for _, step := range steps {
			if !yield(step(ctx, upkeep)) {
				return
			}
		}
	}
}

// AbortUploads returns the update that ends a table's own uploads which began at least so long ago.
func AbortUploads(uploads iter.Seq2[storage.Upload, error], own func(location string) bool, age time.Duration) (Update, error) {
	var old []storage.Upload
	for upload, err := range uploads {
		if err != nil {
			return nil, err
		}
		if own(upload.Location) && (age == 0 || time.Since(upload.Started) >= age) {
			old = append(old, upload)
		}
	}
	return &Action{Effect: Effect{UploadsAborted: int64(len(old))}, Do: func(ctx context.Context, _ Entry, _ *Effect) error {
		for _, upload := range old {
			if err := upload.Abort(ctx); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}
