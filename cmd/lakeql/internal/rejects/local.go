package rejects

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// localFile needs no lock: a load writes only to a file that it has created itself, and goes on
// writing to it if another load renames it.
type localFile struct {
	path string
	// device marks what is written to as it is, such as /dev/stderr or a named pipe.
	device bool
	moved  func(to string)
}

func newLocalFile(path string, moved func(string)) *localFile {
	if stat, err := os.Stat(path); err == nil && !stat.IsDir() {
		stdout, _ := os.Stdout.Stat()
		stderr, _ := os.Stderr.Stat()
		if !stat.Mode().IsRegular() || os.SameFile(stat, stdout) || os.SameFile(stat, stderr) {
			return &localFile{path: path, device: true}
		}
	}
	return &localFile{path: linkTarget(path), moved: moved}
}

// linkTarget follows links, also to a file that does not exist yet.
func linkTarget(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return path
}

func (l *localFile) check() (taken bool, err error) {
	if l.device {
		return false, nil
	}
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, errs.Config("--rejects: %w", err)
	}
	defer file.Close()
	if stat, err := file.Stat(); err == nil && stat.IsDir() {
		return false, errs.Config("--rejects %s is a folder; name a file", l.path)
	}
	return checkContent(l.path, file)
}

func (l *localFile) moveAside() error {
	to := beside(l.path, time.Now().UTC().Format("20060102T150405Z-")+strings.ToLower(rand.Text()[:8]))
	err := os.Rename(l.path, to)
	if errors.Is(err, fs.ErrNotExist) { // another load has moved it
		return nil
	}
	if err == nil {
		l.moved(to)
	}
	return err
}

func (l *localFile) create() (*os.File, error) {
	if l.device {
		return os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o777); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		if _, err := l.check(); err != nil {
			return nil, err
		}
		// An empty file moves too: another load may have just created it.
		if err := l.moveAside(); err != nil {
			return nil, err
		}
	}
}

func (l *localFile) save(file *os.File) error {
	if l.device {
		return nil
	}
	return file.Sync()
}
