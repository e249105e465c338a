package convert

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The size of a batch that stays in the processor's cache.
const (
	BatchRows  = 4096
	BatchBytes = 1 << 20
)

// WithKnown returns an input's own columns as [rows.Reader] reports them: those of known have its
// types, with any further struct fields appended.
func WithKnown(own, known schema.Schema) schema.Schema {
	settled := own.Clone()
	for i, column := range own {
		if at := known.Index(column.Name); at >= 0 {
			settled[i].Type = Extend(known[at].Type, column.Type)
		}
	}
	return settled
}

// Extend returns a known type with the further struct fields of an input's own.
func Extend(known, own schema.Type) schema.Type {
	if known.Kind == "" {
		return own
	}
	known.Fields = known.Fields.Clone()
	if known.Kind != own.Kind {
		return known
	}
	for _, field := range own.Fields {
		if at := known.Fields.Index(field.Name); at >= 0 {
			known.Fields[at].Type = Extend(known.Fields[at].Type, field.Type)
		} else {
			known.Fields = append(known.Fields, field)
		}
	}
	return known
}

// Emitter sends a typed input's rows on as batches of a load's target. It is safe for concurrent use.
type Emitter struct {
	file      string
	names     []string
	target    schema.Schema
	layout    *arrow.Schema
	positions []int
	options   []Options
	partial   bool
}

// NewEmitter returns the emitter for an input with these fields, which messages call file.
func NewEmitter(file string, from []arrow.Field, target schema.Schema, load rows.Options) *Emitter {
	e := &Emitter{
		file: file, names: UniqueNames(from, func(string) {}),
		target: target, layout: target.Arrow(), positions: Match(from, target, load.Mapping), partial: load.Partial,
	}
	for _, column := range target {
		e.options = append(e.options, Options{
			Name: column.Name, Table: load.Table, TruncateTimestamps: load.TruncateTimestamps, Mapping: load.Mapping.Inner(column.Name),
			Strict:   load.Strict,
			Declared: slices.ContainsFunc(load.Declared, func(name string) bool { return schema.SameName(name, column.Name) }),
		})
	}
	return e
}

// Emit sends n rows, given as one array for each of the input's fields. They follow so many others.
func (e *Emitter) Emit(columns []arrow.Array, n int, before int64, emit func(rows.Batch) error) error {
	for start := 0; start < n; {
		end, size := Cut(columns, start, min(start+BatchRows, n), BatchBytes)
		part := columns
		if end-start < n {
			part = make([]arrow.Array, len(columns))
			for i, column := range columns {
				part[i] = array.NewSlice(column, int64(start), int64(end))
			}
		}
		err := e.send(origin{e, part, before + int64(start)}, end-start, size, emit)
		if end-start < n {
			release(part)
		}
		if err != nil {
			return err
		}
		start = end
	}
	return nil
}

// Cut returns where to end a run of rows from start, at end or before, so that it is one row or
// takes at most limit bytes; and how many it takes.
func Cut(columns []arrow.Array, start, end int, limit int64) (int, int64) {
	for {
		var size int64
		for _, column := range columns {
			size += Size(column, start, end)
		}
		if size <= limit || end-start <= 1 {
			return end, size
		}
		end = start + max(1, int(int64(end-start)*limit/size*7/8))
	}
}

func (e *Emitter) send(from origin, n int, size int64, emit func(rows.Batch) error) error {
	batch := rows.Batch{Origin: from}
	if size > rows.MaxRowBytes {
		return TooLarge(e.file, from.before+1)
	}
	if e.partial {
		batch.Lacks = e.lacks(from.columns, n)
	}
	converted := make([]arrow.Array, 0, len(e.target))
	defer func() { release(converted) }()
	for i, field := range e.target {
		var source arrow.Array
		if position := e.positions[i]; position >= 0 {
			source = from.columns[position]
		} else {
			source = array.NewNull(n)
		}
		column, err := Column(source, field.Type, e.options[i], func(bad rows.Bad) { batch.Bad = append(batch.Bad, bad) })
		if err != nil {
			return fmt.Errorf("%s: %w", e.file, err)
		}
		converted = append(converted, column)
	}
	batch.Record = array.NewRecordBatch(e.layout, converted, int64(n))
	defer batch.Record.Release()
	return emit(batch)
}

// TooLarge returns the error for a row past the limit. Rows count from 1.
func TooLarge(file string, row int64) error {
	return errs.Validation("%s:%d: the row is larger than the limit of %d MiB", file, row, rows.MaxRowBytes>>20)
}

type origin struct {
	*Emitter
	columns []arrow.Array
	before  int64
}

func (o origin) Place(row int) (string, int64) { return o.file, o.before + int64(row) + 1 }

func (o origin) Original(row int) []byte {
	line := []byte{'{'}
	for i, column := range o.columns {
		line = append(appendJSON(append(render.Quote(line, o.names[i]), ':'), column, row), ',')
	}
	return closed(line, '}')
}
