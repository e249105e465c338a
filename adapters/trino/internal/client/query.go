package client

import (
	"context"
	"errors"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// query is one run of a statement. The transport finds it in the context of the driver's requests,
// and notes what their replies say.
type query struct {
	client   Client
	ctx      context.Context
	cancel   context.CancelFunc
	announce func(queryID string) error
	ended    sync.Once

	mu   sync.Mutex
	seen progress
}

type progress struct {
	id string
	// over means that the server has sent its last reply.
	over  bool
	types []string
	// held is announce's error, which kept the query from starting.
	held error
}

type queryKey struct{}

var errTooLong = errors.New("the statement took too long")

func (c Client) newQuery(ctx context.Context, announce func(string) error) *query {
	q := &query{client: c, announce: announce}
	q.ctx, q.cancel = context.WithTimeoutCause(context.WithValue(ctx, queryKey{}, q), c.config.Timeout, errTooLong)
	return q
}

func (q *query) state() progress {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.seen
}

func (q *query) note(change func(*progress)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change(&q.seen)
}

// end makes sure that the server does not go on with a query that nobody waits for.
func (q *query) end() {
	q.ended.Do(func() {
		q.cancel()
		if seen := q.state(); seen.id != "" && !seen.over {
			q.client.Kill(q.ctx, seen.id)
		}
	})
}

// verdict turns the driver's last word on a query into a typed error, or nil.
func (q *query) verdict(err error) error {
	seen := q.state()
	switch {
	case seen.held != nil:
		return seen.held
	case err == nil && seen.over:
		return nil
	case errors.Is(context.Cause(q.ctx), errTooLong):
		return errs.Hint(errs.New(lakeql.ErrTimeout, "Trino did not finish a statement within %s", q.client.config.Timeout),
			"If it needs longer, raise the source's timeout.")
	case q.ctx.Err() != nil && !seen.over:
		return errs.Typed(q.ctx.Err())
	case err == nil:
		// The driver takes any JSON without a query id for the end of the result.
		return errs.New(lakeql.ErrNetwork, "the reply from %s is not Trino's, or was cut off", q.client.config.URL)
	}
	return classify(err, q.client.config.URL)
}
