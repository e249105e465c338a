package sftp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/pkg/sftp"

	"github.com/lakeqlgo/lakeql-go/internal/base/location"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// List yields the files below a folder. It follows a symbolic link unless that leads to something which
// it yields anyway, so no file comes twice.
func (s *store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		files, err := s.walk(ctx, folder)
		if err != nil {
			yield(storage.Info{}, err)
			return
		}
		for _, file := range files {
			if !isPartial(file.Location) && !yield(file, nil) {
				return
			}
		}
	}
}

// Uploads yields the hidden files that writers are writing or have abandoned.
func (s *store) Uploads(ctx context.Context, folder string) iter.Seq2[storage.Upload, error] {
	return func(yield func(storage.Upload, error) bool) {
		files, err := s.walk(ctx, folder)
		if err != nil {
			yield(storage.Upload{}, err)
			return
		}
		for _, file := range files {
			abort := func(ctx context.Context) error { return s.Delete(ctx, file.Location) }
			if isPartial(file.Location) && !yield(storage.Upload{Location: file.Location, Started: file.Modified, Abort: abort}, nil) {
				return
			}
		}
	}
}

// walker finds files. It follows links only when all else has been seen.
type walker struct {
	client *sftp.Client
	files  []storage.Info
	// seen has the first location of each file so far, by its real path.
	seen  map[string]string
	links []link
}

// link is one that is still to be followed. Trail has the real paths of the folders that led to it.
type link struct {
	location, path string
	trail          []string
}

func (s *store) walk(ctx context.Context, folder string) ([]storage.Info, error) {
	r, err := s.parse(folder)
	if err != nil {
		return nil, err
	}
	w := &walker{seen: map[string]string{}, links: []link{{location: location.Folder(folder), path: r.path}}}
	err = r.do(ctx, "list", func(c *sftp.Client) error {
		w.client = c
		for i := 0; i < len(w.links); i++ {
			if err := w.follow(w.links[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(w.files, func(a, b storage.Info) int { return strings.Compare(a.Location, b.Location) })
	return w.files, err
}

func (w *walker) follow(l link) error {
	stat, err := w.client.Stat(l.path)
	if err != nil {
		return err
	}
	real, err := w.client.RealPath(l.path)
	if err != nil {
		return err
	}
	return w.visit(l.location, real, l.trail, stat)
}

func (w *walker) visit(at, real string, trail []string, stat fs.FileInfo) error {
	if stat.Mode()&fs.ModeSymlink != 0 {
		w.links = append(w.links, link{at, real, trail})
		return nil
	}
	if stat.Mode().IsRegular() && !strings.HasSuffix(at, "/") {
		info := infoOf(at, stat)
		if info.SameAs = w.seen[real]; info.SameAs == "" {
			w.seen[real] = at
		}
		w.files = append(w.files, info)
	}
	if !stat.IsDir() || slices.ContainsFunc(trail, func(step string) bool { return strings.HasPrefix(step+"/", location.Folder(real)) }) {
		return nil
	}
	trail = append(slices.Clip(trail), real)
	entries, err := w.client.ReadDir(real)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has just been removed.
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w", real, err)
	}
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if err := w.visit(location.Folder(at)+entry.Name(), path.Join(real, entry.Name()), trail, entry); err != nil {
			return err
		}
	}
	return nil
}
