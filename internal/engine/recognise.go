package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// recognise settles the load's id before any row is written, and reports whether all is done.
func (l *loader) recognise(ctx context.Context, a *attempt) (done bool, err error) {
	// Once T_all has the load, its id stands.
	derives := l.Once && !l.halfDone
	if !derives {
		if l.ID == "" && !l.halfDone {
			return false, nil
		}
		// The digest uses up a stream, so it is taken only if the stream is not needed.
		earlier, err := a.tables[0].Find(ctx, l.result.LoadID)
		if earlier == nil || err != nil {
			return false, err
		}
		if unfinished(a.tables, *earlier) && !l.Stage {
			a.inAll = earlier
			return false, nil
		}
	}
	c, err := l.claim(ctx, a, derives)
	if err != nil {
		return false, err
	}
	var earlier *driver.CommitRecord
	l.result.LoadID, earlier, err = c.resolve(ctx, a.tables)
	if earlier == nil || err != nil {
		return false, err
	}
	if unfinished(a.tables, *earlier) && !l.Stage {
		a.inAll = earlier
		return false, nil
	}
	if earlier.Variant == nil && !plain(a.variant) {
		l.notices.add("an earlier version of lakeql loaded these bytes and did not record its options; if they were others, give this load a Load.ID of its own")
	}
	l.result.Status, l.halfDone = cmp.Or(l.result.Status, lakeql.AlreadyLoaded), false
	return true, nil
}

func (l *loader) claim(ctx context.Context, a *attempt, derives bool) (claim, error) {
	digest, err := l.digest(ctx, a.reader)
	c := claim{
		id: l.result.LoadID, strategy: l.Strategy, staged: l.Stage, timed: l.backfills(), digest: digest, source: digest, variant: a.variant, anyKey: len(l.Key) == 0,
		records: func() (int64, error) { return l.countRecords(ctx, a) },
	}
	if err != nil || !derives {
		return c, err
	}
	c.id, c.once, c.unshaped = l.ID, true, hashOf(a.stat.Selection)
	if files, ok := a.reader.(rows.FileReader); ok && l.NewFilesOnly {
		c.source = withLocations(digest, files.Files())
	}
	return c, nil
}

// countRecords reads the input through, whatever the table's columns are. It returns -1 for an input
// that cannot be read again, or not to its end.
func (l *loader) countRecords(ctx context.Context, a *attempt) (int64, error) {
	if !a.stat.Repeatable && !l.Once || a.stat.Values {
		return -1, nil
	}
	for range mostAttempts {
		columns := a.reader.Columns()
		checker, err := check.New(check.Config{Columns: columns[:min(1, len(columns))], Skip: true, Progress: func(int64) {}})
		if err != nil {
			return -1, err
		}
		err = a.reader.Read(ctx, checker.Input(), checker.Into(rows.Discard{}))
		if err == nil {
			good, bad := checker.Counts()
			return good + bad, nil
		}
		if isRefusal(err) {
			return -1, nil
		}
		if !errors.Is(err, rows.ErrWidened) {
			return -1, err
		}
	}
	return -1, nil
}

// digest identifies the strategy and the input.
func (l *loader) digest(ctx context.Context, reader rows.Reader) (string, error) {
	input, err := reader.Digest(ctx)
	return digestOf(string(l.Strategy), input), err
}

// owns reports whether a change that a table has unfinished is an earlier run of this very load.
func (l *loader) owns(ctx context.Context, table driver.Table, unfinished driver.CommitRecord) bool {
	if !l.Once {
		return unfinished.ID == l.result.LoadID
	}
	// The id comes from the input's bytes, which are read once more for this rare case.
	stat, err := l.input.Stat(ctx)
	a := &attempt{tables: []driver.Table{table}}
	if err != nil || !stat.Repeatable || l.NewFilesOnly || l.openInput(ctx, a, l.input) != nil {
		return false
	}
	defer closeInput(a.reader)
	c, err := l.claim(ctx, a, true)
	return err == nil && isRunOf(unfinished.ID, c.derivedID())
}
