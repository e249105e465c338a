package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

const seeCapabilities = "`lakeql capabilities` shows what it can do."

// routes returns the paths to a table, and refuses an engine that the source does not have.
func (e Engine) routes(ctx context.Context, name driver.Name, engine lakeql.Engine) (driver.Routes, error) {
	if err := oneOf("Load.Engine", engine, lakeql.EngineTrino); err != nil {
		return driver.Routes{}, err
	}
	routes, err := e.Driver.Routes(ctx, name.Catalog)
	if err == nil && engine != "" && engine != routes.Engine {
		err = errs.Hint(errs.Unsupported("Load.Engine %s needs a Trino source", engine), "Pick such a source, or leave Load.Engine out.")
	}
	return routes, err
}

// choosePath returns the path that a load takes.
func choosePath(ctx context.Context, routes driver.Routes, r request, input rows.Source) (driver.Path, error) {
	asked := cmp.Or(r.WriteStrategy, routes.Default)
	if asked == lakeql.WriteAuto {
		var err error
		if asked, err = automatic(ctx, routes, r, input); err != nil {
			return nil, err
		}
	}
	i := slices.IndexFunc(routes.Paths, func(p driver.Path) bool { return asked == "" || p.Promises().WriteStrategy == asked })
	if i < 0 && routes.Engine != "" {
		return nil, errs.Hint(errs.Unsupported("this source has no write strategy %s for that catalog", asked),
			"Give it a lake for an Iceberg catalog, or a location for a Hive catalog; or use Load.WriteStrategy insert.")
	}
	if i < 0 {
		return nil, errs.Hint(errs.Unsupported("this source has no write strategy %s", asked), seeCapabilities)
	}
	path := routes.Paths[i]
	if r.Engine != "" && r.selective() && routes.ByEngine != nil && path.Promises().WriteStrategy == lakeql.WriteStorage {
		path = routes.ByEngine
	}
	switch promises := path.Promises(); {
	case r.selective() && !promises.Selective:
		return nil, errs.Hint(errs.Unsupported("this source cannot do %s by %s, only %s", r.Strategy, promises.WriteStrategy, list(strategiesOf(promises))), seeCapabilities)
	case len(r.TableProperties) > 0 && !promises.Properties:
		return nil, errs.Hint(errs.Unsupported("Load.TableProperties needs an Iceberg table on the storage path"), seeCapabilities)
	case r.Stage && !promises.Stage:
		return nil, errs.Hint(errs.Unsupported("Load.Stage needs an Iceberg table on the storage path"), seeCapabilities)
	}
	return path, nil
}

// automatic goes by the input's size alone, so that a retry takes the same path. It returns "" for the
// first path.
func automatic(ctx context.Context, routes driver.Routes, r request, input rows.Source) (lakeql.WriteStrategy, error) {
	// A ledger, a position or the order of a history must stay on one path, whatever each load's size.
	if len(routes.Paths) == 1 || r.Stage || r.NewFilesOnly || r.Writer != "" || r.versions || len(r.TableProperties)+len(r.SortBy) > 0 {
		return "", nil
	}
	stat, err := input.Stat(ctx)
	if stat.Bytes < 0 || stat.Bytes > routes.AutoThreshold {
		return "", err
	}
	return lakeql.WriteInsert, err
}
