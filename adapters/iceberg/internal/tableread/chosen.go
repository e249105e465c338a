package tableread

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/input/parquetfile"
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
	narrow, key := f.only(sieve.Paths)
	found, live := roaring.New(), roaring.New()
	var encoded keys.Encoded
	var held []int
	err := narrow.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error {
		if err := encoded.Encode(key.Values(record.Columns())); err != nil {
			return err
		}
		held = sieve.Keys.Holding(held[:0], &encoded)
		for _, row := range held {
			position := first + uint64(row)
			found.Add(uint32(position - f.starts[group]))
			if !deleted.Contains(position) {
				live.Add(uint32(position - f.starts[group]))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	sieve.Keys.Found(keys.Part{File: f.path, Group: group}, found)
	return f.readChosen(ctx, group, live, func(record arrow.RecordBatch, _ []uint32) error { return emit(record) })
}

// only returns the file with just the columns that hold a key, and the key's paths in those.
func (f *dataFile) only(key keys.Paths) (*dataFile, keys.Paths) {
	narrow, key := &dataFile{path: f.path, parquet: f.parquet, starts: f.starts, leaves: map[int]bool{}}, slices.Clone(key)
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
	for i, path := range key {
		column := f.columns[path.Places[0]]
		if column.source >= 0 {
			note(f.parquet.Nodes()[column.source])
		}
		narrow.columns, fields = append(narrow.columns, column), append(fields, f.layout.Field(path.Places[0]))
		key[i].Places = append([]int{i}, path.Places[1:]...)
	}
	narrow.layout = arrow.NewSchema(fields, nil)
	return narrow, key
}

// readChosen emits some rows of a row group, each batch with its rows' positions in the group.
func (f *dataFile) readChosen(ctx context.Context, group int, chosen *roaring.Bitmap, emit func(arrow.RecordBatch, []uint32) error) error {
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
	case among == nil:
		return f.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error { return probe.Add(key.values(record), base|first) })
	case exact:
		probe.AddHits(base|f.starts[group], among.ToArray())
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
