package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// AskAfterQuery is what Intercept gets in place of a statement when Running asks.
const AskAfterQuery = "ask after a query"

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

// Running reports whether a query can still change a table. It asks at the query's own address, which a
// gateway leads to the query's cluster; a statement about it could go to any.
func (c Client) Running(ctx context.Context, queryID string) (bool, error) {
	var body []byte
	err := c.Intercept(AskAfterQuery, func() (err error) {
		body, err = repeat(ctx, c, unreachable, func() ([]byte, error) { return c.send(ctx, http.MethodGet, c.queryURL(queryID), "") })
		return err
	})
	status, _ := errors.AsType[httpStatus](err)
	switch {
	case status == http.StatusGone: // it never started, or ended long ago
		return false, nil
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed: // a proxy that passes only statements
		return c.listedAsRunning(ctx, queryID)
	case status == http.StatusForbidden:
		return false, errs.Hint(errs.New(lakeql.ErrAuth, "this user may not see whether query %s of an earlier load still runs", queryID),
			"Load as the user who sent it, or wait until Trino has forgotten it.")
	case err != nil && ctx.Err() != nil:
		return false, errs.Typed(ctx.Err())
	case err != nil:
		return false, err
	}
	var info struct {
		State          string
		FinalQueryInfo *bool
	}
	if json.Unmarshal(body, &info) != nil || info.State == "" {
		return false, c.garbled()
	}
	if info.State == "FAILED" { // as a killed query is at once, while the task that commits may be at work
		return info.FinalQueryInfo != nil && !*info.FinalQueryInfo, nil
	}
	return info.State != "FINISHED", nil
}

func (c Client) listedAsRunning(ctx context.Context, queryID string) (running bool, err error) {
	where := " WHERE query_id = " + sqlload.ANSI{}.Literal(queryID)
	err = sqlload.One(ctx, c, "SELECT count(*) > 0 FROM (SELECT state FROM system.runtime.queries"+where+
		" UNION ALL SELECT state FROM system.runtime.tasks"+where+
		") WHERE state NOT IN ('FINISHED', 'FAILED', 'CANCELED', 'ABORTED')", &running)
	return running, err
}

// Kill asks the server to stop a query, even if ctx has ended. Await tells whether it did.
func (c Client) Kill(ctx context.Context, queryID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	_, _ = c.send(ctx, http.MethodDelete, c.queryURL(queryID), "")
}

func (c Client) queryURL(queryID string) string {
	return c.config.URL + "/v1/query/" + url.PathEscape(queryID)
}
