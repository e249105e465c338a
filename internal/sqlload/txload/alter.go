package txload

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/convert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/render"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter changes the types and names of columns in one transaction. It refuses a type in which some
// value would not stay the same.
func (s *Source) Alter(ctx context.Context, name string, alter lakeql.Alter) (report lakeql.Report, err error) {
	defer s.public(&err)
	tables, err := s.lookup(ctx, name)
	if err != nil {
		return report, err
	}
	for _, t := range tables {
		a, err := s.dest.planAlter(t, alter)
		if err == nil && alter.DryRun {
			err = a.check(ctx)
		}
		if err != nil {
			return lakeql.Report{}, err
		}
		report.Tables = append(report.Tables, t.name.String())
		report.Steps, report.SQL = slices.Concat(report.Steps, a.steps), slices.Concat(report.SQL, a.statements)
	}
	if alter.DryRun || len(report.Steps) == 0 {
		return report, nil
	}
	return report, s.dest.change(ctx, tables, func(t *table) error {
		a, err := s.dest.planAlter(t, alter)
		if err != nil {
			return err
		}
		return a.run(ctx)
	})
}

// alteration is an alter of one table.
type alteration struct {
	*destination
	table *table
	// from and to have each column at the same position.
	from              sqlload.Columns
	to                schema.Schema
	steps, statements []string
}

func (d *destination) planAlter(t *table, alter lakeql.Alter) (a alteration, err error) {
	if t.shape.View {
		return a, errs.Config("%s is a view, and only a table can be altered", t.name)
	}
	a = alteration{destination: d, table: t, from: t.relation().Columns}
	state := t.state
	state.Schema = a.from.Schema()
	if a.to, a.steps, err = load.Altered(state, alter); err != nil {
		return a, err
	}
	var away, back []string
	stored := a.from.Schema() // the columns with the types that the server is to convert them to
	for i, c := range a.from {
		to := a.to[i]
		if !c.Type.Equal(to.Type) && (c.Read != nil && to.Type.Nested() || c.Type.Nested() != to.Type.Nested()) {
			return a, errs.Hint(errs.Unsupported("this source cannot change column %s from %s to %s", errs.Quote(c.Name), c.Type, to.Type),
				"Load the rows again with --strategy full_load --reset-schema.")
		}
		if d.Dialect.Type(c.Type) != d.Dialect.Type(to.Type) {
			stored[i].Type = to.Type
		}
		if c.Name != to.Name {
			// By way of a spare name, two columns can swap theirs.
			spare := load.Reserved + strconv.Itoa(i)
			away, back = append(away, d.Dialect.RenameColumn(t.name, c.Name, spare)), append(back, d.Dialect.RenameColumn(t.name, spare, to.Name))
		}
	}
	if !sameColumns(stored, state.Schema) {
		a.statements = d.Dialect.Retype(t.name, a.from, stored)
	}
	a.statements = slices.Concat(a.statements, away, back)
	return a, d.Dialect.CheckColumns(a.to)
}

func (a alteration) run(ctx context.Context) error {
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
	if err := a.follow(ctx, t); err != nil {
		return err
	}
	before, spec, known := a.from.Schema(), slices.Clone(t.state.Partitioning), t.known
	for i, field := range spec {
		spec[i].Column = a.to[before.Index(field.Column)].Name
	}
	known.Number++
	known.Memory = known.Memory.Renamed(before, a.to)
	if loadedAt := t.state.LoadedAtColumn(); loadedAt != "" {
		known.Memory.LoadedAtColumn = a.to[before.Index(loadedAt)].Name
	}
	known.setLayout(a.to, spec)
	return a.remember(ctx, t, known)
}

// check refuses the alter if any value would not come back the same from its new type.
func (a alteration) check(ctx context.Context) error {
	for i, c := range a.from {
		var err error
		switch to := a.to[i].Type; {
		case c.Type.Equal(to):
		case to.Nested():
			err = a.checkNested(ctx, c, to)
		default:
			value := c.Read.Of(a.sql.Quote(c.Name))
			back := a.Dialect.Exact(a.Dialect.Cast(a.Dialect.Cast(value, c.Type, to), to, c.Type), c.Type)
			differs := a.Dialect.Exact(value, c.Type)
			for n := range differs {
				differs[n] += " <> " + back[n]
			}
			err = refuseAny(ctx, a.table.log.Engine, a.table.name, value, strings.Join(differs, " OR "), c.Name, to.String())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkNested makes sure that a column's JSON, which stays as it is, reads as the new type.
func (a alteration) checkNested(ctx context.Context, c sqlload.Column, to schema.Type) error {
	reader, err := a.table.log.Scan(ctx, sqlload.Relation{State: a.table.state, Columns: sqlload.Columns{c}}, lakeql.Scan{})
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
		if sqlload.Append(builder, to, stored) != nil || string(render.JSON(nil, builder.NewArray(), 0)) != string(render.JSON(nil, converted, row)) {
			refusal = errs.Hint(errs.Unsupported("column %s is stored as JSON, and %s would have to be rewritten as %s", errs.Quote(name), errs.Quote(stored), to),
				"Load the rows again with --strategy full_load --reset-schema.")
		}
	}
	return refusal
}
