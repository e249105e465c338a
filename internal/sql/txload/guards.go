package txload

import (
	"context"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// mayRemove refuses to remove or rewrite rows, unless this user sees them all and a failure can be undone.
func (t *table) mayRemove() error {
	if t.shape.Unsafe != nil || !t.shape.HidesRows {
		return t.shape.Unsafe
	}
	return errs.Hint(errs.Unsupported("row-level security may hide rows of %s from this user, and they would be missed", t.name),
		"Run it as a user to whom the table's policies do not apply.")
}

// beforeRemoval goes ahead of a command's DELETE or UPDATE, in its transaction.
func (t *table) beforeRemoval(ctx context.Context) error {
	if err := t.mayRemove(); err != nil {
		return err
	}
	return sqlload.Run(ctx, t.log.Conn, t.shape.BeforeRemoval...)
}

// checkGone fails if a DELETE has left rows that it was to remove.
func (t *table) checkGone(ctx context.Context, statement string) error {
	if !t.shape.Spares {
		return nil
	}
	count, err := t.log.Count(ctx, strings.TrimPrefix(statement, "DELETE FROM "))
	if err != nil || count == 0 {
		return err
	}
	return errs.Hint(errs.Unsupported("a trigger or a rule of %s has kept %s that the load was to replace", t.name, errs.Rows(count)),
		"Load by key, with Load.Strategy and Load.Key: that updates rows in place.")
}

// mayRebuild refuses to make a table anew, if it has more than its columns and rows.
func (t *table) mayRebuild() error {
	if t.shape.LostInRebuild == "" {
		return nil
	}
	return errs.Hint(errs.Unsupported("%s would have to be made anew, and would lose %s", t.name, t.shape.LostInRebuild),
		"Change the table with the server's own SQL, or load into a new table.")
}
