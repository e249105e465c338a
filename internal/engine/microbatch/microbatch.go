// Package microbatch commits the batches of a stream, each exactly once.
package microbatch

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// tries is how often a batch is sent, over about half a minute, before its stream fails.
const tries = 9

// Load is a source's Load method.
type Load func(context.Context, lakeql.Load, lakeql.Input) (lakeql.Result, error)

// Committer commits one stream's batches, one at a time.
type Committer struct {
	send Load
	load lakeql.Load
}

// New refuses the options that speak of a whole input, which a stream never has.
func New(send Load, load lakeql.Load) (*Committer, error) {
	switch load.Strategy {
	case "", lakeql.Append, lakeql.Upsert, lakeql.Delete, lakeql.SCD2:
	default:
		return nil, errs.Hint(errs.Config("a stream cannot use the strategy %s", errs.Quote(string(load.Strategy))),
			"Each batch is a load of its own, so the strategies are append, upsert, delete and scd2.")
	}
	for _, option := range []struct {
		set  bool
		name string
	}{
		{load.ID != "", "a load id (Load.ID)"}, {load.Once, "Load.Once"}, {load.Position != "", "Load.Position"},
		{load.Stage, "Load.Stage"}, {load.DryRun, "Load.DryRun"}, {load.NewFilesOnly, "Load.NewFilesOnly"},
		{load.ResetSchema, "Load.ResetSchema"},
		{load.MinRows != nil || load.MaxRows != nil, "Load.MinRows"}, {load.MaxShrinkPercent != nil, "Load.MaxShrinkPercent"},
	} {
		if option.set {
			return nil, errs.Hint(errs.Config("%s does not go with a stream (Options.CommitEvery)", option.name),
				"It is for one whole load, and a stream commits many.")
		}
	}
	if load.Table == "" {
		return nil, errs.Config("the stream names no table")
	}
	if load.Writer == "" { // a name keeps the batches from evicting the table's load ids
		load.Writer = "stream-" + strings.ToLower(rand.Text()[:12])
	}
	return &Committer{send: send, load: load}, nil
}

// Commit loads a batch, which must be repeatable. It sends it again, under the same id, after a
// failure that may pass.
func (c *Committer) Commit(ctx context.Context, batch lakeql.Input, position string) (lakeql.Result, error) {
	load := c.load
	load.Position = position
	var unsettled error
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 100*time.Millisecond, 2
	result, err := backoff.Retry(ctx, func() (lakeql.Result, error) {
		result, err := c.send(ctx, load, batch)
		switch {
		case errors.Is(err, lakeql.ErrOutcomeUnknown):
			if unsettled, load.ID = err, errs.Typed(err).LoadID; load.ID == "" {
				return result, backoff.Permanent(err)
			}
		case err != nil && !errors.Is(err, lakeql.ErrNetwork) && !errors.Is(err, lakeql.ErrTimeout) && !errors.Is(err, lakeql.ErrConflict):
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithNotify(func(err error, pause time.Duration) {
		if load.Logger != nil {
			load.Logger.WarnContext(ctx, "sending the batch again: "+errs.Typed(err).Message, "after", pause)
		}
	}))
	if err != nil && unsettled != nil { // no later failure shows that the earlier try did not commit
		return result, errs.Hint(unsettled, "The last batch is committed if the table's history has the load id %s.", errs.Quote(load.ID))
	}
	if err != nil {
		return result, errs.Public(err)
	}
	if most := c.load.MaxBadRows; most != nil { // the limit is for the whole stream
		c.load.MaxBadRows = new(max(*most-result.RowsRejected, 0))
	}
	return result, nil
}
