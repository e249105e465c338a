package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	itable "github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
)

const (
	// readerGrace is how long a query may run on a version after it was replaced. A table that is
	// loaded every second lets go of that version sooner, so its files wait in the trash.
	readerGrace = time.Hour
	// At least every trashInterval snapshots, a commit deletes the files of up to trashPortion lists.
	trashInterval = 8
	trashPortion  = 64
)

func (t *table) trashFolder() string { return objstore.Join(journal.Folder(t.meta), "trash") }

// postpone lists files that the table no longer has, for a later commit to delete. The lists of about
// a minute share a folder, so that the oldest are found without reading the names of all.
func (t *table) postpone(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	data, err := json.Marshal(files)
	if err != nil {
		return err
	}
	name := uuid.Must(uuid.NewV7()).String() + "-" + string(t.mark()) + ".json"
	minute, _, _ := strings.Cut(name, "-")
	return t.lake.store.Put(ctx, objstore.Join(t.trashFolder(), minute, name), data)
}

// trash returns the oldest lists that are at least so old, and the files on them.
func (t *table) trash(ctx context.Context, age time.Duration, limit int) (lists, files []string, err error) {
	for list, err := range t.lake.store.List(ctx, t.trashFolder()) {
		if err != nil {
			return nil, nil, err
		}
		if len(lists) == limit || age > 0 && time.Since(list.Modified) < age { // The names sort by time.
			break
		}
		lists = append(lists, list.Location)
	}
	each, err := object.Map(ctx, lists, func(ctx context.Context, list string) (files []string, err error) {
		data, err := object.Read(ctx, t.lake.store, list)
		if err != nil {
			return nil, object.Except(err, fs.ErrNotExist)
		}
		if err := json.Unmarshal(data, &files); err != nil {
			return nil, fmt.Errorf("%s: %w", list, err)
		}
		return files, nil
	})
	return lists, slices.DeleteFunc(slices.Concat(each...), func(file string) bool { return !t.holds(file) }), err
}

// deleteTrash deletes what trash has returned.
func (t *table) deleteTrash(ctx context.Context, lists, files []string) error {
	if len(lists) == 0 {
		return nil
	}
	if err := t.lake.store.Delete(ctx, files...); err != nil {
		return err
	}
	return t.lake.store.Delete(ctx, lists...)
}

// tidyPatience bounds the removal of files that nothing needs. What it leaves, maintain removes.
const tidyPatience = time.Minute

// tidy removes files that nothing points to, even when ctx has ended.
func (l *warehouse) tidy(ctx context.Context, locations []string) {
	if len(locations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	_ = l.store.Delete(ctx, locations...)
}

// clearUp follows a commit, so what it fails to remove are orphans and no worse.
func (c *committer) clearUp(ctx context.Context, base, after *table, d *draft) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	stale, recent := base.trimmed(after, d.swap.Written())
	var writes sync.WaitGroup
	writes.Go(func() { _ = after.testify(ctx) })
	_ = after.Recover(ctx, false)
	_ = after.postpone(ctx, recent)
	writes.Wait()
	c.lake.tidy(ctx, slices.Concat(d.obsolete, stale))
	if d.expiry != nil {
		d.expiry.release(ctx, base, after)
	}
	if d.snapshot != nil && after.collects() && (d.expiry != nil || d.snapshot.SequenceNumber%trashInterval == 0) {
		if lists, files, err := after.trash(ctx, readerGrace, trashPortion); err == nil {
			_ = after.deleteTrash(ctx, lists, files)
		}
	}
}

// trimmed returns the metadata files that a later version does not list: those of a swap from t and
// those of t that were replaced long ago, and then those that a reader may still be about to open.
func (t *table) trimmed(after *table, written []string) (stale, recent []string) {
	if !t.lake.catalog.Exact() {
		return nil, nil
	}
	listed := namesOf(after.metadataFiles())
	stale = slices.DeleteFunc(written, listed.has)
	if t.meta == nil || !t.collects() || !t.isSet(itable.MetadataDeleteAfterCommitEnabledKey, false) {
		return stale, nil
	}
	log := slices.Collect(t.meta.PreviousFiles())
	log = append(log, itable.MetadataLogEntry{MetadataFile: t.pointer, TimestampMs: t.meta.LastUpdatedMillis()},
		itable.MetadataLogEntry{TimestampMs: time.Now().UnixMilli()})
	for i, next := range log[1:] {
		switch file := log[i].MetadataFile; {
		case listed.has(file) || !t.holds(file):
		case time.Since(time.UnixMilli(next.TimestampMs)) < readerGrace:
			recent = append(recent, file)
		default:
			stale = append(stale, file)
		}
	}
	return stale, recent
}
