package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter is one commit. Where Iceberg cannot promote a type it rewrites the files, which it refuses if the
// table is partitioned by the column.
func (t *table) Alter(_ context.Context, request driver.Alteration) (driver.Update, error) {
	a := &alteration{drafts: drafts{store: t.lake.store}, reader: t.lake.newReader(0, request.Memory/2), request: request}
	if err := errors.Join(t.writable(), checkProperties(request.Properties), a.design(t)); err != nil {
		return nil, err
	}
	u := t.newUpdate(a.propose)
	u.drafts, u.plan = &a.drafts, a.plan
	return u, nil
}

func (a *alteration) plan(ctx context.Context, base *table) (effect driver.Effect, err error) {
	if !a.rewrites() {
		return effect, nil
	}
	tasks, _, err := base.tasks(ctx, a.reader)
	if len(tasks) > 0 {
		effect.Steps = []string{fmt.Sprintf("rewrite the data files of %s (%d)", base.name, len(tasks))}
	}
	return effect, cmp.Or(err, base.rewritable(a.columns()))
}

// alteration is an alter of one table.
type alteration struct {
	drafts
	reader  *tableread.Reader
	request driver.Alteration

	// The rest holds for the table while it has this schema, spec, highest field id and sort orders.
	designedFor [5]int
	// from is the columns with their new names and their old types, and after those with both new.
	from, after schema.Schema
	steps       []string
	// partitioning and order are the new ones, or nil, and shape the table's metadata with those and the new columns.
	partitioning *partition.Spec
	order        *partition.Order
	shape        itable.Metadata
	// retyped marks the columns that Iceberg cannot promote.
	retyped []bool
	runs    []*run
}

func shapeOf(t *table) [5]int {
	return [5]int{t.meta.CurrentSchema().ID, t.meta.DefaultPartitionSpec(), t.meta.LastColumnID(), t.meta.DefaultSortOrder(), len(t.meta.SortOrders())}
}

// design works out the new schema. A column that is not promoted becomes a new field, as the
// specification asks, so that earlier snapshots still read as they did.
func (a *alteration) design(base *table) (err error) {
	a.designedFor, a.runs = shapeOf(base), nil
	kept, err := a.request.Kept(base.state)
	if err != nil {
		return err
	}
	before := kept.Schema
	if err := base.checkDropped(before); err != nil {
		return err
	}
	after, steps, err := a.request.Apply(base.state)
	if err != nil {
		return err
	}
	a.after, a.steps = after.Schema, steps
	if a.request.PartitionBy != nil {
		a.partitioning = &after.Partitioning
	}
	if a.request.SortBy != nil {
		a.order = &after.SortOrder
	}
	a.from, err = a.request.Relabelled(base.state)
	if err != nil {
		return err
	}
	a.retyped = make([]bool, len(a.after))
	for i, column := range a.after {
		a.retyped[i] = !icetype.Holds(a.after[i:i+1], before[i:i+1])
		if a.retyped[i] && base.partitionsBy(before[i]) {
			return errs.Hint(errs.Unsupported("column %s of %s cannot become a %s, as the table is or was partitioned by it", errs.Quote(before[i].Name), base.name, column.Type),
				"Load the table's rows into a new table that has the type and the partitioning.")
		}
	}
	a.shape, _, err = base.reshape(a.edit())
	return err
}

// checkDropped refuses to drop a field that a spec needs.
func (t *table) checkDropped(kept schema.Schema) error {
	staying := icetype.ByID(kept)
	for id, field := range icetype.ByID(t.state.Schema) {
		if _, stays := staying[id]; !stays && t.partitionsBy(field) {
			return errs.Hint(errs.Unsupported("column %s of %s cannot be dropped, as the table is or was partitioned by it", errs.Quote(field.Name), t.name),
				"Load the table's rows into a new table, with Load.Exclude.")
		}
	}
	return nil
}

// rewrites reports whether the table's files are written anew.
func (a *alteration) rewrites() bool {
	return slices.Contains(a.retyped, true) || a.repartitions() || a.order != nil && a.request.Rewrite
}

// repartitions reports whether the old rows move to the new partitions.
func (a *alteration) repartitions() bool { return a.partitioning != nil && a.request.Rewrite }

// partitionsBy reports whether any spec of the table needs the column. Such a one cannot be replaced
// by a new field: earlier snapshots need their specs, and Trino cannot open a table with a spec that
// has lost its column to another of the same name.
func (t *table) partitionsBy(column schema.Field) bool {
	fields := icetype.ByID(schema.Schema{column})
	for _, spec := range t.meta.PartitionSpecs() {
		for _, field := range spec.Fields() {
			if _, needed := fields[field.SourceID()]; needed {
				return true
			}
		}
	}
	return false
}

// columns returns the new schema as it is stored.
func (a *alteration) columns() schema.Schema {
	columns := a.after.Clone()
	for i := range columns {
		if a.retyped[i] {
			columns[i] = icetype.Unnumbered(columns[i : i+1])[0]
		}
	}
	return icetype.Number(columns, a.designedFor[2])
}

// replaced returns the old id of each column that becomes a new field, by its new one.
func (a *alteration) replaced() map[int]int {
	old := map[int]int{}
	for i, column := range a.columns() {
		if a.retyped[i] {
			old[column.ID] = a.from[i].ID
		}
	}
	return old
}

// edit returns the change to the table's metadata.
func (a *alteration) edit() *edit {
	return &edit{operation: "alter", columns: a.columns(), replaced: a.replaced(), partitioning: a.partitioning, order: a.order, set: a.request.Properties}
}

// propose returns the change to base, and rewrites the files that no earlier call has.
func (a *alteration) propose(ctx context.Context, base *table) (*edit, error) {
	if shapeOf(base) != a.designedFor {
		if err := a.design(base); err != nil || len(a.steps) == 0 {
			return nil, err
		}
	}
	after, _, err := a.request.Apply(base.state)
	if err != nil {
		return nil, err
	}
	change := a.edit()
	change.remember = func(checkpoint *driver.Checkpoint) { *checkpoint = after.Checkpoint }
	if !a.rewrites() {
		return change, nil
	}
	now, err := takeCensus(ctx, base, a.reader)
	if err != nil {
		return nil, err
	}
	if err := a.rewrite(ctx, base.sortedAs(a.shape.SortOrder()), now); err != nil {
		return nil, err
	}
	change.replace(a.runs)
	change.remove = append(change.remove, now.deletes...)
	return change, nil
}
