package iceberg

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	itable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// filesPerManifest bounds the manifests that an erasure writes.
const filesPerManifest = 4096

// erasure is the driver.Update that leaves no trace of some rows in a table's files. It has three steps:
//
//  1. It lists the table's folders.
//  2. One commit gives the table a single snapshot, with new manifests and without any deleted row, and
//     staged loads without the rows. It changes erasureKey, so no change that began earlier can commit.
//  3. It removes every listed file that the table does not need now. No commit will ever need those.
type erasure struct {
	*update
	rows     *remover
	staged   *stagedErasure
	stagedBy []driver.Name

	// own are the listed files that are surely the table's, and unknown the others.
	own, unknown []string
	uploads      []storage.Upload
	// base is the version that the last edit was for.
	base *table
}

// Erase implements driver.Eraser.
func (t *table) Erase(_ context.Context, deletion driver.Deletion) (driver.Update, error) {
	rows, err := t.newDeleter(deletion)
	if err != nil {
		return nil, err
	}
	x := &erasure{rows: rows, staged: newStagedErasure(t, deletion), stagedBy: deletion.StagedBy}
	x.update = t.newUpdate(x.edit)
	x.drafts, x.plan = &rows.drafts, x.count
	return x, t.erasable()
}

func (t *table) erasable() error {
	if !t.collects() {
		return errs.Hint(errs.Config("no file of table %s may be removed, as its gc.enabled is false", t.name),
			"If no other table shares its files, set that property to true.")
	}
	for name := range t.meta.Refs() {
		if name != itable.MainBranch {
			return errs.Hint(errs.Config("table %s has the tag or branch %s, which keeps earlier rows", t.name, errs.Quote(name)),
				"Drop it with the engine that made it, and erase again.")
		}
	}
	return nil
}

func (x *erasure) count(ctx context.Context, base *table) (driver.Effect, error) {
	found, err := x.rows.locate(ctx, base)
	if err != nil {
		return driver.Effect{}, err
	}
	staged, err := x.staged.count(ctx, base)
	return driver.Effect{RowsDeleted: found.rows, StagedRowsDeleted: staged, SnapshotsExpired: int64(len(base.meta.Snapshots()))}, err
}

func (x *erasure) Prepare(ctx context.Context) error {
	if err := x.list(ctx); err != nil {
		return err
	}
	return x.update.Prepare(ctx)
}

func (x *erasure) list(ctx context.Context) error {
	t := x.planned
	found, err := t.survey(ctx)
	if err != nil {
		return err
	}
	used, err := t.neededNow(ctx)
	if err != nil {
		return err
	}
	for _, file := range found.files {
		if at := file.Location; used.has(at) || t.placed(at) && (t.marked(at) || found.versions.has(at)) {
			x.own = append(x.own, at)
		} else {
			x.unknown = append(x.unknown, at)
		}
	}
	for upload, err := range t.lake.store.Uploads(ctx, t.location()) {
		if err != nil {
			return err
		}
		if t.marked(upload.Location) {
			x.uploads = append(x.uploads, upload)
		}
	}
	return nil
}

// neededNow returns the files that the table's present version points to.
func (t *table) neededNow(ctx context.Context) (fileNames, error) {
	now, err := t.refresh(ctx)
	if err != nil {
		return nil, err
	}
	locations, err := readLatest(ctx, now, func(t *table) ([]string, error) { return t.needed(ctx) })
	return namesOf(locations), err
}

// edit copies every file with a deleted row, too: that may be an earlier version of an erased one.
func (x *erasure) edit(ctx context.Context, base *table) (*edit, error) {
	x.base = base
	if err := base.erasable(); err != nil {
		return nil, err
	}
	effect, err := x.count(ctx, base)
	if err != nil {
		return nil, err
	}
	now, err := takeCensus(ctx, base, x.rows.reader)
	if err != nil {
		return nil, err
	}
	gone := tableread.Positions{}
	for path, deleted := range now.deleted {
		if rows := roaring64.Or(deleted, cmp.Or(x.rows.found[path], deleted)); !rows.IsEmpty() {
			gone[path] = rows
		}
	}
	e := &edit{operation: driver.EraseOperation, rewrite: effect.RowsDeleted == 0, rowsDeleted: effect.RowsDeleted, effect: effect}
	if err := x.rows.copyFiles(ctx, base, now, e, gone); err != nil {
		return nil, err
	}
	e.set, err = x.staged.properties(ctx, base)
	if err != nil {
		return nil, err
	}
	e.set[erasureKey] = uuid.NewString()
	e.build = func(ctx context.Context, b *manifest.Builder, shape itable.Metadata, out object.Batch) ([]ice.ManifestFile, error) {
		return freshManifests(ctx, b, shape, now, e, out)
	}
	if snapshots := base.meta.Snapshots(); len(snapshots) > 0 {
		slices.SortFunc(snapshots, func(a, b itable.Snapshot) int { return compareSnapshots(&b, &a) })
		e.expiry = &expiry{snapshots: snapshots}
	}
	return e, nil
}

// freshManifests lists only the files that a table has after an edit. The entry of a removed file would
// keep its bounds and its partition values.
func freshManifests(ctx context.Context, b *manifest.Builder, shape itable.Metadata, before *census, e *edit, out object.Batch) (manifests []ice.ManifestFile, err error) {
	removed, bySpec := map[string]bool{}, map[int32][]manifest.File{}
	for _, file := range e.remove {
		removed[file.FilePath()] = true
	}
	for _, task := range before.tasks {
		if file := task.Data; !removed[file.FilePath()] {
			bySpec[file.SpecID()] = append(bySpec[file.SpecID()], file)
		}
	}
	for _, spec := range slices.Sorted(maps.Keys(bySpec)) {
		for files := range slices.Chunk(bySpec[spec], filesPerManifest) {
			location := b.Locate()
			data, m, err := manifest.Encode(shape, b.Snapshot, location, manifest.Entries{Existing: files})
			if err != nil {
				return nil, err
			}
			out[location], manifests = data, append(manifests, m)
		}
	}
	added, err := b.Build(ctx, shape, nil, e.add, nil, out)
	return append(manifests, added...), err
}

func (x *erasure) Begin(ctx context.Context) (driver.Tx, error) {
	tx, err := x.update.Begin(ctx)
	return erasureTx{tx, x}, err
}

func (x *erasure) Close(ctx context.Context) error {
	x.staged.close(ctx, x.landed)
	return x.update.Close(ctx)
}

type erasureTx struct {
	driver.Tx
	erasure *erasure
}

func (tx erasureTx) Commit(ctx context.Context) (driver.Effect, error) {
	x := tx.erasure
	effect, expiryErr := tx.Tx.Commit(ctx)
	if !x.certain {
		return effect, expiryErr
	}
	left, err := x.sweep(ctx)
	if err = cmp.Or(err, expiryErr); err != nil {
		return effect, errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the rows are gone from table %s, but files that hold them are left: %s", x.planned.name, errs.Typed(err).Message),
			"Run the same command again to finish.")
	}
	if len(left) > 0 {
		return effect, errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "the rows are gone from table %s, but may be in files that are not surely its own: %d, such as %s",
			x.planned.name, len(left), shown(left[0])), "If nothing else uses those files, remove them. Then run the same command again.")
	}
	return effect, nil
}

// sweep follows the commit. It returns the files that may hold rows, and that are not the table's to remove.
func (x *erasure) sweep(ctx context.Context) (left []string, err error) {
	t, store := x.planned, x.lake.store
	lists, trash, err := t.trash(ctx, 0, noLimit)
	if err != nil {
		return nil, err
	}
	if err := t.deleteTrash(ctx, lists, trash); err != nil {
		return nil, err
	}
	staged, err := t.stagedBy(ctx, x.stagedBy)
	if err != nil {
		return nil, err
	}
	needed, err := t.neededNow(ctx)
	if err != nil {
		return nil, err
	}
	inUse := func(file string) bool { return needed.has(file) || staged.has(file) }
	unused := slices.DeleteFunc(slices.Concat(x.own, x.staged.replaced(x.landed)), inUse)
	if err := store.Delete(ctx, append(unused, x.base.tellingMetadata()...)...); err != nil {
		return nil, err
	}
	for _, upload := range x.uploads {
		if inUse(strings.TrimSuffix(upload.Location, ".partial")) {
			continue
		}
		if err := upload.Abort(ctx); err != nil {
			return nil, err
		}
	}
	left = slices.DeleteFunc(x.unknown, func(file string) bool { return inUse(file) || !t.mayHoldRows(file) })
	return append(left, slices.DeleteFunc(manifest.Paths(x.landed.remove), t.holds)...), nil
}

// mayHoldRows tells data files and manifests from checksums, markers and the like.
func (t *table) mayHoldRows(location string) bool {
	name := path.Base(location)
	isData := strings.HasPrefix(location, objstore.Join(t.location(), "data")+"/") && !strings.HasSuffix(location, "/")
	return !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_") && (isData || path.Ext(name) == ".avro")
}

// tellingMetadata returns the table's metadata files if another engine has put partition values into the
// summaries of its snapshots.
func (t *table) tellingMetadata() []string {
	for _, s := range t.meta.Snapshots() {
		for key := range valueOf(s.Summary).Properties {
			if strings.HasPrefix(key, "partitions.") {
				return slices.DeleteFunc(t.metadataFiles(), func(file string) bool { return !t.holds(file) })
			}
		}
	}
	return nil
}
