package sqlload

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Pool is a DB on database/sql.
type Pool struct {
	DB *sql.DB
	// Timeout bounds a statement, and the wait for each row of a result.
	Timeout time.Duration
	// Classify gives a non-nil error of the driver its kind.
	Classify func(error) error
	// Copy runs a statement that has Data.
	Copy func(ctx context.Context, conn *sql.Conn, statement Statement) (int64, error)
}

// Exec implements Conn. It takes a connection of its own because database/sql would otherwise
// repeat a statement whose connection broke.
func (p *Pool) Exec(ctx context.Context, statement Statement) (int64, error) {
	s, err := p.Session(ctx)
	if err != nil {
		return 0, err
	}
	defer s.Release(true)
	return s.Exec(ctx, statement)
}

// Query implements Conn.
func (p *Pool) Query(ctx context.Context, statement Statement) (Rows, error) {
	s, err := p.Session(ctx)
	if err != nil {
		return nil, err
	}
	return s.(*session).query(ctx, statement, func() { s.Release(true) })
}

// Session implements DB.
func (p *Pool) Session(ctx context.Context) (Session, error) {
	w := p.watch(ctx)
	defer w.stop()
	conn, err := p.DB.Conn(w.ctx)
	if err != nil {
		return nil, w.typed(err)
	}
	return &session{pool: p, conn: conn}, nil
}

// Close implements DB.
func (p *Pool) Close() error { return p.DB.Close() }

type session struct {
	pool *Pool
	conn *sql.Conn
}

func (s *session) Exec(ctx context.Context, statement Statement) (int64, error) {
	w := s.pool.watch(ctx)
	defer w.stop()
	if statement.Data != nil {
		count, err := s.pool.Copy(w.ctx, s.conn, statement)
		return count, w.typed(err)
	}
	result, err := s.conn.ExecContext(w.ctx, statement.SQL, statement.Args...)
	if err != nil {
		return 0, w.typed(err)
	}
	count, err := result.RowsAffected()
	return count, w.typed(err)
}

func (s *session) Query(ctx context.Context, statement Statement) (Rows, error) {
	return s.query(ctx, statement, func() {})
}

func (s *session) query(ctx context.Context, statement Statement, closed func()) (Rows, error) {
	w := s.pool.watch(ctx)
	rows, err := s.conn.QueryContext(w.ctx, statement.SQL, statement.Args...)
	if err != nil {
		defer closed()
		defer w.stop()
		return nil, w.typed(err)
	}
	w.timer.Stop()
	return &result{Rows: rows, watch: w, closed: closed}, nil
}

func (s *session) Release(reuse bool) {
	if !reuse {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // the one way to have it closed
	}
	_ = s.conn.Close() // fails only if it is closed already
}

type result struct {
	*sql.Rows
	watch  *watch
	closed func()
	ended  bool
}

// Next times only the wait for the server, so a slow consumer is no time-out.
func (r *result) Next() bool {
	r.watch.timer.Reset(r.watch.pool.Timeout)
	defer r.watch.timer.Stop()
	r.ended = !r.Rows.Next()
	return !r.ended
}

func (r *result) Err() error { return r.watch.typed(r.Rows.Err()) }

func (r *result) Close() error {
	defer r.closed()
	defer r.watch.stop()
	if !r.ended {
		r.watch.stop() // or the driver would read the rest of the result
	}
	return r.watch.typed(r.Rows.Close())
}

// watch is a call's context, which ends when the server has been silent for too long.
type watch struct {
	pool   *Pool
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

var errSilent = errors.New("no answer")

func (p *Pool) watch(ctx context.Context) *watch {
	ctx, cancel := context.WithCancelCause(ctx)
	return &watch{pool: p, ctx: ctx, cancel: cancel, timer: time.AfterFunc(p.Timeout, func() { cancel(errSilent) })}
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// typed prefers the context's error, as drivers report a cancelled statement in many ways.
func (w *watch) typed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(w.ctx), errSilent):
		return errs.Hint(errs.New(lakeql.ErrTimeout, "the server did not answer within %s", w.pool.Timeout),
			"If the statement needs longer, raise the source's timeout.")
	case w.ctx.Err() != nil:
		return errs.Typed(w.ctx.Err())
	}
	return w.pool.Classify(err)
}
