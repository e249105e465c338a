package read

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/location"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// entry is one file of an input.
type entry struct {
	rows.File
	// name is what messages call it.
	name     string
	inFolder bool
	// partition is a folder such as day=01 that it was found in, below the path that the user gave.
	partition string
	// open is set if the bytes are not a store's. Once means that it works only once.
	open func() (io.ReadCloser, error)
	once bool
	// shift is added to the numbers of its lines below the header.
	shift int64
}

func entryOf(info storage.Info, inFolder bool) entry {
	return entry{name: info.Location, inFolder: inFolder,
		File: rows.File{Location: stores.Canonical(info.Location), Size: info.Size, Version: info.Version}}
}

var partitionFolder = regexp.MustCompile(`([^/=]+=[^/]*)/`)

// foundAt notes the path that led from a folder to the file.
func (e entry) foundAt(path string) entry {
	if found := partitionFolder.FindStringSubmatch(path); found != nil {
		e.partition = found[1]
	}
	return e
}

// expand returns the files that a path stands for. A file of that very name goes before a pattern.
func (u *setup) expand(ctx context.Context, path string) ([]entry, error) {
	isFolder := strings.HasSuffix(path, "/")
	if scheme, rest := location.Scheme(path); scheme == "s3" {
		isFolder = isFolder || !strings.Contains(rest, "/")
	} else if scheme == "file" {
		stat, err := os.Stat(rest)
		if isFolder = err == nil && stat.IsDir(); err == nil && !isFolder && !stat.Mode().IsRegular() {
			return []entry{pipeEntry(rest)}, nil
		}
	}
	if isFolder {
		return u.below(ctx, path, "")
	}
	e, err := u.single(ctx, path, false)
	if !errors.Is(err, fs.ErrNotExist) {
		return []entry{e}, err
	}
	if strings.ContainsAny(path, "*?[{") {
		return u.matching(ctx, path)
	}
	entries, err := u.below(ctx, path, "")
	if err == nil && len(entries) == 0 {
		err = errs.Validation("%s: there is no such file or folder", path)
	}
	return entries, err
}

func pipeEntry(path string) entry {
	return entry{name: path, File: rows.File{Location: path, Size: -1}, once: true,
		open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

func (u *setup) single(ctx context.Context, path string, inFolder bool) (entry, error) {
	object, err := u.store.Open(ctx, path)
	if err != nil {
		return entry{}, err
	}
	return entryOf(object.Info(), inFolder), object.Close()
}

func (u *setup) matching(ctx context.Context, path string) ([]entry, error) {
	scheme, rest := location.Scheme(path)
	folder, pattern := doublestar.SplitPattern(filepath.ToSlash(rest))
	if !doublestar.ValidatePattern(pattern) {
		return nil, errs.Validation("%s: there is no such file, and it is not a valid pattern", path)
	}
	if scheme != "file" {
		return u.below(ctx, scheme+"://"+folder, pattern)
	}
	// On a disk, only the folders that can match are read.
	matches, err := doublestar.Glob(os.DirFS(folder), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, err
	}
	slices.Sort(matches)
	var entries []entry
	for _, match := range slices.Compact(matches) {
		if isHidden(match, pattern) {
			continue
		}
		e, err := u.single(ctx, filepath.Join(folder, match), false)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e.foundAt(match))
	}
	return entries, nil
}

// below returns the files in a folder, at any depth, that match the pattern if there is one.
func (u *setup) below(ctx context.Context, folder, pattern string) (entries []entry, err error) {
	for info, err := range u.store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(info.Location, location.Folder(folder))
		if name != "" && !strings.HasSuffix(name, "/") && !isHidden(name, pattern) &&
			(pattern == "" || doublestar.MatchUnvalidated(pattern, name)) {
			entries = append(entries, entryOf(info, pattern == "").foundAt(name))
		}
	}
	return entries, nil
}

// isHidden reports whether a part of name starts as do markers, checksums, unfinished files and
// Excel's locks, unless a part of the pattern asks for that.
func isHidden(name, pattern string) bool {
	return slices.ContainsFunc([]string{"/.", "/_", "/~$"}, func(start string) bool {
		return strings.Contains("/"+name, start) && !strings.Contains("/"+pattern, start)
	})
}
