package engine

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// stagingPath returns the path on which loads of a table can be staged, or nil.
func (e Engine) stagingPath(ctx context.Context, name driver.Name) (driver.Path, error) {
	routes, err := e.Driver.Routes(ctx, name.Catalog)
	i := slices.IndexFunc(routes.Paths, func(p driver.Path) bool { return p.Promises().Stage })
	if i < 0 {
		return nil, err
	}
	return routes.Paths[i], nil
}

// lookupStaged opens what a TABLE argument stands for on the path that can stage, and returns the
// table that holds the staged loads too.
func (e Engine) lookupStaged(ctx context.Context, table, what string) (target, driver.Staging, error) {
	name, err := e.resolve(ctx, table)
	if err != nil {
		return target{}, nil, err
	}
	path, err := e.stagingPath(ctx, name)
	if err != nil {
		return target{}, nil, err
	}
	if path == nil {
		return target{}, nil, errs.Hint(errs.Unsupported("%s needs an Iceberg table on the storage path, which this source does not have for %s", what, name), seeCapabilities)
	}
	found, err := find(ctx, name, through(path, driver.Hints{}))
	if err != nil {
		return found, nil, err
	}
	return found, found.history().(driver.Staging), nil
}

// stagedIn returns the staged loads of a table, if it can have any.
func (e Engine) stagedIn(ctx context.Context, t driver.Table) ([]driver.Staged, error) {
	if host, ok := t.(driver.Staging); ok {
		return host.AllStaged(ctx)
	}
	path, err := e.stagingPath(ctx, t.State().Name)
	if path == nil {
		return nil, err
	}
	t, err = path.Open(ctx, t.State().Name, driver.Hints{})
	if err != nil {
		return nil, err
	}
	return t.(driver.Staging).AllStaged(ctx)
}

// stage commits a write as a staged load, unless the table has one with its id already.
func stage(ctx context.Context, write driver.Stager, commitRecord driver.CommitRecord) error {
	change, err := write.Stage(ctx, commitRecord)
	if err != nil {
		return err
	}
	_, err = commit(ctx, []driver.Committer{change}, func(ctx context.Context, _ int, tx driver.Tx) (*driver.Entry, error) {
		staged, err := tx.Table().(driver.Staging).Staged(ctx, commitRecord.ID)
		if err != nil {
			return nil, err
		}
		if staged != nil && !staged.Begun {
			return nil, sameLoad(staged.CommitRecord, commitRecord)
		}
		earlier, err := tx.Table().Find(ctx, commitRecord.ID)
		if earlier != nil {
			return nil, sameLoad(*earlier, commitRecord)
		}
		return &driver.Entry{}, err
	})
	return err
}

// Discard removes a staged load.
func (e Engine) Discard(ctx context.Context, table string, options lakeql.Discard) (report lakeql.Report, err error) {
	target, host, err := e.lookupStaged(ctx, table, "discard")
	if err != nil {
		return report, err
	}
	report = lakeql.Report{Tables: target.names(), Steps: []string{"Discard the staged load " + errs.Quote(options.ID) + "."}}
	_, err = carryOut(ctx, &report, options.DryRun, always, host.Discard(options.ID))
	return report, err
}
