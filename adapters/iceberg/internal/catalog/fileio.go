package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"

	iceio "github.com/apache/iceberg-go/io"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// fileIO is iceberg-go's view of a store: enough to read and write a metadata file.
type fileIO struct {
	ctx   context.Context
	store storage.Store
	// swap is the commit that writes, if any.
	swap *Swap
}

type fileIOKey struct{}

func withStore(ctx context.Context, store storage.Store, swap *Swap) context.Context {
	return context.WithValue(ctx, fileIOKey{}, fileIO{store: store, swap: swap})
}

// routeFiles makes iceberg-go's Glue and Hive catalogs use the store in a call's context. They find
// their files through a registry that the whole program shares, so other callers get what they got
// before. It runs after every package's init, where a second Register would panic, and it leaves
// alone an S3 client that the program has registered: storageProperties configures that one.
var routeFiles = sync.OnceFunc(func() {
	route := func(scheme string, others iceio.IO) {
		iceio.Register(scheme, func(ctx context.Context, _ *url.URL, _ map[string]string) (iceio.IO, error) {
			if files, ok := ctx.Value(fileIOKey{}).(fileIO); ok {
				files.ctx = ctx
				return files, nil
			}
			if others == nil {
				return nil, fmt.Errorf("%w: %s", iceio.ErrIOSchemeNotFound, scheme)
			}
			return others, nil
		})
	}
	for _, scheme := range []string{"s3", "s3a", "s3n"} {
		if !slices.Contains(iceio.GetRegisteredSchemes(), scheme) {
			route(scheme, nil)
		}
	}
	for _, scheme := range []string{"", "file"} { // iceberg-go's own never syncs.
		if present, _ := iceio.LoadFS(context.Background(), nil, (&url.URL{Scheme: scheme, Path: "/"}).String()); present == (iceio.LocalFS{}) {
			iceio.Unregister(scheme)
			route(scheme, present)
		}
	}
})

// storageProperties spells the settings for iceberg-go's own S3 client. They reach no table.
func storageProperties(s storage.Config) map[string]string {
	properties := map[string]string{
		iceio.S3EndpointURL: s.Endpoint, iceio.S3Region: s.Region, iceio.S3AccessKeyID: s.AccessKeyID,
		iceio.S3SecretAccessKey: s.SecretAccessKey, iceio.S3SessionToken: s.SessionToken,
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties
}

func (f fileIO) Open(string) (iceio.File, error) { return nil, errors.ErrUnsupported }
func (f fileIO) Remove(name string) error        { return f.store.Delete(f.ctx, name) }

func (f fileIO) ReadFile(name string) ([]byte, error) { return object.Read(f.ctx, f.store, name) }

func (f fileIO) WriteFile(name string, data []byte) error {
	if f.swap != nil {
		f.swap.writes(name)
	}
	return refused(f.store.Put(f.ctx, name, data))
}

func (f fileIO) Create(name string) (iceio.FileWriter, error) {
	return &fileWriter{files: f, name: name}, nil
}

type fileWriter struct {
	bytes.Buffer
	files fileIO
	name  string
}

func (w *fileWriter) Close() error { return w.files.WriteFile(w.name, w.Bytes()) }
