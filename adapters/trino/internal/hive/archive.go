package hive

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
)

// The archive keeps the users' load ids that have left the journal, each in an object of its own, so
// that a load costs the same however many there are.

// archives is the folder with the archive of this table, and those of earlier tables of its name.
func (t *Table) archives() string { return strings.TrimSuffix(t.journalLocation(), ".json") + ".ids" }

func (t *Table) archived(j journal, id string) string {
	return objstore.Join(t.archives(), j.Archive, fmt.Sprintf("%x.json", sha256.Sum256([]byte(id))))
}

// trim returns the journal with its last keptIDs loads and each stream's batch. It leaves that to the end
// of a change that has begun.
func (t *Table) trim(ctx context.Context, j journal) (journal, error) {
	if j.Intent != nil {
		return j, nil
	}
	var kept []sqlload.Record
	for i, record := range j.Loads {
		if record.Writer != "" || i >= len(j.Loads)-keptIDs {
			kept = append(kept, record)
			continue
		}
		if record.Generated || record.ID == "" {
			continue
		}
		if j.Archive == "" {
			j.Archive = rand.Text()
		}
		if err := t.dest.put(ctx, t.archived(j, record.ID), record); err != nil {
			return j, err
		}
	}
	j.Loads = kept
	return j, nil
}

func (t *Table) findArchived(ctx context.Context, id string) (found *driver.CommitRecord, err error) {
	if t.journal.Archive != "" {
		err = t.dest.get(ctx, t.archived(t.journal, id), &found)
	}
	return found, err
}

func (t *Table) removeArchives(ctx context.Context) error {
	locations, err := t.filesIn(ctx, t.archives())
	if err != nil {
		return err
	}
	return t.dest.Store.Delete(ctx, locations...)
}
