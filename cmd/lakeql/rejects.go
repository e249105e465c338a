package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lakeqlgo/lakeql-go/internal/location"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// rejectsFile is where --rejects points. It is opened by its first line, so that a retry or a clean
// load leaves the rejects of an earlier run alone.
type rejectsFile struct {
	ctx      context.Context
	location string
	storage  storage.Config

	// file is the file itself, or for S3 a temporary one that Flush uploads.
	file    *os.File
	buffer  *bufio.Writer
	pending bool
}

// checkRejects refuses to write the rejects over an input.
func checkRejects(rejects string, inputs []string) error {
	if rejects == "" {
		return nil
	}
	existing, _ := os.Stat(rejects)
	if existing != nil && existing.IsDir() {
		return fmt.Errorf("--rejects %s is a folder; name a file", rejects)
	}
	for _, input := range inputs {
		stat, _ := os.Stat(input)
		if input == "-" {
			stat, _ = os.Stdin.Stat()
		}
		if stores.Same(rejects, input) || os.SameFile(existing, stat) && stat.Mode().IsRegular() {
			return fmt.Errorf("--rejects would overwrite the input %s", input)
		}
	}
	return nil
}

func (r *rejectsFile) Write(p []byte) (int, error) {
	if r.file == nil {
		if err := r.open(); err != nil {
			return 0, err
		}
		r.buffer = bufio.NewWriter(r.file)
	}
	r.pending = true
	return r.buffer.Write(p)
}

func (r *rejectsFile) open() (err error) {
	if !stores.IsLocal(r.location) {
		r.file, err = os.CreateTemp("", "lakeql-rejects-*")
		return err
	}
	_, path := location.Scheme(r.location)
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	}
	return err
}

// Flush makes the lines so far durable. A load calls it before it commits.
func (r *rejectsFile) Flush() error {
	if !r.pending {
		return nil
	}
	r.pending = false
	if err := r.buffer.Flush(); err != nil {
		return err
	}
	stat, err := r.file.Stat()
	switch {
	case err != nil || !stat.Mode().IsRegular():
		return err
	case stores.IsLocal(r.location):
		return r.file.Sync()
	}
	return r.upload(stat.Size())
}

func (r *rejectsFile) upload(size int64) error {
	store, err := stores.New(r.storage)
	if err != nil {
		return err
	}
	object, err := store.Create(r.ctx, r.location)
	if err != nil {
		return err
	}
	if _, err = io.Copy(object, io.NewSectionReader(r.file, 0, size)); err == nil {
		err = object.Close()
	}
	if err != nil {
		_ = object.Abort() // The first failure is the one to report.
	}
	return err
}

// close returns the location if any row went there. Only a failed load has lines left to flush.
func (r *rejectsFile) close() string {
	if r.file == nil {
		return ""
	}
	if err := r.Flush(); err != nil {
		notify("cannot write the rejects: " + err.Error())
	}
	_ = r.file.Close()
	if !stores.IsLocal(r.location) {
		_ = os.Remove(r.file.Name())
	}
	return r.location
}
