package iceberg

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// fileNames is a set of files, known by the last part of their locations. Engines spell the rest in
// many ways (s3a://, file:/, doubled slashes), and a file that is spared wrongly does no harm.
type fileNames map[string]bool

func namesOf(locations []string) fileNames {
	names := make(fileNames, len(locations))
	for _, location := range locations {
		names[path.Base(location)] = true
	}
	return names
}

func (n fileNames) has(location string) bool { return n[path.Base(location)] }

// stored lists the files in the only folders that lakeql ever clears out.
func (t *table) stored(ctx context.Context) (files []storage.Info, err error) {
	for _, folder := range []string{stores.Join(t.location(), "data"), stores.Join(t.location(), "metadata"), journal.Folder(t.meta)} {
		for file, err := range t.lake.store.List(ctx, folder) {
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

// needed returns the files that the table's snapshots, journal, staged loads and trash point to.
func (t *table) needed(ctx context.Context) (fileNames, error) {
	snapshots := t.meta.Snapshots()
	manifests, err := t.manifests.Union(ctx, snapshots)
	if err != nil {
		return nil, err
	}
	data, err := t.pathsIn(ctx, manifests)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(data, slices.Collect(maps.Keys(manifests)), t.metadataFiles(), t.journal.Files(),
		t.statisticsFiles(func(int64) bool { return true }), []string{"version-hint.text"})
	for _, s := range snapshots {
		files = append(files, s.ManifestList)
	}
	err = t.eachTrash(ctx, 0, func(list string, waiting []string) error {
		files = append(append(files, list), waiting...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	staged, err := t.stagedLocations(ctx)
	return namesOf(append(files, staged...)), err
}

// stagedLocations returns the files of the table's staged loads.
func (t *table) stagedLocations(ctx context.Context) (files []string, err error) {
	loads, err := t.allStaged(ctx)
	for _, staged := range loads {
		own, data, err := staged.locations(ctx, t.manifests)
		if err != nil {
			return nil, err
		}
		files = slices.Concat(files, own, data)
	}
	return files, err
}

// stagedByTwin returns, for a TABLE_latest, the files that its TABLE_all has staged for both.
func (t *table) stagedByTwin(ctx context.Context) (fileNames, error) {
	pair, ok := strings.CutSuffix(t.name.Table, "_"+string(load.Latest))
	if !ok {
		return nil, nil
	}
	all, err := t.lake.open(ctx, load.Name{Schema: t.name.Schema, Table: pair}.As(load.All), t.manifests)
	if err != nil {
		return nil, err
	}
	files, err := readLatest(ctx, all, func(all *table) ([]string, error) { return all.stagedLocations(ctx) })
	return namesOf(files), err
}

// lodger returns a metadata file in the table's folder that belongs to another table, or "". That
// happens when a table is renamed, which leaves it in its folder, and its old name is used again.
func (t *table) lodger(ctx context.Context, stored []storage.Info) (string, error) {
	own := namesOf(t.metadataFiles())
	firsts := map[uuid.UUID]string{}
	for _, file := range stored {
		if !strings.HasSuffix(file.Location, ".metadata.json") || own.has(file.Location) {
			continue
		}
		meta, err := catalog.ReadMetadata(ctx, t.lake.store, file.Location)
		switch {
		case outlived(err):
		case err != nil:
			return "", err
		case meta.TableUUID() == t.meta.TableUUID():
		case len(slices.Collect(meta.PreviousFiles())) > 0:
			return file.Location, nil
		default: // This may be left from a lost race to create the table.
			firsts[meta.TableUUID()] = file.Location
		}
	}
	if len(firsts) == 0 {
		return "", nil
	}
	names, err := t.lake.tableNames(ctx, "")
	for _, name := range names {
		other, err := t.lake.catalog.Load(ctx, name)
		if err != nil {
			return "", err
		}
		if other.Metadata != nil && firsts[other.Metadata.TableUUID()] != "" {
			return firsts[other.Metadata.TableUUID()], nil
		}
	}
	return "", err
}

// orphans returns the files in the table's folder that nothing points to, and that are so old that no
// running load will. If the folder is shared, it returns none and a notice.
func (t *table) orphans(ctx context.Context, minAge time.Duration) (orphans []string, notice string, err error) {
	// The listing comes first: whatever commits after it is then either needed, or not in it.
	cutoff := time.Now().Add(-minAge)
	stored, err := t.stored(ctx)
	if err != nil {
		return nil, "", err
	}
	// Likewise, a load that the twin no longer has staged is in the table by the time it is read.
	staged, err := t.stagedByTwin(ctx)
	if err != nil {
		return nil, "", err
	}
	now, err := t.reload(ctx)
	if err != nil {
		return nil, "", err
	}
	if !now.is(t) {
		return nil, "", errs.NoTable(t.name, t.state.Location)
	}
	needed, err := readLatest(ctx, now, func(t *table) (fileNames, error) { return t.needed(ctx) })
	if err != nil {
		return nil, "", err
	}
	for _, file := range stored {
		if !needed.has(file.Location) && !staged.has(file.Location) && (minAge == 0 || file.Modified.Before(cutoff)) {
			orphans = append(orphans, file.Location)
		}
	}
	if len(orphans) == 0 {
		return nil, "", nil
	}
	if other, err := now.lodger(ctx, stored); other != "" || err != nil {
		return nil, "No orphan files of " + t.name.String() + " were removed, as another table shares its folder: " + other, err
	}
	return orphans, "", nil
}

// abortUploads ends the unfinished uploads in the table's folder that are so old, and counts them.
func (t *table) abortUploads(ctx context.Context, minAge time.Duration, dryRun bool) (count int64, err error) {
	for upload, err := range t.lake.store.Uploads(ctx, t.location()) {
		if err == nil && (minAge == 0 || time.Since(upload.Started) >= minAge) {
			if count++; !dryRun {
				err = upload.Abort(ctx)
			}
		}
		if err != nil {
			return count, err
		}
	}
	return count, nil
}
