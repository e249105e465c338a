// Package object reads and writes the small files that describe a table.
package object

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Parallel is how many small files are read or written at once.
const Parallel = 64

// Read returns a whole object.
func Read(ctx context.Context, store storage.Store, location string) ([]byte, error) {
	body, err := store.Get(ctx, location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

// Weight returns how much of a budget of bytes a file of this size takes while it is under way: so much
// that at most Parallel fit, and so little that at least these many do.
func Weight(size, budget int64, least int) int64 {
	return min(max(size, budget/Parallel), budget/int64(max(least, 1)))
}

// Batch is files that are yet to be written, by location. Nothing points to them until all are
// there, so they can go at the same time.
type Batch map[string][]byte

// Locations returns where the files go.
func (b Batch) Locations() []string { return slices.Collect(maps.Keys(b)) }

// Put writes the files. When it returns, no write is under way.
func (b Batch) Put(ctx context.Context, store storage.Store) error {
	var group errgroup.Group
	group.SetLimit(Parallel)
	for location, data := range b {
		group.Go(func() error { return store.Put(ctx, location, data) })
	}
	return group.Wait()
}

// Except returns err unless it is one of the expected ones.
func Except(err error, expected ...error) error {
	if slices.ContainsFunc(expected, func(target error) bool { return errors.Is(err, target) }) {
		return nil
	}
	return err
}

// Map calls do for Parallel items at a time, and returns the results in order. An error ends the other calls.
func Map[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}
