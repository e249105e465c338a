package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter changes the types and names of columns, in a table or in both tables of a pair. Every value
// is checked before any table changes.
func (e Engine) Alter(ctx context.Context, table string, options lakeql.Alter) (report lakeql.Report, err error) {
	if len(options.Types)+len(options.Renames)+len(options.TableProperties) == 0 {
		return report, errs.Hint(errs.Config("nothing to alter"), "Give Alter.Types COLUMN=TYPE or Alter.Renames OLD=NEW.")
	}
	if err := checkProperties(options.TableProperties); err != nil {
		return report, err
	}
	alteration := driver.Alteration{Types: options.Types, Renames: options.Renames, Properties: options.TableProperties, Rewrite: options.Rewrite, Memory: cmp.Or(options.Memory, DefaultMemory())}
	target, err := e.lookup(ctx, table, e.toChange(options.DryRun))
	if err != nil {
		return report, err
	}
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
	ended, err := carryOut(ctx, &report, options.DryRun, always, updates...)
	switch {
	case err != nil && len(ended) > 0:
		err = halfDone(fmt.Sprintf("%s is altered, and %s may not be", report.Tables[0], report.Tables[1]), err)
	case errors.Is(err, driver.ErrStale):
		err = errs.Hint(errs.New(lakeql.ErrConflict, "another writer changed %s meanwhile", target.name), "Run it again.")
	}
	return report, err
}

// alter is the alteration of one table.
type alter struct {
	driver.Alteration
	table driver.Table
	after driver.State
	// from is the columns with their new names and their old types.
	from  schema.Schema
	steps []string
}

// planAlters returns an alter for each table that changes.
func planAlters(target target, alteration driver.Alteration) (due []alter, err error) {
	for _, t := range slices.Backward(target.tables) {
		// An earlier run may have got as far as T_all, whose old names are then gone.
		columns := t.State().Schema
		if len(due) > 0 && !spelledAlike(columns, due[0].table.State().Schema) && spelledAlike(columns, due[0].after.Schema) {
			continue
		}
		a := alter{Alteration: alteration, table: t}
		a.after, a.steps, err = alteration.Apply(t.State())
		if err != nil {
			return nil, err
		}
		a.from, err = alteration.Relabelled(t.State())
		if err != nil {
			return nil, err
		}
		if len(a.steps) > 0 {
			due = slices.Insert(due, 0, a)
		}
	}
	return due, nil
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
	if alterer, ok := a.table.(driver.Alterer); ok {
		return alterer.Alter(ctx, a.Alteration)
	}
	return newRewrite(*a), nil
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
	read := driver.Read{Memory: a.Memory}
	var from, to schema.Schema
	for i, column := range a.table.State().Schema {
		if !convert.Widens(a.from[i].Type, a.after.Schema[i].Type) {
			read.Columns, from, to = append(read.Columns, column.Name), append(from, a.from[i]), append(to, a.after.Schema[i])
		}
	}
	if len(to) == 0 {
		return nil
	}
	reader, err := a.table.Read(ctx, read)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		if _, err := convert.Exactly(reader.RecordBatch(), from, to); err != nil {
			return fmt.Errorf("cannot change %s: %w", a.after.Name, err)
		}
	}
	return reader.Err()
}

// checkProperties refuses the table properties that are not the user's to set.
func checkProperties(properties map[string]string) error {
	for key := range properties {
		internal := strings.HasPrefix(key, "lakeql.") && !strings.HasPrefix(key, "lakeql.expire.")
		if internal || strings.TrimSpace(key) == "" || key == "format-version" {
			return errs.Config("the table property %s cannot be set", errs.Quote(key))
		}
	}
	return nil
}
