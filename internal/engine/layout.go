package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/check"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// layout is how an input's columns meet the tables.
type layout struct {
	changes []driver.Change
	// batch is the columns that travel, and stamps those of them that the load fills.
	batch     schema.Schema
	generated map[int]check.Generated
	loadedAt  string
	// key is the user's. That of a change may have more.
	key      []string
	newestBy string
}

// layout decides the changes to tables, the first of which rules the schema. It does no I/O.
func (r request) layout(tables []driver.Table, input schema.Schema, notice func(string)) (layout, error) {
	table := tables[0].State()
	l := layout{changes: slices.Clone(r.changes)}
	columns, err := r.travelling(&l, table, input, notice)
	if err != nil {
		return l, err
	}
	if l.key, err = r.key(table, columns, notice); err != nil {
		return l, err
	}
	l.newestBy, err = r.newestBy(columns)
	if err != nil {
		return l, err
	}
	if r.yieldsFolders(table) {
		notice(fmt.Sprintf("%s keeps its partitioning (%s); the endpoint's default is only for a new table",
			table.Name, cmp.Or(table.Partitioning.String(), "none")))
		r.Folders = nil
	}
	first := &l.changes[0]
	first.Table, first.Schema, first.ResetSchema, first.Folders = tables[0], columns, r.ResetSchema && table.Exists, r.Folders
	if first.Partitioning, err = r.partitioning(table, columns, cmp.Or(l.loadedAt, table.LoadedAtColumn())); err != nil {
		return l, err
	}
	l.batch = columns
	if r.keyed() {
		first.Key = l.key
	}
	if r.versions {
		first.Key = merge.VersionKey(columns, l.key)
	}
	if !r.adds() {
		l.batch = keys.LocateAll(columns, r.decisive(l)).Only(columns)
	}
	if r.paired() && !r.adds() {
		latest, state := &l.changes[1], tables[1].State()
		latest.Table, latest.Key, latest.Schema, latest.Partitioning = tables[1], l.key, state.Schema, state.Partitioning
		for _, ours := range keys.LocateAll(columns, l.key) {
			if theirs, _ := keys.Locate(state.Schema, ours.String()); theirs.String() != ours.String() || !theirs.Field.Type.Equal(ours.Field.Type) {
				return l, errs.Hint(errs.Config("%s and %s differ in column %q", table.Name, state.Name, ours.String()), "Delete from each table by its own name.")
			}
		}
	} else if r.paired() {
		latest := &l.changes[1]
		latest.Table = tables[1]
		if latest.Schema, latest.ResetSchema = follow(tables[1].State(), columns); !latest.ResetSchema {
			latest.Partitioning = tables[1].State().Partitioning
		}
	}
	for i := range l.changes {
		c := &l.changes[i]
		c.NewSchema = !c.Table.State().Exists || c.ResetSchema || !sameColumns(c.Schema, c.Table.State().Schema)
		if err := r.sortBy(c, notice); err != nil {
			return l, err
		}
	}
	return l, nil
}

// travelling returns the table's schema after the load, and notes in l which columns are stamped.
func (r request) travelling(l *layout, table driver.State, input schema.Schema, notice func(string)) (columns schema.Schema, err error) {
	if !r.adds() {
		return table.Schema, nil
	}
	r.LoadedAt = r.LoadedAt || r.backfills() && !r.versions && !table.Exists
	if l.loadedAt, err = r.loadedAtColumn(table, input); err != nil {
		return nil, err
	}
	input = slices.DeleteFunc(slices.Clone(input), func(f schema.Field) bool {
		return l.loadedAt != "" && schema.SameName(f.Name, l.loadedAt)
	})
	if columns, err = r.columns(table, input, notice); err != nil {
		return nil, err
	}
	if l.loadedAt != "" && columns.Index(l.loadedAt) < 0 {
		columns = append(columns, schema.Field{Name: l.loadedAt, Type: schema.Type{Kind: schema.Timestamptz}})
	}
	if r.versions {
		columns, err = withVersions(table, columns, input)
	}
	if err != nil {
		return nil, err
	}
	if len(columns) > rows.MaxColumns {
		return nil, errs.Validation("the table would have %d columns, and the limit is 10,000", len(columns))
	}
	l.generated, err = r.generated(columns, input, l.loadedAt)
	if r.versions && err == nil {
		l.generated[columns.Index(merge.ValidFrom)] = check.Instant
	}
	return columns, err
}

// defaultFolders is what an endpoint gets that says nothing about partitioning.
var defaultFolders = partition.Folders{
	{Component: partition.YearComponent}, {Component: partition.MonthComponent}, {Component: partition.DayComponent},
}

// yieldsFolders reports whether the load has the default folders, and the table something else. As
// nobody asked for those, they are no reason to refuse the load.
func (r request) yieldsFolders(table driver.State) bool {
	return table.Exists && !table.AnyPartitioning && slices.Equal(r.Folders, defaultFolders) &&
		!r.Folders.Spec(cmp.Or(table.LoadedAtColumn(), driver.DefaultLoadedAtColumn)).Equal(table.Partitioning)
}

// partitioning returns the table's partitioning after the load.
func (r request) partitioning(table driver.State, columns schema.Schema, loadedAt string) (partition.Spec, error) {
	spec := append(slices.Clone(r.PartitionBy), r.Folders.Spec(cmp.Or(loadedAt, driver.DefaultLoadedAtColumn))...)
	for n, f := range spec {
		if i := columns.Index(f.Column); i >= 0 {
			spec[n].Column = columns[i].Name
			if len(r.Folders) > 0 && f.Transform == partition.Hour && columns[i].Type.Kind == schema.Date {
				spec[n].Transform = partition.Day
			}
		}
	}
	switch {
	case table.AnyPartitioning && len(spec) == 0 && r.changes[0].Remove == driver.RemovePartitions:
		return nil, errs.Hint(errs.Config("replace_partitions needs to know the partitions of %s", table.Name), "Name them with Load.PartitionBy.")
	case table.AnyPartitioning:
		return spec, nil
	case len(spec) == 0:
		spec = table.Partitioning
	case table.Exists && !r.ResetSchema && !spec.Equal(table.Partitioning):
		return nil, errs.Hint(errs.Config("%s is partitioned by %s, not by %s", table.Name, cmp.Or(table.Partitioning.String(), "nothing"), spec),
			"Partitioning is set when a table is created. Leave it out, or load into a new table.")
	}
	if len(spec) == 0 && r.changes[0].Remove == driver.RemovePartitions {
		return nil, errs.Hint(errs.Config("replace_partitions needs a partitioned table, and %s has no partitioning", table.Name),
			"Create it with Load.PartitionBy, or use Load.Strategy full_load.")
	}
	if err := spec.Check(columns); err != nil {
		return nil, errs.Hint(errs.Config("%w", err), "Partition by another column or transform, or state the column's type with Load.Types.")
	}
	return spec, nil
}

// notNull returns why optional columns of the batch may not be null in this load.
func (r request) notNull(l layout) map[int]string {
	reasons := map[int]string{}
	for _, folder := range r.Folders {
		if i := l.batch.Index(folder.Column); i >= 0 {
			reasons[i] = "the partition field is missing or null"
		}
	}
	for _, path := range keys.LocateAll(l.batch, r.decisive(l)) {
		reasons[path.Places[0]] = nullReason(l, path)
	}
	return reasons
}

// decisive returns the columns and fields that say which row a row of a keyed load is to replace.
func (r request) decisive(l layout) []string {
	if !r.keyed() {
		return nil
	}
	if l.newestBy == "" || slices.Contains(l.key, l.newestBy) {
		return l.key
	}
	return append(slices.Clone(l.key), l.newestBy)
}

func nullReason(l layout, path keys.Path) string {
	if slices.Contains(l.key, path.String()) {
		return "a key cannot be null"
	}
	return "Load.NewestBy needs a value in every row"
}

// nestedNulls returns the faults of a batch of these columns in the nested fields that may not be null.
func (r request) nestedNulls(l layout, columns schema.Schema, record arrow.RecordBatch) (bad []rows.Bad) {
	for _, name := range r.decisive(l) {
		path, _ := keys.Locate(columns, name)
		if !path.Nested() {
			continue
		}
		values := path.Values(record.Columns())
		for row := range values.Len() {
			if values.IsNull(row) {
				bad = append(bad, rows.Bad{Row: row, Column: name, Reason: nullReason(l, path)})
			}
		}
	}
	return bad
}
