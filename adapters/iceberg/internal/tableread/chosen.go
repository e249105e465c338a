package tableread

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// choosesRows reports whether a sieve can tell the single rows of a row group that are wanted.
func (f *dataFile) choosesRows(sieve Sieve, group int) bool {
	return sieve.Keys != nil && sieve.Paths != nil && sieve.Keys.Resident() && f.parquet.Footer().RowGroups[group].NumRows <= math.MaxUint32
}

// readKeyed emits the live rows of a row group that have one of a sieve's keys. Those are mostly few, so it
// finds them by the key's columns alone, and passes over the values of the others.
func (f *dataFile) readKeyed(ctx context.Context, group int, sieve Sieve, deleted *roaring64.Bitmap, emit func(arrow.RecordBatch) error) error {
	found, err := f.findKeyed(ctx, group, sieve)
	if err != nil {
		return err
	}
	sieve.Keys.Found(keys.Part{File: f.path, Group: group}, found)
	live, picks := keys.Finding{Rows: roaring.New(), Values: map[int]arrow.Array{}}, []batch.Pick{}
	for i, position := range found.Rows.ToArray() {
		if !deleted.Contains(f.starts[group] + uint64(position)) {
			live.Rows.Add(position)
			picks = append(picks, batch.Pick{Row: int32(i)})
		}
	}
	for id, values := range found.Values {
		live.Values[id] = batch.Gather(values.DataType(), []arrow.Array{values}, picks)
	}
	return f.readChosen(ctx, group, live, func(record arrow.RecordBatch, _ []uint32) error { return emit(record) })
}

// findKeyed returns the rows of a row group that have one of a sieve's keys, with the key's columns that are not nested.
func (f *dataFile) findKeyed(ctx context.Context, group int, sieve Sieve) (keys.Finding, error) {
	key, places := slices.Clone(sieve.Paths), make([]int, len(sieve.Paths))
	for i, path := range key {
		places[i], key[i].Places = path.Places[0], append([]int{i}, path.Places[1:]...)
	}
	narrow, found := f.only(places), keys.Finding{Rows: roaring.New(), Values: map[int]arrow.Array{}}
	pieces := make([][]arrow.Array, len(key))
	var encoded keys.Encoded
	var held []int
	err := narrow.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error {
		if err := encoded.Encode(key.Values(record.Columns())); err != nil {
			return err
		}
		held = sieve.Keys.Holding(held[:0], &encoded)
		picks := make([]batch.Pick, len(held))
		for i, row := range held {
			found.Rows.Add(uint32(first-f.starts[group]) + uint32(row))
			picks[i].Row = int32(row)
		}
		for i, column := range record.Columns() {
			if len(held) > 0 && len(key[i].Places) == 1 {
				pieces[i] = append(pieces[i], batch.Gather(column.DataType(), []arrow.Array{column}, picks))
			}
		}
		return nil
	})
	for i := 0; i < len(pieces) && err == nil; i++ {
		if len(pieces[i]) > 0 {
			found.Values[narrow.columns[i].field.ID], err = array.Concatenate(pieces[i], memory.DefaultAllocator)
		}
	}
	return found, err
}

// only returns the file with just the columns in some places.
func (f *dataFile) only(places []int) *dataFile {
	narrow := &dataFile{path: f.path, parquet: f.parquet, starts: f.starts, leaves: map[int]bool{}}
	var note func(node *parquetfile.Node)
	note = func(node *parquetfile.Node) {
		if f.leaves[node.Leaf] {
			narrow.leaves[node.Leaf] = true
		}
		for _, child := range node.Children {
			note(child)
		}
	}
	var fields []arrow.Field
	for _, place := range places {
		column := f.columns[place]
		if column.source >= 0 {
			note(f.parquet.Nodes()[column.source])
		}
		narrow.columns, fields = append(narrow.columns, column), append(fields, f.layout.Field(place))
	}
	narrow.layout = arrow.NewSchema(fields, nil)
	return narrow
}

// readChosen emits some rows of a row group, each batch with its rows' positions in the group. It decodes
// only the columns that do not come with them.
func (f *dataFile) readChosen(ctx context.Context, group int, chosen keys.Finding, emit func(arrow.RecordBatch, []uint32) error) error {
	var others []int
	for i, column := range f.columns {
		if values := chosen.Values[column.field.ID]; values == nil || !arrow.TypeEqual(values.DataType(), column.dataType) {
			others = append(others, i)
		}
	}
	var done int64
	return f.only(others).pick(ctx, group, chosen.Rows, func(record arrow.RecordBatch, positions []uint32) error {
		columns, end := make([]arrow.Array, len(f.columns)), done+int64(len(positions))
		for i, place := range others {
			columns[place] = record.Column(i)
		}
		for i, column := range f.columns {
			if columns[i] == nil {
				columns[i] = array.NewSlice(chosen.Values[column.field.ID], done, end)
			}
		}
		done = end
		return emit(array.NewRecordBatch(f.layout, columns, int64(len(positions))), positions)
	})
}

// pick is readChosen with every column decoded.
func (f *dataFile) pick(ctx context.Context, group int, chosen *roaring.Bitmap, emit func(arrow.RecordBatch, []uint32) error) error {
	if chosen.IsEmpty() {
		return nil
	}
	stored, err := f.openGroup(group)
	if err != nil {
		return err
	}
	positions, left := make([]uint32, min(chosen.GetCardinality(), mostRows)), chosen.ManyIterator()
	for next, step := uint32(0), leastRows; ctx.Err() == nil; {
		rows := positions[:left.NextMany(positions[:min(step, len(positions))])]
		if len(rows) == 0 {
			_ = f.guard(stored.Close) // it complains of the rows after the last one
			return nil
		}
		var record arrow.RecordBatch
		err := f.guard(func() (err error) {
			if err := stored.Pick(next, rows); err != nil {
				return err
			}
			record, err = f.assemble(stored, len(rows))
			return err
		})
		if err != nil {
			return err
		}
		var size int64
		for _, column := range record.Columns() {
			size += convert.Size(column, 0, len(rows))
		}
		if err := emit(record, rows); err != nil {
			return err
		}
		next, step = rows[len(rows)-1]+1, max(min(4*step, mostRows, len(rows)*convert.BatchBytes/int(max(size, 1))), 1)
	}
	return ctx.Err()
}

// match gives a probe the rows of a row group that may have a key of its set, numbered from base. After a read of
// the table by these keys, that is only the rows which that has found.
func (f *dataFile) match(ctx context.Context, group int, base uint64, key keyColumns, set *keys.Set, probe *keys.Probe) error {
	among, exact := set.Among(keys.Part{File: f.path, Group: group})
	switch {
	case among.Rows == nil:
		return f.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error { return probe.Add(key.values(record), base|first) })
	case exact:
		probe.AddHits(base|f.starts[group], among.Rows.ToArray())
		return nil
	}
	var encoded keys.Encoded
	return f.readChosen(ctx, group, among, func(record arrow.RecordBatch, positions []uint32) error {
		if err := encoded.Encode(key.values(record)); err != nil {
			return err
		}
		var hits []uint32
		for _, row := range set.Holding(nil, &encoded) {
			hits = append(hits, positions[row])
		}
		probe.AddHits(base|f.starts[group], hits)
		return nil
	})
}
