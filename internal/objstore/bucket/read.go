package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// Get reads an object from its start.
func (s *Store) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	body, _, err := s.GetFrom(ctx, at, 0, "")
	return body, err
}

// GetFrom implements retry.Resumer.
func (s *Store) GetFrom(ctx context.Context, at string, offset int64, version string) (io.ReadCloser, string, error) {
	key, err := s.parseObject(at)
	if err != nil {
		return nil, "", err
	}
	var byteRange string
	if offset > 0 {
		byteRange = fmt.Sprintf("bytes=%d-", offset)
	}
	body, version, err := s.get(ctx, key, byteRange, version)
	return body, version, s.failure(ctx, "read", key, broken(err))
}

// get never joins the bytes of two versions of an object.
func (s *Store) get(ctx context.Context, key Key, byteRange, version string) (io.ReadCloser, string, error) {
	body, found, err := s.client.Get(ctx, key, byteRange)
	if err == nil && version != "" && found != version {
		_ = body.Close()
		return nil, "", errors.New("it was replaced while it was being read")
	}
	return body, found, err
}

// broken keeps a connection that closed before its response from passing for the object's end.
func broken(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Open gives random access to an object, with a request for each read.
func (s *Store) Open(ctx context.Context, at string) (storage.Object, error) {
	key, err := s.parseObject(at)
	if err != nil {
		return nil, err
	}
	info, err := s.client.Head(ctx, key)
	if err != nil {
		return nil, s.failure(ctx, "read", key, s.explain(ctx, key, err))
	}
	info.Location = at
	return &object{ctx: ctx, store: s, key: key, info: info}, nil
}

// explain asks again after a refusal of HEAD, which has no body to tell an expired token from a bad
// request, or a busy store from a broken one.
func (s *Store) explain(ctx context.Context, key Key, err error) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || !slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusServiceUnavailable}, refusal.Status) {
		return err
	}
	body, _, again := s.client.Get(ctx, key, "bytes=0-0")
	if again == nil {
		_ = body.Close()
	}
	if reason, ok := errors.AsType[*Refusal](again); ok && reason.Status == refusal.Status {
		return again
	}
	return err
}

type object struct {
	ctx   context.Context
	store *Store
	key   Key
	info  storage.Info
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, o.store.describe("read", o.key, fs.ErrInvalid)
	}
	n := max(0, min(int64(len(p)), o.info.Size-offset))
	if n > 0 {
		body, _, err := o.store.get(o.ctx, o.key, fmt.Sprintf("bytes=%d-%d", offset, offset+n-1), o.info.Version)
		if err == nil {
			_, err = io.ReadFull(body, p[:n])
			_ = body.Close()
		}
		if err != nil {
			return 0, o.store.failure(o.ctx, "read", o.key, broken(err))
		}
	}
	if n < int64(len(p)) {
		return int(n), io.EOF
	}
	return int(n), nil
}

func (o *object) Info() storage.Info { return o.info }
func (o *object) Close() error       { return nil }
