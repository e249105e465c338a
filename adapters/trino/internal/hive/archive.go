package hive

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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
		data, err := json.Marshal(record)
		if err != nil {
			return j, err
		}
		if err := t.dest.Store.Put(ctx, t.archived(j, record.ID), data); err != nil {
			return j, err
		}
	}
	j.Loads = kept
	return j, nil
}

func (t *Table) findArchived(ctx context.Context, id string) (*driver.CommitRecord, error) {
	if t.journal.Archive == "" {
		return nil, nil
	}
	location := t.archived(t.journal, id)
	body, err := t.dest.Store.Get(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }() // it was only read
	var commitRecord driver.CommitRecord
	if err := json.NewDecoder(body).Decode(&commitRecord); err != nil {
		return nil, fmt.Errorf("reading %s: %w", location, err)
	}
	return &commitRecord, nil
}

func (t *Table) removeArchives(ctx context.Context) error {
	var locations []string
	for file, err := range t.dest.Store.List(ctx, t.archives()) {
		if err != nil {
			return err
		}
		locations = append(locations, file.Location)
	}
	return t.dest.Store.Delete(ctx, locations...)
}
