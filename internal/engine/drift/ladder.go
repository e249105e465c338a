package drift

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// ladder is the search for one field's type.
type ladder struct {
	// needs are the types that would have held its misfits, and failed those that some value has ruled out.
	needs, failed []schema.Type
	current       schema.Type
}

// climb gives a field that has had misfits the narrowest type that is left, and that holds its old values.
func (d *Drift) climb(ctx context.Context, path string, needs []schema.Type) error {
	old := driver.FieldAt(d.table.State().Schema, path).Type
	if d.ladders[path] == nil {
		d.ladders[path] = &ladder{current: old}
	}
	l := d.ladders[path]
	l.needs, l.failed = append(l.needs, needs...), append(l.failed, l.current)
	for _, t := range rungs(old, l.needs, named(d.Key, path)) {
		if slices.ContainsFunc(l.failed, t.Equal) {
			continue
		}
		holds, err := d.holds(ctx, path, t)
		if holds || err != nil {
			l.current = t
			return err
		}
		l.failed = append(l.failed, t)
	}
	if !d.mayBeText(path, old) {
		return errs.Hint(errs.Validation("only a string holds all the values of %s, and as text its old values would not compare rightly with the new ones", errs.Quote(path)),
			"Mend the input, or load all the rows again with Load.Strategy full_load Load.ResetSchema.")
	}
	l.current = schema.Type{Kind: schema.String}
	return nil
}

// mayBeText reports whether a field may become a string. Of keys, only whole numbers have one spelling: the
// table's 2025-01-13 would not meet the 13/01/2025 of the next input.
func (d *Drift) mayBeText(path string, t schema.Type) bool {
	if d.partitionedBy(path) || schema.SameName(path, d.Order) {
		return false
	}
	return !named(d.Key, path) || t.Kind == schema.Int || t.Kind == schema.Long || t.Kind == schema.Decimal && t.Scale == 0
}

func (d *Drift) partitionedBy(path string) bool {
	return slices.ContainsFunc(d.table.State().Partitioning, func(f partition.Field) bool { return f.Column == path })
}

var numbers = []schema.Kind{schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal}

// rungs returns the types to try before string, the narrowest first.
func rungs(old schema.Type, needs []schema.Type, key bool) (types []schema.Type) {
	all := append(slices.Clip(needs), old)
	only := func(kinds ...schema.Kind) bool {
		return !slices.ContainsFunc(all, func(t schema.Type) bool { return !slices.Contains(kinds, t.Kind) })
	}
	if only(schema.Date, schema.Timestamp) {
		return []schema.Type{{Kind: schema.Timestamp}}
	}
	if !only(numbers...) {
		return nil
	}
	if only(schema.Int, schema.Long) {
		types = append(types, schema.Type{Kind: schema.Long})
	}
	double := schema.Type{Kind: schema.Double}
	if !key && only(schema.Int, schema.Long, schema.Float, schema.Double) {
		types = append(types, double)
	}
	// A double does not say how many places it needs.
	least := slices.MaxFunc(all, func(a, b schema.Type) int { return a.Scale - b.Scale }).Scale
	whole := key && old.Scale == 0 && old.Kind != schema.Float && old.Kind != schema.Double // as numbers, 2.1 and 2.10 would be one key
	for _, scale := range []int{least, 9, 18} {
		if scale >= least && (scale > 0 && !whole || scale == 0 && only(schema.Int, schema.Long, schema.Decimal)) {
			types = append(types, schema.Type{Kind: schema.Decimal, Precision: literal.MaxPrecision, Scale: scale})
		}
	}
	if !key {
		types = append(types, double)
	}
	return types
}

// takes reports whether a type holds the common values of another, though not of a narrower kind.
func takes(have, own schema.Type) bool {
	whole := own.Kind == schema.Int || own.Kind == schema.Long
	return whole && (have.Kind == schema.Double || have.Kind == schema.Decimal) || have.Kind == schema.Timestamp && own.Kind == schema.Date
}

// holds reports whether every value that the table has in a field stays the same in another type.
func (d *Drift) holds(ctx context.Context, path string, t schema.Type) (bool, error) {
	table := d.table.State().Schema
	if convert.Widens(driver.FieldAt(table, path).Type, t) {
		return true, nil
	}
	after := table.Clone()
	driver.FieldAt(after, path).Type = t
	i := 0
	for table[i].Type.Equal(after[i].Type) {
		i++
	}
	return d.all(ctx, driver.Read{Columns: []string{table[i].Name}}, func(record arrow.RecordBatch) bool {
		_, err := convert.Exactly(record, table[i:i+1], after[i:i+1])
		return err == nil
	})
}

// all reads the table for as long as its batches pass a test, and reports whether all do.
func (d *Drift) all(ctx context.Context, read driver.Read, passes func(arrow.RecordBatch) bool) (bool, error) {
	read.Memory = d.Memory
	reader, err := d.table.Read(ctx, read)
	if err != nil {
		return false, err
	}
	defer reader.Release()
	for reader.Next() {
		if !passes(reader.RecordBatch()) {
			return false, nil
		}
	}
	return true, reader.Err()
}
