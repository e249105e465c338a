package iceberg

import (
	"context"
	"path"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

// Unfinished implements driver.Recoverer. A commit to a bucket's catalog has happened once its version
// is there, but engines that read by path see it only when the hint has followed.
func (t *table) Unfinished() *driver.CommitRecord {
	if t.lake.bucket == nil || !t.lake.bucket.Behind(t.name) {
		return nil
	}
	return &driver.CommitRecord{}
}

// Recover implements driver.Recoverer.
func (t *table) Recover(ctx context.Context, _ bool) error {
	if t.lake.bucket == nil {
		return nil
	}
	return t.lake.bucket.Announce(ctx, t.name)
}

// inCatalog reports whether a file is the hint or a version that a bucket's catalog keeps under the table's name.
func (t *table) inCatalog(location string) bool {
	if t.lake.bucket == nil {
		return false
	}
	name := path.Base(location)
	return objstore.Same(location, objstore.Join(t.lake.bucket.Folder(t.name), name)) && (name == catalog.HintFile || catalog.VersionNumber(name) > 0)
}

// isVersion reports whether a file is one of the table's versions in a bucket's catalog, up to this one.
func (t *table) isVersion(location string) bool {
	number := catalog.VersionNumber(location)
	return number > 0 && number <= catalog.VersionNumber(t.pointer) && t.inCatalog(location)
}

// versions returns all such files.
func (t *table) versions(ctx context.Context) (files []string, _ error) {
	if t.lake.bucket == nil {
		return nil, nil
	}
	for file, err := range t.lake.store.List(ctx, t.lake.bucket.Folder(t.name)) {
		if err != nil {
			return nil, err
		}
		if t.isVersion(file.Location) {
			files = append(files, file.Location)
		}
	}
	return files, nil
}
