package insert

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// files is the carrier that has a lake write the pending table.
type files struct {
	pending driver.Name
	write   driver.Write
	// committed means that the pending table may exist.
	committed bool
}

func newFiles(ctx context.Context, lake driver.Path, pending driver.Name, plan driver.Plan) (*files, error) {
	table, err := lake.Open(ctx, pending, driver.Hints{})
	if err != nil {
		return nil, err
	}
	var columns schema.Schema
	for _, f := range plan.Batch() {
		columns = append(columns, driver.Optional(f))
	}
	plan.Changes = []driver.Change{{Table: table, Remove: driver.RemoveNothing, Add: true, Schema: columns, NewSchema: true}}
	plan.Columns, plan.Mixed, plan.LoadedAtColumn = columns, false, ""
	write, err := lake.Write(ctx, plan)
	return &files{pending: pending, write: write}, err
}

func (f *files) Worker() rows.Worker { return f.write.Worker() }

// finish commits the pending table. Its name is new, so there is no race to lose.
func (f *files) finish(ctx context.Context) (string, error) {
	if err := f.write.Flush(ctx); err != nil {
		return "", err
	}
	tx, err := f.write.Committer(0).Begin(ctx)
	if err != nil {
		return "", err
	}
	defer tx.Close()
	if err := tx.Apply(ctx, driver.Entry{}); err != nil {
		return "", err
	}
	f.committed = true
	if _, err := tx.Commit(ctx); err != nil {
		// A doubt about the pending table must not pass for one about the user's.
		return "", errors.New("cannot write the pending table: " + errs.Typed(err).Message)
	}
	return readPending(f.pending), nil
}

func (f *files) stop(ctx context.Context) bool {
	_ = f.write.Close(ctx) // it has only the files of a table that was never made
	return f.committed
}
