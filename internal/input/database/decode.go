package database

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// pass is one reading of a relation.
type pass struct {
	relation *Relation
	options  rows.Options
	// columns are those in the chunks.
	columns []Column
	target  schema.Schema
	queue   *Queue
	dealt   int64
}

func (p *pass) decoder() rows.Decoder {
	d := &decoder{pass: p, layout: p.target.Arrow(), builders: make([]*builder, len(p.columns))}
	d.deletes = newBuilder(ScalarColumn("", schema.Boolean))
	for _, field := range p.target {
		i := slices.IndexFunc(p.columns, func(c Column) bool { return c.As != "" && schema.SameName(c.As, field.Name) })
		d.positions = append(d.positions, i)
		if i >= 0 {
			d.builders[i] = newBuilder(p.columns[i])
		}
	}
	return d
}

// decoder turns chunks into batches. It is also the Origin of the batch that it is sending.
type decoder struct {
	*pass
	layout *arrow.Schema
	// positions has, for each column of the target, its place among the builders, or -1. A column that
	// the target lacks has no builder.
	positions []int
	builders  []*builder
	deletes   *builder

	chunk  Chunk
	before int64

	// These are of one batch.
	n         int
	unfit     []rows.Bad
	unchanged map[int][]int
	arrivals  []int
	arrays    []arrow.Array
}

func (d *decoder) Take(ctx context.Context, _ int) error {
	select {
	case chunk, ok := <-d.queue.full:
		if !ok {
			return io.EOF
		}
		d.chunk, d.before = chunk, d.dealt
		d.dealt += int64(chunk.Rows)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *decoder) Decode(_ context.Context, emit func(rows.Batch) error) error {
	defer d.queue.recycle(d.chunk)
	data, batchStart := d.chunk.Data, len(d.chunk.Data)
	for left := d.chunk.Rows - 1; left >= 0; left-- {
		operation, rowStart := Put, len(data)
		if d.relation.Changes {
			operation, data = Operation(data[0]), data[1:]
			d.addOperation(operation)
		}
		data = d.addRow(data)
		if rowStart-len(data) > rows.MaxRowBytes && d.lastRowBytes() > rows.MaxRowBytes {
			return errs.Hint(convert.TooLarge(d.relation.Name, d.before+int64(d.n)), "Shorten or delete it in the source, or leave its largest column out with Load.Exclude.")
		}
		full := d.n >= convert.BatchRows || batchStart-len(data) >= convert.BatchBytes
		if left > 0 && (!full || operation == Leave) {
			continue
		}
		if err := d.send(emit); err != nil {
			return err
		}
		batchStart = len(data)
	}
	if d.options.Progress != nil {
		d.options.Progress(int64(len(d.chunk.Data)))
	}
	return nil
}

func (d *decoder) addOperation(operation Operation) {
	deletes := []byte("f")
	if operation == Delete || operation == Leave {
		deletes = []byte("t")
	}
	_ = d.deletes.add(deletes) // both fit
	if operation == Arrive {
		d.arrivals = append(d.arrivals, d.n)
	}
}

// addRow takes one row's cells from data, and returns the rest.
func (d *decoder) addRow(data []byte) []byte {
	for i, builder := range d.builders {
		length := int32(binary.BigEndian.Uint32(data))
		data = data[4:]
		var raw []byte
		if length >= 0 {
			raw, data = data[:length], data[length:]
		}
		if builder == nil {
			continue
		}
		if length == unchangedCell {
			if d.unchanged == nil {
				d.unchanged = map[int][]int{}
			}
			d.unchanged[i] = append(d.unchanged[i], d.n)
		}
		if err := builder.add(raw); err != nil {
			d.reject(d.columns[i], cmp.Or(err.Error(), string(raw)))
		}
	}
	d.n++
	return data
}

// lastRowBytes counts the values that are loaded. Their text may be longer, as that of a bytea is in the log.
func (d *decoder) lastRowBytes() (size int) {
	for _, builder := range d.builders {
		if builder != nil {
			size += builder.bytes(d.n-1, d.n)
		}
	}
	return size
}

func (d *decoder) reject(column Column, value string) {
	bad := rows.Bad{
		Row: d.n, Column: column.As, Value: value, Reason: fmt.Sprintf("%s does not fit the type %s", errs.Quote(value), column.Type),
		Hint: fmt.Sprintf("To load the column as the server prints it, add Load.Types '%s=string'.", column.As),
	}
	if d.options.Table != "" {
		bad.Hint = fmt.Sprintf("To keep such values as text, run `Source.Alter %s with Alter.Types '%s=string'`.", d.options.Table, column.As)
	}
	d.unfit = append(d.unfit, bad)
}

// send emits the rows that have been added, and forgets them.
func (d *decoder) send(emit func(rows.Batch) error) error {
	batch := rows.Batch{Origin: d, Bad: slices.Clone(d.unfit), Moved: d.marks(d.arrivals)}
	d.arrays = d.arrays[:0]
	converted := make([]arrow.Array, len(d.target))
	for i, field := range d.target {
		var column arrow.Array
		switch at := d.positions[i]; {
		case at >= 0:
			column = d.builders[at].array()
		case d.relation.Changes && field.Name == rows.DeleteColumn.Name:
			column = d.deletes.array()
		default:
			column = array.NewNull(d.n)
		}
		if lacking := d.unchanged[d.positions[i]]; lacking != nil {
			batch.Lacks = append(batch.Lacks, rows.Lack{Path: []string{field.Name}, Rows: d.marks(lacking)})
		}
		d.arrays = append(d.arrays, column)
		options := convert.Options{
			Name: field.Name, Table: d.options.Table, TruncateTimestamps: d.options.TruncateTimestamps,
			Declared: slices.ContainsFunc(d.options.Declared, func(name string) bool { return schema.SameName(name, field.Name) }),
		}
		var err error
		converted[i], err = convert.Column(column, field.Type, options, func(bad rows.Bad) { batch.Bad = append(batch.Bad, bad) })
		if err != nil {
			return fmt.Errorf("%s: %w", d.relation.Name, err)
		}
	}
	batch.Record = array.NewRecordBatch(d.layout, converted, int64(d.n))
	err := emit(batch)
	d.reset()
	return err
}

// marks returns a flag for each row that is set for these, or nil if there are none.
func (d *decoder) marks(set []int) []bool {
	if len(set) == 0 {
		return nil
	}
	marks := make([]bool, d.n)
	for _, row := range set {
		marks[row] = true
	}
	return marks
}

func (d *decoder) reset() {
	d.before += int64(d.n)
	d.n, d.unfit, d.unchanged, d.arrivals = 0, nil, nil, nil
	d.deletes.reset()
	for _, builder := range d.builders {
		if builder != nil {
			builder.reset()
		}
	}
}

// Place implements rows.Origin.
func (d *decoder) Place(row int) (string, int64) { return d.relation.Name, d.before + int64(row) + 1 }

// Original implements rows.Origin.
func (d *decoder) Original(row int) []byte {
	line := []byte{'{'}
	for i, at := range d.positions {
		if at < 0 {
			continue
		}
		if len(line) > 1 {
			line = append(line, ',')
		}
		name := d.columns[at].As
		line = append(render.Quote(line, name), ':')
		if bad := slices.IndexFunc(d.unfit, func(b rows.Bad) bool { return b.Row == row && b.Column == name }); bad >= 0 {
			line = render.Quote(line, d.unfit[bad].Value)
		} else {
			line = render.JSON(line, d.arrays[i], row)
		}
	}
	return append(line, '}')
}
