package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Describe describes a table, or T_latest.
func (e Engine) Describe(ctx context.Context, table string) (lakeql.TableInfo, error) {
	target, err := e.lookup(ctx, table, e.Driver.Open)
	if err != nil {
		return lakeql.TableInfo{}, err
	}
	s := target.current().State()
	info := lakeql.TableInfo{
		Catalog: s.Name.Catalog, Schema: s.Name.Schema, Name: s.Name.Table, Location: s.Location, Columns: s.Schema,
		Partitioning: s.Partitioning, SortOrder: s.SortOrder, Key: s.Checkpoint.Key, LoadedAtColumn: s.LoadedAtColumn(), Snapshot: s.Snapshot,
	}
	err = target.current().Measure(ctx, &info)
	return info, err
}

// Position returns what a stream's writer committed last.
func (e Engine) Position(ctx context.Context, table, writer string) (string, error) {
	target, err := e.lookup(ctx, table, e.Driver.Open)
	if errors.Is(err, lakeql.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return target.history().State().Checkpoint.Positions[writer], nil
}

// Scan reads a table, or T_latest; by LatestBy, T_all.
func (e Engine) Scan(ctx context.Context, table string, scan lakeql.Scan) (_ array.RecordReader, err error) {
	atSnapshot, atTime := scan.Snapshot != 0, !scan.AsOf.IsZero()
	switch {
	case scan.Limit < 0:
		return nil, errs.Config("the limit is %d, and cannot be negative", scan.Limit)
	case atSnapshot && atTime, scan.Staged != "" && (atSnapshot || atTime):
		return nil, errs.Config("a scan takes only one of a snapshot, a time and a staged load")
	}
	read := driver.Read{Columns: scan.Select, LatestBy: scan.LatestBy, Loose: true, Limit: scan.Limit, Memory: cmp.Or(scan.Memory, DefaultMemory())}
	if scan.Where != "" {
		read.Where, err = condition.Parse(scan.Where)
		if err != nil {
			return nil, err
		}
	}
	if scan.Staged != "" {
		_, host, err := e.lookupStaged(ctx, table, "a staged load")
		if err != nil {
			return nil, err
		}
		return readSelected(ctx, nil, read, func(ctx context.Context, read driver.Read) (array.RecordReader, error) {
			return host.ReadStaged(ctx, scan.Staged, read)
		})
	}
	target, err := e.lookup(ctx, table, e.Driver.Open)
	if err != nil {
		return nil, err
	}
	if len(scan.LatestBy) > 0 {
		target.tables = target.tables[:1]
	}
	if !atSnapshot && !atTime {
		return readSelected(ctx, target.current().State().Schema, read, target.current().Read)
	}
	read.Snapshot, err = snapshotToScan(ctx, target, scan.Snapshot, scan.AsOf)
	if err != nil {
		return nil, err
	}
	return readSelected(ctx, nil, read, target.current().Read)
}

// readSelected refuses a read of columns that are not there. A read may show more than the known ones, so
// for any other it asks the driver.
func readSelected(ctx context.Context, known schema.Schema, read driver.Read, open func(context.Context, driver.Read) (array.RecordReader, error)) (array.RecordReader, error) {
	unknown := func(name string) bool { return known.Index(name) < 0 }
	if slices.ContainsFunc(read.Columns, unknown) {
		probe, err := open(ctx, driver.Read{Snapshot: read.Snapshot, Loose: true, Limit: 1, Memory: read.Memory})
		if err != nil {
			return nil, err
		}
		known = nil
		for _, field := range probe.Schema().Fields() {
			known = append(known, schema.Field{Name: field.Name})
		}
		probe.Release()
	}
	seen := map[int]bool{}
	for _, name := range read.Columns {
		if unknown(name) {
			return nil, errs.Hint(errs.Config("Scan.Select names %s, and there is no such column", errs.Quote(name)), "It can name %s.", errs.Columns(known.Names()))
		}
		if seen[known.Index(name)] {
			return nil, errs.Config("Scan.Select names %s twice", errs.Quote(name))
		}
		seen[known.Index(name)] = true
	}
	return open(ctx, read)
}

// snapshotToScan returns the snapshot of the target's current table that an id or a time stands for.
func snapshotToScan(ctx context.Context, target target, id int64, at time.Time) (int64, error) {
	name := target.current().State().Name
	if !target.current().State().Versioned {
		return 0, errs.Unsupported("table %s keeps no snapshots, so it can only be read as it is now", name)
	}
	lines, err := lineages(ctx, target)
	if err != nil {
		return 0, err
	}
	picked := make([]*lineage.Snapshot, len(lines))
	for i, t := range target.tables {
		wanted := id
		if id == 0 && t.State().Versioned {
			wanted, err = t.(driver.Versioned).SnapshotAt(ctx, at)
		}
		if err != nil {
			return 0, err
		}
		picked[i] = lines[i].Find(wanted)
	}
	current, snapshot := lines[len(lines)-1], picked[len(lines)-1]
	// The history of a pair shows the snapshots and times of T_all, which commits a moment earlier.
	if inAll := picked[0]; target.paired() && inAll != nil && !inStep(lines[0], inAll, current, snapshot) {
		snapshot = counterpart(lines[0], inAll, current, true)
		if snapshot == nil {
			return 0, noCounterpart(name, "Scan each table of the pair by its own name.")
		}
	}
	if snapshot == nil {
		return 0, noSnapshot(name, id, at)
	}
	return snapshot.ID, nil
}
