package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// entry is one file of an input.
type entry struct {
	rows.File
	// name is its path as the user would give it, and what messages call it.
	name      string
	modified  time.Time
	constants constants
	// from is the position of the path that led to it. That is its own name, a folder or a pattern.
	from            int
	named, inFolder bool
	// doubtful means that its name may stand for "not data", and that the user did not spell it.
	doubtful bool
	// linked means that a symbolic link below that path led to it. Aliases are the locations of its hard links.
	linked  bool
	inode   inode
	aliases []string

	// open is set if the bytes are not a store's. Once means that it works only once, and pipe that
	// the writer may die unseen.
	open       func() (io.ReadCloser, error)
	once, pipe bool
	// shift is added to the numbers of its lines below the header.
	shift int64
	// piece means that rows of its stream may come before and after it.
	piece bool
	// member means that it is in an archive.
	member bool
	// skip is how many bytes of its text an earlier load took.
	skip int64
	// asListed means that a local file is read only as far as it went when it was listed.
	asListed bool
}

func entryOf(info storage.Info) entry {
	return entry{name: info.Location, modified: info.Modified,
		File: rows.File{Location: objstore.Canonical(info.Location), Size: info.Size, Version: info.Version}}
}

// lister finds the files of an input.
type lister struct {
	*setup
	links  links
	tables tables
	// own holds the destination's folders, without links.
	own []string
	// vacant holds the paths on S3 that have no object at all.
	vacant []string
	// loaded holds the archives that need not be opened, by location and version.
	loaded         map[[2]string]bool
	skippedArchive bool
}

func (u *setup) newLister(own []string) *lister {
	l := &lister{setup: u, links: links{}, tables: tables{store: u.store, formats: map[string]string{}, searched: map[string]bool{}}}
	for _, folder := range own {
		l.own = append(l.own, l.links.resolve(objstore.Canonical(folder)))
	}
	return l
}

// list returns each real file of the paths once. If needed is set, each path must stand for some.
func (l *lister) list(ctx context.Context, paths []string, needed bool) (all []entry, err error) {
	if len(paths) == 0 {
		return nil, errs.Config("the input names no file")
	}
	heads := l.headAll(ctx, paths)
	for i, path := range paths {
		entries, err := l.expand(ctx, path, heads[i])
		if err != nil {
			return nil, err
		}
		entries, err = l.unpack(ctx, entries)
		if err != nil {
			return nil, err
		}
		if needed && len(entries) == 0 {
			return nil, noFile(path)
		}
		for _, e := range entries {
			e.from = i
			e.constants, err = folderValues(e.name, e.member)
			if err != nil {
				return nil, err
			}
			all = append(all, e)
		}
	}
	// A shell may have expanded a pattern that reaches into the lake.
	all = slices.DeleteFunc(all, func(e entry) bool { return e.named && l.isOwn(e.Location) && mayBeInTable(e.Location) })
	if needed && len(all) == 0 {
		return nil, noFile(paths[0])
	}
	all, err = distinct(all)
	if err != nil {
		return nil, err
	}
	return all, l.tables.refuse(ctx, all)
}

func noFile(path string) error {
	return errs.Hint(errs.Validation("%s: no file to load is there", path),
		"Hidden and temporary files, markers such as _SUCCESS, and the lake's own files are left out.")
}

func (l *lister) isOwn(at string) bool {
	return slices.ContainsFunc(l.own, func(own string) bool { return at == own || strings.HasPrefix(at, location.Folder(own)) })
}

// headAll returns for each path what describes the object of that name. It asks for remote ones many at once.
func (l *lister) headAll(ctx context.Context, paths []string) []func() (storage.Info, error) {
	heads := make([]func() (storage.Info, error), len(paths))
	var asking errgroup.Group
	asking.SetLimit(mostOpenFiles)
	var failed atomic.Bool
	for i, path := range paths {
		heads[i] = sync.OnceValues(func() (storage.Info, error) {
			object, err := l.store.Open(ctx, path)
			if err != nil {
				return storage.Info{}, err
			}
			return object.Info(), object.Close()
		})
		if !objstore.IsLocal(path) && !isRemoteFolder(path) && !failed.Load() {
			asking.Go(func() error {
				if _, err := heads[i](); err != nil && !errors.Is(err, fs.ErrNotExist) {
					failed.Store(true)
				}
				return nil
			})
		}
	}
	_ = asking.Wait() // each head tells its own error
	return heads
}

func isRemoteFolder(path string) bool {
	scheme, rest := location.Scheme(path)
	return scheme != "file" && (strings.HasSuffix(rest, "/") || !strings.Contains(rest, "/"))
}

// expand returns the files that a path stands for. A file of that very name goes before a pattern.
func (l *lister) expand(ctx context.Context, path string, head func() (storage.Info, error)) ([]entry, error) {
	if path == "" {
		return nil, errs.Config("the name of an input file is empty")
	}
	isFolder := isRemoteFolder(path)
	if scheme, rest := location.Scheme(path); scheme == "file" {
		stat, err := os.Stat(rest)
		switch {
		case err != nil:
		case stat.IsDir():
			isFolder = true
		case stat.Mode().IsRegular():
			e := localEntry(path, l.links.resolve(objstore.Canonical(rest)), stat)
			e.named = true
			return []entry{e}, nil
		default:
			return []entry{pipeEntry(rest, stat)}, nil
		}
	}
	if isFolder {
		return l.below(ctx, path, "")
	}
	info, err := head()
	if err == nil {
		e := entryOf(info)
		e.named = true
		return []entry{e}, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if strings.ContainsAny(path, "*?[{") {
		return l.matching(ctx, path)
	}
	entries, err := l.below(ctx, path, "")
	if err == nil && len(entries) == 0 {
		err = errs.Validation("%s: there is no such file or folder", path)
	}
	return entries, err
}

func pipeEntry(path string, stat fs.FileInfo) entry {
	return entry{name: path, File: rows.File{Location: path, Size: -1}, named: true, once: true, pipe: isPipe(stat),
		open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

func isPipe(stat fs.FileInfo) bool { return stat.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 }

func (l *lister) matching(ctx context.Context, path string) ([]entry, error) {
	scheme, rest := location.Scheme(path)
	folder, pattern := doublestar.SplitPattern(filepath.ToSlash(rest))
	if !doublestar.ValidatePattern(pattern) {
		return nil, errs.Validation("%s: there is no such file, and it is not a valid pattern", path)
	}
	if scheme != "file" {
		folder = scheme + "://" + folder
	}
	return l.below(ctx, folder, pattern)
}

// below returns the files in a folder, at any depth and by name, that match the pattern if there is one.
func (l *lister) below(ctx context.Context, folder, pattern string) (entries []entry, err error) {
	found := func(e entry, name string) {
		if l.isOwn(e.Location) || !wanted(name, pattern) {
			return
		}
		e.inFolder = pattern == ""
		e.doubtful = anyPart(name, func(part string) bool { return isDoubtful(part, pattern) })
		if !e.doubtful || e.Size > 0 {
			entries = append(entries, e)
		}
	}
	real := l.links.resolve(objstore.Canonical(folder))
	if l.isOwn(real) {
		return nil, errs.Hint(errs.Validation("%s is among the lake's own files, which are never loaded", folder),
			"Keep inputs outside the lake. To copy a table, load the output of `lakeql scan`.")
	}
	if objstore.IsLocal(folder) {
		err = walk{lister: l, folder: folder, pattern: pattern, found: found}.visit(ctx, "", []string{real}, false)
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
		return entries, err
	}
	vacant := true
	for info, err := range l.store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		vacant = false
		l.tables.note(objstore.Canonical(info.Location))
		name := strings.TrimPrefix(info.Location, location.Folder(folder))
		if name != "" && !strings.HasSuffix(name, "/") {
			e := entryOf(info)
			if info.SameAs != "" {
				e.Location, e.linked = objstore.Canonical(info.SameAs), true
			}
			found(e, name)
		}
	}
	l.tables.listed = append(l.tables.listed, location.Folder(real))
	if vacant {
		l.vacant = append(l.vacant, folder)
	}
	return entries, nil
}

// wanted reports whether a file is one to load, by its path below a folder.
func wanted(name, pattern string) bool {
	return (pattern == "" || doublestar.MatchUnvalidated(pattern, name)) &&
		!anyPart(name, func(part string) bool { return isMarker(part, pattern) })
}

// refuseDoubtful refuses a file that may or may not be data: a guess would lose its rows or double others.
func refuseDoubtful(entries []entry) error {
	i := slices.IndexFunc(entries, func(e entry) bool { return e.doubtful })
	if i < 0 {
		return nil
	}
	return errs.Hint(errs.Validation(`%s: its name or its folder's starts with "_", so it may or may not be data`, entries[i].name),
		`To load it, give its path as well. To leave it out, start that name with ".", or use a pattern such as 'FOLDER/[!_]*'.`)
}
