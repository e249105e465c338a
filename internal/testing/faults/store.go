package faults

import (
	"context"
	"io"
	"iter"
	"strings"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Around runs one call, or does something else in its place. Injector.Call is one.
type Around func(op string, do func() error) error

// Answer sends a call that has a result through call.
func Answer[T any](call Around, op string, do func() (T, error)) (T, error) {
	var value, none T
	if err := call(op, func() (err error) { value, err = do(); return err }); err != nil {
		return none, err
	}
	return value, nil
}

// Store returns store with its calls, and the ends of its writers, going through call.
func Store(store storage.Store, call Around) storage.Store {
	if conditional, ok := store.(storage.Conditional); ok {
		return interceptedConditional{interceptedStore{store, call}, conditional}
	}
	return interceptedStore{store, call}
}

type interceptedConditional struct {
	interceptedStore
	inner storage.Conditional
}

func (s interceptedConditional) Read(ctx context.Context, location string) (data []byte, version string, err error) {
	data, err = Answer(s.call, "read", func() (data []byte, err error) {
		data, version, err = s.inner.Read(ctx, location)
		return data, err
	})
	return data, version, err
}

// PutIf is named after its file, as each is another step of a commit.
func (s interceptedConditional) PutIf(ctx context.Context, location string, data []byte, version string) error {
	op := "probe"
	if strings.HasSuffix(location, ".metadata.json") {
		op = "put version"
	} else if strings.HasSuffix(location, ".text") {
		op = "put hint"
	}
	return s.call(op, func() error { return s.inner.PutIf(ctx, location, data, version) })
}

func (s interceptedConditional) Folders(ctx context.Context, folder string) ([]string, error) {
	return Answer(s.call, "folders", func() ([]string, error) { return s.inner.Folders(ctx, folder) })
}

type interceptedStore struct {
	storage.Store
	call Around
}

func (s interceptedStore) Put(ctx context.Context, location string, data []byte) error {
	return s.call("put", func() error { return s.Store.Put(ctx, location, data) })
}

func (s interceptedStore) Delete(ctx context.Context, locations ...string) error {
	return s.call("delete", func() error { return s.Store.Delete(ctx, locations...) })
}

func (s interceptedStore) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	return Answer(s.call, "get", func() (io.ReadCloser, error) { return s.Store.Get(ctx, location) })
}

func (s interceptedStore) Open(ctx context.Context, location string) (storage.Object, error) {
	return Answer(s.call, "open", func() (storage.Object, error) { return s.Store.Open(ctx, location) })
}

func (s interceptedStore) Create(ctx context.Context, location string) (storage.Writer, error) {
	return Answer(s.call, "create", func() (storage.Writer, error) {
		w, err := s.Store.Create(ctx, location)
		return interceptedWriter{w, s.call}, err
	})
}

func (s interceptedStore) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	if err := s.call("list", func() error { return nil }); err != nil {
		return func(yield func(storage.Info, error) bool) { yield(storage.Info{}, err) }
	}
	return s.Store.List(ctx, folder)
}

type interceptedWriter struct {
	storage.Writer
	call Around
}

func (w interceptedWriter) Close() error { return w.call("close", w.Writer.Close) }
func (w interceptedWriter) Abort() error { return w.call("abort", w.Writer.Abort) }
