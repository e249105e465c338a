package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// witness is the last commit that lakeql saw win, noted in the table's folder. A metadata file is
// written before its swap, so only this tells a commit from an attempt without asking the catalog,
// and so shows up an older copy of the catalog. It may lag behind. It is a stored format.
type witness struct {
	Version  int    `json:"version"`
	Metadata string `json:"metadata"`
	Sequence int64  `json:"sequence"`
	Updated  int64  `json:"updated_ms"`
}

func (t *table) witnessLocation() string {
	return objstore.Join(journal.Folder(t.meta), "committed-"+string(t.mark())+".json")
}

// testify notes that this version of the table is committed.
func (t *table) testify(ctx context.Context) error {
	if !t.lake.catalog.Exact() {
		return nil
	}
	data, err := json.Marshal(witness{Version: 1, Metadata: t.pointer, Sequence: t.meta.LastSequenceNumber(), Updated: t.meta.LastUpdatedMillis()})
	if err != nil {
		return err
	}
	return t.lake.store.Put(ctx, t.witnessLocation(), data)
}

// witness returns the table's, or nil if it has none that can be understood.
func (t *table) witness(ctx context.Context) (*witness, error) {
	if t.meta == nil || !t.lake.catalog.Exact() {
		return nil, nil
	}
	data, err := object.Read(ctx, t.lake.store, t.witnessLocation())
	if err != nil {
		return nil, object.Except(err, fs.ErrNotExist)
	}
	var seen witness
	if json.Unmarshal(data, &seen) != nil || seen.Version != 1 {
		return nil, nil
	}
	return &seen, nil
}

// checkCurrent refuses a version of the table that later commits have followed, which the catalog does
// not know. The witness was read before the version. Without one, the metadata files have to tell.
func (t *table) checkCurrent(ctx context.Context, seen *witness) error {
	if seen != nil {
		later := cmp.Or(cmp.Compare(seen.Sequence, t.meta.LastSequenceNumber()), cmp.Compare(seen.Updated, t.meta.LastUpdatedMillis())) > 0
		if later && !namesOf(t.metadataFiles()).has(seen.Metadata) {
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
