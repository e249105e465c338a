package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// loader is one call of Load: what was asked for, and all that holds from one attempt to the next.
type loader struct {
	request
	driver driver.Driver
	routes driver.Routes
	path   driver.Path
	input  rows.Source
	name   driver.Name

	result  lakeql.Result
	notices notices
	meter   meter
	// halfDone means that T_all has the load and T_latest may not.
	halfDone bool
	// delivered is how many rejects an earlier attempt wrote, which cannot be taken back.
	delivered int64
	// atCursor is the input's last reader, if that has a cursor.
	atCursor *newRowsReader
	// made are the committers of the changes that have landed.
	made []driver.Committer
}

// Load writes one input to one table or pair, all or nothing.
func (e Engine) Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error) {
	request, err := newRequest(load)
	l := &loader{request: request, driver: e.Driver, input: rows.SourceOf(in), meter: meter{report: load.Progress}}
	l.result = lakeql.Result{LoadID: load.ID, Strategy: request.Strategy}
	if load.Once {
		l.result.LoadID = ""
	} else if load.ID == "" {
		l.result.LoadID = uuid.Must(uuid.NewV7()).String()
	}
	if err == nil {
		err = l.run(ctx, e)
	}
	if err == nil {
		for _, notice := range keepUp(ctx, l.made, l.Memory) {
			l.notices.add(notice)
		}
	}
	l.result.Notices = l.notices.log(l.Logger)
	if err != nil {
		l.result.Status = ""
		return l.result, l.failure(ctx, err)
	}
	l.Logger.Info("load ended", "table", l.name.String(), "load_id", l.result.LoadID, "status", l.result.Status,
		"rows_written", l.result.RowsWritten, "rows_deleted", l.result.RowsDeleted, "rows_rejected", l.result.RowsRejected)
	return l.result, nil
}

// run chooses the path, and makes attempts for as long as other writers outdate them.
func (l *loader) run(ctx context.Context, e Engine) (err error) {
	if l.input == nil {
		return errs.Config("the load has no input")
	}
	if l.name, err = e.resolve(ctx, l.Table); err != nil {
		return err
	}
	if l.routes, err = e.routes(ctx, l.name, l.Engine); err != nil {
		return err
	}
	if l.path, err = choosePath(ctx, l.routes, l.request, l.input); err != nil {
		return err
	}
	l.result.WriteStrategy = l.path.Promises().WriteStrategy
	for n := 1; ; n++ {
		a := &attempt{}
		err := l.try(ctx, a)
		last := !a.stat.Repeatable || n == mostAttempts
		switch {
		case errors.Is(err, errPairBehind) && last:
			return l.pairBehind()
		case errors.Is(err, errPairBehind):
			time.Sleep(pairPatience)
		case !errors.Is(err, driver.ErrStale):
			return err
		case last:
			return errs.Hint(errs.New(lakeql.ErrConflict, "another writer created or changed %s during the load", l.name), "Run the load again.")
		}
		l.Logger.Debug("the table changed; starting again", "table", l.name.String())
	}
}

// failure gives an error its final kind, and the load's id.
func (l *loader) failure(ctx context.Context, err error) error {
	typed := errs.Typed(err)
	switch {
	case errors.Is(typed, lakeql.ErrOutcomeUnknown):
	case l.halfDone:
		typed = errs.New(lakeql.ErrOutcomeUnknown, "%s has the load, but %s does not yet: %s", all.of(l.name), latest.of(l.name), typed.Message)
	case ctx.Err() != nil && !isRefusal(typed):
		// A call that is cut off fails in many ways, and the context knows why.
		typed = errs.New(errs.Typed(ctx.Err()).Kind, "the load was stopped: %w", ctx.Err())
	}
	typed.LoadID = l.result.LoadID
	if errors.Is(typed, lakeql.ErrOutcomeUnknown) {
		retry := cmp.Or(typed.LoadID, l.ID)
		if retry != "" {
			retry = " with Load.ID " + errs.Quote(retry)
		}
		typed.Hint = strings.TrimSpace(typed.Hint + " Run the same load again" + retry + ": it will land once.")
	}
	return typed
}

func isRefusal(err error) bool { return errors.Is(err, lakeql.ErrValidation) }
