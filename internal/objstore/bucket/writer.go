package bucket

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/objstore/retry"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const (
	// minPartSize is the least that S3 takes.
	minPartSize = 5 << 20
	// partsInFlight is how far one writer may run ahead of the network.
	partsInFlight = 3
	// cleanUpTime bounds Abort, which cannot count on a context.
	cleanUpTime = 15 * time.Second
)

// partSize doubles every 2,000 parts, as an object may have only 10,000.
func partSize(sent int) int64 { return minPartSize << (sent / 2000) }

// Create starts an object. Full parts go out in the background, and an object smaller than one part
// is a single request at Close.
func (s *Store) Create(ctx context.Context, at string) (storage.Writer, error) {
	key, err := s.parseObject(at)
	if err != nil {
		return nil, err
	}
	w := &writer{store: s, upload: Upload{Key: key}, part: new(part)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.sending.SetLimit(partsInFlight)
	return w, nil
}

type writer struct {
	store *Store
	// ctx ends with the first failure, which is its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc

	upload  Upload
	part    *part
	sending errgroup.Group
	etags   []*string
	size    int64
	done    bool
}

func (w *writer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && w.ctx.Err() == nil; {
		room := partSize(len(w.etags)) - w.part.size
		if room == 0 {
			w.sendPart()
			continue
		}
		n := min(room, int64(len(rest)))
		if err := w.part.write(rest[:n]); err != nil {
			w.cancel(w.store.describe("buffer", w.upload.Key, err))
		}
		rest, w.size = rest[n:], w.size+n
	}
	if err := w.err(); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *writer) err() error {
	err := context.Cause(w.ctx)
	if err != nil && errors.Is(err, w.ctx.Err()) {
		return w.store.describe("write", w.upload.Key, w.ctx.Err())
	}
	return err
}

func (w *writer) sendPart() {
	s := w.store
	if w.upload.ID == "" {
		if err := s.call(w.ctx, "write", w.upload.Key, func() (err error) {
			w.upload.ID, err = s.client.StartUpload(w.ctx, w.upload.Key)
			return err
		}); err != nil {
			w.cancel(err)
			return
		}
	}
	full, etag := w.part, new(string)
	w.part, w.etags = new(part), append(w.etags, etag)
	number := len(w.etags)
	w.sending.Go(func() error {
		defer full.release()
		err := s.send(w.ctx, "write", w.upload.Key, full, full.size, func(body Body) (err error) {
			*etag, err = s.client.PutPart(w.ctx, w.upload, number, body)
			return err
		})
		if err != nil {
			w.cancel(err)
		}
		return err
	})
}

func (w *writer) Close() error {
	if w.done {
		return nil
	}
	err := w.err()
	if err == nil {
		err = w.finish()
	}
	w.done = err == nil
	w.stop(err)
	return err
}

func (w *writer) finish() error {
	s, key := w.store, w.upload.Key
	if w.upload.ID == "" {
		return s.send(w.ctx, "write", key, w.part, w.part.size, func(body Body) error { return s.client.Put(w.ctx, key, body, Condition{}) })
	}
	w.sendPart()
	if w.sending.Wait() != nil {
		return w.err()
	}
	etags := make([]string, len(w.etags))
	for i, etag := range w.etags {
		etags[i] = *etag
	}
	tries := 0
	err := s.call(w.ctx, "write", key, func() error {
		tries++
		return s.client.CompleteUpload(w.ctx, w.upload, etags)
	})
	if tries > 1 && errors.Is(err, fs.ErrNotExist) {
		// The upload is gone if an earlier try completed it and its reply was lost.
		if object, openErr := retry.New(s).Open(w.ctx, s.locate(key)); openErr == nil && object.Info().Size == w.size {
			return nil
		}
	}
	return err
}

// stop ends the background requests and frees the buffers. Later writes fail with cause.
func (w *writer) stop(cause error) {
	if cause == nil {
		cause = w.store.describe("write", w.upload.Key, fs.ErrClosed)
	}
	w.cancel(cause)
	_ = w.sending.Wait() // A failure is already the context's cause.
	w.part.release()
}

// Abort deletes no object: after a failed Close, the one that is there may be the user's earlier one.
func (w *writer) Abort() error {
	if w.done {
		return nil
	}
	w.stop(nil)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), min(cleanUpTime, retry.MaxStalls*w.store.timeout))
	defer cancel()
	if w.upload.ID == "" {
		return nil
	}
	return w.store.abort(ctx, w.upload)
}
