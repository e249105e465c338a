// Package local keeps objects as files on this machine's disk.
//
// A file gets its name only once it is whole and synced. Until then it is a hidden file in the same
// folder, which [storage.Store.List] leaves out and [storage.Store.Uploads] reports.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// store is a [storage.Store] for plain paths and file:// locations.
type store struct{ folders }

// New returns a store. It removes a folder that it leaves empty if it made that folder, or if the
// folder lies below one of roots.
func New(roots ...string) storage.Store {
	s := &store{folders: folders{made: map[string]bool{}}}
	for _, root := range roots {
		if path, err := pathOf(context.Background(), root); err == nil && root != "" {
			s.roots = append(s.roots, path)
		}
	}
	return s
}

// Put writes a whole file.
func (s *store) Put(ctx context.Context, location string, data []byte) error {
	w, err := s.Create(ctx, location)
	if err != nil {
		return err
	}
	if _, err = w.Write(data); err == nil {
		err = w.Close()
	}
	if err != nil {
		_ = w.Abort() // The first failure is the one to report.
	}
	return err
}

// Create starts a file, and makes the folders above it.
func (s *store) Create(ctx context.Context, location string) (storage.Writer, error) {
	path, err := pathOf(ctx, location)
	if err != nil {
		return nil, err
	}
	file, err := s.createPartial(filepath.Split(path))
	if err != nil {
		return nil, failure("create", location, err)
	}
	return &writer{ctx: ctx, folders: &s.folders, file: file, path: path}, nil
}

// Get reads a file from its start.
func (s *store) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	opened, err := s.Open(ctx, location)
	file, _ := opened.(io.ReadCloser)
	return file, err
}

// Delete removes files.
func (s *store) Delete(ctx context.Context, locations ...string) error {
	for _, location := range locations {
		path, err := pathOf(ctx, location)
		if err != nil {
			return err
		}
		if err := s.removeFile(path); err != nil {
			return failure("delete", location, err)
		}
	}
	return nil
}

type object struct {
	ctx  context.Context
	file *os.File
	info storage.Info
}

// Open gives random access to a file.
func (s *store) Open(ctx context.Context, location string) (storage.Object, error) {
	path, err := pathOf(ctx, location)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, failure("read", location, err)
	}
	stat, err := file.Stat()
	if err == nil && stat.IsDir() {
		err = fmt.Errorf("it is a folder: %w", fs.ErrNotExist)
	}
	if err != nil {
		_ = file.Close()
		return nil, failure("read", location, err)
	}
	return &object{ctx: ctx, file: file, info: infoOf(location, stat)}, nil
}

func (o *object) Read(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, errs.Typed(err)
	}
	return o.file.Read(p)
}

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, errs.Typed(err)
	}
	return o.file.ReadAt(p, offset)
}

func (o *object) Close() error       { return o.file.Close() }
func (o *object) Info() storage.Info { return o.info }

func infoOf(location string, stat fs.FileInfo) storage.Info {
	return storage.Info{
		Location: location,
		Size:     stat.Size(),
		Modified: stat.ModTime(),
		Version:  fmt.Sprintf("%x-%x", stat.ModTime().UnixNano(), stat.Size()),
	}
}

// pathOf returns the absolute path of a location, unless ctx has ended.
func pathOf(ctx context.Context, at string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", errs.Typed(err)
	}
	scheme, path := location.Scheme(at)
	if scheme != "file" {
		return "", errs.Config("%s is not on the local disk", errs.Quote(at))
	}
	return filepath.Abs(path)
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// failure names the location that the caller gave, in place of the hidden file that failed.
func failure(op, location string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	typed := errs.Typed(fmt.Errorf("cannot %s %s: %w", op, location, err))
	if errors.Is(err, syscall.ENOSPC) {
		typed.Hint = "Free some space on that disk, and try again."
	}
	return typed
}
