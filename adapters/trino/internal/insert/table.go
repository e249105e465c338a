package insert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Table implements driver.Table.
type Table struct {
	// InLake is the table's state as the path's Lake has it, if there is one.
	InLake driver.State

	dest     *Path
	declared schema.Schema
	state    driver.State
	relation catalog.Relation
	// known is the columns as the log has them.
	known dialect.Known
	// precious marks a definition that CREATE OR REPLACE TABLE AS cannot state.
	precious bool
	// rewrite is nil unless ForRewrite returned the table.
	rewrite *rewrite

	hasLog bool
	// number is the highest in the log, and attempts are those since the table was created.
	number   int64
	attempts []*attempt
	// unfinished is the last of them, if it may be running or was cut off.
	unfinished *attempt
	snapshots  snapshots
	identity   string
}

// State implements driver.Table.
func (t *Table) State() driver.State { return t.state }

// read reads the log before the table, so that the table shows every attempt that had ended by then.
func (t *Table) read(ctx context.Context) (err error) {
	if err := t.readLog(ctx); err != nil {
		return err
	}
	t.snapshots, t.identity = snapshots{}, ""
	if t.relation, err = t.dest.Show(ctx, t.state.Name); err != nil {
		return err
	}
	switch {
	case !t.relation.Exists || t.relation.View != "":
		t.undoAll()
	case t.dest.iceberg():
		t.snapshots, err = t.readSnapshots(ctx)
		t.snapshots.trace(t.attempts)
		if t.madeAnew() {
			t.undoAll()
		}
	default:
		err = t.traceFiles(ctx)
	}
	for i, a := range slices.Backward(t.attempts) {
		if a.Creates && a.status == live {
			t.attempts = t.attempts[i:]
			break
		}
	}
	return err
}

// undoAll is for attempts that were on a table which is gone.
func (t *Table) undoAll() {
	for _, a := range t.attempts {
		a.status = undone
	}
}

// madeAnew reports whether another program has put a new Iceberg table in the place of the one that the
// attempts were on: it has none of their snapshots, and is in another folder.
func (t *Table) madeAnew() bool {
	var folder string
	for _, a := range t.attempts {
		if a.snapshot != nil {
			return false
		}
		if a.status != undone && a.verdict != nil {
			folder = cmp.Or(a.verdict.Folder, folder)
		}
	}
	return folder != "" && folder != t.folder()
}

func (t *Table) folder() string { return t.relation.Properties.Text("location") }

// describe fills in the state.
func (t *Table) describe(ctx context.Context) (err error) {
	s := &t.state
	s.Exists, s.Location = t.relation.Exists, cmp.Or(t.relation.Properties.Text("location"), t.dest.URL())
	if !s.Exists {
		t.attempts = nil // the attempt that creates the table ends them all
		return nil
	}
	if t.relation.View != "" {
		s.Schema, err = t.dest.Columns(ctx, dialect.SQL.Name(s.Name))
		return err
	}
	stated, err := t.askLake(ctx)
	if err != nil {
		return err
	}
	s.Versioned, s.Snapshot = t.dest.iceberg(), t.snapshots.Current
	t.recall()
	if s.Schema = t.relation.Schema(t.spelling(stated)); t.dest.Kind == catalog.Hive {
		if s.Schema = dialect.WithZones(s.Schema, t.known.Schema()); !t.Logged() || !t.attempts[0].Creates {
			s.Schema = dialect.WithZones(s.Schema, t.declared)
		}
	}
	t.precious = slices.ContainsFunc(t.relation.Columns, func(c dialect.Column) bool { return c.Required || c.Comment != "" }) ||
		slices.ContainsFunc(stated, func(f schema.Field) bool { return f.Name != dialect.Fold(f.Name) || hasRequired(f.Type) })
	return t.readPartitioning()
}

// askLake returns the columns as the table's own metadata has them, and takes over what the storage
// path has remembered.
func (t *Table) askLake(ctx context.Context) (schema.Schema, error) {
	if t.dest.Lake == nil {
		return nil, nil
	}
	stored, err := t.dest.Lake.Open(ctx, t.state.Name, driver.Hints{})
	if errors.Is(err, lakeql.ErrUnsupported) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t.InLake = stored.State()
	t.state.Checkpoint.Key, t.state.Checkpoint.LoadedAtColumn = t.InLake.Checkpoint.Key, t.InLake.LoadedAtColumn()
	return t.InLake.Schema, nil
}

func (t *Table) recall() {
	checkpoint := &t.state.Checkpoint
	for _, a := range t.attempts {
		if a.Summary != nil && a.status == live {
			inLake := *checkpoint
			*checkpoint = a.Summary.Checkpoint
			checkpoint.LoadedAtColumn = cmp.Or(checkpoint.LoadedAtColumn, inLake.LoadedAtColumn)
			if len(checkpoint.Key) == 0 {
				checkpoint.Key = inLake.Key
			}
		} else if a.status == live {
			*checkpoint = checkpoint.After(a.CommitRecord)
		} else if a.status == unknown || a.snapshot != nil { // its number and its time are used up
			*checkpoint = checkpoint.After(driver.CommitRecord{Sequence: a.Sequence, LoadedAt: a.LoadedAt})
		}
		// A rollback leaves the columns as they are.
		if a.Columns != nil && (a.status != undone || a.snapshot != nil) {
			t.known, t.state.Partitioning = a.Columns, a.Partitioning
		}
	}
}

// spelling returns what is known of the columns beyond the table's definition.
func (t *Table) spelling(stated schema.Schema) schema.Schema {
	known := t.known.Schema()
	if !t.dest.iceberg() {
		return known // in its order, as Hive moves partition columns to the end
	}
	byName := map[string]schema.Field{}
	for _, f := range slices.Concat(stated, known) {
		byName[dialect.Fold(f.Name)] = f
	}
	fields := make(schema.Schema, len(t.relation.Columns))
	for i, c := range t.relation.Columns {
		if fields[i] = byName[c.Name]; fields[i].Name == "" {
			fields[i] = c.Field
		}
	}
	return fields
}

func hasRequired(t schema.Type) bool {
	for i, f := range t.Fields {
		if isKey := t.Kind == schema.Map && i == 0; f.Required && !isKey || hasRequired(f.Type) {
			return true
		}
	}
	return false
}

func (t *Table) readPartitioning() (err error) {
	s := &t.state
	if !t.dest.iceberg() {
		s.AnyPartitioning = len(s.Partitioning) == 0
		return nil
	}
	s.SortOrder, _ = partition.ParseOrder(strings.Join(t.relation.Properties.Texts("sorted_by"), ", ")) // It is only shown.
	fields := slices.DeleteFunc(t.relation.Properties.Texts("partitioning"), func(field string) bool { return strings.HasPrefix(field, "void(") })
	if s.Partitioning, err = partition.Parse(strings.Join(fields, ", ")); err != nil {
		return errs.Unsupported("table %s: %w", s.Name, err)
	}
	for i, field := range s.Partitioning {
		if at := s.Schema.Index(field.Column); at >= 0 {
			s.Partitioning[i].Column = s.Schema[at].Name
		}
	}
	return nil
}

// Find implements driver.Table.
func (t *Table) Find(ctx context.Context, id string) (*driver.CommitRecord, error) {
	var doubt error
	for _, a := range t.attempts {
		if a.ID == id && a.status == live {
			return &a.CommitRecord, nil
		}
		if a.ID == id && a.status == unknown {
			doubt = errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "table %s no longer shows whether query %s of an earlier attempt committed", t.state.Name, a.QueryID),
				"Look for the rows in the table. If they are missing, load them under another id.")
		}
	}
	if doubt != nil {
		return nil, doubt
	}
	return t.findSummarized(ctx, id)
}

// Last implements driver.Table. An attempt whose outcome is unknown counts.
func (t *Table) Last(context.Context) ([]string, error) {
	var last *attempt
	logged := map[*lineage.Snapshot]bool{}
	for _, a := range t.attempts {
		logged[a.snapshot] = true
		if a.ID != "" && a.status != undone {
			last = a
		}
	}
	if last == nil {
		return nil, nil
	}
	for _, s := range t.snapshots.Ancestors(t.snapshots.Current) {
		if s == last.snapshot || last.snapshot == nil && s.ID == last.Base && (last.Bare || last.verdict != nil && last.verdict.NoSnapshot) {
			break
		}
		if !s.SameRows && !logged[s] { // the storage path or another program has changed the rows
			return nil, nil
		}
	}
	return []string{last.ID}, nil
}

// KeySetter implements driver.Table.
func (t *Table) KeySetter(context.Context) (*driver.CommitRecord, error) {
	for _, a := range slices.Backward(t.attempts) {
		if a.ID != "" && a.status == live && len(a.Key) > 0 {
			return &a.CommitRecord, nil
		}
	}
	return nil, nil
}

// Ledger implements driver.Table.
func (t *Table) Ledger(ctx context.Context) (map[string]rows.File, error) {
	ledger, counts := map[string]rows.File{}, map[int64]bool{}
	for _, a := range t.attempts {
		if counts[a.number] = a.status == live; a.status == unknown {
			if commitRecord, err := t.Find(ctx, a.ID); commitRecord == nil {
				return nil, err
			}
		}
	}
	if len(counts) == 0 {
		return ledger, nil
	}
	var number int64
	var body string
	return ledger, sqlload.Each(ctx, t.dest.Client, "SELECT entry_number, body FROM "+t.log().From(sqlload.FileEntry)+" ORDER BY entry_number", func() error {
		var file rows.File
		err := json.Unmarshal([]byte(body), &file)
		if counts[number] || t.summary().has(number) {
			ledger[file.Location] = file
		}
		return err
	}, &number, &body)
}

// Rows implements driver.Table.
func (t *Table) Rows(ctx context.Context) (int64, error) {
	if !t.state.Exists {
		return 0, nil
	}
	if s := t.snapshots.summaries[t.snapshots.Current]; s["total-delete-files"] == "0" && s["total-records"] != "" {
		return s.Count("total-records"), nil
	}
	return t.dest.Server().Count(ctx, dialect.SQL.Name(t.state.Name))
}
