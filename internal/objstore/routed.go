package objstore

import (
	"context"
	"io"
	"iter"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Routed is a store that sends each location to the store that the function gives for it. Those must
// be comparable.
type Routed func(location string) (storage.Store, error)

// Put implements storage.Store.
func (route Routed) Put(ctx context.Context, at string, data []byte) error {
	store, err := route(at)
	if err != nil {
		return err
	}
	return store.Put(ctx, at, data)
}

// Create implements storage.Store.
func (route Routed) Create(ctx context.Context, at string) (storage.Writer, error) {
	store, err := route(at)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, at)
}

// Get implements storage.Store.
func (route Routed) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	store, err := route(at)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, at)
}

// Open implements storage.Store.
func (route Routed) Open(ctx context.Context, at string) (storage.Object, error) {
	store, err := route(at)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, at)
}

// List implements storage.Store.
func (route Routed) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	store, err := route(folder)
	if err != nil {
		return failed[storage.Info](err)
	}
	return store.List(ctx, folder)
}

// Uploads implements storage.Store.
func (route Routed) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	store, err := route(folder)
	if err != nil {
		return failed[storage.Upload](err)
	}
	return store.Uploads(ctx, folder)
}

// Delete implements storage.Store.
func (route Routed) Delete(ctx context.Context, locations ...string) error {
	byStore := map[storage.Store][]string{}
	for _, at := range locations {
		store, err := route(at)
		if err != nil {
			return err
		}
		byStore[store] = append(byStore[store], at)
	}
	for store, own := range byStore {
		if err := store.Delete(ctx, own...); err != nil {
			return err
		}
	}
	return nil
}
