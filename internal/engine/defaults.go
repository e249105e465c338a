package engine

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// defaultsOf returns the values that the load gives the columns which a record lacks, by their names.
func (r request) defaultsOf(table driver.Table) map[string]arrow.Array {
	defaulter, ok := table.(driver.Defaulter)
	if !ok || !r.adds() || r.ResetSchema || r.Partial {
		return nil
	}
	return defaulter.Defaults()
}

// withDefaults returns a sink that gives the table's defaults to the records which lack their columns.
// A null that a record has stays.
func (r request) withDefaults(l layout, reader rows.Reader, target schema.Schema, next rows.Sink) rows.Sink {
	table := l.changes[0].Table
	defaults := r.defaultsOf(table)
	if len(defaults) == 0 {
		return next
	}
	shaping := r.remembered(table.State()).With(r.ownShaping())
	names := mapping.New(mapping.Rules{Renames: shaping.Renames, SnakeCase: shaping.SnakeCase})
	var columns columnDefaults
	for i, column := range target {
		made := func(name string) bool { return schema.SameName(name, column.Name) }
		if defaults[column.Name] == nil || slices.Contains(l.key, column.Name) || made(r.FileColumn) || slices.ContainsFunc(slices.Collect(maps.Keys(r.Set)), made) {
			continue
		}
		d := columnDefault{place: i, field: column, value: defaults[column.Name], names: names}
		d.leftOut = len(r.Select)+len(r.Exclude) > 0 && reader.Columns().Index(column.Name) < 0
		for _, absence := range reader.Absent(target[i : i+1]) {
			d.files = append(d.files, absence.File)
		}
		columns = append(columns, d)
	}
	return rows.Before(next, columns.fill)
}

// columnDefault is the default of the column at a place in the batches.
type columnDefault struct {
	place int
	field schema.Field
	value arrow.Array
	// names gives the column that a record's field goes to.
	names *mapping.Map
	// files are known to lack the column, and with leftOut all do.
	files   []string
	leftOut bool
}

type columnDefaults []columnDefault

func (d columnDefaults) fill(b *rows.Batch) (err error) {
	columns := slices.Clone(b.Record.Columns())
	for _, c := range d {
		if columns[c.place].NullN() == 0 {
			continue
		}
		columns[c.place], err = c.fill(columns[c.place], b.Origin)
		if err != nil {
			return err
		}
	}
	b.Record = array.NewRecordBatch(b.Record.Schema(), columns, b.Record.NumRows())
	return nil
}

func (c columnDefault) fill(own arrow.Array, origin rows.Origin) (_ arrow.Array, err error) {
	value := c.value
	if !arrow.TypeEqual(value.DataType(), own.DataType()) { // The load widens the column.
		value, err = convert.Column(value, c.field.Type, convert.Options{Name: c.field.Name, Declared: true}, func(rows.Bad) {})
	}
	if err == nil {
		value, err = batch.Repeat(value, own.Len())
	}
	if err != nil {
		return nil, err
	}
	lacks := make([]bool, own.Len())
	file, _ := origin.Place(0)
	whole := c.leftOut || slices.Contains(c.files, file)
	for row := range lacks {
		lacks[row] = own.IsNull(row) && (whole || c.lacking(origin.Original(row)))
	}
	var runs []arrow.Array
	for start, end := 0, 0; start < len(lacks); start = end {
		for end < len(lacks) && lacks[end] == lacks[start] {
			end++
		}
		from := own
		if lacks[start] {
			from = value
		}
		runs = append(runs, array.NewSlice(from, int64(start), int64(end)))
	}
	return array.Concatenate(runs, memory.DefaultAllocator)
}

func (c columnDefault) lacking(record []byte) bool {
	var fields map[string]json.RawMessage
	if json.Unmarshal(record, &fields) != nil {
		return false
	}
	for name := range fields {
		if schema.SameName(c.names.Name(name), c.field.Name) {
			return false
		}
	}
	return true
}
