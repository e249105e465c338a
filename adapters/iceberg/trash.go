package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"time"

	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/stores"
)

// readerGrace is how long a query may run on a snapshot after it was replaced. A table that is
// loaded every second expires that snapshot sooner, so its data files wait in the trash.
const readerGrace = time.Hour

func (t *table) trashFolder() string { return stores.Join(journal.Folder(t.meta), "trash") }

// postpone lists files that no snapshot has any more, for a later commit to delete.
func (t *table) postpone(ctx context.Context, files []string) error {
	data, err := json.Marshal(files)
	if err != nil {
		return err
	}
	return t.lake.store.Put(ctx, stores.Join(t.trashFolder(), uuid.Must(uuid.NewV7()).String()+".json"), data)
}

// eachTrash calls visit with each list that is at least so old, and the files on it.
func (t *table) eachTrash(ctx context.Context, age time.Duration, visit func(list string, files []string) error) error {
	for list, err := range t.lake.store.List(ctx, t.trashFolder()) {
		if err != nil || age > 0 && time.Since(list.Modified) < age { // The names sort by time.
			return err
		}
		var files []string
		data, err := object.Read(ctx, t.lake.store, list.Location)
		if err == nil {
			if err = json.Unmarshal(data, &files); err != nil {
				return fmt.Errorf("%s: %w", list.Location, err)
			}
			err = visit(list.Location, files)
		}
		if err := unless(err, fs.ErrNotExist); err != nil {
			return err
		}
	}
	return nil
}

// emptyTrash deletes the files that have waited so long, and counts them.
func (t *table) emptyTrash(ctx context.Context, grace time.Duration, dryRun bool) (count int, err error) {
	err = t.eachTrash(ctx, grace, func(list string, files []string) error {
		if count += len(files); dryRun {
			return nil
		}
		if err := t.lake.store.Delete(ctx, files...); err != nil {
			return err
		}
		return t.lake.store.Delete(ctx, list)
	})
	return count, err
}
