package local

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const (
	partialPrefix = ".lakeql-"
	partialSuffix = ".partial"
)

func isPartial(name string) bool {
	return strings.HasPrefix(name, partialPrefix) && strings.HasSuffix(name, partialSuffix)
}

// folders makes folders when a file needs them and removes them with their last file, so that the
// disk behaves as an object store does.
type folders struct {
	roots []string

	mu sync.Mutex
	// made has the folders that this store made, and whether each one's own entry is synced.
	made map[string]bool
}

// createPartial makes a hidden file in dir, whose name shows what it is to become. Another writer may
// remove the folder while it is still empty, and it is then made again.
func (f *folders) createPartial(dir, name string) (file *os.File, err error) {
	const longest = 150 // bytes, which leaves room for the rest of a file's name
	dir = filepath.Clean(dir)
	name = strings.ToValidUTF8(name[:min(len(name), longest)], "")
	path := filepath.Join(dir, partialPrefix+rand.Text()+"-"+name+partialSuffix)
	for range 100 {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err = f.make(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if file == nil {
		f.prune(dir)
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return file, nil
}

func (f *folders) make(dir string) error {
	err := f.makeOne(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = f.make(parent); err == nil {
			err = f.makeOne(dir)
		}
	}
	return err
}

func (f *folders) makeOne(dir string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := os.Mkdir(dir, 0o777)
	if err == nil {
		f.made[dir] = false
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// sync makes the entries of dir durable, and the entry of each new folder on the way to it.
func (f *folders) sync(dir string) error {
	if err := syncFolder(dir); err != nil {
		return err
	}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		f.mu.Lock()
		synced, made := f.made[dir]
		f.mu.Unlock()
		if !made || synced {
			continue
		}
		if err := syncFolder(parent); err != nil {
			return err
		}
		f.mu.Lock()
		f.made[dir] = true
		f.mu.Unlock()
	}
	return nil
}

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a folder; NTFS journals its entries.
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	err = folder.Sync()
	// Some network file systems have no way to sync a folder.
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, folder.Close())
}

// removeFile removes a file if it is there, and the folders that it leaves empty.
func (f *folders) removeFile(path string) error {
	if err := os.Remove(path); err != nil && !missing(err) {
		return err
	}
	f.prune(filepath.Dir(path))
	return nil
}

func (f *folders) prune(dir string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// Rmdir, unlike os.Remove, leaves a symbolic link to a folder alone.
		if _, err := os.Lstat(dir); err == nil && (!f.owns(dir) || syscall.Rmdir(dir) != nil) {
			return
		}
		delete(f.made, dir)
	}
}

func (f *folders) owns(dir string) bool {
	_, made := f.made[dir]
	return made || slices.ContainsFunc(f.roots, func(root string) bool {
		return strings.HasPrefix(dir, root+string(filepath.Separator))
	})
}
