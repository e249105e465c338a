package txload

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter converts the columns on the server, and refuses a type from which some value would not come back.
func (t *table) Alter(_ context.Context, alter driver.Alteration) (driver.Update, error) {
	planned, err := t.driver.planAlter(t, alter)
	if err != nil {
		return nil, err
	}
	u := t.newUpdate(driver.Effect{SQL: planned.statements}, func(ctx context.Context, t *table, _ *driver.Effect) error {
		a, err := t.driver.planAlter(t, alter)
		if err != nil {
			return err
		}
		return a.run(ctx)
	})
	u.plan = func(ctx context.Context, _ *driver.Effect) error { return planned.check(ctx) }
	return u, nil
}

// alteration is an alter of one table.
type alteration struct {
	*Driver
	table *table
	// from and to have each column at the same position.
	from       sqlload.Columns
	to         schema.Schema
	after      driver.State
	statements []string
	// converts means that the server gives a column another type.
	converts bool
	// id is the one that a Swapper gives the table.
	id string
}

func (d *Driver) planAlter(t *table, alter driver.Alteration) (a alteration, err error) {
	if t.shape.View {
		return a, errs.Config("%s is a view, and only a table can be altered", t.name)
	}
	if len(alter.Properties) > 0 {
		return a, errs.Unsupported("Alter.TableProperties needs an Iceberg table")
	}
	a = alteration{Driver: d, table: t, from: t.relation().Columns}
	state := t.state
	state.Schema = a.from.Schema()
	a.after, _, err = alter.Apply(state)
	if err != nil {
		return a, err
	}
	kept, err := alter.Kept(state)
	if err != nil {
		return a, err
	}
	if err := a.drop(kept.Schema); err != nil {
		return a, err
	}
	a.to = a.after.Schema
	var away, back []string
	stored := a.from.Schema() // the columns with the types that the server is to convert them to
	for i, c := range a.from {
		to := a.to[i]
		text := c.Type.Kind == schema.String || to.Type.Kind == schema.String
		if !c.Type.Equal(to.Type) && (c.Read != nil && to.Type.Nested() || c.Type.Nested() != to.Type.Nested() && !text) {
			return a, errs.Hint(errs.Unsupported("this source cannot change column %s from %s to %s", errs.Quote(c.Name), c.Type, to.Type),
				"Load all the rows again, with Load.ResetSchema.")
		}
		if d.Dialect.Type(c.Type) != d.Dialect.Type(to.Type) {
			stored[i].Type = to.Type
		}
		if c.Name != to.Name {
			// By way of a spare name, two columns can swap theirs.
			spare := driver.Reserved + strconv.Itoa(i)
			away, back = append(away, d.Dialect.RenameColumn(t.name, c.Name, spare)), append(back, d.Dialect.RenameColumn(t.name, spare, to.Name))
		}
	}
	a.converts = !sameColumns(stored, kept.Schema)
	if err := cmp.Or(a.allowed(), d.Dialect.CheckColumns(a.to)); err != nil {
		return a, err
	}
	if d.swapper != nil {
		err = a.planSwap()
		return a, err
	}
	if a.converts {
		a.statements = append(a.statements, d.Dialect.Retype(t.name, a.from, stored)...)
	}
	a.statements = slices.Concat(a.statements, away, back)
	return a, nil
}

// allowed refuses to convert values that cannot all be checked, and a rebuild that would lose something.
func (a alteration) allowed() error {
	_, keeper := a.Dialect.(columnKeeper)
	if !a.converts && (!keeper || len(a.from) == len(a.table.shape.Columns)) {
		return nil
	}
	if a.swapper != nil { // it alters the table itself
		return a.table.mayRemove()
	}
	return cmp.Or(a.table.mayRemove(), a.table.mayRebuild())
}

// columnKeeper is a Dialect that cannot drop a column in a transaction.
type columnKeeper interface {
	KeepColumns(table driver.Name, kept sqlload.Columns) []string
}

// drop plans the removal of the columns that kept does not have, and takes them out of a.from.
func (a *alteration) drop(kept schema.Schema) error {
	var staying sqlload.Columns
	for _, c := range a.from {
		switch i := kept.Index(c.Name); {
		case i < 0:
			a.statements = append(a.statements, "ALTER TABLE "+a.sql.Name(a.table.name)+" DROP COLUMN "+a.sql.Quote(c.Name))
		case !kept[i].Type.Equal(c.Type):
			return errs.Hint(errs.Unsupported("this source cannot drop a field inside column %s", errs.Quote(c.Name)),
				"Load all the rows again, with Load.ResetSchema and Load.Exclude.")
		default:
			staying = append(staying, c)
		}
	}
	if keeper, ok := a.Dialect.(columnKeeper); ok && len(a.statements) > 0 {
		a.statements = keeper.KeepColumns(a.table.name, staying)
	}
	a.from = staying
	return nil
}

func (a alteration) run(ctx context.Context) error {
	change := a.inTransaction
	if a.swapper != nil {
		change = a.postpone
	}
	if err := change(ctx); err != nil {
		return err
	}
	known := a.table.known
	known.Number, known.Checkpoint = known.Number+1, a.after.Checkpoint
	known.setLayout(a.to, a.after.Partitioning)
	known.Settled = known.Settled || !a.after.AnyPartitioning
	return a.remember(ctx, a.table, known)
}

func (a alteration) inTransaction(ctx context.Context) error {
	t := a.table
	if err := sqlload.Run(ctx, t.log.Conn, a.Dialect.Freeze(t.name)...); err != nil {
		return err
	}
	if err := a.check(ctx); err != nil {
		return err
	}
	if err := sqlload.Run(ctx, t.log.Conn, a.statements...); err != nil {
		return err
	}
	return a.follow(ctx, t)
}

// check refuses the alter if any value would not come back the same from its new type.
func (a alteration) check(ctx context.Context) error {
	for i, c := range a.from {
		var err error
		switch to := a.to[i].Type; {
		case c.Type.Equal(to), c.Type.Nested() && to.Kind == schema.String:
		case to.Nested():
			err = a.checkNested(ctx, c, to)
		default:
			value := c.Read.Of(a.sql.Quote(c.Name))
			back := a.Dialect.Exact(a.Dialect.Cast(a.Dialect.Cast(value, c.Type, to), to, c.Type), c.Type)
			differs := a.Dialect.Exact(value, c.Type)
			for n := range differs {
				differs[n] += " <> " + back[n]
			}
			err = refuseAny(ctx, a.table.log.Server, a.table.name, value, strings.Join(differs, " OR "), c.Name, to.String())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkNested makes sure that a column's JSON, which stays as it is, reads as the new type.
func (a alteration) checkNested(ctx context.Context, c sqlload.Column, to schema.Type) error {
	reader, err := a.table.log.Scan(ctx, sqlload.Relation{State: a.table.state, Columns: sqlload.Columns{c}}, driver.Read{})
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		if err := readsAs(c.Name, reader.RecordBatch().Column(0), to); err != nil {
			return err
		}
	}
	return reader.Err()
}

func readsAs(name string, values arrow.Array, to schema.Type) error {
	var refusal error
	converted, err := convert.Column(values, to, convert.Options{Name: name, Declared: true}, func(bad rows.Bad) {
		refusal = errs.Validation("column %s: %s", errs.Quote(bad.Column), bad.Reason)
	})
	if err != nil {
		return err
	}
	defer converted.Release()
	builder := array.NewBuilder(memory.DefaultAllocator, to.Arrow())
	defer builder.Release()
	for row := 0; row < values.Len() && refusal == nil; row++ {
		stored := string(render.JSON(nil, values, row))
		if texts, ok := values.(*array.String); ok && texts.IsValid(row) {
			stored = texts.Value(row)
		}
		if sqlload.Append(builder, to, stored) != nil || string(render.JSON(nil, builder.NewArray(), 0)) != string(render.JSON(nil, converted, row)) {
			refusal = errs.Hint(errs.Unsupported("column %s is stored as JSON, and %s would have to be rewritten as %s", errs.Quote(name), errs.Quote(stored), to),
				"Load all the rows again, with Load.ResetSchema.")
		}
	}
	return refusal
}
