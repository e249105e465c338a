package txload

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const commit = "COMMIT TRANSACTION"

// conflictTime is how long a transaction is tried again while it conflicts with others.
const conflictTime = 10 * time.Minute

// lostReply is the failure of a COMMIT that may have taken effect.
type lostReply struct{ error }

func (l lostReply) Unwrap() error { return l.error }

// transact runs body in a transaction that holds the tables' lock, again if that conflicts. If the
// COMMIT fails in another way, the error is a lostReply.
func (d *destination) transact(ctx context.Context, tables []load.Name, body func(conn sqlload.Conn) error) error {
	return retry(ctx, func() (err error) {
		session, err := d.DB.Session(ctx)
		if err != nil {
			return err
		}
		defer func() { session.Release(err == nil) }()
		if err := sqlload.Run(ctx, session, d.Dialect.Begin(tables)...); err != nil {
			return err
		}
		if err := body(session); err != nil {
			return err
		}
		if err := sqlload.Run(ctx, session, commit); err != nil {
			if errors.Is(err, lakeql.ErrConflict) {
				return err
			}
			return lostReply{err}
		}
		return nil
	})
}

// retry repeats what the server has undone because of a conflict.
func retry(ctx context.Context, try func() error) error {
	return repeat(ctx, try, func(err error) bool { return errors.Is(err, lakeql.ErrConflict) }, backoff.WithMaxElapsedTime(conflictTime))
}

// repeat tries again while the error is one for that. It returns any other even if ctx has ended.
func repeat(ctx context.Context, try func() error, again func(error) bool, limit backoff.RetryOption) error {
	wait := backoff.NewExponentialBackOff()
	wait.InitialInterval, wait.MaxInterval = 100*time.Millisecond, 10*time.Second
	var final error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if final = try(); final != nil && again(final) {
			return struct{}{}, final
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(wait), limit)
	if err != nil {
		return err
	}
	return final
}

// change runs a command's transaction on tables that exist, each as it is under the lock.
func (d *destination) change(ctx context.Context, tables []*table, body func(t *table) error) error {
	var names []load.Name
	for _, t := range tables {
		names = append(names, t.name)
	}
	if !tables[0].shape.HasLog {
		if err := retry(ctx, func() error { return sqlload.Run(ctx, d.DB, d.Dialect.Prepare(names[0])...) }); err != nil {
			return err
		}
	}
	err := d.transact(ctx, names, func(conn sqlload.Conn) error {
		for _, name := range names {
			t, err := d.open(ctx, conn, name, nil)
			if err != nil {
				return err
			}
			if !t.state.Exists {
				return errs.NoTable(name, d.Location)
			}
			if err := body(t); err != nil {
				return err
			}
		}
		return nil
	})
	if lost, ok := errors.AsType[lostReply](err); ok {
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the change to %s may have committed: %s", names[0], errs.Typed(lost.error).Message),
			"See with `lakeql describe` whether it did.")
	}
	return err
}
