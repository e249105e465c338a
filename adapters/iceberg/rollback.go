package iceberg

import (
	"context"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Revert leaves the columns as they are, unless they cannot show the snapshot's rows: then the table
// also gets the snapshot's columns back.
func (t *table) Revert(_ context.Context, snapshot int64) (driver.Update, error) {
	return t.newUpdate(func(ctx context.Context, base *table) (*edit, error) { return base.returnTo(ctx, snapshot) }), nil
}

// returnTo returns the edit that makes a snapshot the current one.
func (t *table) returnTo(ctx context.Context, id int64) (*edit, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	target, err := t.snapshot(id)
	if err != nil {
		return nil, err
	}
	if !t.journal.Follows(id) {
		return nil, errs.Hint(errs.Config("snapshot %d of table %s is on a branch whose earlier snapshots have expired, so nothing tells which loads it has", id, t.name),
			"Load its rows again, in place of the table's. `Source.Scan %s with Scan.AsOf %d` gives them.", t.name, id)
	}
	e := &edit{returnTo: id}
	then := t.schemaOf(target)
	columns, err := icetype.Columns(then)
	if err != nil || id == valueOf(t.current()).SnapshotID || icetype.Holds(t.state.Schema, columns) {
		return e, err
	}
	manifests, err := t.manifests.List(ctx, target)
	if err != nil {
		return nil, err
	}
	spec := *ice.UnpartitionedSpec
	if icetype.Binds(t.meta.PartitionSpec(), then) {
		spec = t.meta.PartitionSpec()
	}
	for _, m := range manifests {
		if used := t.meta.PartitionSpecByID(int(m.PartitionSpecID())); used != nil && icetype.Binds(*used, then) && (m.HasAddedFiles() || m.HasExistingFiles()) {
			spec = *used
		}
	}
	// Columns that later specs partition by have to stay: see icetype.Clash.
	for _, column := range t.state.Schema {
		_, restored := then.FindFieldByID(column.ID)
		if !restored && slices.ContainsFunc(t.meta.PartitionSpecs(), func(s ice.PartitionSpec) bool { return len(s.FieldsBySourceID(column.ID)) > 0 }) {
			column.Required = false
			columns = append(columns, column)
		}
	}
	e.columns, e.partitioning = columns, new(icetype.Partitioning(spec, then))
	back := renaming{t.state.Schema, columns, t.meta.LastColumnID()}
	e.remember = func(m *driver.Checkpoint) {
		m.Key, m.LoadedAtColumn = back.names(m.Key), back.name(t.state.LoadedAtColumn())
	}
	return e, nil
}
