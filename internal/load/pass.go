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
	tables  []Table
	reader  rows.Reader
	stat    rows.Stat
	variant Variant
	// inAll is the load's receipt in T_all, when only T_latest is left to do.
	inAll *Receipt
}

// recognise settles the load's id before any row is written, and reports whether all is done.
func (p *pass) recognise(ctx context.Context) (done bool, err error) {
	// Once T_all has the load, its id stands.
	derives := p.Once && !p.halfDone
	if !derives {
		if p.ID == "" && !p.halfDone {
			return false, nil
		}
		// The digest uses up a stream, so it is taken only if the stream is not needed.
		earlier, err := p.tables[0].Find(ctx, p.result.LoadID)
		if earlier == nil || err != nil {
			return false, err
		}
		if unfinished(p.tables, *earlier) && !p.Stage {
			p.inAll = earlier
			return false, nil
		}
	}
	c, err := p.claim(ctx, derives)
	if err != nil {
		return false, err
	}
	var earlier *Receipt
	p.result.LoadID, earlier, err = c.resolve(ctx, p.tables)
	if earlier == nil || err != nil {
		return false, err
	}
	if unfinished(p.tables, *earlier) && !p.Stage {
		p.inAll = earlier
		return false, nil
	}
	if earlier.Variant == nil && !p.variant.plain() {
		p.notices.add("an earlier version of lakeql loaded these bytes and did not record its options; if they were others, give this load a --load-id of its own")
	}
	p.result.Status, p.halfDone = cmp.Or(p.result.Status, lakeql.AlreadyLoaded), false
	return true, nil
}

func (p *pass) claim(ctx context.Context, derives bool) (claim, error) {
	digest, err := p.digest(ctx, p.reader)
	c := claim{
		id: p.result.LoadID, strategy: p.Strategy, staged: p.Stage, digest: digest, source: digest, variant: p.variant, anyKey: len(p.Key) == 0,
		records: func() (int64, error) { return p.countRecords(ctx) },
	}
	if err != nil || !derives {
		return c, err
	}
	c.id, c.once = p.ID, true
	if files, ok := p.reader.(rows.FileReader); ok && p.NewFilesOnly {
		c.source = withLocations(digest, files.Files())
	}
	return c, nil
}

// countRecords reads the input through, whatever the table's columns are. It returns -1 for an input
// that cannot be read again, or not to its end.
func (p *pass) countRecords(ctx context.Context) (int64, error) {
	if !p.stat.Repeatable && !p.Once || p.stat.Values {
		return -1, nil
	}
	for range mostAttempts {
		columns := p.reader.Columns()
		checker, err := check.New(check.Config{Columns: columns[:min(1, len(columns))], Skip: true, Progress: func(int64) {}})
		if err != nil {
			return -1, err
		}
		err = p.reader.Read(ctx, checker.Input(), checker.Into(rows.Discard{}))
		if err == nil {
			good, bad := checker.Counts()
			return good + bad, nil
		}
		if !errors.Is(err, rows.ErrWidened) {
			return -1, ignoreRefusal(err)
		}
	}
	return -1, nil
}

// load reads the input once, and commits it.
func (p *pass) load(ctx context.Context) error {
	p.meter.restart(p.stat.Bytes)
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
