package iceberg

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Iceberg records absolute locations, so the tables of a lake that was copied or moved still point to
// the place where they were written.

var errRelocated = errors.New("the lake was copied or moved")

// lakeFile splits the location of a table's file into its lake and the rest.
var lakeFile = regexp.MustCompile(`^(.*)(/[^/]+/[^/]+/(?:data|metadata|_lakeql)/.+)$`)

// twinOf returns where a file of another lake would be in this one, and that other lake. Both are ""
// if the file is in no other lake.
func twinOf(location, lake string) (twin, origin string) {
	parts := lakeFile.FindStringSubmatch(objstore.Canonical(location))
	if parts == nil || parts[1] == lake {
		return "", ""
	}
	return lake + parts[2], parts[1]
}

func relocation(origin, lake string) error {
	back := "Move it back"
	if objstore.IsLocal(origin) {
		back = "Move it back, or leave a symbolic link there"
	}
	failure := errs.New(lakeql.ErrConfig, "the lake %s was copied or moved from %s, where its tables have their files", lake, origin)
	failure.Cause = errRelocated
	return errs.Hint(failure, "Iceberg records absolute paths, so use the lake where it was. %s. `lakeql drop` removes a table that you do not need.", back)
}

// relocatedStore says that a lake was moved, where a file is missing from its old place.
type relocatedStore struct {
	storage.Store
	lake string
}

// twin returns the place in this lake of a file that was not found, if it is there.
func (s relocatedStore) twin(ctx context.Context, location string, err error) (twin, origin string) {
	twin, origin = twinOf(location, s.lake)
	if twin == "" || !isNotFound(err) {
		return "", ""
	}
	found, err := s.Store.Open(ctx, twin)
	if err != nil {
		return "", ""
	}
	_ = found.Close()
	return twin, origin
}

// Get reads the metadata of a moved folder's table from its new place, so that it can be dropped.
func (s relocatedStore) Get(ctx context.Context, location string) (io.ReadCloser, error) {
	body, err := s.Store.Get(ctx, location)
	if err == nil {
		return body, nil
	}
	switch twin, origin := s.twin(ctx, location, err); {
	case twin == "":
		return nil, err
	case objstore.IsLocal(twin) && objstore.IsLocal(location) && isMetadata(twin):
		return s.Store.Get(ctx, twin)
	default:
		return nil, relocation(origin, s.lake)
	}
}

func (s relocatedStore) Open(ctx context.Context, location string) (storage.Object, error) {
	opened, err := s.Store.Open(ctx, location)
	if err == nil {
		return opened, nil
	}
	if twin, origin := s.twin(ctx, location, err); twin != "" {
		return nil, relocation(origin, s.lake)
	}
	return nil, err
}

// origin returns the lake that the table was copied or moved from, or "" if it is where it belongs. A
// commit through a copy would change the files of the original. With own, the table's files here are
// known not to be the original's too.
func (t *table) origin() (lake string, own bool) {
	here := t.lake.config.Location
	switch {
	case t.meta == nil:
		return "", false
	case t.lake.bucket != nil:
		folder := t.properties().Get(catalog.FolderProperty, catalog.MetadataFolder(t.meta))
		if objstore.Same(folder, t.lake.bucket.Folder(t.name)) {
			return "", false
		}
		if _, origin := twinOf(objstore.Join(folder, catalog.HintFile), here); origin != "" {
			return origin, true
		}
		return folder, false // The table alone was copied.
	case !objstore.IsLocal(here) || !objstore.IsLocal(t.pointer):
		return "", false
	}
	pointer := objstore.Canonical(t.pointer)
	if twin, origin := twinOf(pointer, here); twin != "" && exists(twin) {
		// A catalog on a server is not copied with a lake, so it means the original.
		copied := strings.HasPrefix(t.lake.address, "sqlite:") && !sameFile(twin, pointer) && !t.adopted()
		if moved := !exists(pointer); moved || copied {
			return origin, moved
		}
	}
	there := filepath.ToSlash(filepath.Join(t.state.Location, "..", ".."))
	if !t.lake.embedded || !t.managed() || sameFile(here, there) || t.adopted() {
		return "", false
	}
	return there, false
}

// checkPlace refuses a table whose lake was copied or moved.
func (t *table) checkPlace() error {
	if origin, _ := t.origin(); origin != "" {
		return t.named(relocation(origin, t.lake.config.Location))
	}
	return nil
}

// relocatedFiles returns the files of such a table that came along from origin.
func (t *table) relocatedFiles(ctx context.Context, origin string) ([]string, error) {
	files, err := t.versions(ctx)
	if err != nil {
		return nil, err
	}
	home := objstore.Canonical(t.location())
	below, ok := strings.CutPrefix(home, origin+"/")
	if !ok {
		return files, nil
	}
	address := strings.Replace(t.lake.address, t.lake.config.Location, origin, 1)
	first, twin := object.MarkOf(address, t.lake.config.CatalogName, home), objstore.Join(t.lake.config.Location, below)
	for file, err := range t.lake.store.List(ctx, twin) {
		if err != nil {
			return nil, err
		}
		original := home + strings.TrimPrefix(file.Location, twin)
		if t.placed(original) && (t.marked(original) || first.On(original)) {
			files = append(files, file.Location)
		}
	}
	return files, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	one, oneErr := os.Stat(a)
	other, otherErr := os.Stat(b)
	return oneErr == nil && otherErr == nil && os.SameFile(one, other)
}
