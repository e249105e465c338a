package iceberg

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (t *table) witnessLocation() string { return journal.WitnessLocation(t.meta) }

// testify notes that this version of the table is committed.
func (t *table) testify(ctx context.Context) error {
	if !t.lake.catalog.Exact() {
		return nil
	}
	return journal.WriteWitness(ctx, t.lake.store, t.meta, t.pointer)
}

// witness returns the table's, or nil.
func (t *table) witness(ctx context.Context) (*journal.Witness, error) {
	if t.meta == nil || !t.lake.catalog.Exact() {
		return nil, nil
	}
	return journal.ReadWitness(ctx, t.lake.store, t.meta)
}

// hasVersion reports whether a metadata file is the table's present one, or in its log.
func (t *table) hasVersion(location string) bool {
	if catalog.VersionNumber(location) == 0 {
		return namesOf(t.metadataFiles()).has(location)
	}
	// Each bucket's catalog counts for itself, so the name alone may be that of another version.
	return slices.ContainsFunc(t.metadataFiles(), func(file string) bool { return objstore.Same(file, location) })
}

// checkCurrent refuses a version of the table that later commits have followed, which the catalog does
// not know. The witness was read before the version. Without one, the metadata files have to tell.
func (t *table) checkCurrent(ctx context.Context, seen *journal.Witness) error {
	if seen != nil {
		if seen.Compare(t.meta) > 0 && !t.hasVersion(seen.Metadata) {
			return t.outdated(seen.Metadata)
		}
		return nil
	}
	if !t.lake.catalog.Exact() {
		return nil
	}
	for file, err := range t.lake.store.List(ctx, catalog.MetadataFolder(t.meta)) {
		if err != nil {
			return err
		}
		if !isMetadata(file.Location) || catalog.Number(file.Location) <= catalog.Number(t.pointer)+1 {
			continue
		}
		meta, err := catalog.ReadMetadata(ctx, t.lake.store, file.Location)
		if isNotFound(err) {
			continue
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(ancestry(meta), namesOf([]string{t.pointer}).has) {
			continue
		}
		now, err := t.reload(ctx)
		if err != nil || now.pointer != t.pointer {
			return err
		}
		return t.outdated(file.Location)
	}
	return nil
}

func (t *table) outdated(newer string) error {
	return errs.Hint(errs.New(lakeql.ErrConflict, "table %s has newer commits than the catalog %s knows: %s", t.name, t.lake.address, shown(newer)),
		"Use the catalog that has them. If that is lost, `lakeql register` the newest such file in a new one.")
}
