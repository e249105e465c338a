package txload

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Swapper is the Dialect of a server on which a change to a table's definition commits by itself.
//
// There a table's definition holds its Shape.ID. A change that makes or redefines a table first commits
// its records under a new id, where they count for nothing. One statement then makes the change and
// gives the table that id, and so commits both. The lock of Begin lasts until Unlock.
type Swapper interface {
	Unlock() string
	// Copy creates an empty table that is defined as another.
	Copy(draft, table driver.Name) string
	// IndexKey helps to find a table's rows by these columns.
	IndexKey(table driver.Name, key schema.Schema) string
	// Rename renames tables in order, and all or none of them.
	Rename(moves []Move) string
	// Redefine makes the edits and gives the table an id, all or none of that. It converts as Cast does.
	Redefine(table driver.Name, shape Shape, edits []Edit, id string) (string, error)
	// Hold keeps other programs from writing to a table, outside a transaction.
	Hold(table driver.Name) (hold, release string)
}

// Move gives a table another name.
type Move struct{ From, To driver.Name }

// Edit changes a column, or drops it if To has no name.
type Edit struct {
	From Column
	To   schema.Field
}

// IDOf is the id that a Swapper's CreatePending gives a table that is to be kept.
func IDOf(pending driver.Name) string { return strings.TrimPrefix(pending.Table, driver.PendingPrefix) }

// step is something that a transaction's session does.
type step func(ctx context.Context) error

func run(conn sqlload.Conn, statements ...string) step {
	return func(ctx context.Context) error { return sqlload.Run(ctx, conn, statements...) }
}

// swap is what follows a Swapper's COMMIT, in the order of the fields.
type swap struct {
	// tables counts those whose change is here, and not in the transaction.
	tables int
	// prepare changes nothing that a reader sees. Each of shows does, and so do all the moves together.
	prepare, shows []step
	moves          []Move
	// tidy may fail, or be left out.
	tidy []string
}

// finish commits a Swapper's transaction, and then does what has waited for that.
func (x *transaction) finish(ctx context.Context) error {
	s := x.swap
	if len(s.moves) > 0 {
		s.shows = append(s.shows, run(x.session, x.swapper.Rename(s.moves)))
	}
	shown := 0 // the steps that may have changed what readers see
	if x.applied > s.tables {
		shown++
	}
	parts := shown + len(s.shows)
	err := sqlload.Run(ctx, x.session, "COMMIT")
	for i, do := range slices.Concat(s.prepare, s.shows) {
		if err != nil {
			break
		}
		if i >= len(s.prepare) {
			shown++
		}
		err = do(ctx)
	}
	if err == nil {
		x.reuse = sqlload.Run(ctx, x.session, append(s.tidy, x.swapper.Unlock())...) == nil
		return nil
	}
	if refused(err) && x.applied == s.tables {
		shown = max(shown-1, 0)
	}
	switch {
	case shown == 0:
		x.resolve = func(_ context.Context, cause error) error { return cause }
	case parts > 1:
		return errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "only one of %s and %s may have changed: %s", x.names[0], x.names[len(x.names)-1], errs.Typed(err).Message),
			"Run the same command again to finish.")
	}
	return err
}

// refused reports whether the server has answered that a statement failed.
func refused(err error) bool {
	kinds := []error{lakeql.ErrValidation, lakeql.ErrQuery, lakeql.ErrAuth, lakeql.ErrUnsupported, lakeql.ErrConflict}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// carry has a table's entries, and those that follow, go by the id that it is about to get.
func (x *transaction) carry(ctx context.Context, t *table, id string) error {
	x.swap.tables++
	before := t.log
	t.log.TableID = id
	if !t.logged() {
		return nil
	}
	x.swap.tidy = append(x.swap.tidy, t.log.ForgetOthers())
	return sqlload.Run(ctx, t.log.Conn, before.ForgetOthers(), before.Copy(id))
}

// drafted plans a change that makes a table anew under another name.
func (w *write) drafted(index int, t *table, key key, conditions []string) (s steps) {
	change := w.plan.Changes[index]
	s.draft, s.adopts = w.pending, w.keep && index == len(w.plan.Changes)-1 && !t.state.Exists
	if !s.adopts {
		s.draft.Table += "_" + strconv.Itoa(index)
		s.define = []string{w.sql.DropTable(s.draft), w.Dialect.CreatePending(s.draft, change.Schema, true)}
	}
	if t.state.Exists {
		s.define = append([]string{s.define[0], w.swapper.Copy(s.draft, t.name)}, w.Dialect.Reset(s.draft, t.written(), change.Schema)...)
		s.moves = []Move{{t.name, aside(s.draft)}}
	}
	if change.Add && !s.adopts {
		s.add = w.inserts(&table{name: s.draft}, sqlload.Plain(w.plan.Columns), nil, conditions)
	}
	if len(key.whole) > 0 {
		s.add = append(s.add, w.swapper.IndexKey(s.draft, key.whole.Schema()))
	}
	s.moves = append(s.moves, Move{s.draft, t.name})
	return s
}

// aside is where a table goes when a draft takes its place.
func aside(draft driver.Name) driver.Name {
	draft.Table += "_old"
	return draft
}

// postpone leaves the steps of a drafted change until after the COMMIT.
func (w *write) postpone(ctx context.Context, tx *tx) error {
	x, t, s := tx.transaction, tx.table, tx.steps
	x.swap.prepare = append(x.swap.prepare, run(x.session, s.define...))
	if !s.adopts {
		w.leftovers = append(w.leftovers, s.draft)
	}
	if t.state.Exists {
		w.leftovers = append(w.leftovers, aside(s.draft))
		x.swap.prepare = append(x.swap.prepare, func(ctx context.Context) error { return w.identify(ctx, t.log.Conn, s.draft) })
	}
	x.swap.prepare = append(x.swap.prepare, run(x.session, s.add...))
	x.swap.moves = append(x.swap.moves, s.moves...)
	return x.carry(ctx, t, IDOf(s.draft))
}

// identify gives the copy of a table an id of its own.
func (d *Driver) identify(ctx context.Context, conn sqlload.Conn, draft driver.Name) error {
	shape, err := d.Dialect.Inspect(ctx, conn, draft)
	if err != nil {
		return err
	}
	statement, err := d.swapper.Redefine(draft, shape, nil, IDOf(draft))
	if err != nil {
		return err
	}
	return sqlload.Run(ctx, conn, statement)
}
