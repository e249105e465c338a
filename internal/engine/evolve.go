package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/drift"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// mostRounds limits how often an input is read in search of its types. Each round rules out a type for every
// column that does not fit.
const mostRounds = 16

// followDrift returns what finds the types that the table needs for this input, or nil if none may change.
func (l *loader) followDrift(ctx context.Context, a *attempt) (*drift.Drift, error) {
	table := a.table()
	if !l.Evolve || !l.adds() || len(l.kept(table)) == 0 {
		return nil, nil
	}
	return drift.New(ctx, a.tables[0], drift.Config{
		Declared: l.declared().Names(), Key: slices.Concat(l.Key, table.Checkpoint.Key),
		Order: l.NewestBy, Strings: l.remembered(table).With(driver.Shaping{}).Strings,
		// A stream of bytes is spooled.
		Repeatable: a.stat.Repeatable || !a.stat.Values, Memory: l.Memory / inputShare,
	})
}

// evolve gives the table the types that the input needs, and loads it. The change of types is a commit of its
// own, so it waits until the whole input has passed the load's checks with the new ones.
func (l *loader) evolve(ctx context.Context, a *attempt) error {
	for range mostRounds {
		types, err := a.drift.Types(ctx, a.reader)
		if err != nil {
			return err
		}
		if len(types) == 0 {
			err = l.transfer(ctx, a)
		} else {
			err = l.transferWith(ctx, a, types)
		}
		if !errors.Is(err, drift.ErrMisfit) && !errors.Is(err, rows.ErrWidened) {
			return err
		}
	}
	return errs.Hint(errs.Validation("found no types that hold all of the input's values"), "Give the columns theirs with `lakeql alter`.")
}

func (l *loader) transferWith(ctx context.Context, a *attempt, types map[string]schema.Type) error {
	if l.Stage {
		return errs.Hint(errs.Unsupported("a staged load cannot change the type of %s", errs.Columns(slices.Sorted(maps.Keys(types)))),
			"Change it first, with `Source.Alter %s with Alter.Types %s`.", l.Table, spellTypes(types))
	}
	alteration := driver.Alteration{Types: types, Memory: l.Memory}
	after, steps, err := alteration.Apply(a.table())
	if err != nil {
		return err
	}
	var rehearsal *writeStage
	if a.drift.Repeatable || l.DryRun {
		rehearsal, err = l.rehearse(ctx, *a, after)
	}
	if err != nil {
		return err
	}
	a.drift.Stop()
	if rehearsal != nil && rehearsal.count == 0 && !l.DryRun {
		return l.transfer(ctx, a)
	}
	report, err := l.retype(ctx, a, alteration)
	if err != nil {
		return err
	}
	if l.DryRun {
		l.explainEvolved(report)
		return nil
	}
	for _, step := range steps {
		l.notices.add("Load.Evolve had to " + step)
	}
	if err := l.reopenTables(ctx, a, after); err != nil {
		return err
	}
	return l.transfer(ctx, a)
}

// altered is a table as it will be.
type altered struct {
	driver.Table
	state driver.State
}

func (t altered) State() driver.State { return t.state }

// rehearse checks every row as if the table had been altered, and writes nothing.
func (l *loader) rehearse(ctx context.Context, a attempt, after driver.State) (*writeStage, error) {
	dryRun := l.DryRun
	defer func() { l.DryRun = dryRun }()
	l.DryRun = true
	a.tables = slices.Clone(a.tables)
	a.tables[0] = altered{a.tables[0], after}
	s, err := l.newStage(&a)
	if err != nil {
		return nil, err
	}
	defer l.closeStage(ctx, s)
	if err := l.read(ctx, &a, s); err != nil {
		return nil, err
	}
	if dryRun {
		return s, l.finish(ctx, &a, s)
	}
	if l.replaces && !l.versions && l.MaxShrinkPercent != nil {
		err = checkShrink(ctx, a.tables[len(a.tables)-1], *l.MaxShrinkPercent, s.count, nil)
	}
	return s, err
}

// retype alters the table that rules the columns. T_latest follows it with the load.
func (l *loader) retype(ctx context.Context, a *attempt, alteration driver.Alteration) (lakeql.Report, error) {
	e := Engine{Driver: l.driver}
	table, err := e.toChange(l.DryRun)(ctx, a.table().Name)
	if err != nil {
		return lakeql.Report{}, err
	}
	if !sameColumns(table.State().Schema, a.table().Schema) {
		return lakeql.Report{}, driver.ErrStale
	}
	report, err := e.alter(ctx, target{name: table.State().Name, tables: []driver.Table{table}}, alteration, l.DryRun)
	if errors.Is(err, lakeql.ErrUnsupported) && errs.Typed(err).Hint != "" {
		err = errs.Hint(err, "Load.Evolve needs `Source.Alter %s with Alter.Types %s`. %s", l.Table, spellTypes(alteration.Types), errs.Typed(err).Hint)
	}
	return report, err
}

// reopenTables lets an attempt go on with its open input, if only its own alter has come in between.
func (l *loader) reopenTables(ctx context.Context, a *attempt, expected driver.State) (err error) {
	a.tables, err = l.openTables(ctx)
	if err != nil {
		return err
	}
	now := a.table()
	if !sameColumns(now.Schema, expected.Schema) || now.Checkpoint.Positions[l.Writer] != expected.Checkpoint.Positions[l.Writer] {
		return driver.ErrStale
	}
	return nil
}

// explainEvolved ends a dry run whose alter has this report.
func (l *loader) explainEvolved(alter lakeql.Report) {
	if plan := l.result.Plan; plan != nil {
		plan.Steps, plan.SQL = slices.Concat(alter.Steps, plan.Steps), alter.SQL
	}
}

func spellTypes(types map[string]schema.Type) (text string) {
	for _, path := range slices.Sorted(maps.Keys(types)) {
		text += fmt.Sprintf(",%s=%s", path, types[path])
	}
	return "'" + text[1:] + "'"
}
