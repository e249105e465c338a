package txload

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// planSwap makes an alteration one statement of a Swapper.
func (a *alteration) planSwap() error {
	t := a.table
	edits := make([]Edit, len(t.shape.Columns))
	for i, c := range t.shape.Columns {
		edits[i].From = c
		if at := slices.IndexFunc(a.from, func(kept sqlload.Column) bool { return kept.Name == c.Name }); at >= 0 {
			edits[i].To = a.to[at]
		}
	}
	a.id, a.statements = IDOf(sqlload.PendingName(t.name)), nil
	if !slices.ContainsFunc(edits, func(e Edit) bool { return e.From.Name != e.To.Name || !e.From.Type.Equal(e.To.Type) }) {
		return nil // only what the table remembers changes
	}
	statement, err := a.swapper.Redefine(t.name, t.shape, edits, a.id)
	a.statements = []string{statement}
	return err
}

// postpone leaves the check and the statement until after the COMMIT, with other writers held off from
// one to the other.
func (a alteration) postpone(ctx context.Context) error {
	t, x := a.table, a.table.transaction
	if len(a.statements) == 0 {
		return nil
	}
	if !a.converts {
		x.swap.prepare = append(x.swap.prepare, a.check)
		x.swap.shows = append(x.swap.shows, run(x.session, a.statements...))
		return x.carry(ctx, t, a.id)
	}
	hold, release := a.swapper.Hold(t.name)
	x.swap.shows = append(x.swap.shows, func(ctx context.Context) error {
		if err := sqlload.Run(ctx, t.log.Conn, hold); err != nil {
			return err
		}
		if err := a.check(ctx); err != nil {
			return err
		}
		return sqlload.Run(ctx, t.log.Conn, append(a.statements, release)...)
	})
	return x.carry(ctx, t, a.id)
}
