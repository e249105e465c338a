package trino

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/hive"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// route is the ways to the tables of one catalog, for one command. At most one of lake and files is
// set. As a load.Destination it opens each table by the way that fits it.
type route struct {
	*insert.Destination
	lake  Lake
	files *hive.Destination
	// name is the command's table.
	name load.Name
}

// table is what both destinations open.
type table interface {
	load.Table
	History(ctx context.Context) ([]lakeql.HistoryEntry, error)
	// Measure fills in what Describe says of files and snapshots.
	Measure(ctx context.Context, info *lakeql.TableInfo) error
	Maintain(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error
	Drop(ctx context.Context, dryRun bool, report *lakeql.Report) error
}

// route returns the ways to a table. A writing command first settles what earlier writers left.
func (s *Source) route(ctx context.Context, table string, writing bool) (*route, error) {
	name, err := load.ParseName(table)
	if err != nil {
		return nil, err
	}
	r, err := s.routeIn(ctx, name.Catalog, writing)
	if err == nil {
		r.name, err = r.Resolve(name)
	}
	return r, err
}

func (s *Source) routeIn(ctx context.Context, catalogName string, writing bool) (*route, error) {
	c, err := s.catalog(ctx, catalogName)
	if err != nil {
		return nil, err
	}
	r := &route{lake: s.lake(c.Name), Destination: &insert.Destination{
		Catalog: c, BatchRows: s.config.BatchSize, MaxLength: s.config.MaxStatementLength, KeepPending: s.config.KeepPending,
		Lake: s.lake(c.Name), Writing: writing, Outbox: &s.outbox,
	}}
	if c.Connector == catalog.Hive && s.store != nil {
		r.files = &hive.Destination{Catalog: c, Store: s.store, Location: s.config.Location, Grace: s.grace, Writing: writing}
	}
	return r, nil
}

// Open implements load.Destination.
func (r *route) Open(ctx context.Context, name load.Name, declared schema.Schema) (load.Table, error) {
	if r.files != nil {
		if t, err := r.files.Open(ctx, name, declared); !errors.Is(err, hive.ErrNotFiles) {
			return t, err
		}
	}
	return r.Destination.Open(ctx, name, declared)
}

// lookup opens the table that a command names, or T_all and T_latest.
func (s *Source) lookup(ctx context.Context, name string, writing bool) (*route, []table, error) {
	r, err := s.route(ctx, name, writing)
	if err != nil {
		return nil, nil, err
	}
	found, err := load.Lookup(ctx, r, name)
	tables := make([]table, len(found))
	for i, t := range found {
		tables[i] = t.(table)
	}
	return r, tables, err
}

// lakeOf returns the lake that holds a table, and the table's name there.
func (s *Source) lakeOf(ctx context.Context, table, need string) (Lake, string, error) {
	r, err := s.route(ctx, table, false)
	if err != nil {
		return nil, "", err
	}
	if r.lake == nil {
		return nil, "", errs.Hint(errs.Unsupported("%s needs an Iceberg table on the storage path, and this source has no lake for catalog %s", need, r.Name),
			"`lakeql capabilities` shows what it can do.")
	}
	return r.lake, insert.LakeName(r.name), nil
}
