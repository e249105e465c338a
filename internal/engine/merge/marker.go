package merge

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Marker stands between the input and the checks, and gives each row its marks.
type Marker struct {
	merge *Merge
	// Target is what to ask the input for, and Columns the part of it that is the table's.
	Target, Columns schema.Schema
	output          *arrow.Schema
	// sources has the place in Target of each of the table's columns in output, or -1.
	sources []int
	// byPath finds a cell of Columns by its names with nothing in between, and byName by those with dots.
	byPath, byName map[string]placed
}

// placed is a cell, and its path in the marker's Target.
type placed struct {
	*cell
	inTarget keys.Path
}

// Marker returns the marker for checks that take these columns: those of Spooled that are not generated.
func (m *Merge) Marker(checked schema.Schema) *Marker {
	k := &Marker{merge: m, output: checked.Arrow(), byPath: map[string]placed{}, byName: map[string]placed{}}
	places := map[string]int{}
	for _, f := range checked[:len(checked)-len(marks)] {
		if m.History != nil && schema.SameName(f.Name, ValidTo) {
			k.sources = append(k.sources, -1)
			continue
		}
		places[f.Name] = len(k.Columns)
		k.sources, k.Columns = append(k.sources, len(k.Columns)), append(k.Columns, f)
	}
	for _, c := range m.all {
		if place, ok := places[c.Names[0]]; ok {
			p := placed{c, keys.Path{Places: append([]int{place}, c.Places[1:]...)}}
			k.byPath[joined(c.Names)], k.byName[c.String()] = p, p
		}
	}
	k.Target = slices.Clone(k.Columns)
	for _, f := range m.conditionColumns() {
		if k.Target.Index(f.Name) < 0 {
			k.Target = append(k.Target, f)
		}
	}
	if m.Changes {
		k.Target = append(k.Target, rows.DeleteColumn)
	}
	return k
}

func joined(names []string) string { return strings.Join(names, "\xFF") }

func (m *Merge) conditionColumns() schema.Schema {
	if m.DeletedWhen == nil {
		return nil
	}
	return m.DeletedWhen.Columns()
}

// Into returns the sink that takes batches of Target.
func (k *Marker) Into(next rows.Sink) rows.Sink { return markSink{k, next} }

type markSink struct {
	*Marker
	next rows.Sink
}

func (s markSink) Worker() rows.Worker { return markWorker{s.Marker, s.next.Worker()} }

type markWorker struct {
	*Marker
	rows.Worker
}

func (w markWorker) Write(ctx context.Context, in rows.Batch) error {
	deletes, err := w.deletesOf(in.Record)
	if err != nil {
		return err
	}
	lacks := w.lacksOf(in, deletes)
	formers, err := w.formersOf(in, lacks)
	if err != nil {
		return err
	}
	anyDeletes := slices.Contains(deletes, true)
	if anyDeletes {
		w.merge.deletes.Store(true)
	}
	columns := make([]arrow.Array, len(w.sources))
	for i, source := range w.sources {
		switch field := w.output.Field(i); {
		case source < 0:
			columns[i] = batch.Nulls(field.Type, len(deletes))
		case anyDeletes && !w.merge.holdsDecisive(field.Name):
			columns[i] = batch.Masked(in.Record.Column(source), func(row int) bool { return deletes[row] })
		default:
			columns[i] = in.Record.Column(source)
		}
	}
	in.Record = array.NewRecordBatch(w.output, append(columns, booleans(deletes), lacks, formers), in.Record.NumRows())
	return w.Worker.Write(ctx, in)
}

func booleans(values []bool) arrow.Array {
	builder := array.NewBooleanBuilder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return builder.NewArray()
}

func (k *Marker) deletesOf(record arrow.RecordBatch) (deletes []bool, err error) {
	deletes = make([]bool, record.NumRows())
	if k.merge.DeletedWhen != nil {
		deletes, err = k.merge.DeletedWhen.Test(record)
	}
	if err != nil || !k.merge.Changes {
		return deletes, err
	}
	given := record.Column(len(k.Target) - 1).(*array.Boolean)
	for row := range deletes {
		deletes[row] = deletes[row] || given.IsValid(row) && given.Value(row)
	}
	return deletes, nil
}

// lacksOf notes the cells that the rows lack, and returns their marks.
func (k *Marker) lacksOf(in rows.Batch, deletes []bool) *array.Binary {
	in.Lacks = slices.Concat(in.Lacks, k.merge.Omitted)
	width := 0
	if k.merge.Partial && len(in.Lacks) > 0 {
		width = (len(k.merge.all) + 7) / 8
	}
	bits := make([]byte, width*len(deletes))
	for _, lack := range in.Lacks {
		c, ok := k.byPath[joined(lack.Path)]
		if !ok {
			continue
		}
		values, lacked := c.inTarget.Values(in.Record.Columns()), false
		for row, deleted := range deletes {
			// A constant or a default may have filled the cell since.
			if deleted || lack.Rows != nil && !lack.Rows[row] || values.IsValid(row) {
				continue
			}
			lacked = true
			if width > 0 {
				bits[row*width+c.bit/8] |= 1 << (c.bit % 8)
			}
		}
		if lacked {
			c.lacked.Store(true)
		}
	}
	return evenly(bits, len(deletes))
}

// evenly cuts data into so many values of one length.
func evenly(data []byte, count int) *array.Binary {
	offsets := make([]int32, count+1)
	for i := 1; i <= count; i++ {
		offsets[i] = int32(i * (len(data) / count))
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(data)}
	return array.NewBinaryData(array.NewData(arrow.BinaryTypes.Binary, count, buffers, nil, 0, 0))
}

// formersOf returns the keys from which moved rows take the cells that they lack.
func (k *Marker) formersOf(in rows.Batch, lacks *array.Binary) (arrow.Array, error) {
	if !slices.Contains(in.Moved, true) {
		return evenly(nil, lacks.Len()), nil
	}
	var encoded keys.Encoded
	if err := encoded.Encode(keys.LocateAll(k.Target, k.merge.Key).Values(in.Record.Columns())); err != nil {
		return nil, err
	}
	formers := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	for row, moved := range in.Moved {
		var former []byte
		if moved && row > 0 && slices.ContainsFunc(lacks.Value(row), func(bits byte) bool { return bits != 0 }) {
			former = encoded.Key(row - 1)
			k.merge.moves.link(former, encoded.Key(row))
		}
		formers.Append(former)
	}
	return formers.NewArray(), nil
}

// Excuse takes out of a marked batch's faults those that do not count: a row that deletes needs only its
// key, and a cell that is to keep its value is not null.
func (k *Marker) Excuse(in rows.Batch, bad []rows.Bad) []rows.Bad {
	deletes := in.Record.Column(len(k.sources) + deleteMark).(*array.Boolean)
	lacks := in.Record.Column(len(k.sources) + lacksMark).(*array.Binary)
	return slices.DeleteFunc(bad, func(fault rows.Bad) bool {
		c, ok := k.byName[fault.Column]
		switch {
		case !ok, k.merge.decides(c.cell):
			return false
		case !deletes.Value(fault.Row):
			return c.in(lacks, fault.Row)
		}
		// What the condition has tested, or travels in one struct with the key, must at least have been read.
		used := k.merge.holdsDecisive(c.Names[0]) || k.merge.conditionColumns().Index(c.Names[0]) >= 0
		return !used || fault.Value == ""
	})
}

// decides reports whether a cell is a decisive one, or a struct on the way to one.
func (m *Merge) decides(c *cell) bool {
	return slices.ContainsFunc(m.decisive(), func(p keys.Path) bool {
		return len(c.Places) <= len(p.Places) && slices.Equal(c.Places, p.Places[:len(c.Places)])
	})
}
