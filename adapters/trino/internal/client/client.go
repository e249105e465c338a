// Package client runs statements on Trino, over its REST protocol. Unlike trino-go-client, it tells a
// query's id before the query starts, and keeps values in the server's own spelling: the library
// fails on years past 9999, and cuts digits below a nanosecond.
package client

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"database/sql"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// Trino answers every request within seconds, however long the query runs.
const (
	connectTimeout = 15 * time.Second
	replyTimeout   = 2 * time.Minute
	killTimeout    = 5 * time.Second
)

// Config is a connection's settings, with every default filled in.
type Config struct {
	// URL is the server's scheme, host and port.
	URL                     string
	TLS                     *tls.Config
	Catalog, Schema, Source string
	// User is who statements run as, or empty for the one who logs in. Authorization is the header that
	// logs in, if any.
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
	transport *http.Transport
}

// New returns a client, and sends nothing yet.
func New(config Config) Client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: config.TLS, TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: replyTimeout,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute,
	}
	direct := func(_ string, do func() error) error { return do() }
	return Client{server: &server{Intercept: direct, config: config, db: sql.OpenDB(scanner{}), transport: transport}}
}

// URL is the server's address, with no secret in it.
func (c Client) URL() string { return c.config.URL }

// Close hangs up.
func (c Client) Close() error {
	c.transport.CloseIdleConnections()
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

// Once returns a client whose Query may be given any statement, as it sends it once, and as it is.
func (c Client) Once() Client {
	c.singleQuery = true
	return c
}

// Exec implements sqlload.Conn.
func (c Client) Exec(ctx context.Context, statement sqlload.Statement) (int64, error) {
	again := func(err error) bool { return c.repeatExec && transient(err) }
	return repeat(ctx, c, again, func() (int64, error) { return c.Announce(ctx, statement.SQL, nil) })
}

// Announce runs a statement once, and returns the number of rows that it changed. The statement
// starts only after announce, if there is one, has been given its query id and has returned nil.
func (c Client) Announce(ctx context.Context, statement string, announce func(queryID string) error) (count int64, err error) {
	err = c.Intercept(statement, func() error {
		q := c.newQuery(ctx)
		defer q.Close() //nolint:errcheck // it never fails
		err := q.advance(http.MethodPost, statement)
		if err == nil && announce != nil {
			err = announce(q.id)
		}
		for err == nil && q.next != "" {
			err = q.advance(http.MethodGet, "")
		}
		count = q.count
		return err
	})
	return count, err
}

// Track runs a statement once, and returns its query id, which is empty if it cannot have started.
func (c Client) Track(ctx context.Context, statement string) (queryID string, err error) {
	_, err = c.Announce(ctx, statement, func(id string) error {
		queryID = id
		return nil
	})
	return queryID, err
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
	again := func(err error) bool { return !c.singleQuery && transient(err) }
	return repeat(ctx, c, again, func() (rows *Rows, err error) {
		err = c.Intercept(statement, func() error {
			q := c.newQuery(ctx)
			var result *sql.Rows
			err := q.advance(http.MethodPost, c.uncached(statement))
			if err == nil {
				err = q.fill()
			}
			if err == nil {
				result, err = c.db.QueryContext(context.WithoutCancel(ctx), "", q) //nolint:rowserrcheck,sqlclosecheck // Rows does both
			}
			if err != nil {
				_ = q.Close()
				return err
			}
			context.AfterFunc(q.ctx, func() { _ = q.Close() }) // even if nobody is reading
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

// ReadOverhead is the most characters by which a read is longer when it is sent.
const ReadOverhead = 100

// uncached keeps a server from answering one of lakeql's own reads with an earlier result. No two have the
// same text, and a query also calls a function that rules caching out, in a place where it is never run.
func (c Client) uncached(statement string) string {
	switch {
	case c.singleQuery:
		return statement
	case strings.HasPrefix(statement, "SELECT "):
		return "WITH uncached_" + rand.Text() + " AS (SELECT random() AS r) " + statement
	}
	return statement + " /* uncached " + rand.Text() + " */"
}

func repeat[T any](ctx context.Context, c Client, again func(error) bool, attempt func() (T, error), options ...backoff.RetryOption) (T, error) {
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if err != nil && !again(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, append(options, backoff.WithMaxTries(uint(c.config.Retries)+1), backoff.WithMaxElapsedTime(0))...)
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
func (r *Rows) Types() []string {
	types := make([]string, len(r.query.columns))
	for i, column := range r.query.columns {
		types[i] = column.Type.String()
	}
	return types
}
