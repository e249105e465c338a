package iceberg

import (
	"context"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// unborn reports whether the table is one that a catalog without staged creation has made for a load,
// and that no commit has followed. The next load takes it for a new table, and gives it its own columns.
func (t *table) unborn() bool {
	return t.managed() && t.meta.LastSequenceNumber() == 0 && t.properties()[journal.Property] == ""
}

// place returns the table as a load is to see it: with a folder, if it does not exist.
func (t *table) place(ctx context.Context, pointers []string) (*table, error) {
	_, chooses := t.lake.catalog.(catalog.Creator)
	switch {
	case chooses && t.unborn():
		place, err := t.lake.tableAt(ctx, t.name, catalog.Version{}, t.manifests)
		if err == nil {
			place.home, place.state.Location = t.location(), t.state.Location
		}
		return place, err
	case t.meta != nil || catalog.Vends(t.lake.catalog):
		return t, nil
	}
	housed, err := t.housed(ctx, pointers)
	// The lake's own location may be closed to lakeql, where the catalog has another for the table.
	if chooses && err != nil && object.Except(err, lakeql.ErrAuth, lakeql.ErrNotFound, lakeql.ErrConfig) == nil {
		return t, nil
	}
	return housed, err
}

// announce tells the catalog of the table that a part is to create, and returns the part as it fits
// the table that the catalog has in mind.
func (p *part) announce(ctx context.Context) (*part, error) {
	planned := *p.planned
	if err := planned.lake.catalog.Expect(ctx, planned.name); err != nil {
		return nil, err
	}
	creator, chooses := planned.lake.catalog.(catalog.Creator)
	if !chooses || p.shape == nil {
		return p, nil
	}
	version, err := creator.Create(ctx, planned.name, p.shape, planned.home != "")
	if err != nil {
		return nil, err
	}
	made, err := planned.lake.tableAt(ctx, planned.name, version, planned.manifests)
	if err != nil {
		return nil, err
	}
	if planned.home != "" && !objstore.Same(made.location(), planned.home) {
		p.plan.Notice(fmt.Sprintf("the catalog puts %s in %s", planned.name, made.state.Location))
	}
	change := p.change
	change.Table.(*table).state.Location = made.state.Location // for the load's result
	switch {
	case version.Location == "":
		planned.home, planned.chosen, change.Table = made.location(), made.meta, &planned
	case made.unborn():
		change.Table, change.ResetSchema = made, true
	default: // Another writer was first, and the commit tells whether the files fit its table.
		planned.home, change.Table = made.location(), &planned
	}
	next, err := newPart(p.plan, change)
	if err != nil || !change.ResetSchema {
		return next, err
	}
	next.finish = func(base *table, e *edit) error {
		if e.columns != nil && !base.unborn() {
			return driver.ErrStale // Another load has put rows into the columns that this one would replace.
		}
		return nil
	}
	return next, nil
}
