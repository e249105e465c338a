// Package stores gives one store for every kind of location.
package stores

import (
	"context"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/bucket"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/location"
	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/storage/local"
	"github.com/lakeqlgo/lakeql-go/storage/minio"
	"github.com/lakeqlgo/lakeql-go/storage/s3"
)

// New returns a store that sends each location to the disk or to S3, by its scheme. The S3 client is
// made when it is first needed. Roots are as in [local.New].
func New(config storage.Config, roots ...string) (storage.Store, error) {
	if err := bucket.Check(config); err != nil {
		return nil, err
	}
	remote := func() (storage.Store, error) {
		if config.Client == storage.MinIO {
			return minio.New(context.Background(), config)
		}
		return s3.New(context.Background(), config)
	}
	return &router{local: local.New(roots...), remote: sync.OnceValues(remote)}, nil
}

// Join appends parts to a location, with one slash between each. It cleans and escapes nothing else.
func Join(base string, parts ...string) string {
	for _, part := range parts {
		if part = strings.TrimLeft(part, "/"); part != "" {
			base = location.Folder(base) + part
		}
	}
	return base
}

// Canonical returns the one spelling of a location: s3://BUCKET/KEY, or an absolute path with
// forward slashes. It has no slash at its end.
func Canonical(at string) string {
	scheme, rest := location.Scheme(at)
	if scheme != "file" {
		return scheme + "://" + strings.TrimRight(rest, "/")
	}
	if absolute, err := filepath.Abs(rest); err == nil {
		rest = absolute
	}
	return filepath.ToSlash(rest)
}

// Same reports whether two locations name the same object.
func Same(a, b string) bool { return Canonical(a) == Canonical(b) }

// IsLocal reports whether a location is on this machine's disk.
func IsLocal(at string) bool {
	scheme, _ := location.Scheme(at)
	return scheme == "file"
}

type router struct {
	local  storage.Store
	remote func() (storage.Store, error)
}

func (r *router) route(at string) (storage.Store, error) {
	switch scheme, _ := location.Scheme(at); scheme {
	case "file":
		return r.local, nil
	case "s3":
		return r.remote()
	default:
		return nil, errs.Hint(errs.Unsupported("cannot reach %s locations", errs.Quote(scheme+"://")),
			"Use a path or s3://BUCKET/KEY.")
	}
}

func (r *router) Put(ctx context.Context, at string, data []byte) error {
	store, err := r.route(at)
	if err != nil {
		return err
	}
	return store.Put(ctx, at, data)
}

func (r *router) Create(ctx context.Context, at string) (storage.Writer, error) {
	store, err := r.route(at)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, at)
}

func (r *router) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	store, err := r.route(at)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, at)
}

func (r *router) Open(ctx context.Context, at string) (storage.Object, error) {
	store, err := r.route(at)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, at)
}

func (r *router) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	store, err := r.route(folder)
	if err != nil {
		return failed[storage.Info](err)
	}
	return store.List(ctx, folder)
}

func (r *router) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	store, err := r.route(folder)
	if err != nil {
		return failed[storage.Upload](err)
	}
	return store.Uploads(ctx, folder)
}

func (r *router) Delete(ctx context.Context, locations ...string) error {
	byStore := map[storage.Store][]string{}
	for _, at := range locations {
		store, err := r.route(at)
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

func failed[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}
