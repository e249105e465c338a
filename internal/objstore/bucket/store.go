package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore/retry"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Store is a [storage.Store] on a Client.
type Store struct {
	client  Client
	service Service
	secrets []string
	timeout time.Duration
}

// New returns a store that sends its requests to a service through client.
func New(service Service, client Client, config storage.Config) storage.Store {
	return retry.New(&Store{
		client:  client,
		service: service,
		secrets: []string{config.SecretAccessKey, config.SessionToken},
		timeout: cmp.Or(config.Timeout, defaultTimeout),
	})
}

// Put writes an object in one request.
func (s *Store) Put(ctx context.Context, at string, data []byte) error {
	key, err := s.parseObject(at)
	if err != nil {
		return err
	}
	return s.send(ctx, "write", key, bytes.NewReader(data), int64(len(data)), func(body Body) error {
		return s.client.Put(ctx, key, body, Condition{})
	})
}

// send calls request with a fresh reader of the same bytes for each try.
func (s *Store) send(ctx context.Context, op string, key Key, data io.ReaderAt, size int64, request func(Body) error) error {
	hash := md5.New()
	if _, err := io.Copy(hash, io.NewSectionReader(data, 0, size)); err != nil {
		return s.describe(op, key, err)
	}
	sum := base64.StdEncoding.EncodeToString(hash.Sum(nil))
	return s.call(ctx, op, key, func() error {
		return request(Body{io.NewSectionReader(data, 0, size), sum})
	})
}

// List yields the objects below a folder, without the empty ones that some tools make for folders.
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return below(ctx, s, "list", folder, func(prefix Key, token string) ([]storage.Info, string, error) {
		page, next, err := s.client.List(ctx, prefix, token)
		for i, info := range page {
			page[i].Location = location.Folder(folder) + strings.TrimPrefix(info.Location, prefix.Name)
		}
		return slices.DeleteFunc(page, func(info storage.Info) bool { return strings.HasSuffix(info.Location, "/") }), next, err
	})
}

// below yields the pages of a folder's listing. The first has the zero token, as has the one after the last.
func below[T any, Token comparable](ctx context.Context, s *Store, op, folder string, fetch func(Key, Token) ([]T, Token, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var token, next, end Token
		prefix, err := s.parse(location.Folder(folder))
		for err == nil {
			var page []T
			err = s.call(ctx, op, prefix, func() (err error) {
				page, next, err = fetch(prefix, token)
				return err
			})
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			if token = next; err == nil && token == end {
				return
			}
		}
		yield(*new(T), err)
	}
}

// Delete removes objects, several at a time. It sends a request for each, because stores disagree
// on the checksum of a batch, and XML cannot spell every key.
func (s *Store) Delete(ctx context.Context, locations ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(64)
	for _, at := range locations {
		group.Go(func() error {
			key, err := s.parseObject(at)
			if err != nil {
				return err
			}
			return unlessMissing(s.call(ctx, "delete", key, func() error { return s.client.Delete(ctx, key) }))
		})
	}
	return group.Wait()
}

// Uploads yields the unfinished uploads below a folder. It asks for the whole bucket's, as MinIO
// takes a prefix for a complete key.
func (s *Store) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	return below(ctx, s, "list the uploads in", folder, func(prefix Key, after Upload) (own []storage.Upload, _ Upload, _ error) {
		page, next, err := s.client.Uploads(ctx, prefix.Bucket, after)
		for _, upload := range page {
			if name, ok := strings.CutPrefix(upload.Name, prefix.Name); ok {
				abort := func(ctx context.Context) error { return s.abort(ctx, upload) }
				own = append(own, storage.Upload{Location: location.Folder(folder) + name, Started: upload.Started, Abort: abort})
			}
		}
		return own, next, err
	})
}

func (s *Store) abort(ctx context.Context, upload Upload) error {
	return unlessMissing(s.call(ctx, "abort the upload of", upload.Key, func() error {
		return s.client.AbortUpload(ctx, upload)
	}))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
