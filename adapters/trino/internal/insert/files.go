package insert

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// files is the carrier that has a lake write the pending table.
type files struct {
	pending load.Name
	write   load.Write
	rows    atomic.Int64
	// committed means that the pending table may exist.
	committed bool
}

func newFiles(ctx context.Context, lake load.Path, pending load.Name, plan load.Plan) (*files, error) {
	table, err := lake.Open(ctx, pending, load.Hints{})
	if err != nil {
		return nil, err
	}
	var columns schema.Schema
	for _, f := range plan.Batch() {
		columns = append(columns, load.Optional(f))
	}
	plan.Changes = []load.Change{{Table: table, Remove: load.RemoveNothing, Add: true, Schema: columns, NewSchema: true}}
	plan.Columns, plan.Mixed, plan.LoadedAtColumn = columns, false, ""
	write, err := lake.Write(ctx, plan)
	return &files{pending: pending, write: write}, err
}

func (f *files) Worker() rows.Worker { return counted{f.write.Worker(), &f.rows} }

type counted struct {
	rows.Worker
	rows *atomic.Int64
}

func (w counted) Write(ctx context.Context, batch rows.Batch) error {
	w.rows.Add(batch.Record.NumRows())
	return w.Worker.Write(ctx, batch)
}

// finish commits the pending table. Its name is new, so there is no race to lose.
func (f *files) finish(ctx context.Context) (source, error) {
	if err := f.write.Flush(ctx); err != nil {
		return source{}, err
	}
	tx, err := f.write.Committer(0).Begin(ctx)
	if err != nil {
		return source{}, err
	}
	defer tx.Close()
	if err := tx.Apply(ctx, load.Entry{}); err != nil {
		return source{}, err
	}
	f.committed = true
	if _, err := tx.Commit(ctx); err != nil {
		// A doubt about the pending table must not pass for one about the user's.
		return source{}, errors.New("cannot write the pending table: " + errs.Typed(err).Message)
	}
	return source{query: readPending(f.pending), rows: f.rows.Load()}, nil
}

func (f *files) stop(ctx context.Context) bool {
	_ = f.write.Close(ctx) // it has only the files of a table that was never made
	return f.committed
}
