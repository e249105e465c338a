// Package engine has every command, once, over the drivers of package driver. It owns what the user
// asks for: options, strategies, the pair of a full_load_append, dry runs, retries, and what a failure
// means. That is why all paths agree.
package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Engine runs commands on one driver. Package source describes them.
type Engine struct{ Driver driver.Driver }

const pairLimit = "full_load_append commits TABLE_all and then TABLE_latest: between the two, TABLE_latest still has the load before"

// Capabilities says what the driver can do in its own catalog.
func (e Engine) Capabilities(ctx context.Context) (lakeql.Capabilities, error) {
	can, err := e.Driver.Capabilities(ctx)
	can.Paths = []lakeql.Path{}
	if err != nil || can.ReadOnly {
		return can, err
	}
	routes, err := e.Driver.Routes(ctx, "")
	for _, path := range routes.Paths {
		at := len(can.Paths)
		if path.Promises().WriteStrategy == routes.Default {
			at = 0
		}
		can.Paths = slices.Insert(can.Paths, at, describePath(path.Promises()))
	}
	return can, err
}

func describePath(p driver.Promises) lakeql.Path {
	path := lakeql.Path{
		WriteStrategy: p.WriteStrategy, Strategies: strategiesOf(p), Atomic: p.Atomic, AtomicPair: p.Joint,
		AtomicSchemaChange: p.AtomicSchemaChange, ConcurrentWriters: p.ConcurrentWriters, Stage: p.Stage,
		Limits: append([]string{}, p.Limits...),
	}
	if !p.Joint {
		path.Limits = append(path.Limits, pairLimit)
	}
	return path
}

// Schemas lists the schemas.
func (e Engine) Schemas(ctx context.Context) ([]string, error) {
	names, err := e.Driver.Schemas(ctx)
	slices.Sort(names)
	return names, err
}

// Tables lists the users' tables.
func (e Engine) Tables(ctx context.Context, schema string) ([]string, error) {
	return listing(e.Driver.Tables(ctx, schema))
}

// Views lists the views.
func (e Engine) Views(ctx context.Context, schema string) ([]string, error) {
	return listing(e.Driver.Views(ctx, schema))
}

func listing(all []driver.Name, err error) ([]string, error) {
	names := []string{}
	for _, name := range all {
		if !strings.HasPrefix(name.Table, driver.Reserved) {
			names = append(names, driver.Name{Schema: name.Schema, Table: name.Table}.String())
		}
	}
	slices.Sort(names)
	return names, err
}

// Query runs one statement.
func (e Engine) Query(ctx context.Context, sql string) (array.RecordReader, error) {
	server, err := e.server("query", "`lakeql scan`")
	if err != nil {
		return nil, err
	}
	return server.Query(ctx, sql)
}

func (e Engine) server(command, instead string) (driver.Server, error) {
	server, ok := e.Driver.(driver.Server)
	if !ok {
		return nil, errs.Hint(errs.Unsupported("%s needs a SQL engine, and a lake has none", command),
			"Pick a source that has one, such as Trino or PostgreSQL, or use %s.", instead)
	}
	return server, nil
}
