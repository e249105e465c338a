package txload

import (
	"context"
	"iter"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// update is the driver.Update of a command on a table that exists.
type update struct {
	change
	// plan completes the effect, and may be nil.
	plan func(ctx context.Context, effect *driver.Effect) error
}

// newUpdate returns the update that calls do with the table as it is under the lock.
func (t *table) newUpdate(effect driver.Effect, do func(ctx context.Context, t *table, effect *driver.Effect) error) *update {
	apply := func(ctx context.Context, tx *tx, _ driver.Entry) error {
		if !tx.table.state.Exists {
			return errs.NoTable(t.name, t.state.Location)
		}
		return do(ctx, tx.table, &tx.effect)
	}
	return &update{change: change{planned: t, apply: apply, effect: effect}}
}

func (u *update) Plan(ctx context.Context) (driver.Effect, error) {
	effect := u.effect
	if u.plan == nil {
		return effect, nil
	}
	err := u.plan(ctx, &effect)
	return effect, err
}

// Prepare makes what the lock needs.
func (u *update) Prepare(ctx context.Context) error {
	if u.planned.shape.HasLog {
		return nil
	}
	d := u.planned.driver
	return d.runAlone(ctx, d.Dialect.Prepare(u.planned.name)...)
}

func (*update) Close(context.Context) error { return nil }

// Drop removes a table or a view, and the load ids that it remembers.
func (t *table) Drop(context.Context) (driver.Update, error) {
	effect := driver.Effect{Steps: []string{"drop " + t.name.String()}, SQL: t.dropping()}
	return t.newUpdate(effect, func(ctx context.Context, t *table, _ *driver.Effect) error {
		return sqlload.Run(ctx, t.log.Conn, t.dropping()...)
	}), nil
}

func (t *table) dropping() []string {
	switch {
	case t.shape.View:
		return []string{"DROP VIEW " + t.log.Name(t.name)}
	case t.shape.HasLog:
		return []string{t.log.DropTable(t.name), t.log.Forget()}
	}
	return []string{t.log.DropTable(t.name)}
}

// Upkeep removes the rows that are too old, and has the server reclaim their space.
func (t *table) Upkeep(_ context.Context, upkeep driver.Upkeep) iter.Seq2[driver.Update, error] {
	return func(yield func(driver.Update, error) bool) {
		if upkeep.RewriteAll {
			yield(nil, errs.Unsupported("%s is a server's own table, and has no data files to write anew", t.name))
			return
		}
		if upkeep.Cutoff.IsZero() || yield(t.deleteFrom(t.log.OlderThan(t.relation(), upkeep.TimeColumn, upkeep.Cutoff)), nil) {
			yield(t.log.Action(t, t.driver.Dialect.Compact(t.name)...), nil)
		}
	}
}

// deleteFrom removes the rows of a FROM clause.
func (t *table) deleteFrom(from string) driver.Update {
	u := t.newUpdate(driver.Effect{SQL: []string{"DELETE FROM " + from}}, func(ctx context.Context, t *table, effect *driver.Effect) (err error) {
		if err := t.beforeRemoval(ctx); err != nil {
			return err
		}
		effect.RowsDeleted, err = t.log.Conn.Exec(ctx, sqlload.Statement{SQL: effect.SQL[0]})
		if err != nil || effect.RowsDeleted == 0 || t.known.Number == 0 {
			return err
		}
		known := t.known
		known.Deleted = true
		return t.driver.remember(ctx, t, known)
	})
	u.plan = func(ctx context.Context, effect *driver.Effect) (err error) {
		if err := t.mayRemove(); err != nil {
			return err
		}
		effect.RowsDeleted, err = t.log.Count(ctx, from)
		return err
	}
	return u
}
