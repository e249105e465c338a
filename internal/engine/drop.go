package engine

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Drop removes a table, or both tables of a pair.
func (e Engine) Drop(ctx context.Context, table string, options lakeql.Drop) (report lakeql.Report, err error) {
	target, err := e.lookup(ctx, table, e.toChange(options.DryRun))
	if err != nil {
		return report, err
	}
	report.Tables = target.names()
	updates := make([]driver.Update, len(target.tables))
	for i, t := range target.tables {
		updates[i], err = t.Drop(ctx)
		if err != nil {
			return report, err
		}
	}
	ended, err := carryOut(ctx, &report, options.DryRun, always, updates...)
	if err != nil && len(ended) > 0 && !errors.Is(err, lakeql.ErrOutcomeUnknown) {
		err = halfDone(report.Tables[0]+" is dropped, and "+report.Tables[1]+" is not", err)
	}
	return report, err
}
