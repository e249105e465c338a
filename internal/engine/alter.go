package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter changes the columns, partitioning, sort order and properties of a table or of both tables of a pair. Every
// value is checked before any table changes.
func (e Engine) Alter(ctx context.Context, table string, options lakeql.Alter) (report lakeql.Report, err error) {
	if len(options.Types)+len(options.Renames)+len(options.Drop)+len(options.TableProperties) == 0 && options.PartitionBy == nil && options.SortBy == nil {
		return report, errs.Hint(errs.Config("nothing to alter"), "Give Alter.Types COLUMN=TYPE, Alter.Renames OLD=NEW, Alter.Drop, Alter.PartitionBy or Alter.SortBy.")
	}
	if err := checkProperties(options.TableProperties); err != nil {
		return report, err
	}
	target, err := e.lookup(ctx, table, e.toChange(options.DryRun))
	if err != nil {
		return report, err
	}
	report, err = e.alter(ctx, target, driver.Alteration{
		Types: options.Types, Renames: options.Renames, Drop: options.Drop, PartitionBy: options.PartitionBy, SortBy: options.SortBy,
		Properties: options.TableProperties, Rewrite: options.Rewrite, Memory: cmp.Or(options.Memory, DefaultMemory()),
	}, options.DryRun)
	if errors.Is(err, driver.ErrStale) && !errors.Is(err, lakeql.ErrOutcomeUnknown) {
		err = errs.Hint(errs.New(lakeql.ErrConflict, "another writer changed %s meanwhile", target.name), "Run it again.")
	}
	return report, err
}

func (e Engine) alter(ctx context.Context, target target, alteration driver.Alteration, dryRun bool) (report lakeql.Report, err error) {
	report.Tables = target.names()
	due, err := planAlters(target, alteration)
	if err != nil {
		return report, err
	}
	routes, err := e.Driver.Routes(ctx, target.name.Catalog)
	if err != nil {
		return report, err
	}
	updates := make([]driver.Update, len(due))
	for i, a := range due {
		if err := checkCapitals(routes, a.after.Schema); err != nil {
			return report, err
		}
		report.Steps = append(report.Steps, a.steps...)
		updates[i], err = a.update(ctx)
		if err != nil {
			return report, err
		}
		if err := a.checkValues(ctx); err != nil {
			return report, err
		}
	}
	ended, err := carryOut(ctx, &report, dryRun, always, updates...)
	if err != nil && len(ended) > 0 {
		err = halfDone(fmt.Sprintf("%s is altered, and %s may not be", report.Tables[0], report.Tables[1]), err)
	}
	return report, err
}

// alter is the alteration of one table.
type alter struct {
	driver.Alteration
	table driver.Table
	after driver.State
	// kept is the columns that are not dropped, and from is those with their new names and their old types.
	kept, from schema.Schema
	steps      []string
}

// planAlters returns an alter for each table that changes.
func planAlters(target target, alteration driver.Alteration) (due []alter, err error) {
	for i, t := range slices.Backward(target.tables) {
		a := alter{Alteration: alteration, table: t}
		if i > 0 { // T_latest has one load, and no partitions
			a.PartitionBy = nil
		}
		// An earlier run may have got as far as T_all, whose old names are then gone.
		columns := t.State().Schema
		if len(due) > 0 && !spelledAlike(columns, due[0].table.State().Schema) && spelledAlike(columns, due[0].after.Schema) {
			continue
		}
		if err := a.design(); err != nil {
			return nil, err
		}
		if len(a.steps) > 0 {
			due = slices.Insert(due, 0, a)
		}
	}
	return due, nil
}

func (a *alter) design() error {
	table := a.table.State()
	kept, err := a.Kept(table)
	if err != nil {
		return err
	}
	a.kept = kept.Schema
	a.after, a.steps, err = a.Apply(table)
	if err != nil {
		return err
	}
	a.from, err = a.Relabelled(table)
	return err
}

func spelledAlike(a, b schema.Schema) bool {
	return slices.EqualFunc(a, b, func(a, b schema.Field) bool { return a.Name == b.Name && a.Type.String() == b.Type.String() })
}

func (a *alter) update(ctx context.Context) (driver.Update, error) {
	for i, column := range a.after.Schema {
		if lost := lostField(a.from[i], column); lost != "" {
			return nil, errs.Config("the new type of column %s has no field %s, whose values would be lost", errs.Quote(column.Name), errs.Quote(lost))
		}
	}
	if chooser, ok := a.table.(driver.RewriteChooser); ok {
		whole, err := chooser.ForRewrite(ctx, a.Alteration)
		if err != nil {
			return nil, err
		}
		if whole != nil {
			a.table = whole
			return newRewrite(*a), nil
		}
	}
	alterer, ok := a.table.(driver.Alterer)
	if !ok {
		return nil, errs.Unsupported("this source cannot alter %s", a.after.Name)
	}
	return alterer.Alter(ctx, a.Alteration)
}

// lostField returns the name of a struct field, at any depth, that before has and after lacks.
func lostField(before, after schema.Field) string {
	if before.Type.Kind != after.Type.Kind {
		return ""
	}
	for _, part := range before.Type.Fields {
		i := after.Type.Fields.Index(part.Name)
		if i < 0 {
			return part.Name
		}
		if lost := lostField(part, after.Type.Fields[i]); lost != "" {
			return lost
		}
	}
	return ""
}

// checkValues refuses the alter if any value would not stay the same in its new type.
func (a alter) checkValues(ctx context.Context) error {
	var kept, from, to schema.Schema
	for i, column := range a.kept {
		if !convert.Widens(a.from[i].Type, a.after.Schema[i].Type) {
			kept, from, to = append(kept, column), append(from, a.from[i]), append(to, a.after.Schema[i])
		}
	}
	if len(to) == 0 {
		return nil
	}
	for _, err := range a.converted(ctx, kept, from, to) {
		if err != nil {
			return err
		}
	}
	return nil
}

// converted yields the table's rows in some columns, which are given as alter has them and as they will be.
func (a alter) converted(ctx context.Context, kept, from, to schema.Schema) iter.Seq2[arrow.RecordBatch, error] {
	return batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		reader, err := a.table.Read(ctx, driver.Read{Columns: kept.Names(), Memory: a.Memory / 2})
		if err != nil {
			return err
		}
		defer reader.Release()
		for reader.Next() {
			record, err := withoutDropped(reader.RecordBatch(), kept)
			if err != nil {
				return err
			}
			record, err = convert.Exactly(record, from, to)
			if err != nil {
				return fmt.Errorf("cannot change %s: %w", a.after.Name, err)
			}
			if err := emit(record); err != nil {
				return err
			}
		}
		return reader.Err()
	})
}

// withoutDropped takes from a table's columns the nested fields that kept does not have.
func withoutDropped(record arrow.RecordBatch, kept schema.Schema) (_ arrow.RecordBatch, err error) {
	columns := slices.Clone(record.Columns())
	for i, column := range kept {
		if arrow.TypeEqual(columns[i].DataType(), column.Type.Arrow()) {
			continue
		}
		var misfit error
		columns[i], err = convert.Column(columns[i], column.Type, convert.Options{Name: column.Name}, func(bad rows.Bad) {
			misfit = errs.Validation("column %s: %s", errs.Quote(bad.Column), bad.Reason)
		})
		if err = cmp.Or(err, misfit); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(kept.Arrow(), columns, record.NumRows()), nil
}

// checkProperties refuses the table properties that are not the user's to set.
func checkProperties(properties map[string]string) error {
	for key := range properties {
		internal := strings.HasPrefix(key, "lakeql.") && !strings.HasPrefix(key, "lakeql.expire.") && !strings.HasPrefix(key, "lakeql.upkeep.")
		if internal || strings.TrimSpace(key) == "" || key == "format-version" {
			return errs.Config("the table property %s cannot be set", errs.Quote(key))
		}
	}
	return nil
}
