package engine

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const (
	// commitPatience is how long a commit goes on losing races before it gives up.
	commitPatience = 5 * time.Minute
	// cleanUpTime bounds the removal of what a failed command wrote.
	cleanUpTime = 2 * time.Minute
	// mostAttempts bounds how often a command starts again because its table or its columns changed.
	mostAttempts = 20
)

// validation has the last word on the change to table i, as a transaction finds that table. It returns
// what to record with the change, or nil to leave the change out.
type validation func(ctx context.Context, i int, tx driver.Tx) (*driver.Entry, error)

// always is the validation of a change that needs none.
func always(context.Context, int, driver.Tx) (*driver.Entry, error) { return &driver.Entry{}, nil }

// outcome is what became of the change to one table.
type outcome struct {
	driver.Effect
	skipped bool
}

// commit is the only commit loop. It commits changes in order, or in one step if the driver can, and
// stops at the first that fails. It returns an outcome for each that has ended, also beside an error.
//
// These hold for every command, on every path:
//   - A change is validated against the very table that it commits to, and again after each lost race.
//   - What a table remembers of a change commits with it.
//   - After lakeql.ErrOutcomeUnknown nothing is tried again, and nothing is deleted.
func commit(ctx context.Context, changes []driver.Committer, validate validation) (ended []outcome, err error) {
	for race := newRace(); len(ended) < len(changes); {
		outcomes, err := tryCommit(ctx, changes, len(ended), validate)
		switch {
		case err == nil:
			ended, race = append(ended, outcomes...), newRace()
			continue
		case !errors.Is(err, driver.ErrLost):
			return ended, err
		}
		if err := race.wait(ctx); err != nil {
			return ended, err
		}
	}
	return ended, nil
}

// race is the pauses between attempts that lose to other writers.
type race struct {
	pause    *backoff.ExponentialBackOff
	deadline time.Time
}

func newRace() race {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval, pause.RandomizationFactor = 10*time.Millisecond, time.Second, 0.9
	return race{pause, time.Now().Add(commitPatience)}
}

func (r race) wait(ctx context.Context) error {
	if time.Now().After(r.deadline) {
		return errs.Hint(errs.New(lakeql.ErrConflict, "other writers of the table kept committing first, for %s", commitPatience),
			"Run it again when the table is less busy.")
	}
	select {
	case <-time.After(r.pause.NextBackOff()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tryCommit makes one attempt at the change with this index, and at those that commit with it.
func tryCommit(ctx context.Context, changes []driver.Committer, first int, validate validation) ([]outcome, error) {
	txs, err := begin(ctx, changes[first:])
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, tx := range txs {
			tx.Close()
		}
	}()
	outcomes := make([]outcome, len(txs))
	for i, tx := range txs {
		entry, err := validate(ctx, first+i, tx)
		if err != nil {
			return nil, err
		}
		outcomes[i].skipped = entry == nil
		if entry == nil {
			continue
		}
		if err := tx.Apply(ctx, *entry); err != nil {
			return nil, err
		}
	}
	for i, tx := range txs {
		if outcomes[i].skipped {
			continue
		}
		outcomes[i].Effect, err = tx.Commit(ctx)
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func begin(ctx context.Context, changes []driver.Committer) ([]driver.Tx, error) {
	if joiner, ok := changes[0].(driver.Joiner); ok {
		return joiner.BeginAll(ctx, changes)
	}
	tx, err := changes[0].Begin(ctx)
	return []driver.Tx{tx}, err
}

// again repeats a command that finds its table changed in a way that it has to plan for.
func again(command func() error) (err error) {
	for range mostAttempts {
		err = command()
		if !errors.Is(err, driver.ErrStale) || errors.Is(err, lakeql.ErrOutcomeUnknown) {
			return err
		}
	}
	return errs.Hint(errs.New(lakeql.ErrConflict, "other writers kept changing the table"), "Run it again when the table is less busy.")
}

// halfDone returns the error of a command that has changed some rows, and that a repeat finishes.
func halfDone(what string, cause error) error {
	return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "%s: %w", what, cause), "Run the same command again to finish.")
}

// cleanUp calls a Close with a context that has not ended.
func cleanUp(ctx context.Context, closer func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	return closer(ctx)
}
