package local

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// List yields the files below a folder. It follows symbolic links to files, but not to folders.
func (s *store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		walk(ctx, folder, func(info storage.Info, err error) bool {
			return err == nil && isPartial(path.Base(info.Location)) || yield(info, err)
		})
	}
}

// Uploads yields the hidden files that writers are writing or have abandoned. Each has its own
// location, and counts as started when it was last written to.
func (s *store) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	return func(yield func(storage.Upload, error) bool) {
		walk(ctx, folder, func(info storage.Info, err error) bool {
			if err != nil {
				return yield(storage.Upload{}, err)
			}
			abort := func(ctx context.Context) error { return s.Delete(ctx, info.Location) }
			return !isPartial(path.Base(info.Location)) ||
				yield(storage.Upload{Location: info.Location, Started: info.Modified, Abort: abort}, nil)
		})
	}
}

// walk visits files in the order of their locations, and reports whether it got to the end.
func walk(ctx context.Context, folder string, visit func(storage.Info, error) bool) bool {
	dir, err := pathOf(ctx, folder)
	if err != nil {
		visit(storage.Info{}, err)
		return false
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !missing(err) {
		visit(storage.Info{}, failure("list", folder, err))
		return false
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(keyOf(a), keyOf(b)) })
	for _, entry := range entries {
		at := location.Folder(folder) + entry.Name()
		if entry.IsDir() {
			if !walk(ctx, at, visit) {
				return false
			}
			continue
		}
		stat, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil && !missing(err) {
			visit(storage.Info{}, failure("list", at, err))
			return false
		}
		if err == nil && stat.Mode().IsRegular() && !visit(infoOf(at, stat), nil) {
			return false
		}
	}
	return true
}

// keyOf puts a folder where its files sort: "a.csv" comes before "a/b.csv".
func keyOf(entry fs.DirEntry) string {
	if entry.IsDir() {
		return entry.Name() + "/"
	}
	return entry.Name()
}
