package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// table is a table as it was at one moment, or the place for one. It never changes.
type table struct {
	lake  *warehouse
	name  driver.Name
	state driver.State
	// meta, pointer (the location of its file) and journal are unset if the table does not exist.
	meta    itable.Metadata
	pointer string
	journal *journal.Journal
	// home is the folder that a load has chosen for a table that does not exist.
	home string
	// asked holds the properties that the load gives such a table.
	asked map[string]string
	// chosen is its first metadata, if the catalog has chosen that.
	chosen itable.Metadata
	// order is the sort order of new files.
	order itable.SortOrder
	// manifests is shared by the versions of the table that one operation sees.
	manifests *manifest.Reader
}

func (l *warehouse) open(ctx context.Context, name driver.Name, manifests *manifest.Reader) (*table, error) {
	version, err := l.catalog.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.tableAt(ctx, name, version, manifests)
}

func (l *warehouse) tableAt(ctx context.Context, name driver.Name, version catalog.Version, manifests *manifest.Reader) (t *table, err error) {
	t = &table{lake: l, name: name, meta: version.Metadata, pointer: version.Location, manifests: manifests}
	t.state = driver.State{Name: name, Exists: t.meta != nil, Sortable: true}
	if t.meta == nil {
		t.state.Location = shown(t.location())
		return t, nil
	}
	current := t.meta.CurrentSchema()
	if t.state.Schema, err = icetype.Columns(current); err == nil {
		t.journal, err = journal.Read(l.store, t.meta)
	}
	if err == nil {
		err = t.journal.ApplyRollbacks(ctx)
	}
	if err != nil {
		return nil, t.named(err)
	}
	t.state.Location, t.state.Checkpoint = shown(t.location()), t.journal.Checkpoint()
	if identifiers := icetype.Identifiers(current); len(t.state.Checkpoint.Key) == 0 && len(identifiers) > 0 {
		t.state.Checkpoint.Key = identifiers
	}
	t.state.Versioned, t.state.Snapshot = true, valueOf(t.current()).SnapshotID
	t.state.Partitioning = icetype.Partitioning(t.meta.PartitionSpec(), current)
	t.order, t.state.SortOrder = t.meta.SortOrder(), icetype.Order(t.meta.SortOrder(), current)
	return t, nil
}

// shown spells a location for people: a folder as its path.
func shown(location string) string {
	if objstore.IsLocal(location) {
		return objstore.Canonical(location)
	}
	return location
}

func (t *table) reload(ctx context.Context) (*table, error) {
	now, err := t.lake.open(ctx, t.name, t.manifests)
	if err != nil {
		return nil, err
	}
	now.home, now.asked, now.chosen = t.home, t.asked, t.chosen
	return now, nil
}

// refresh is reload for a table that must still exist.
func (t *table) refresh(ctx context.Context) (*table, error) {
	now, err := t.reload(ctx)
	if err == nil && !now.is(t) {
		return nil, errs.NoTable(t.name, t.state.Location)
	}
	return now, err
}

func (t *table) version() catalog.Version {
	return catalog.Version{Metadata: t.meta, Location: t.pointer}
}

// is reports whether both are versions of one table, and not of two that had the same name.
func (t *table) is(other *table) bool {
	return t.meta != nil && other.meta != nil && t.meta.TableUUID() == other.meta.TableUUID()
}

// isNotFound reports whether err is that of a missing file, which later commits may have removed.
func isNotFound(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// readLatest calls read with t, and with a later version as long as t's files have been removed.
func readLatest[T any](ctx context.Context, t *table, read func(*table) (T, error)) (T, error) {
	for {
		value, err := read(t)
		if !isNotFound(err) {
			return value, err
		}
		now, reloadErr := t.reload(ctx)
		if reloadErr != nil || !now.is(t) || now.pointer == t.pointer {
			return value, err
		}
		t = now
	}
}

func (t *table) State() driver.State { return t.state }

func (t *table) Find(ctx context.Context, id string) (*driver.CommitRecord, error) {
	return t.lookUp(ctx, func(j *journal.Journal, ctx context.Context) (*journal.Entry, error) { return j.Find(ctx, id) })
}

func (t *table) KeySetter(ctx context.Context) (*driver.CommitRecord, error) {
	return t.lookUp(ctx, (*journal.Journal).KeySetter)
}

// lookUp returns the commit record that a search of the journal finds, or nil.
func (t *table) lookUp(ctx context.Context, search func(*journal.Journal, context.Context) (*journal.Entry, error)) (*driver.CommitRecord, error) {
	if t.meta == nil {
		return nil, nil
	}
	entry, err := readLatest(ctx, t, func(t *table) (*journal.Entry, error) { return search(t.journal, ctx) })
	if entry == nil {
		return nil, t.named(err)
	}
	return &entry.CommitRecord, nil
}

func (t *table) Ledger(ctx context.Context) (map[string]rows.File, error) {
	if t.meta == nil {
		return nil, nil
	}
	ledger, err := readLatest(ctx, t, func(t *table) (map[string]rows.File, error) { return t.journal.Ledger(ctx) })
	return ledger, t.named(err)
}

func (t *table) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", t.name, err)
}

func (t *table) Rows(ctx context.Context) (int64, error) {
	return readLatest(ctx, t, func(t *table) (int64, error) {
		manifests, err := t.manifests.List(ctx, t.current())
		if err != nil {
			return 0, err
		}
		var count int64
		for _, m := range manifests {
			if m.ManifestContent() != ice.ManifestContentData || m.Version() == 1 {
				files, err := t.manifests.Files(ctx, t.current())
				if err != nil {
					return 0, err
				}
				return t.rowsOf(ctx, files)
			}
			count += m.AddedRows() + m.ExistingRows()
		}
		return count, nil
	})
}

// rowsOf counts the rows of the data files among files, less those that the others delete.
func (t *table) rowsOf(ctx context.Context, files []manifest.File) (count int64, err error) {
	for _, f := range files {
		if f.IsData() {
			count += f.Count()
		}
	}
	if !slices.ContainsFunc(files, func(f manifest.File) bool { return !f.IsData() }) {
		return count, nil
	}
	reader := t.lake.newReader(0, 0)
	t.inform(reader)
	deleted, err := reader.AllDeleted(ctx, reader.Plan(files))
	if err != nil {
		return 0, err
	}
	for _, rows := range deleted {
		count -= int64(rows.GetCardinality())
	}
	return count, nil
}

// current returns the current snapshot, or nil.
func (t *table) current() *itable.Snapshot {
	if t.meta == nil {
		return nil
	}
	return t.meta.CurrentSnapshot()
}

// snapshot returns the kept snapshot with this id.
func (t *table) snapshot(id int64) (*itable.Snapshot, error) {
	if snapshot := t.meta.SnapshotByID(id); snapshot != nil {
		return snapshot, nil
	}
	return nil, errs.New(lakeql.ErrNotFound, "table %s no longer has snapshot %d", t.name, id)
}

// schemaOf returns the columns that the table had when it made a snapshot.
func (t *table) schemaOf(snapshot *itable.Snapshot) *ice.Schema {
	if snapshot != nil && snapshot.SchemaID != nil {
		schemas := t.meta.Schemas()
		if i := slices.IndexFunc(schemas, func(s *ice.Schema) bool { return s.ID == *snapshot.SchemaID }); i >= 0 {
			return schemas[i]
		}
	}
	return t.meta.CurrentSchema()
}

func (t *table) location() string {
	if t.meta == nil {
		return cmp.Or(t.home, t.lake.locationOf(t.name))
	}
	return t.meta.Location()
}

func (t *table) properties() ice.Properties {
	if t.meta != nil {
		return t.meta.Properties()
	}
	if t.chosen != nil {
		return t.chosen.Properties()
	}
	properties := ice.Properties{}
	maps.Copy(properties, t.lake.config.TableProperties)
	maps.Copy(properties, t.asked)
	return properties
}

// newDataLocation names a new data or delete file. Partition values are in the manifests only, so
// none of them ever has to be spelled in a path.
func (t *table) newDataLocation() string {
	return t.dataLocation(uuid.Must(uuid.NewV7()).String() + "-" + string(t.mark()) + ".parquet")
}

// writable says why lakeql cannot change the table, or returns nil.
func (t *table) writable() error {
	switch {
	case t.meta == nil:
		return nil
	case t.meta.Version() == 1:
		return errs.Hint(errs.Unsupported("table %s has Iceberg format 1, and lakeql writes format 2", t.name),
			"Upgrade it, in Trino with ALTER TABLE %s SET PROPERTIES format_version = 2.", t.name)
	case t.meta.Version() != 2:
		return errs.Unsupported("table %s has Iceberg format %d, and lakeql writes format 2", t.name, t.meta.Version())
	}
	return t.checkPlace()
}
