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
	secrets []string
	timeout time.Duration
}

// New returns a store that sends its requests through client.
func New(client Client, config storage.Config) storage.Store {
	return retry.New(&Store{
		client:  client,
		secrets: []string{config.SecretAccessKey, config.SessionToken},
		timeout: cmp.Or(config.Timeout, defaultTimeout),
	})
}

// Put writes an object in one request.
func (s *Store) Put(ctx context.Context, at string, data []byte) error {
	key, err := parseObject(at)
	if err != nil {
		return err
	}
	return s.send(ctx, key, bytes.NewReader(data), int64(len(data)), func(body Body) error {
		return s.client.Put(ctx, key, body)
	})
}

// send calls request with a fresh reader of the same bytes for each try.
func (s *Store) send(ctx context.Context, key Key, data io.ReaderAt, size int64, request func(Body) error) error {
	hash := md5.New()
	if _, err := io.Copy(hash, io.NewSectionReader(data, 0, size)); err != nil {
		return describe("write", key, err)
	}
	sum := base64.StdEncoding.EncodeToString(hash.Sum(nil))
	return s.call(ctx, "write", key, func() error {
		return request(Body{io.NewSectionReader(data, 0, size), sum})
	})
}

// List yields the objects below a folder, without the empty ones that some tools make for folders.
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	folder = location.Folder(folder)
	return func(yield func(storage.Info, error) bool) {
		prefix, err := parse(folder)
		for token := ""; err == nil; {
			var page []storage.Info
			var next string
			err = s.call(ctx, "list", prefix, func() (err error) {
				page, next, err = s.client.List(ctx, prefix, token)
				return err
			})
			for _, info := range page {
				info.Location = folder + strings.TrimPrefix(info.Location, prefix.Name)
				if !strings.HasSuffix(info.Location, "/") && !yield(info, nil) {
					return
				}
			}
			if token = next; err == nil && token == "" {
				return
			}
		}
		yield(storage.Info{}, err)
	}
}

// Delete removes objects, several at a time. It sends a request for each, because stores disagree
// on the checksum of a batch, and XML cannot spell every key.
func (s *Store) Delete(ctx context.Context, locations ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, at := range locations {
		group.Go(func() error {
			key, err := parseObject(at)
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
	folder = location.Folder(folder)
	return func(yield func(storage.Upload, error) bool) {
		prefix, err := parse(folder)
		for next := (&Upload{Key: Key{Bucket: prefix.Bucket}}); err == nil && next != nil; {
			var page []Upload
			after := *next
			err = s.call(ctx, "list the uploads in", prefix, func() (err error) {
				page, next, err = s.client.Uploads(ctx, after)
				return err
			})
			for _, upload := range page {
				name, below := strings.CutPrefix(upload.Name, prefix.Name)
				abort := func(ctx context.Context) error { return s.abort(ctx, upload) }
				if below && !yield(storage.Upload{Location: folder + name, Started: upload.Started, Abort: abort}, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(storage.Upload{}, err)
		}
	}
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
