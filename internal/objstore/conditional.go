package objstore

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

func (r *router) conditional(at string) (storage.Conditional, error) {
	store, err := r.route(at)
	if err != nil {
		return nil, err
	}
	conditional, ok := store.(storage.Conditional)
	if !ok {
		return nil, errs.Unsupported("the store of %s has no conditional writes", at)
	}
	return conditional, nil
}

func (r *router) Read(ctx context.Context, at string) ([]byte, string, error) {
	store, err := r.conditional(at)
	if err != nil {
		return nil, "", err
	}
	return store.Read(ctx, at)
}

func (r *router) PutIf(ctx context.Context, at string, data []byte, version string) error {
	store, err := r.conditional(at)
	if err != nil {
		return err
	}
	return store.PutIf(ctx, at, data, version)
}

func (r *router) Folders(ctx context.Context, folder string) ([]string, error) {
	store, err := r.conditional(folder)
	if err != nil {
		return nil, err
	}
	return store.Folders(ctx, folder)
}
