package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// DedupeView creates a view with the newest row for each key. Of a pair it shows T_all, as T_unique.
func (e Engine) DedupeView(ctx context.Context, table string, options lakeql.DedupeView) (report lakeql.Report, err error) {
	server, err := e.server("dedupe-view", "`Source.Scan with Scan.LatestBy`")
	if err != nil {
		return report, err
	}
	target, err := e.lookup(ctx, table, e.Driver.Open)
	if err != nil {
		return report, err
	}
	state, key := target.history().State(), options.Key
	if len(key) == 0 {
		key = state.Checkpoint.Key
	}
	if len(key) == 0 {
		return report, errs.Hint(errs.Config("table %s remembers no key", state.Name), "Name the columns with DedupeView.Key.")
	}
	name, err := e.viewName(ctx, target.name, options.View)
	if err != nil {
		return report, err
	}
	update, err := server.NewestView(ctx, target.history(), name, key)
	if err != nil {
		return report, err
	}
	report.Tables = []string{name.String()}
	report.Steps = []string{fmt.Sprintf("create view %s with the newest row of %s for each %s", name, state.Name, strings.Join(key, ", "))}
	_, err = carryOut(ctx, &report, options.DryRun, always, update)
	if err != nil && errs.Typed(err).Is(lakeql.ErrUnsupported) {
		err = errs.Hint(err, "Put the view into a catalog that has views, such as a Hive catalog, with DedupeView.View CATALOG.SCHEMA.NAME; or use `Source.Scan with Scan.LatestBy`.")
	}
	return report, err
}

func (e Engine) viewName(ctx context.Context, table driver.Name, given string) (name driver.Name, err error) {
	name.Table = table.Table + "_unique"
	if given != "" {
		name, err = driver.ParseName(given)
	}
	if err != nil {
		return name, err
	}
	name.Catalog, name.Schema = cmp.Or(name.Catalog, table.Catalog), cmp.Or(name.Schema, table.Schema)
	return e.Driver.Resolve(ctx, name)
}
