package hive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/partition"
)

const (
	// journalVersion is that of a journal with an Archive. Any other is version 1.
	journalVersion = 2
	keptIDs        = 1000
)

// journal is what lakeql knows of a table. Its JSON is a stored format.
type journal struct {
	Version int `json:"version"`
	// Folder is where the table's files were when the journal was written. A table with another
	// folder is another table, of which the journal knows nothing.
	Folder string `json:"folder,omitempty"`
	// Own means that lakeql made that folder.
	Own          bool                 `json:"own,omitempty"`
	Columns      dialect.Known        `json:"columns,omitempty"`
	Partitioning partition.Spec       `json:"partitioning,omitempty"`
	Checkpoint   driver.Checkpoint    `json:"memory"`
	Loads        []sqlload.Record     `json:"loads,omitempty"`
	Ledger       map[string]rows.File `json:"ledger,omitempty"`
	// Archive names the folder with the users' ids that are no longer in Loads.
	Archive string `json:"archive,omitempty"`

	Retired []retired `json:"retired,omitempty"`
	Intent  *intent   `json:"intent,omitempty"`
}

// retired is the rows that a load replaced. Folder is empty if its files are to stay.
type retired struct {
	Table  string    `json:"table"`
	Folder string    `json:"folder,omitempty"`
	At     time.Time `json:"at"`
	// Kept means that Table is the user's to drop.
	Kept bool `json:"kept,omitempty"`
}

// intent is a change that has begun.
type intent struct {
	Record       sqlload.Record `json:"record"`
	Columns      dialect.Known  `json:"columns"`
	Partitioning partition.Spec `json:"partitioning,omitempty"`
	// Files are paths below Folder.
	Folder string   `json:"folder"`
	Files  []string `json:"files"`
	// Next is the new table, if Folder is a new one. The change has then happened once the table's
	// name leads to Folder; an append has happened once all its files are there.
	Next string `json:"next,omitempty"`
	// Replaces is the table that held the rows. If that is not behind a view, it is renamed to this.
	Replaces *retired `json:"replaces,omitempty"`
}

func (j journal) describes(folder string) bool {
	return j.Folder != "" && folder != "" && objstore.Same(j.Folder, folder)
}

func (j journal) has(in *intent) bool {
	return slices.ContainsFunc(j.Loads, func(r sqlload.Record) bool { return r.Attempt == in.Record.Attempt })
}

func (j journal) lastAttempt() string {
	if len(j.Loads) == 0 {
		return ""
	}
	return j.Loads[len(j.Loads)-1].Attempt
}

func (in *intent) locations() []string {
	locations := make([]string, len(in.Files))
	for i, file := range in.Files {
		locations[i] = objstore.Join(in.Folder, file)
	}
	return locations
}

// after returns the journal once a change has happened.
func (j journal) after(in *intent) journal {
	record := in.Record
	j.Intent, j.Folder, j.Columns, j.Checkpoint = nil, in.Folder, in.Columns, j.Checkpoint.After(record.CommitRecord)
	if in.Next != "" {
		j.Own, j.Partitioning = true, in.Partitioning
	}
	if in.Replaces != nil && !in.Replaces.Kept {
		j.Retired = append(slices.Clone(j.Retired), retired{Table: in.Replaces.Table, Folder: in.Replaces.Folder, At: time.Now().UTC()})
	}
	ledger := make(map[string]rows.File, len(j.Ledger)+len(record.Files))
	maps.Copy(ledger, j.Ledger)
	for _, file := range record.Files {
		ledger[file.Location] = file
	}
	j.Ledger, record.Files = ledger, nil

	// A stream keeps only its last batch.
	j.Loads = slices.DeleteFunc(slices.Clone(j.Loads), func(earlier sqlload.Record) bool { return earlier.Writer != "" && earlier.Writer == record.Writer })
	j.Loads = append(j.Loads, record)
	return j
}

// journalLocation does not depend on the table's folder, which changes when all rows are replaced.
func (t *Table) journalLocation() string {
	name := t.state.Name
	return objstore.Join(t.dest.Location, "_lakeql", segment(name.Catalog), segment(name.Schema), segment(name.Table)+".json")
}

func (t *Table) readJournal(ctx context.Context) (err error) {
	t.journal, err = t.storedJournal(ctx)
	return err
}

func (t *Table) storedJournal(ctx context.Context) (j journal, err error) {
	if err := t.dest.get(ctx, t.journalLocation(), &j); err != nil {
		return j, err
	}
	if j.Version > journalVersion {
		return j, errs.Unsupported("%s was written by a later version of lakeql", t.journalLocation())
	}
	return j, nil
}

// save replaces the journal. One that has nothing to say is removed.
func (t *Table) save(ctx context.Context, j journal) error {
	t.journal = j
	if j.Folder == "" && j.Intent == nil && len(j.Retired) == 0 {
		if err := t.dest.Store.Delete(ctx, t.journalLocation()); err != nil {
			return err
		}
		return t.removeArchives(ctx)
	}
	j, err := t.trim(ctx, j)
	if err != nil {
		return err
	}
	j.Version = 1
	if j.Archive != "" {
		j.Version = journalVersion
	}
	t.journal = j
	return t.dest.put(ctx, t.journalLocation(), j)
}

// get reads an object of JSON, and leaves value alone if there is none.
func (d *Path) get(ctx context.Context, location string, value any) error {
	body, err := d.Store.Get(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }() // it was only read
	if err := json.NewDecoder(body).Decode(value); err != nil {
		return fmt.Errorf("reading %s: %w", location, err)
	}
	return nil
}

func (d *Path) put(ctx context.Context, location string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.Store.Put(ctx, location, data)
}
