package engine

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// apply prepares all updates, and only then commits them, so that what one of them refuses changes no
// table. It closes them.
func apply(ctx context.Context, validate validation, updates ...driver.Update) ([]outcome, error) {
	defer release(ctx, updates)
	changes := make([]driver.Committer, len(updates))
	for i, update := range updates {
		if err := update.Prepare(ctx); err != nil {
			return nil, err
		}
		changes[i] = update
	}
	return commit(ctx, changes, validate)
}

// release drops the errors: what an update leaves behind, maintain removes.
func release(ctx context.Context, updates []driver.Update) {
	for _, update := range updates {
		_ = cleanUp(ctx, update.Close)
	}
}

// carryOut adds the plans of updates to a report, and applies them unless this is a dry run.
func carryOut(ctx context.Context, report *lakeql.Report, dryRun bool, validate validation, updates ...driver.Update) ([]outcome, error) {
	for _, update := range updates {
		plan, err := update.Plan(ctx)
		if err != nil {
			release(ctx, updates)
			return nil, err
		}
		report.Steps, report.SQL = append(report.Steps, plan.Steps...), append(report.SQL, plan.SQL...)
	}
	if dryRun {
		release(ctx, updates)
		return nil, nil
	}
	return apply(ctx, validate, updates...)
}
