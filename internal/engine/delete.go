package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// DeleteRows removes the rows that meet a condition from a table, or from both tables of a pair.
func (e Engine) DeleteRows(ctx context.Context, table string, options lakeql.DeleteRows) (lakeql.DeleteResult, error) {
	d := &deleter{Engine: e, options: options, result: lakeql.DeleteResult{RowsByTable: map[string]int64{}}}
	if options.Where == "" {
		return d.result, errs.Hint(errs.Config("a delete needs DeleteRows.Where"), "The condition TRUE means every row.")
	}
	where, err := condition.Parse(options.Where)
	if err != nil {
		return d.result, err
	}
	err = again(func() error { return d.attempt(ctx, table, where) })
	switch {
	case errors.Is(err, lakeql.ErrOutcomeUnknown) && errs.Typed(err).Hint == "":
		err = halfDone("the delete may not be finished", err)
	case err != nil && d.changed && !errors.Is(err, lakeql.ErrOutcomeUnknown):
		err = halfDone("the rows are gone from "+d.result.Tables[0]+", but the delete is not finished", err)
	}
	return d.result, err
}

// deleter is one delete, over all its attempts.
type deleter struct {
	Engine
	options lakeql.DeleteRows
	result  lakeql.DeleteResult
	// changed is set once a commit has changed a table.
	changed bool
}

func (d *deleter) attempt(ctx context.Context, table string, where *condition.Condition) error {
	target, err := d.lookup(ctx, table, d.toChange(d.options.DryRun))
	if err != nil {
		return err
	}
	d.result.Tables, d.result.Notices = target.names(), nil
	if d.options.Erase && !target.paired() {
		if err := d.checkTwin(ctx, target.history().State().Name); err != nil {
			return err
		}
	}
	updates := make([]driver.Update, len(target.tables))
	for i, t := range target.tables {
		updates[i], err = d.update(ctx, t, where)
		if err != nil {
			return err
		}
	}
	if d.options.DryRun {
		return d.plan(ctx, updates)
	}
	ended, err := apply(ctx, always, updates...)
	for i, outcome := range ended {
		d.add(i, outcome.Effect)
		d.changed = d.changed || outcome.RowsDeleted > 0 || d.options.Erase
	}
	return err
}

func (d *deleter) update(ctx context.Context, t driver.Table, where *condition.Condition) (driver.Update, error) {
	name := t.State().Name
	deletion := driver.Deletion{Where: where, Memory: cmp.Or(d.options.Memory, DefaultMemory())}
	if twin, ok := twinOf(name); ok {
		deletion.StagedBy = []driver.Name{twin}
	}
	deleter, deletes := t.(driver.Deleter)
	eraser, erases := t.(driver.Eraser)
	switch {
	case !deletes:
		return nil, driver.CannotDelete(name)
	case !d.options.Erase:
		return deleter.Delete(ctx, deletion)
	case !erases:
		return nil, errs.Hint(errs.Unsupported("DeleteRows.Erase needs the files of an Iceberg table, and this source does not reach those of %s", name),
			"For Trino, give the source a lake. On a database, delete the rows without it, and have the server rewrite the table and drop its logs and backups.")
	}
	return eraser.Erase(ctx, deletion)
}

// checkTwin is for an erasure from one table of a pair. T_all holds the staged loads of both.
func (d *deleter) checkTwin(ctx context.Context, name driver.Name) error {
	pair, other := name, all
	base, isLatest := strings.CutSuffix(name.Table, string(latest))
	if !isLatest {
		base, other = strings.TrimSuffix(name.Table, string(all)), latest
	}
	if base == name.Table {
		return nil
	}
	pair.Table = base
	twin, err := d.Driver.Open(ctx, other.of(pair))
	if err != nil || !twin.State().Exists {
		return err
	}
	d.result.Notices = []string{fmt.Sprintf("%s keeps its rows. Under the name %s they are erased from both tables.", other.of(pair), pair)}
	if !isLatest {
		return nil
	}
	staged, err := d.stagedIn(ctx, twin)
	if len(staged) > 0 {
		return errs.Hint(errs.Config("%s has staged loads for %s", other.of(pair), name), "Erase the rows from both tables, under the name %s.", pair)
	}
	return err
}

func (d *deleter) plan(ctx context.Context, updates []driver.Update) error {
	defer release(ctx, updates)
	effects := make([]driver.Effect, len(updates))
	for i, update := range updates {
		var err error
		effects[i], err = update.Plan(ctx)
		if err != nil {
			return err
		}
	}
	for i, effect := range effects {
		d.add(i, effect)
	}
	return nil
}

func (d *deleter) add(table int, effect driver.Effect) {
	r := &d.result
	r.RowsByTable[r.Tables[table]] += effect.RowsDeleted
	r.RowsDeleted += effect.RowsDeleted
	r.StagedRowsDeleted += effect.StagedRowsDeleted
	r.SnapshotsExpired += effect.SnapshotsExpired
	r.SQL = append(r.SQL, effect.SQL...)
}
