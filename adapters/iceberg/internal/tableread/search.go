package tableread

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A search numbers a row by its file's place, above so many bits of its position.
const positionBits = 40

// Match returns the rows of files whose key is in set, deleted or not. It reads only the key
// columns, of only the files and row groups whose bounds can hold a key.
func (r *Reader) Match(ctx context.Context, files []manifest.File, columns schema.Schema, set *keys.Set) (_ Positions, err error) {
	key := keyColumns(columns)
	leaves := key.leaves()
	files = slices.DeleteFunc(slices.Clone(files), func(file manifest.File) bool {
		lower, upper := file.LowerBoundValues(), file.UpperBoundValues()
		bounds := make([]keys.Bounds, len(leaves))
		for i, leaf := range leaves {
			bounds[i] = keys.Bounds{Lower: lower[leaf.ID], Upper: upper[leaf.ID]}
		}
		return !set.MayHold(bounds)
	})
	probe := set.NewProbe()
	defer func() { err = errors.Join(err, probe.Close()) }()
	err = r.search(ctx, files, columns, set.MayHold, func(record arrow.RecordBatch, first uint64) error {
		return probe.Add(key.values(record), first)
	})
	if err != nil {
		return Positions{}, err
	}
	hits, err := probe.Hits(ctx)
	return byFile(hits, files), err
}

// Where returns the rows of files, deleted or not, whose value in a column passes a test.
func (r *Reader) Where(ctx context.Context, files []manifest.File, column schema.Field, test func(values arrow.Array, row int) bool) (Positions, error) {
	var mu sync.Mutex
	hits := roaring64.New()
	err := r.search(ctx, files, schema.Schema{column}, func([]keys.Bounds) bool { return true }, func(record arrow.RecordBatch, first uint64) error {
		var passed []uint64
		for row := range int(record.NumRows()) {
			if test(record.Column(0), row) {
				passed = append(passed, first+uint64(row))
			}
		}
		mu.Lock()
		defer mu.Unlock()
		hits.AddMany(passed)
		return nil
	})
	return byFile(hits, files), err
}

func byFile(hits *roaring64.Bitmap, files []manifest.File) Positions {
	found := Positions{}
	var current *roaring64.Bitmap
	var place uint64
	for number := range roaring64.Values(hits) {
		if current == nil || number>>positionBits != place {
			place = number >> positionBits
			current = found.of(files[place].FilePath())
		}
		current.Add(number & (1<<positionBits - 1))
	}
	return found
}

// search visits the row groups of files that wanted lets through, several at once.
func (r *Reader) search(ctx context.Context, files []manifest.File, columns schema.Schema, wanted func([]keys.Bounds) bool, visit func(arrow.RecordBatch, uint64) error) error {
	decoders, large := semaphore.NewWeighted(int64(max(r.Workers, 1))), semaphore.NewWeighted(int64(max(r.Workers, 1)))
	opening, ctx := errgroup.WithContext(ctx)
	opening.SetLimit(max(r.Workers, readAhead))
	for place, entry := range files {
		opening.Go(func() error {
			if entry.FileSizeBytes() > smallFile {
				if err := large.Acquire(ctx, 1); err != nil {
					return err
				}
				defer large.Release(1)
			}
			file, err := r.open(ctx, entry, columns)
			if err != nil {
				return err
			}
			defer file.close()
			reading, ctx := errgroup.WithContext(ctx)
			for group := range file.starts {
				if !wanted(file.bounds(group)) {
					continue
				}
				if err := decoders.Acquire(ctx, 1); err != nil {
					return cmp.Or(reading.Wait(), err)
				}
				reading.Go(func() error {
					defer decoders.Release(1)
					return file.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error {
						return visit(record, uint64(place)<<positionBits|first)
					})
				})
			}
			return reading.Wait()
		})
	}
	return opening.Wait()
}

// bounds returns a row group's statistics, for the columns whose form there is Iceberg's too.
func (f *dataFile) bounds(group int) []keys.Bounds {
	bounds, meta := make([]keys.Bounds, len(f.columns)), f.parquet.Footer()
	for i, column := range f.columns {
		if column.source < 0 || !arrow.TypeEqual(f.parquet.Nodes()[column.source].Type, column.dataType) || column.field.Type.Nested() {
			continue
		}
		if column.field.Type.Kind == schema.Decimal && meta.Schema.Column(column.leaf).PhysicalType() != parquet.Types.FixedLenByteArray {
			continue
		}
		if chunks := meta.RowGroups[group].Columns; column.leaf < len(chunks) && chunks[column.leaf].MetaData != nil {
			if stats := chunks[column.leaf].MetaData.Statistics; stats != nil {
				bounds[i] = keys.Bounds{Lower: stats.MinValue, Upper: stats.MaxValue}
			}
		}
	}
	return bounds
}
