package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// walk visits the files below a local folder. Unlike a store's listing, it follows links to folders.
type walk struct {
	*lister
	folder, pattern string
	// found gets each file, with its path below the folder.
	found func(e entry, name string)
}

// visit reads a folder. Trail holds the real paths of those that led to it, and last its own.
func (w walk) visit(ctx context.Context, below string, trail []string, linked bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	here := trail[len(trail)-1]
	children, err := os.ReadDir(here)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, child := range children {
		name, real := below+child.Name(), path.Join(here, child.Name())
		if isMarker(child.Name(), w.pattern) || !w.mayHold(name) && !wanted(name, w.pattern) {
			continue
		}
		isLink := child.Type()&fs.ModeSymlink != 0
		if isLink {
			real = w.links.resolve(real)
		}
		stat, err := os.Stat(real)
		switch {
		case err != nil && isLink && wanted(name, w.pattern):
			return errs.Hint(errs.Validation("%s: it is a link to nothing that can be read", w.nameOf(name)), "Restore its target, or remove it.")
		case errors.Is(err, fs.ErrNotExist), err != nil && isLink:
		case err != nil:
			return err
		case stat.Mode().IsRegular():
			e := localEntry(w.nameOf(name), real, stat)
			e.linked = linked || isLink
			w.found(e, name)
		case stat.IsDir() && w.mayHold(name) && !w.isOwn(real) && !leadsBack(trail, real):
			if err := w.visit(ctx, name+"/", append(trail, real), linked || isLink); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w walk) nameOf(name string) string {
	if w.folder == "." {
		return name
	}
	return location.Folder(w.folder) + name
}

// leadsBack reports whether a folder is, or holds, one that the walk is in.
func leadsBack(trail []string, folder string) bool {
	return slices.ContainsFunc(trail, func(step string) bool { return strings.HasPrefix(step+"/", location.Folder(folder)) })
}

// mayHold reports whether the pattern can match something in a folder.
func (w walk) mayHold(folder string) bool {
	if w.pattern == "" {
		return true
	}
	names, parts := strings.Split(folder, "/"), strings.Split(w.pattern, "/")
	for i, part := range parts[:min(len(names), len(parts))] {
		if strings.Contains(part, "**") {
			return true
		}
		if strings.Count(part, "{") != strings.Count(part, "}") { // its alternatives have slashes
			return len(names) < len(parts) || strings.Contains(w.pattern, "**")
		}
		if !doublestar.MatchUnvalidated(part, names[i]) {
			return false
		}
	}
	return len(names) < len(parts)
}

func localEntry(name, real string, stat fs.FileInfo) entry {
	return entry{name: name, modified: stat.ModTime(), inode: inodeOf(stat),
		File: rows.File{Location: real, Size: stat.Size(), Version: versionOf(stat)}}
}

// versionOf is the local store's version of a file, which ledgers hold.
func versionOf(stat fs.FileInfo) string {
	return fmt.Sprintf("%x-%x", stat.ModTime().UnixNano(), stat.Size())
}
