package load

import (
	"cmp"
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/check"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// pass takes an open input to tables in a known state.
type pass struct {
	*run
	tables []Table
	reader rows.Reader
	size   int64
	// inAll is the load's receipt in T_all, when only T_latest is left to do.
	inAll *Receipt
}

// recognise looks for the load's id before any row is parsed, and reports whether all is done.
func (p *pass) recognise(ctx context.Context) (done bool, err error) {
	if p.Once {
		digest, err := p.digest(ctx, p.reader)
		if err != nil {
			return false, err
		}
		if files, ok := p.reader.(rows.FileReader); ok && p.NewFilesOnly {
			digest = withLocations(digest, files.Files())
		}
		p.result.LoadID = onceID(p.ID, digest)
	}
	if p.ID == "" && !p.Once && !p.halfDone {
		return false, nil
	}
	earlier, err := p.tables[0].Find(ctx, p.result.LoadID)
	if earlier == nil || err != nil {
		return false, err
	}
	if p.paired() && p.tables[1].State().Memory.Sequence < earlier.Sequence && !p.Stage {
		p.inAll = earlier
		return false, nil
	}
	p.result.Status, p.halfDone = cmp.Or(p.result.Status, lakeql.AlreadyLoaded), false
	digest, err := p.digest(ctx, p.reader)
	if err != nil {
		return false, err
	}
	return true, sameLoad(*earlier, digest)
}

// load reads the input once, and commits it.
func (p *pass) load(ctx context.Context) error {
	p.meter.restart(p.size)
	if len(p.reader.Columns()) == 0 && len(p.kept(p.tables[0].State())) == 0 && len(p.Columns) == 0 {
		return p.withoutColumns(ctx)
	}
	l, err := p.layout(p.tables, p.reader.Columns(), p.notices.add)
	if err != nil {
		return err
	}
	plan := p.plan(l)
	d := &delivery{pass: p, layout: l, plan: plan}
	defer d.close(ctx)
	if err := d.read(ctx); err != nil {
		if p.inAll != nil && !isRefusal(err) && !errors.Is(err, rows.ErrWidened) {
			p.halfDone = true
		}
		return err
	}
	return d.finish(ctx)
}

// withoutColumns ends a load that has nothing to make a table from.
func (p *pass) withoutColumns(ctx context.Context) error {
	checker, err := check.New(check.Config{Progress: p.meter.addRows})
	if err != nil {
		return err
	}
	if err := p.reader.Read(ctx, nil, checker.Into(rows.Discard{})); err != nil {
		return err
	}
	if count, _ := checker.Counts(); count > 0 {
		return errs.Validation("the input has %s, but no columns", rowCount(count))
	}
	if err := p.checkCounts(0, 0); err != nil {
		return err
	}
	if p.tables[0].State().Exists {
		return errs.Validation("--reset-schema needs an input with columns")
	}
	p.result.Status = lakeql.NothingToDo
	return nil
}

func (p *pass) plan(l layout) Plan {
	plan := Plan{
		ID: p.result.LoadID, Changes: l.changes, Columns: l.batch, LoadedAt: now(p.tables), LoadedAtColumn: l.loadedAt,
		BasePath: p.BasePath, Stage: p.Stage,
		MaxPartitions: p.MaxPartitions, TargetFileSize: p.TargetFileSize, Workers: p.workers, Memory: p.Memory / destinationShare,
		Notice: p.notices.add, Logger: p.Logger,
	}
	if p.inAll != nil {
		plan.Changes, plan.LoadedAt = l.changes[1:], p.inAll.LoadedAt.UTC()
	}
	return plan
}
