package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter renames columns and changes their types, in one commit for each table. Where Iceberg cannot
// promote a type it rewrites the files, and fails if that would change a value or the table is
// partitioned by the column.
func (l *Lake) Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error) {
	report, err := l.alter(ctx, table, alter)
	return report, l.public(err)
}

func (l *Lake) alter(ctx context.Context, name string, request lakeql.Alter) (report lakeql.Report, err error) {
	tables, err := l.lookup(ctx, name)
	if err != nil {
		return report, err
	}
	for _, t := range tables {
		report.Tables = append(report.Tables, t.name.String())
	}
	alterations, err := l.alterations(tables, request)
	if err != nil {
		return report, err
	}
	defer func() {
		for _, a := range alterations {
			l.tidy(ctx, a.unused(nil))
		}
	}()
	// Both tables of a pair are rewritten before either commits, so a value that does not fit changes neither.
	for _, a := range alterations {
		if _, err := readLatest(ctx, a.table, func(t *table) (*edit, error) { return a.propose(ctx, t) }); err != nil {
			return report, err
		}
		if report.Steps = append(report.Steps, a.steps...); len(a.runs) > 0 {
			report.Steps = append(report.Steps, fmt.Sprintf("rewrite the data files of %s (%d)", a.table.name, len(a.runs)))
		}
	}
	if request.DryRun {
		return report, nil
	}
	for i, a := range alterations {
		if err := l.commitDrafts(ctx, a.table, &a.drafts, a.propose); err != nil {
			if i > 0 {
				err = load.HalfDone(fmt.Sprintf("%s is altered, and %s may not be", tables[0].name, a.table.name), err)
			}
			return report, err
		}
	}
	return report, nil
}

// alterations checks the request, and returns one for each table that it changes.
func (l *Lake) alterations(tables []*table, request lakeql.Alter) ([]*alteration, error) {
	var due []*alteration
	for _, t := range slices.Backward(tables) {
		// An earlier attempt may have got as far as T_all, whose old names are then gone.
		if len(due) > 0 && !sameColumns(t.state.Schema, due[0].before) && sameColumns(t.state.Schema, due[0].after) {
			continue
		}
		a := &alteration{drafts: drafts{store: l.store}, reader: l.newReader(0, request.Memory/2), table: t, request: request}
		if err := errors.Join(t.writable(), a.design(t)); err != nil {
			return nil, err
		}
		if len(a.steps) > 0 {
			due = slices.Insert(due, 0, a)
		}
	}
	return due, nil
}

func sameColumns(a, b schema.Schema) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Field) bool { return a.Name == b.Name && a.Type.String() == b.Type.String() })
}

// alteration is an alter of one table.
type alteration struct {
	drafts
	reader  *tableread.Reader
	table   *table
	request lakeql.Alter

	// The rest holds for the table while it has this schema, spec and highest field id.
	designedFor   [3]int
	before, after schema.Schema
	steps         []string
	// retyped marks the columns that Iceberg cannot promote.
	retyped []bool
	runs    []*run
}

func shapeOf(t *table) [3]int {
	return [3]int{t.meta.CurrentSchema().ID, t.meta.DefaultPartitionSpec(), t.meta.LastColumnID()}
}

// design works out the new schema. A column that is not promoted becomes a new field, as the
// specification asks, so that earlier snapshots still read as they did.
func (a *alteration) design(base *table) (err error) {
	a.designedFor, a.before, a.runs = shapeOf(base), base.state.Schema, nil
	if a.after, a.steps, err = load.Altered(base.state, a.request); err != nil {
		return err
	}
	a.retyped = make([]bool, len(a.after))
	for i, column := range a.after {
		a.retyped[i] = !icetype.Holds(a.after[i:i+1], a.before[i:i+1])
		if lost := lostField(renamed(a.before[i], column), column); lost != "" {
			return errs.Config("the new type of column %s has no field %s, whose values would be lost", errs.Quote(column.Name), errs.Quote(lost))
		}
		if a.retyped[i] && base.partitionsBy(a.before[i]) {
			return errs.Hint(errs.Unsupported("column %s of %s cannot become a %s, as the table is or was partitioned by it", errs.Quote(a.before[i].Name), base.name, column.Type),
				"Load the rows of `lakeql scan --output jsonl` into a new table, with --type and --partition-by.")
		}
	}
	_, _, err = base.reshape(a.columns(), nil)
	return err
}

// partitionsBy reports whether any spec of the table needs the column. Such a one cannot be replaced
// by a new field: earlier snapshots need their specs, and Trino cannot open a table with a spec that
// has lost its column to another of the same name.
func (t *table) partitionsBy(column schema.Field) bool {
	fields := icetype.ByID(schema.Schema{column})
	for _, spec := range t.meta.PartitionSpecs() {
		for _, field := range spec.Fields() {
			if _, needed := fields[field.SourceID()]; needed {
				return true
			}
		}
	}
	return false
}

// columns returns the new schema as it is stored.
func (a *alteration) columns() schema.Schema {
	columns := a.after.Clone()
	for i := range columns {
		if a.retyped[i] {
			columns[i] = icetype.Unnumbered(columns[i : i+1])[0]
		}
	}
	return icetype.Number(columns, a.designedFor[2])
}

// propose returns the change to base, and rewrites the files that no earlier call has.
func (a *alteration) propose(ctx context.Context, base *table) (*edit, error) {
	if shapeOf(base) != a.designedFor {
		if err := a.design(base); err != nil || len(a.steps) == 0 {
			return nil, err
		}
	}
	change := &edit{
		operation: "alter", columns: a.columns(),
		remember: func(memory *load.Memory) { *memory = a.remembered(*memory, base.state) },
	}
	if !slices.Contains(a.retyped, true) {
		return change, nil
	}
	now, err := takeCensus(ctx, base, a.reader)
	if err != nil {
		return nil, err
	}
	if err := a.rewrite(ctx, base, now); err != nil {
		return nil, err
	}
	change.replace(a.runs)
	change.remove = append(change.remove, now.deletes...)
	return change, nil
}

func (a *alteration) remembered(memory load.Memory, state load.State) load.Memory {
	// A table that goes by the default name must not lose its load times to a rename.
	if name := state.LoadedAtColumn(); name != "" {
		memory.LoadedAtColumn = name
	}
	return memory.Renamed(a.before, a.after)
}
