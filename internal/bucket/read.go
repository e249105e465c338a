package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/lakeqlgo/lakeql-go/storage"
)

var errChanged = errors.New("it was replaced while it was being read")

// Get reads an object from its start, and goes on from the same byte if the connection breaks.
func (s *Store) Get(ctx context.Context, at string) (io.ReadCloser, error) {
	key, err := parseObject(at)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, store: s, key: key}
	if err := s.call(ctx, "read", key, func() (err error) {
		r.body, r.version, err = s.client.Get(ctx, key, "")
		return err
	}); err != nil {
		return nil, err
	}
	return r, nil
}

// Open gives random access to an object, with a request for each read.
func (s *Store) Open(ctx context.Context, at string) (storage.Object, error) {
	key, err := parseObject(at)
	if err != nil {
		return nil, err
	}
	info, err := s.head(ctx, key)
	if err != nil {
		return nil, err
	}
	info.Location = at
	return &object{ctx: ctx, store: s, key: key, info: info}, nil
}

func (s *Store) head(ctx context.Context, key Key) (info storage.Info, err error) {
	err = s.call(ctx, "read", key, func() (err error) {
		info, err = s.client.Head(ctx, key)
		return err
	})
	return info, err
}

// getVersion never joins the bytes of two versions of an object.
func (s *Store) getVersion(ctx context.Context, key Key, byteRange, version string) (io.ReadCloser, error) {
	body, found, err := s.client.Get(ctx, key, byteRange)
	if err == nil && found != version {
		_ = body.Close()
		return nil, errChanged
	}
	return body, err
}

type reader struct {
	ctx     context.Context
	store   *Store
	key     Key
	version string
	body    io.ReadCloser // nil once it has broken
	offset  int64
}

func (r *reader) Read(p []byte) (n int, err error) {
	if n, err = r.read(p); n > 0 || err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	var end error
	err = r.store.call(r.ctx, "read", r.key, func() (err error) {
		if n, err = r.read(p); errors.Is(err, io.EOF) {
			end, err = io.EOF, nil
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, end
}

// read returns bytes or a failure, never both.
func (r *reader) read(p []byte) (n int, err error) {
	if r.body == nil {
		if r.body, err = r.store.getVersion(r.ctx, r.key, fmt.Sprintf("bytes=%d-", r.offset), r.version); err != nil {
			r.body = nil
			return 0, broken(err)
		}
	}
	n, err = r.body.Read(p)
	r.offset += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	_ = r.Close()
	if n > 0 {
		return n, nil
	}
	return 0, err
}

// broken keeps a connection that closed before its response from passing for the object's end.
func broken(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *reader) Close() error {
	body := r.body
	if r.body = nil; body == nil {
		return nil
	}
	return body.Close()
}

type object struct {
	ctx   context.Context
	store *Store
	key   Key
	info  storage.Info
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, describe("read", o.key, fs.ErrInvalid)
	}
	n := max(0, min(int64(len(p)), o.info.Size-offset))
	if n > 0 {
		if err := o.store.call(o.ctx, "read", o.key, func() error { return o.fill(p[:n], offset) }); err != nil {
			return 0, err
		}
	}
	if n < int64(len(p)) {
		return int(n), io.EOF
	}
	return int(n), nil
}

func (o *object) fill(p []byte, offset int64) error {
	byteRange := fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
	body, err := o.store.getVersion(o.ctx, o.key, byteRange, o.info.Version)
	if err == nil {
		_, err = io.ReadFull(body, p)
		_ = body.Close()
	}
	return broken(err)
}

func (o *object) Info() storage.Info { return o.info }
func (o *object) Close() error       { return nil }
