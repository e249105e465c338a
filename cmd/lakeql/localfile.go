package main

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
)

// localFile is a storage.Writer for a name that the user chose. Unlike a table's files, it may be written
// twice at once, and may replace a file whose permissions must stay.
type localFile struct {
	*os.File
	path string
}

func createLocal(path string) (*localFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	mode := os.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	// Loads of a folder pass over hidden files.
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".lakeql-"+rand.Text()+".partial"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return &localFile{file, path}, err
}

func (f *localFile) Close() error {
	if err := cmp.Or(f.Sync(), f.File.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), f.path)
}

func (f *localFile) Abort() error {
	_ = f.File.Close() // it may be closed already
	return os.RemoveAll(f.Name())
}
