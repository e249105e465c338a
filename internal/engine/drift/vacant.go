package drift

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// vacancy is how little a string field holds. The order is that of more and more.
type vacancy uint8

const (
	onlyNulls vacancy = iota
	// An object without keys is stored as the string {}, since a struct needs a field.
	onlyEmptyObjects
	filled
)

// probeRows is how many rows are read to see that a field has values. Most show in the first.
const probeRows = 1000

// findBlanks finds the string fields that have no value in the table's first rows.
func (d *Drift) findBlanks(ctx context.Context) error {
	table := d.table.State()
	var open []leaf
	var columns []string
	for _, l := range leaves(table.Schema) {
		if l.Kind == schema.String && !d.partitionedBy(l.path()) && !named(d.Declared, l.way[0]) && !named(d.Strings, l.path()) && !isMapKey(table.Schema, l) {
			open, columns = append(open, l), append(columns, l.way[0])
		}
	}
	if len(open) == 0 {
		return nil
	}
	seen := map[string]vacancy{}
	_, err := d.all(ctx, driver.Read{Columns: slices.Compact(columns), Limit: probeRows}, func(record arrow.RecordBatch) bool {
		look(record, seen)
		open = slices.DeleteFunc(open, func(l leaf) bool { return seen[l.path()] == filled })
		return len(open) > 0
	})
	for _, l := range open {
		d.blank = append(d.blank, l.path())
	}
	return err
}

func isMapKey(columns schema.Schema, l leaf) bool {
	if len(l.way) < 2 {
		return false
	}
	parent := l.way[len(l.way)-2]
	t := driver.FieldAt(columns, parent).Type
	return t.Kind == schema.Map && l.path() == parent+"."+t.Fields[0].Name
}

// firstTypes returns the input's types for the fields that have had no value yet.
func (d *Drift) firstTypes(ctx context.Context, input schema.Schema) (map[string]schema.Type, error) {
	types := map[string]schema.Type{}
	for _, l := range leaves(d.table.State().Schema) {
		f := driver.FieldAt(input, l.path())
		if f == nil || f.Type.Kind == schema.String || f.Type.Kind == "" || !slices.Contains(d.blank, l.path()) {
			continue
		}
		if err := d.scan(ctx, l); err != nil {
			return nil, err
		}
		if v := d.vacant[l.path()]; v == onlyNulls || v == onlyEmptyObjects && f.Type.Kind == schema.Struct {
			types[l.path()] = f.Type
		}
	}
	return types, nil
}

// scan finds a field's vacancy in the whole table, once.
func (d *Drift) scan(ctx context.Context, l leaf) error {
	if _, known := d.vacant[l.path()]; known {
		return nil
	}
	seen := map[string]vacancy{}
	_, err := d.all(ctx, driver.Read{Columns: l.way[:1]}, func(record arrow.RecordBatch) bool {
		look(record, seen)
		return seen[l.path()] != filled
	})
	d.vacant[l.path()] = seen[l.path()]
	return err
}

// look raises what is known of each string field by a batch's values.
func look(record arrow.RecordBatch, seen map[string]vacancy) {
	for i, column := range record.Columns() {
		lookAt(column, 0, column.Len(), record.ColumnName(i), seen)
	}
}

func lookAt(values arrow.Array, start, end int, path string, seen map[string]vacancy) {
	for row := start; row < end && values.NullN() < values.Len(); row++ {
		if values.IsNull(row) {
			continue
		}
		switch values := values.(type) {
		case *array.String:
			if values.Value(row) != "{}" {
				seen[path] = filled
				return
			}
			seen[path] = max(seen[path], onlyEmptyObjects)
		case *array.Struct:
			for i, field := range values.DataType().(*arrow.StructType).Fields() {
				lookAt(values.Field(i), row, row+1, path+"."+field.Name, seen)
			}
		case *array.Map:
			first, last := values.ValueOffsets(row)
			lookAt(values.Items(), int(first), int(last), path+".value", seen)
		case *array.List:
			first, last := values.ValueOffsets(row)
			lookAt(values.ListValues(), int(first), int(last), path+".element", seen)
		default:
			return
		}
	}
}
