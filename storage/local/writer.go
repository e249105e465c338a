package local

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
)

type writer struct {
	ctx     context.Context
	folders *folders
	file    *os.File
	path    string
	err     error // sticks, so that a file with a hole never gets its name
	named   bool
	done    bool
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		w.err = w.ctx.Err()
	}
	if w.err == nil {
		n, w.err = w.file.Write(p)
	}
	if w.err != nil {
		return n, failure("write", w.path, w.err)
	}
	return n, nil
}

func (w *writer) Close() error {
	if w.done {
		return nil
	}
	if w.err == nil {
		w.err = w.finish()
	}
	if w.err != nil {
		return failure("write", w.path, w.err)
	}
	w.done = true
	return nil
}

func (w *writer) finish() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	if err := os.Rename(w.file.Name(), w.path); err != nil {
		return err
	}
	w.named = true
	return w.folders.sync(filepath.Dir(w.path))
}

func (w *writer) Abort() error {
	if w.done {
		return nil
	}
	w.err = fs.ErrClosed
	_ = w.file.Close() // It may be closed already, and its bytes no longer matter.
	path := w.file.Name()
	if w.named {
		path, w.named = w.path, false
	}
	if err := w.folders.removeFile(path); err != nil {
		return failure("remove the unfinished", w.path, err)
	}
	return nil
}
