package files

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// constant is a column that has one value in all rows of a file, whatever the file's format. Its
// text is typed and read like a cell's, and is null if it is empty.
type constant struct{ name, text string }

type constants []constant

// without leaves out those that a file has columns of its own for.
func (cs constants) without(own []string) constants {
	return slices.DeleteFunc(slices.Clone(cs), func(c constant) bool {
		return slices.ContainsFunc(own, func(name string) bool { return schema.SameName(name, c.name) })
	})
}

// mapped returns those that are loaded, with their new names.
func (cs constants) mapped(m *mapping.Map) (loaded constants) {
	for _, c := range cs {
		if name, ok := m.Field(c.name); ok {
			loaded = append(loaded, constant{name, c.text})
		}
	}
	return loaded
}

func (cs constants) observe(shape *infer.Shape) {
	for _, c := range cs {
		column := shape.Column(c.name, false)
		if c.text != "" {
			column.Add([]byte(c.text), cell.Text)
		}
	}
}

// filler sets one file's constants in its batches.
type filler struct {
	constants constants
	columns   []filled
	emit      func(rows.Batch) error
}

// filled is a constant's column. Its values are kept from batch to batch.
type filled struct {
	place  int
	text   []byte
	values *cell.Column
	rows   int
	// bad is set if the value does not fit, which makes every row bad.
	bad *rows.Bad
}

// filling returns an emit that first sets the file's constants.
func (l *loader) filling(f *file, emit func(rows.Batch) error) (func(rows.Batch) error, error) {
	if len(f.constants) == 0 {
		return emit, nil
	}
	fill := &filler{constants: f.constants, emit: emit}
	for _, c := range f.constants {
		place, foreseen := l.rule.Place(c.name, l.target)
		column := filled{place: place, text: []byte(c.text)}
		var misfit *cell.Misfit
		switch {
		case !foreseen:
			misfit = cell.NoColumn(l.rule.Mapping.Name(c.name))
		case place < 0 || c.text == "":
			continue
		default:
			column.values, column.rows = cell.NewColumn(l.target[place], l.rule.Fields[place]), 1
			misfit = column.values.Set(0, column.text)
		}
		if misfit != nil && misfit.Cause != cell.WrongValue {
			if err := l.pass.unforeseen(l.pass.entries[f.index].name, 1, misfit); err != nil {
				return nil, err
			}
		}
		if misfit != nil {
			column.bad = &misfit.Bad
		}
		fill.columns = append(fill.columns, column)
	}
	return fill.send, nil
}

func (f *filler) send(batch rows.Batch) (err error) {
	count, arrays := int(batch.Record.NumRows()), slices.Clone(batch.Record.Columns())
	for i := range f.columns {
		column := &f.columns[i]
		if column.bad != nil {
			batch.Bad = slices.Clip(batch.Bad)
			for row := range count {
				column.bad.Row = row
				batch.Bad = append(batch.Bad, *column.bad)
			}
			continue
		}
		for ; column.rows < count; column.rows++ {
			column.values.Set(column.rows, column.text) // it fitted the first row
		}
		arrays[column.place], err = coalesce(arrays[column.place], column.values.Array(column.rows))
		if err != nil {
			return err
		}
	}
	batch.Record = array.NewRecordBatch(batch.Record.Schema(), arrays, int64(count))
	defer batch.Record.Release()
	batch.Origin = filledOrigin{batch.Origin, f.constants}
	return f.emit(batch)
}

// coalesce returns own with its nulls taken from fill. Only JSON has values there: any record may bring the key.
func coalesce(own, fill arrow.Array) (arrow.Array, error) {
	if own.NullN() == own.Len() {
		return array.NewSlice(fill, 0, int64(own.Len())), nil
	}
	var runs []arrow.Array
	for start, end := 0, 0; start < own.Len(); start = end {
		for end < own.Len() && own.IsNull(end) == own.IsNull(start) {
			end++
		}
		from := own
		if own.IsNull(start) {
			from = fill
		}
		runs = append(runs, array.NewSlice(from, int64(start), int64(end)))
	}
	return array.Concatenate(runs, memory.DefaultAllocator)
}

// filledOrigin adds the constants to a rejected record, which then loads as the same row from anywhere.
type filledOrigin struct {
	rows.Origin
	constants constants
}

// Original implements [rows.Origin].
func (o filledOrigin) Original(row int) []byte {
	record := o.Origin.Original(row)
	var own map[string]json.RawMessage
	if json.Unmarshal(record, &own) != nil {
		return record // it is the text of a broken one
	}
	record = bytes.Clone(record[:len(record)-1])
	for _, c := range o.constants.without(slices.Collect(maps.Keys(own))) {
		if len(record) > 1 {
			record = append(record, ',')
		}
		record = append(render.Quote(record, c.name), ':')
		if c.text == "" {
			record = append(record, "null"...)
		} else {
			record = render.Quote(record, c.text)
		}
	}
	return append(record, '}')
}
