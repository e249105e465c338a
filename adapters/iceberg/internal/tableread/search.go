package tableread

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// A search numbers a row by its file's place, above so many bits of its position.
const positionBits = 40

// Match returns the rows of files whose key is in set, deleted or not. It reads only the key
// columns, of only the files and row groups whose bounds can hold a key.
func (r *Reader) Match(ctx context.Context, files []manifest.File, columns schema.Schema, set *keys.Set) (_ Positions, err error) {
	key := keyColumns(columns)
	sieve := Sieve{Key: key.leaves(), Keys: set}
	files = r.sifted(files, sieve)
	probe := set.NewProbe()
	defer func() { err = errors.Join(err, probe.Close()) }()
	err = r.search(ctx, files, columns, sieve, func(ctx context.Context, file *dataFile, group int, base uint64) error {
		return file.match(ctx, group, base, key, set, probe)
	})
	if err != nil {
		return Positions{}, err
	}
	hits, err := probe.Hits(ctx)
	return byFile(hits, files), err
}

// Where returns the rows of files, deleted or not, whose value in a column passes a test.
func (r *Reader) Where(ctx context.Context, files []manifest.File, column schema.Field, test func(values arrow.Array, row int) bool) (Positions, error) {
	return r.find(ctx, files, schema.Schema{column}, Sieve{}, func(record arrow.RecordBatch) ([]bool, error) {
		answers := make([]bool, record.NumRows())
		for row := range answers {
			answers[row] = test(record.Column(0), row)
		}
		return answers, nil
	})
}

// Meeting returns the rows of files, deleted or not, that meet a condition.
func (r *Reader) Meeting(ctx context.Context, files []manifest.File, where *condition.Bound) (Positions, error) {
	sieve := Sieve{Where: where}
	files = r.sifted(files, sieve)
	if len(where.Columns()) > 0 {
		return r.find(ctx, files, where.Columns(), sieve, where.Test)
	}
	found := Positions{} // It is true for all rows, or else no file is left.
	for _, file := range files {
		if file.Count() > 0 {
			found.of(file.FilePath()).AddRange(0, uint64(file.Count()))
		}
	}
	return found, nil
}

func (r *Reader) find(ctx context.Context, files []manifest.File, columns schema.Schema, sieve Sieve, test func(arrow.RecordBatch) ([]bool, error)) (Positions, error) {
	var mu sync.Mutex
	hits := roaring64.New()
	visit := func(record arrow.RecordBatch, first uint64) error {
		answers, err := test(record)
		if err != nil {
			return err
		}
		var passed []uint64
		for row, answer := range answers {
			if answer {
				passed = append(passed, first+uint64(row))
			}
		}
		mu.Lock()
		defer mu.Unlock()
		hits.AddMany(passed)
		return nil
	}
	err := r.search(ctx, files, columns, sieve, func(ctx context.Context, file *dataFile, group int, base uint64) error {
		return file.readGroup(ctx, group, func(record arrow.RecordBatch, first uint64) error { return visit(record, base|first) })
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

// eachFile visits files side by side: many small ones, so that the waits for them on an object store overlap,
// but only one large one for each worker, as the footer of a wide one takes tens of megabytes.
func (r *Reader) eachFile(ctx context.Context, files []manifest.File, visit func(ctx context.Context, place int, file manifest.File) error) error {
	budget := max(r.Memory/2, object.Parallel)
	room := semaphore.NewWeighted(budget)
	group, ctx := errgroup.WithContext(ctx)
	for place, file := range files {
		weight := object.Weight(2*file.FileSizeBytes(), budget, r.Workers)
		if err := room.Acquire(ctx, weight); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		group.Go(func() error {
			defer room.Release(weight)
			return visit(ctx, place, file)
		})
	}
	return group.Wait()
}

// search visits the row groups of files that pass the sieve, several at once. Base is the number of a file's first row.
func (r *Reader) search(ctx context.Context, files []manifest.File, columns schema.Schema, sieve Sieve, visit func(ctx context.Context, file *dataFile, group int, base uint64) error) error {
	// Row groups are fetched while others are decoded.
	loaded, decoders := semaphore.NewWeighted(r.groupRoom()), semaphore.NewWeighted(int64(max(r.Workers, 1)))
	return r.eachFile(ctx, files, func(ctx context.Context, place int, entry manifest.File) error {
		file, err := r.open(ctx, entry, columns)
		if err != nil {
			return err
		}
		defer file.close()
		reading, ctx := errgroup.WithContext(ctx)
		for group := range file.starts {
			if !file.wanted(sieve, group) {
				continue
			}
			spans := file.spansOf(group, r.groupBytes())
			weight := object.Weight(spans.size(), r.groupRoom(), r.Workers)
			if err := loaded.Acquire(ctx, weight); err != nil {
				return cmp.Or(reading.Wait(), err)
			}
			reading.Go(func() error {
				defer loaded.Release(weight)
				defer file.unload(spans)
				if err := file.load(spans); err != nil {
					return err
				}
				if err := decoders.Acquire(ctx, 1); err != nil {
					return err
				}
				defer decoders.Release(1)
				return visit(ctx, file, group, uint64(place)<<positionBits)
			})
		}
		return reading.Wait()
	})
}
