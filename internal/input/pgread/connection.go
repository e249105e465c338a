package pgread

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"
)

// cancelTime is how long a server gets to end a statement, or a connection.
const cancelTime = 2 * time.Second

// Connect returns a new connection, which the caller closes with Close.
func (s Server) Connect(ctx context.Context) (*pgx.Conn, error) {
	config := s.Config.Copy()
	config.BuildContextWatcherHandler = Canceller
	return connect(ctx, config)
}

// connectSpare returns a connection that sends no request to cancel, so that giving it up costs the
// server and its pooler nothing.
func (s Server) connectSpare(ctx context.Context) (*pgx.Conn, error) {
	var connected atomic.Bool
	defer connected.Store(true)
	config := s.Config.Copy()
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn()}
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if connected.Load() {
			return nil, errors.ErrUnsupported
		}
		return s.Config.DialFunc(ctx, network, address)
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // which a pooler can follow
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, 256<<10), w) // its own buffer takes a call for each 8 KiB
	}
	return pgx.ConnectConfig(ctx, config)
}

// Close ends a connection, whatever state it is in.
func Close(conn interface{ Close(context.Context) error }) {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTime)
	defer cancel()
	_ = conn.Close(ctx) // the server ends its transaction either way
}

// finish ends a transaction, so that a pooler can use its connection again. If the connection broke
// off instead, it waits for the request to cancel that pgx then sends.
func finish(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTime)
	defer cancel()
	_, _ = conn.Exec(ctx, "ROLLBACK")
	Close(conn)
	select {
	case <-conn.PgConn().CleanupDone():
	case <-ctx.Done():
	}
}

// Canceller asks the server to end a statement whose context has ended. Unlike pgx's own, it waits for the
// answer even if the statement ends first, as PgBouncer 1.18 crashes on a request that is broken off.
func Canceller(conn *pgconn.PgConn) ctxwatch.Handler { return canceller{conn} }

type canceller struct{ conn *pgconn.PgConn }

func (c canceller) HandleCancel(context.Context) {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTime)
	defer cancel()
	_ = c.conn.Conn().SetDeadline(time.Now().Add(cancelTime))
	_ = c.conn.CancelRequest(ctx) // the deadline ends the wait either way
}

func (c canceller) HandleUnwatchAfterCancel() {
	time.Sleep(100 * time.Millisecond) // the server answers before its signal arrives, which must not hit the next statement
	_ = c.conn.Conn().SetDeadline(time.Time{})
}
