package iceberg

import (
	"context"
	"slices"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// part is what a write does to one table.
type part struct {
	plan   driver.Plan
	change driver.Change
	// planned is the table that the files are written for, and shape its metadata with the change's
	// columns and partitioning.
	planned *table
	shape   itable.Metadata
	// layout is nil if the change writes no rows.
	layout *layout
	// order is that of the files.
	order   itable.SortOrder
	files   []manifest.File
	matcher *remover
	// finish, if set, has a say in each edit.
	finish    func(base *table, e *edit) error
	committer *committer
}

func newPart(plan driver.Plan, change driver.Change) (*part, error) {
	p := &part{plan: plan, change: change, planned: change.Table.(*table)}
	if p.planned.meta == nil {
		if err := checkProperties(plan.Properties); err != nil {
			return nil, err
		}
		place := *p.planned
		place.asked, p.planned = plan.Properties, &place
	}
	p.committer = newCommitter(p.planned, p.edit)
	if err := p.planned.writable(); err != nil {
		return nil, err
	}
	var columns schema.Schema
	partitioning := p.newPartitioning()
	switch {
	case p.planned.meta == nil:
		columns = icetype.Unnumbered(change.Schema)
	case change.ResetSchema:
		columns = carryIDs(change.Schema, p.planned.state.Schema)
	case change.NewSchema:
		columns = change.Schema
	}
	if !change.Add && !plan.Stage {
		p.shape = p.planned.meta
		return p, nil
	}
	if !change.Add { // A staged delete keeps its keys as rows, in no partition.
		partitioning = &partition.Spec{}
	}
	var err error
	if p.shape, _, err = p.planned.reshape(&edit{columns: columns, partitioning: partitioning, order: p.newOrder()}); err != nil {
		return nil, err
	}
	if columns, err = icetype.Columns(p.shape.CurrentSchema()); err != nil {
		return nil, err
	}
	if !change.Add {
		columns = pick(columns, plan.Columns.Names())
	}
	// Until a staged load is published, another sort order may take the id that a new one would have.
	if !plan.Stage || change.Add && hasOrder(p.planned.meta, p.shape.SortOrder()) {
		p.order = p.shape.SortOrder()
	}
	p.layout, err = p.planned.newLayout(columns, p.shape.PartitionSpec())
	return p, err
}

// newPartitioning returns the partitioning that the change gives the table, or nil if it gives none.
func (p *part) newPartitioning() *partition.Spec {
	if p.planned.meta == nil || p.change.ResetSchema {
		return &p.change.Partitioning
	}
	return nil
}

// newOrder returns the sort order that the change gives the table, or nil if it gives none.
func (p *part) newOrder() *partition.Order {
	if p.change.SortBy == nil {
		return nil
	}
	return &p.change.SortBy
}

// pick returns the columns with these names.
func pick(columns schema.Schema, names []string) (picked schema.Schema) {
	for _, name := range names {
		if i := columns.Index(name); i >= 0 {
			picked = append(picked, columns[i])
		}
	}
	return picked
}

// carryIDs returns columns with the ids of the earlier ones that have their name and type. An id
// never comes to mean another type, so older snapshots stay readable.
func carryIDs(columns, earlier schema.Schema) schema.Schema {
	columns = icetype.Unnumbered(columns)
	for i, column := range columns {
		if j := earlier.Index(column.Name); j >= 0 && earlier[j].Type.Equal(column.Type) {
			columns[i].ID, columns[i].Type.Fields = earlier[j].ID, carryIDs(column.Type.Fields, earlier[j].Type.Fields)
		}
	}
	return columns
}

// edit returns what the change does to the table as it is now.
func (p *part) edit(ctx context.Context, base *table) (*edit, error) {
	e := &edit{operation: "load", effect: driver.Effect{FilesWritten: int64(len(p.files)), BytesWritten: sizeOf(p.files)}}
	if err := p.fit(base, e); err != nil {
		return nil, err
	}
	var err error
	switch p.change.Remove {
	case driver.RemoveAll, driver.RemovePartitions:
		err = p.replace(ctx, base, e)
	case driver.RemoveKeys:
		if p.matcher == nil {
			p.matcher = newMatcher(base.lake, p.plan, p.change)
		}
		err = p.matcher.removeFrom(ctx, base, e)
	}
	e.add = slices.Concat(p.files, e.add)
	if err == nil && p.finish != nil {
		err = p.finish(base, e)
	}
	return e, err
}

// fit makes the edit give base the change's schema, if it must. It returns driver.ErrStale if the
// files that were written do not fit base.
func (p *part) fit(base *table, e *edit) error {
	planned := p.planned.meta
	unchanged := planned == nil && base.meta == nil || base.is(p.planned) && shapeOf(base) == shapeOf(p.planned) &&
		len(base.meta.PartitionSpecs()) == len(planned.PartitionSpecs())
	switch {
	case unchanged:
		if p.layout != nil && p.shape != planned {
			e.columns, e.partitioning, e.order = p.layout.columns, p.newPartitioning(), p.newOrder()
		}
		return nil
	case base.meta == nil || p.layout == nil || !objstore.Same(base.location(), p.planned.location()):
		return driver.ErrStale
	case !hasOrder(base.meta, p.order), p.change.SortBy != nil && !base.order.Equals(p.order):
		return driver.ErrStale
	}
	if err := base.writable(); err != nil {
		return err
	}
	// Other writers may have renamed, widened or added columns, or given the same ids to others.
	columns, written := icetype.ByID(base.state.Schema), icetype.ByID(p.layout.columns)
	for id, field := range written {
		fresh := planned == nil || id > planned.LastColumnID()
		if fresh && !schema.SameName(columns[id].Name, field.Name) || columns[id].Required && !field.Required {
			return driver.ErrStale
		}
	}
	mayLack := planned != nil && p.change.Remove != driver.RemoveKeys && !p.change.ResetSchema &&
		base.state.LoadedAtColumn() == p.planned.state.LoadedAtColumn()
	if !icetype.Holds(base.state.Schema, p.layout.columns) || !base.meta.PartitionSpec().Equals(p.layout.spec) ||
		!mayLack && !(schema.Type{Fields: base.state.Schema}).Equal(schema.Type{Fields: p.layout.columns}) {
		return driver.ErrStale
	}
	return nil
}

// replace makes the edit remove all files, or those of the partitions that the change has files for.
func (p *part) replace(ctx context.Context, base *table, e *edit) error {
	live, err := base.manifests.Files(ctx, base.current())
	if err != nil {
		return err
	}
	partitions := map[string]bool{}
	for _, f := range p.files {
		partitions[f.PartitionKey()] = true
	}
	var counted []manifest.File
	for _, f := range live {
		if p.change.Remove == driver.RemovePartitions && f.IsData() && int(f.SpecID()) != p.layout.spec.ID() {
			return errs.Hint(errs.Unsupported("table %s has files from before its partitioning changed, which may hold rows of any partition", base.name),
				"Rewrite them first, with `Source.Alter %s with Alter.PartitionBy '%s' Alter.Rewrite`.", base.name, base.state.Partitioning)
		}
		goes := p.change.Remove == driver.RemoveAll || partitions[f.PartitionKey()]
		if goes {
			e.remove = append(e.remove, f)
		}
		if goes || !f.IsData() {
			counted = append(counted, f)
		}
	}
	e.rowsDeleted, err = base.rowsOf(ctx, counted)
	return err
}
