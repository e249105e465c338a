package sftp

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/pkg/sftp"

	"github.com/lakeqlgo/lakeql-go/storage"
)

// A file is hidden until it is whole.
const (
	partialPrefix = ".lakeql-"
	partialSuffix = ".partial"
)

func isPartial(at string) bool {
	return strings.HasPrefix(path.Base(at), partialPrefix) && strings.HasSuffix(at, partialSuffix)
}

type writer struct {
	remote
	ctx     context.Context
	conn    *connection
	file    *sftp.File
	partial string
	buffer  *bufio.Writer
	err     error // sticks, so that a file with a hole never gets its name
	// released means that the file is closed, and done that it has its name.
	released, done bool
}

// Create starts a file, and makes the folders above it.
func (s *store) Create(ctx context.Context, at string) (storage.Writer, error) {
	r, err := s.parse(at)
	if err != nil {
		return nil, err
	}
	w := &writer{remote: r, ctx: ctx, partial: path.Join(path.Dir(r.path), partialPrefix+rand.Text()+partialSuffix)}
	w.conn, err = r.server.acquire(ctx)
	if err != nil {
		return nil, r.failure("create", err)
	}
	if err := w.conn.watch(ctx, w.create); err != nil {
		w.conn.release()
		return nil, r.failure("create", err)
	}
	w.buffer = bufio.NewWriterSize(sender{w}, window)
	return w, nil
}

func (w *writer) create() (err error) {
	if err := w.conn.MkdirAll(path.Dir(w.path)); err != nil {
		return err
	}
	w.file, err = w.conn.OpenFile(w.partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	// A file that is replaced stays as private as it was, where the server has modes.
	if old, err := w.conn.Stat(w.path); err == nil && old.Mode().IsRegular() {
		_ = w.file.Chmod(old.Mode().Perm())
	}
	return nil
}

type sender struct{ w *writer }

func (s sender) Write(p []byte) (n int, err error) {
	err = s.w.conn.watch(s.w.ctx, func() (err error) {
		n, err = s.w.file.Write(p)
		return err
	})
	return n, err
}

func (w *writer) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.buffer.Write(p)
	}
	return n, w.failure("write", w.err)
}

func (w *writer) Close() error {
	if w.done {
		return nil
	}
	if w.err == nil {
		w.err = w.buffer.Flush()
	}
	if w.err == nil {
		w.err = w.conn.watch(w.ctx, w.finish)
	}
	w.release()
	if w.err != nil {
		return w.failure("write", w.err)
	}
	w.done, w.err = true, fs.ErrClosed
	return nil
}

// finish never removes a file to make room: a server that cannot replace one in a single step refuses.
func (w *writer) finish() error {
	if _, syncs := w.conn.HasExtension("fsync@openssh.com"); syncs {
		if err := w.file.Sync(); err != nil {
			return err
		}
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	if _, replaces := w.conn.HasExtension("posix-rename@openssh.com"); replaces {
		return w.conn.PosixRename(w.partial, w.path)
	}
	return w.conn.Rename(w.partial, w.path)
}

func (w *writer) release() {
	if w.released {
		return
	}
	w.released = true
	_ = w.conn.watch(context.WithoutCancel(w.ctx), w.file.Close) // It may be closed already.
	w.conn.release()
}

func (w *writer) Abort() error {
	if w.done {
		return nil
	}
	w.err = fs.ErrClosed
	w.release()
	err := w.do(context.WithoutCancel(w.ctx), "remove the unfinished", func(c *sftp.Client) error { return c.Remove(w.partial) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
