package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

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
	each := make([][]string, len(lists))
	var group errgroup.Group
	group.SetLimit(object.Parallel)
	for i, list := range lists {
		group.Go(func() error {
			data, err := object.Read(ctx, t.lake.store, list)
			if err != nil {
				return unless(err, fs.ErrNotExist)
			}
			if err := json.Unmarshal(data, &each[i]); err != nil {
				return fmt.Errorf("%s: %w", list, err)
			}
			return nil
		})
	}
	err = group.Wait()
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
