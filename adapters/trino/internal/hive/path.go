// Package hive loads plain Parquet tables: folders in LakeQL's layout, registered through Trino.
//
// Such a table has no commit. So the files of a load wait on the local disk until the whole input
// has passed its checks, and a journal in the store names them before the first is uploaded. Whoever
// comes next finishes or undoes what the journal says was begun.
package hive

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Path implements driver.Path.
type Path struct {
	catalog.Catalog
	Store    storage.Store
	Location string
	// Grace is how long a replaced folder stays, for the queries that still read it.
	Grace time.Duration
}

// ErrNotFiles is the cause of Open's error for a table that is no folder of Parquet files.
var ErrNotFiles = errors.New("is not an external Parquet table without buckets")

// Promises implements driver.Path.
func (*Path) Promises() driver.Promises {
	return driver.Promises{WriteStrategy: lakeql.WriteStorage, Limits: []string{
		"added rows appear file by file, once the whole input has passed its checks; rows that replace all others appear at once",
		"the first load that replaces the rows of a plain table turns it into a view, with one short gap in which it is missing",
		"load ids hold for one writer at a time that stays on one write strategy, as Trino has no compare-and-swap",
		"the new columns of added rows appear a moment before those rows, and stay if the load then fails",
		"no removal of keys or partitions, no rollback and no time travel: those need an Iceberg table",
	}}
}

// Table implements driver.Table.
type Table struct {
	dest  *Path
	state driver.State
	// backing is the table that holds the rows: the one behind the view, or else the table itself.
	backing    driver.Name
	view       string
	definition dialect.Definition
	folder     string
	levels     []level
	journal    journal
	// begun is the change that the stored journal says has begun, or nil.
	begun *intent
	// rewrite is nil unless ForRewrite returned the table.
	rewrite *rewrite
}

// Open implements driver.Path. It takes note of an unfinished change that has happened.
func (d *Path) Open(ctx context.Context, name driver.Name, hints driver.Hints) (driver.Table, error) {
	t := &Table{dest: d, state: driver.State{Name: name}}
	if err := t.readJournal(ctx); err != nil {
		return nil, err
	}
	if err := t.readDefinition(ctx); err != nil {
		return nil, err
	}
	t.begun = t.journal.Intent
	if t.begun != nil {
		happened, err := t.happened(ctx, t.begun)
		if err != nil {
			return nil, catalog.Unknown(name, err)
		}
		if happened {
			t.journal = t.journal.after(t.begun)
		}
	}
	t.describe(hints)
	return t, nil
}

// readDefinition asks Trino what the name stands for.
func (t *Table) readDefinition(ctx context.Context) error {
	relation, err := t.dest.Show(ctx, t.state.Name)
	t.view, t.state.Exists, t.backing = relation.View, relation.Exists, relation.Backing(t.state.Name)
	if t.backing != t.state.Name {
		relation, err = t.dest.Show(ctx, t.backing)
	}
	t.definition, t.folder = relation.Definition, strings.TrimRight(relation.Properties.Text("external_location"), "/")
	if properties := relation.Properties; err == nil && t.state.Exists &&
		(t.folder == "" || properties.Text("format") != "PARQUET" || len(properties.Texts("bucketed_by")) > 0) {
		return errs.Hint(errs.Unsupported("%s %w", t.state.Name, ErrNotFiles), "If it is a table, use Load.WriteStrategy insert.")
	}
	return err
}

func (t *Table) describe(hints driver.Hints) {
	declared := hints.Columns
	s := &t.state
	s.LakeQLLayout = true
	if !t.journal.describes(t.folder) {
		t.journal = journal{Retired: t.journal.Retired, Intent: t.journal.Intent}
	}
	if s.Location = t.folder; !s.Exists {
		s.Location = t.dest.Location
		return
	}
	t.levels = levelsOf(t.definition, hints.Folders, declared)
	own := t.definition
	own.Columns = slices.DeleteFunc(slices.Clone(own.Columns), func(c dialect.Column) bool {
		return slices.ContainsFunc(t.levels, func(l level) bool { return l.column == c.Name && !l.real })
	})
	known := t.journal.Columns.Schema()
	if s.Schema = own.Schema(known); !t.journal.Own {
		s.Schema = dialect.WithZones(dialect.WithZones(s.Schema, known), declared)
	}
	s.Partitioning, s.AnyPartitioning, s.Checkpoint = t.journal.Partitioning, !t.journal.Own, t.journal.Checkpoint
}

// State implements driver.Table.
func (t *Table) State() driver.State { return t.state }

// Find implements driver.Table.
func (t *Table) Find(ctx context.Context, id string) (*driver.CommitRecord, error) {
	for _, record := range t.journal.Loads {
		if record.ID == id {
			return &record.CommitRecord, nil
		}
	}
	return t.findArchived(ctx, id)
}

// Last implements driver.Table.
func (t *Table) Last(context.Context) ([]string, error) {
	for _, record := range slices.Backward(t.journal.Loads) {
		if record.ID != "" { // an alter has none
			return []string{record.ID}, nil
		}
	}
	return nil, nil
}

// KeySetter implements driver.Table. No strategy of this path has a key.
func (*Table) KeySetter(context.Context) (*driver.CommitRecord, error) { return nil, nil }

// Ledger implements driver.Table.
func (t *Table) Ledger(context.Context) (map[string]rows.File, error) { return t.journal.Ledger, nil }

// Rows implements driver.Table.
func (t *Table) Rows(ctx context.Context) (int64, error) {
	if !t.state.Exists {
		return 0, nil
	}
	return t.dest.Server().Count(ctx, dialect.SQL.Name(t.backing))
}

// Read implements driver.Table.
func (t *Table) Read(ctx context.Context, read driver.Read) (array.RecordReader, error) {
	if t.rewrite != nil && t.rewrite.selection == nil {
		return t.readFiles(ctx, read), nil
	}
	table := catalog.Whole(t.state)
	table.Name = t.backing
	reader, err := t.dest.Server().Scan(ctx, table, read)
	if err != nil || t.rewrite == nil {
		return reader, err
	}
	return t.rewrite.selection.Check(reader), nil
}

// Path implements driver.Rewriter.
func (t *Table) Path() driver.Path { return t.dest }

func (t *Table) beside(table string) driver.Name {
	name := t.state.Name
	name.Table = table
	return name
}
