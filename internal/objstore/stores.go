// Package objstore gives one store for every kind of location.
package objstore

import (
	"context"
	"iter"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/bucket"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/retry"
	"github.com/lakeqlgo/lakeql-go/storage"
	"github.com/lakeqlgo/lakeql-go/storage/local"
	"github.com/lakeqlgo/lakeql-go/storage/minio"
	"github.com/lakeqlgo/lakeql-go/storage/s3"
)

// Opener makes the store of a back end, when a location first needs it.
type Opener func(context.Context, storage.Config) (storage.Store, error)

// backEnds holds the remote back ends by their schemes.
var backEnds = map[string]Opener{"s3": openS3}

// Register adds a back end. Its package calls this from init, so that only programs which import
// it link it. A back end wraps its store in retry.New.
func Register(scheme string, open Opener) { backEnds[scheme] = open }

func openS3(ctx context.Context, config storage.Config) (storage.Store, error) {
	if config.Client == storage.MinIO {
		return minio.New(ctx, config)
	}
	return s3.New(ctx, config)
}

// New returns a store that sends each location to the back end of its scheme. Roots are as in
// [local.New].
func New(config storage.Config, roots ...string) (storage.Store, error) {
	if err := bucket.Check(config); err != nil {
		return nil, err
	}
	r := &router{local: local.New(roots...), remote: map[string]func() (storage.Store, error){}}
	r.Routed = r.route
	if config.Store != nil {
		r.own = retry.New(config.Store)
	}
	for scheme, open := range backEnds {
		r.remote[scheme] = sync.OnceValues(func() (storage.Store, error) { return open(context.Background(), config) })
	}
	return r, nil
}

// Reaches reports whether there is a store for a location's scheme.
func Reaches(config storage.Config, at string) bool {
	scheme, _ := location.Scheme(at)
	return scheme == "file" || config.Store != nil || backEnds[scheme] != nil
}

// Advice says how to reach a location that has no back end, or else returns otherwise.
func Advice(at, otherwise string) string {
	scheme, _ := location.Scheme(at)
	if name := map[string]string{"abfss": "azure", "sftp": "sftp"}[scheme]; name != "" && backEnds[scheme] == nil {
		return "Import lakeql's package storage/" + name + " in your program."
	}
	if scheme == "gs" {
		return "Reach Google Cloud Storage as s3://BUCKET/KEY, with the endpoint https://storage.googleapis.com."
	}
	return otherwise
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

// WrittenInPlace reports whether a file at this location may show before it is whole.
func WrittenInPlace(at string) bool {
	scheme, _ := location.Scheme(at)
	return scheme == "file" || scheme == "sftp"
}

type router struct {
	Routed
	// own is the user's store, if there is one.
	own, local storage.Store
	remote     map[string]func() (storage.Store, error)
}

func (r *router) route(at string) (storage.Store, error) {
	switch scheme, _ := location.Scheme(at); {
	case scheme == "file":
		return r.local, nil
	case r.own != nil:
		return r.own, nil
	case r.remote[scheme] != nil:
		return r.remote[scheme]()
	default:
		return nil, errs.Hint(errs.Unsupported("cannot reach %s locations", errs.Quote(scheme+"://")),
			"%s", Advice(at, "Use a path, or a URL that starts with s3://, abfss:// or sftp://."))
	}
}

func failed[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { yield(*new(T), err) }
}
