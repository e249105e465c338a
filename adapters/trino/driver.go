package trino

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/hive"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// paths is the ways to the tables of one catalog. At most one of sql.Lake and files is set.
type paths struct {
	sql   *insert.Path
	files *hive.Path
}

func (s *cluster) paths(ctx context.Context, catalogName string) (p paths, err error) {
	c, err := s.catalog(ctx, catalogName)
	if err != nil {
		return p, err
	}
	p.sql = &insert.Path{
		Catalog: c, BatchRows: s.config.BatchSize, MaxLength: s.config.MaxStatementLength - client.ReadOverhead,
		KeepPending: s.config.KeepPending, Outbox: &s.outbox,
	}
	if c.Kind == catalog.Hive && s.store != nil {
		p.files = &hive.Path{Catalog: c, Store: s.store, Location: s.config.Location, Grace: s.grace}
	}
	if s.lake == nil || c.Name != s.config.Catalog {
		return p, nil
	}
	routes, err := s.lake.Routes(ctx, "")
	if err != nil {
		return p, err
	}
	p.sql.Lake = routes.Paths[0]
	return p, nil
}

func (s *cluster) Routes(ctx context.Context, catalogName string) (driver.Routes, error) {
	p, err := s.paths(ctx, catalogName)
	if err != nil {
		return driver.Routes{}, err
	}
	routes := driver.Routes{
		Paths: []driver.Path{p.sql}, Default: s.config.WriteStrategy, AutoThreshold: s.config.AutoThreshold,
		Engine: lakeql.EngineTrino, NoCreate: s.config.NoCreateTables, FoldsToCapitals: true,
	}
	switch {
	case p.files != nil:
		// SQL cannot write to the tables that files make, however small the input.
		routes.Paths, routes.AutoThreshold = []driver.Path{p.files, p.sql}, -1
	case p.sql.Lake != nil:
		merging := *p.sql
		merging.ParquetPending = true
		routes.Paths, routes.ByEngine = []driver.Path{p.sql.Lake, p.sql}, &merging
	}
	return routes, nil
}

func (s *cluster) Resolve(ctx context.Context, name driver.Name) (driver.Name, error) {
	c, err := s.catalog(ctx, name.Catalog)
	if err != nil {
		return name, err
	}
	return c.Resolve(name)
}

// Open opens a table by the path that fits it.
func (s *cluster) Open(ctx context.Context, name driver.Name) (driver.Table, error) {
	p, err := s.paths(ctx, name.Catalog)
	if err != nil {
		return nil, err
	}
	if p.files != nil {
		if t, err := p.files.Open(ctx, name, driver.Hints{}); !errors.Is(err, hive.ErrNotFiles) {
			return t, err
		}
	}
	t, err := p.sql.Open(ctx, name, driver.Hints{})
	if err != nil || p.sql.Lake == nil {
		return t, err
	}
	return newSharedTable(t.(*insert.Table), p.sql.Lake, s.config.WriteStrategy == lakeql.WriteInsert), nil
}

func (s *cluster) Schemas(ctx context.Context) ([]string, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, err
	}
	return c.Server().Schemas(ctx, c.Name)
}

func (s *cluster) Tables(ctx context.Context, schema string) ([]driver.Name, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, err
	}
	return c.Server().Tables(ctx, c.Name, dialect.Fold(schema))
}

func (s *cluster) Views(ctx context.Context, schema string) ([]driver.Name, error) {
	c, err := s.catalog(ctx, "")
	if err != nil {
		return nil, err
	}
	return c.Server().Views(ctx, c.Name, dialect.Fold(schema))
}
