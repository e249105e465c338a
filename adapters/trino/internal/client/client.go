// Package client runs statements on Trino, through trino-go-client. It adds what the driver lacks:
// a query's id before the query starts, typed errors, repeats of what is safe to repeat, and values
// in the server's own spelling.
package client

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/trinodb/trino-go-client/trino"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Config is a connection's settings, with every default filled in.
type Config struct {
	// URL is the server's scheme, host and port.
	URL                     string
	TLS                     *tls.Config
	Catalog, Schema, Source string
	// User is who statements run as, and Authorization the header that logs in, if any.
	User, Authorization string
	Timeout             time.Duration
	Retries             int
}

// Client is a sqlload.Conn whose Exec sends a statement once, and whose Query is for reads only.
// Its methods that return a Client give one with the same connections and other rules.
type Client struct {
	*server
	session     string
	repeatExec  bool
	singleQuery bool
}

type server struct {
	// Intercept gets every statement, so that a test can fail it. It is set before the first.
	Intercept func(statement string, do func() error) error

	config    Config
	db        *sql.DB
	transport *transport
}

// New returns a client, and sends nothing yet.
func New(config Config) (Client, error) {
	transport := newTransport(config)
	attempts := config.Retries + 1
	connector, err := trino.NewConnector(&trino.Config{
		ServerURI: config.URL, Catalog: config.Catalog, Schema: config.Schema, Source: config.Source,
		TimeZone: "UTC", HTTPClient: &http.Client{Transport: transport},
		// The driver repeats single requests. That is safe even for the one that submits a statement,
		// as a query whose reply was lost is never fetched, and so never starts.
		RequestRetryMaxAttempts: &attempts,
	})
	if err != nil {
		return Client{}, errs.Config("%w", err)
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(0) // a "connection" is only session state, which no statement should inherit
	direct := func(_ string, do func() error) error { return do() }
	return Client{server: &server{Intercept: direct, config: config, db: db, transport: transport}}, nil
}

// URL is the server's address, with no secret in it.
func (c Client) URL() string { return c.config.URL }

// Close hangs up.
func (c Client) Close() error {
	c.transport.base.CloseIdleConnections()
	return c.db.Close()
}

// WithSession returns a client whose statements have this session property, too.
func (c Client) WithSession(property, value string) Client {
	c.session = strings.TrimPrefix(c.session+","+property+"="+url.QueryEscape(value), ",")
	return c
}

// Repeating returns a client for statements that do no harm if they run twice.
func (c Client) Repeating() Client {
	c.repeatExec = true
	return c
}

// Once returns a client whose Query may be given any statement, as it never repeats one.
func (c Client) Once() Client {
	c.singleQuery = true
	return c
}

// Exec implements sqlload.Conn.
func (c Client) Exec(ctx context.Context, statement sqlload.Statement) (int64, error) {
	return repeat(ctx, c, c.repeatExec, func() (int64, error) { return c.Announce(ctx, statement.SQL, nil) })
}

// Announce runs a statement once, and returns the number of rows that it changed. The statement
// starts only after announce, if there is one, has been given its query id and has returned nil.
func (c Client) Announce(ctx context.Context, statement string, announce func(queryID string) error) (count int64, err error) {
	err = c.Intercept(statement, func() error {
		q := c.newQuery(ctx, announce)
		defer q.end()
		result, err := c.db.ExecContext(q.ctx, statement, c.arguments()...)
		if err == nil {
			count, err = result.RowsAffected()
		}
		return q.verdict(err)
	})
	return count, err
}

// Query implements sqlload.Conn.
func (c Client) Query(ctx context.Context, statement sqlload.Statement) (sqlload.Rows, error) {
	rows, err := c.Open(ctx, statement.SQL)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// Open starts a query. It is repeated only until its first rows have come.
func (c Client) Open(ctx context.Context, statement string) (*Rows, error) {
	return repeat(ctx, c, !c.singleQuery, func() (rows *Rows, err error) {
		err = c.Intercept(statement, func() error {
			q := c.newQuery(ctx, nil)
			result, err := c.db.QueryContext(q.ctx, statement, c.arguments()...) //nolint:rowserrcheck,sqlclosecheck // Rows does both
			if err != nil {
				defer q.end()
				return q.verdict(err)
			}
			rows = &Rows{Rows: result, query: q}
			return nil
		})
		if err != nil && rows != nil {
			_ = rows.Close()
			rows = nil
		}
		return rows, err
	})
}

func (c Client) arguments() []any {
	if c.session == "" {
		return nil
	}
	return []any{sql.Named("X-Trino-Session", c.session)}
}

func repeat[T any](ctx context.Context, c Client, safe bool, attempt func() (T, error)) (T, error) {
	if !safe {
		return attempt()
	}
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if err != nil && !passing(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithMaxTries(uint(c.config.Retries)+1), backoff.WithMaxElapsedTime(0))
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = permanent.Unwrap()
	}
	return result, err
}

// Rows is a result. Dates, times, binary and nested values come as the server's JSON has them.
type Rows struct {
	*sql.Rows
	query *query
}

// Types returns the columns' types, as SQL spells them.
func (r *Rows) Types() []string { return r.query.state().types }

// Err is what ended the result early.
func (r *Rows) Err() error { return r.query.verdict(r.Rows.Err()) }

// Close stops the query on the server, if it still runs.
func (r *Rows) Close() error {
	r.query.end()
	_ = r.Rows.Close() // it reports the cancellation that end has caused
	return nil
}

// Await returns once nothing of a query runs any more, so that what it did can be looked up.
func (c Client) Await(ctx context.Context, queryID string) error {
	for {
		running, err := c.Running(ctx, queryID)
		if err != nil || !running {
			return err
		}
		select {
		case <-time.After(300 * time.Millisecond):
		case <-ctx.Done():
			return errs.New(lakeql.ErrTimeout, "query %s is still running", queryID)
		}
	}
}

// Running reports whether a query can still change a table. One that was killed counts as failed
// at once, while the task that commits may be at work: so its tasks are asked, too.
func (c Client) Running(ctx context.Context, queryID string) (running bool, err error) {
	where := " WHERE query_id = " + sqlload.ANSI{}.Literal(queryID)
	err = sqlload.One(ctx, c, "SELECT count(*) > 0 FROM (SELECT state FROM system.runtime.queries"+where+
		" UNION ALL SELECT state FROM system.runtime.tasks"+where+
		") WHERE state NOT IN ('FINISHED', 'FAILED', 'CANCELED', 'ABORTED')", &running)
	return running, err
}

// Kill asks the server to stop a query, even if ctx has ended. Await tells whether it did.
func (c Client) Kill(ctx context.Context, queryID string) {
	c.transport.delete(ctx, c.config.URL+"/v1/query/"+url.PathEscape(queryID))
}
