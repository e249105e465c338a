package sqlload

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// DefaultTimeout is a Pool's Timeout unless the user gives one.
const DefaultTimeout = time.Hour

// Pool is a DB on database/sql.
type Pool struct {
	DB *sql.DB
	// Timeout bounds a statement, and the wait for each row of a result.
	Timeout time.Duration
	// Classify gives an error of the server its kind, and returns nil for any other.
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
	return QueryAlone(ctx, p, statement, true)
}

// QueryAlone runs a query in a session of its own, which is released when the result is closed.
func QueryAlone(ctx context.Context, db DB, statement Statement, reuse bool) (Rows, error) {
	s, err := db.Session(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx, statement)
	if err != nil {
		s.Release(reuse)
		return nil, err
	}
	return sessionRows{rows, s, reuse}, nil
}

type sessionRows struct {
	Rows
	session Session
	reuse   bool
}

func (r sessionRows) Close() error {
	defer r.session.Release(r.reuse)
	return r.Rows.Close()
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
	result, err := s.conn.ExecContext(w.ctx, statement.SQL)
	if err != nil {
		return 0, w.typed(err)
	}
	count, err := result.RowsAffected()
	return count, w.typed(err)
}

func (s *session) Query(ctx context.Context, statement Statement) (Rows, error) {
	w := s.pool.watch(ctx)
	rows, err := s.conn.QueryContext(w.ctx, statement.SQL)
	if err != nil {
		defer w.stop()
		return nil, w.typed(err)
	}
	w.timer.Stop()
	return &result{Rows: rows, watch: w}, nil
}

func (s *session) Release(reuse bool) {
	if !reuse {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // the one way to have it closed
	}
	_ = s.conn.Close() // fails only if it is closed already
}

type result struct {
	*sql.Rows
	watch *watch
	ended bool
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
	if typed := w.pool.Classify(err); typed != nil {
		return typed
	}
	typed := errs.Typed(err)
	typed.Kind = cmp.Or(typed.Kind, lakeql.ErrNetwork)
	return typed
}
