package client

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// query is one run of a statement: a POST, and then a GET of each reply's next address until there
// is none. It is also the driver.Rows of its result.
type query struct {
	client Client
	ctx    context.Context
	cancel context.CancelFunc
	id     string
	// over means that the server has sent its last reply.
	over  atomic.Bool
	ended sync.Once

	next    string
	columns []column
	rows    [][]any
	count   int64
}

type reply struct {
	ID, NextURI string
	Columns     []column
	Data        [][]any
	UpdateCount *int64
	Error       *failure
}

var errTooLong = errors.New("the statement took too long")

func (c Client) newQuery(ctx context.Context) *query {
	q := &query{client: c, next: c.config.URL + "/v1/statement"}
	q.ctx, q.cancel = context.WithTimeoutCause(ctx, c.config.Timeout, errTooLong)
	return q
}

// advance takes in the next reply. Trino starts a query only when the address in its first reply is
// fetched, so even the POST is safe to repeat: a query whose reply was lost never starts.
func (q *query) advance(method, statement string) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 100 * time.Millisecond
	body, err := repeat(q.ctx, q.client, unreachable, func() ([]byte, error) {
		return q.client.send(q.ctx, method, q.next, statement)
	}, backoff.WithBackOff(pauses))
	switch {
	case err != nil && errors.Is(context.Cause(q.ctx), errTooLong):
		return errs.Hint(errs.New(lakeql.ErrTimeout, "Trino did not finish a statement within %s", q.client.config.Timeout),
			"If it needs longer, raise the source's timeout.")
	case err != nil && q.ctx.Err() != nil:
		return errs.Typed(q.ctx.Err())
	case err != nil:
		return err
	}
	var r reply
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&r) != nil || r.ID == "" {
		return q.client.garbled()
	}
	if q.id == "" {
		q.id = r.ID
	}
	if q.columns == nil {
		q.columns = r.Columns
	}
	if r.UpdateCount != nil {
		q.count = *r.UpdateCount
	}
	q.next, q.rows = r.NextURI, r.Data
	if q.next == "" {
		q.over.Store(true)
	}
	if r.Error != nil {
		return r.Error.typed()
	}
	return nil
}

func (c Client) garbled() error {
	return errs.New(lakeql.ErrNetwork, "the reply from %s is not Trino's, or was cut off", c.config.URL)
}

// fill waits for some rows, or for the end of the result.
func (q *query) fill() error {
	for len(q.rows) == 0 && q.next != "" {
		if err := q.advance(http.MethodGet, ""); err != nil {
			return err
		}
	}
	return nil
}

// Columns implements driver.Rows.
func (q *query) Columns() []string {
	names := make([]string, len(q.columns))
	for i, column := range q.columns {
		names[i] = column.Name
	}
	return names
}

// Next implements driver.Rows.
func (q *query) Next(values []driver.Value) error {
	err := q.fill()
	switch {
	case err != nil:
		return err
	case len(q.rows) == 0:
		return io.EOF
	case len(q.rows[0]) != len(values):
		return q.client.garbled()
	}
	for i, value := range q.rows[0] {
		if values[i], err = q.columns[i].Type.value(value); err != nil {
			return q.client.garbled()
		}
	}
	q.rows = q.rows[1:]
	return nil
}

// Close makes sure that the server does not go on with a query that nobody waits for.
func (q *query) Close() error {
	q.ended.Do(func() {
		q.cancel()
		if q.id != "" && !q.over.Load() {
			q.client.Kill(q.ctx, q.id)
		}
	})
	return nil
}

// send makes one request, follows no redirect, and returns the body of the reply.
func (c Client) send(ctx context.Context, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, errs.Config("%w", err)
	}
	for name, value := range map[string]string{
		"Authorization": c.config.Authorization, "X-Trino-User": c.config.User, "X-Trino-Source": c.config.Source,
		"X-Trino-Catalog": c.config.Catalog, "X-Trino-Schema": c.config.Schema, "X-Trino-Session": c.session,
		"X-Trino-Time-Zone": "UTC", "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME,NUMBER", // or times are cut to milliseconds
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, networkError(err, c.config.URL)
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	content, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, networkError(err, c.config.URL)
	case response.StatusCode != http.StatusOK:
		return nil, statusError(response, string(content), c.config.URL)
	}
	return content, nil
}

// scanner is a database/sql driver whose one result is the query that it is given as an argument.
// It is there for the conversions of sql.Rows.Scan.
type scanner struct{ driver.Conn }

func (s scanner) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (scanner) Driver() driver.Driver                          { return nil }
func (scanner) Close() error                                   { return nil }
func (scanner) CheckNamedValue(*driver.NamedValue) error       { return nil }

func (scanner) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	return args[0].Value.(*query), nil
}
