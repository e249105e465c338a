package iceberg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// fileNames is a set of files, known by the last part of their locations. Engines spell the rest in
// many ways (s3a://, file:/, doubled slashes), and a file that is spared wrongly does no harm.
type fileNames map[string]bool

func namesOf(locations []string) fileNames {
	names := make(fileNames, len(locations))
	for _, location := range locations {
		names.add(location)
	}
	return names
}

func (n fileNames) add(location string)      { n[path.Base(location)] = true }
func (n fileNames) has(location string) bool { return n[path.Base(location)] }

// needed returns the files that the table's snapshots, journal, staged loads and trash point to.
func (t *table) needed(ctx context.Context) ([]string, error) {
	snapshots := t.meta.Snapshots()
	manifests, err := t.manifests.Union(ctx, snapshots)
	if err != nil {
		return nil, err
	}
	data, err := t.manifests.Paths(ctx, manifests)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(data, slices.Collect(maps.Keys(manifests)), t.metadataFiles(),
		t.statisticsFiles(func(int64) bool { return true }), []string{catalog.HintFile, t.witnessLocation()})
	for _, s := range snapshots {
		files = append(files, s.ManifestList)
	}
	lists, waiting, err := t.trash(ctx, 0, noLimit)
	if err != nil {
		return nil, err
	}
	records, err := t.journal.Files(ctx)
	if err != nil {
		return nil, err
	}
	staged, err := t.stagedLocations(ctx)
	return slices.Concat(files, lists, waiting, records, staged), err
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

// stagedBy returns the files of the loads that other tables hold staged, some of which may be for this one.
func (t *table) stagedBy(ctx context.Context, hosts []driver.Name) (fileNames, error) {
	var files []string
	for _, name := range hosts {
		host, err := t.lake.open(ctx, driver.Name{Schema: name.Schema, Table: name.Table}, t.manifests)
		if err != nil {
			return nil, err
		}
		staged, err := readLatest(ctx, host, func(host *table) ([]string, error) { return host.stagedLocations(ctx) })
		if err != nil {
			return nil, err
		}
		files = append(files, staged...)
	}
	return namesOf(files), nil
}

// orphans returns the table's own files that nothing points to, and that are so old that no running
// load will. The notice tells of such files whose owner does not show.
func (t *table) orphans(ctx context.Context, minAge time.Duration, hosts []driver.Name) (orphans []string, notice string, err error) {
	// The listing comes first: whatever commits after it is then either needed, or not in it.
	cutoff := time.Now().Add(-minAge)
	found, err := t.survey(ctx)
	if err != nil {
		return nil, "", err
	}
	// Likewise, a load that its host no longer has staged is in the table by the time it is read.
	staged, err := t.stagedBy(ctx, hosts)
	if err != nil {
		return nil, "", err
	}
	now := found.table
	if len(hosts) > 0 {
		now, err = t.refresh(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	locations, err := readLatest(ctx, now, func(t *table) ([]string, error) { return t.needed(ctx) })
	if err != nil {
		return nil, "", err
	}
	needed := namesOf(locations)
	var unknown []string
	for _, file := range found.files {
		switch at := file.Location; {
		case needed.has(at) || staged.has(at) || minAge > 0 && !file.Modified.Before(cutoff):
		case t.placed(at) && (t.marked(at) || found.versions.has(at)):
			orphans = append(orphans, at)
		default:
			unknown = append(unknown, at)
		}
	}
	if len(unknown) > 0 {
		notice = fmt.Sprintf("Files that %s does not use stay in its folder, as nothing shows them to be its own: %d, such as %s.", t.name, len(unknown), errs.Quote(path.Base(unknown[0])))
	}
	return orphans, notice, nil
}
