package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// publishTries is how often a publish starts again because its tables have changed.
const publishTries = 5

// Publish commits staged loads as one load, with their own strategy.
func (e Engine) Publish(ctx context.Context, table string, options lakeql.Publish) (result lakeql.Result, err error) {
	if len(options.IDs) == 0 {
		return result, errs.Config("publish needs the id of a staged load")
	}
	begun := false // whether T_all has the loads
	for range publishTries {
		var ended []outcome
		result, ended, err = e.publish(ctx, table, options)
		begun = begun || len(ended) > 0
		if !errors.Is(err, driver.ErrStale) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	result.LoadIDs = slices.Clone(options.IDs)
	if len(options.IDs) == 1 {
		result.LoadID = options.IDs[0]
	}
	switch {
	case err != nil && begun:
		err = errs.Hint(halfDone("the first table of the pair has the loads, but the second does not yet", err), "Publish the same ids again.")
	case errors.Is(err, lakeql.ErrOutcomeUnknown):
		err = errs.Hint(err, "Publish the same ids again.")
	case errors.Is(err, driver.ErrStale):
		err = errs.Hint(errs.New(lakeql.ErrConflict, "the staged files no longer fit the table's schema or partitioning"),
			"Discard them, and stage the loads again.")
	}
	return result, err
}

func (e Engine) publish(ctx context.Context, table string, options lakeql.Publish) (result lakeql.Result, ended []outcome, err error) {
	target, host, err := e.lookupStaged(ctx, table, "publish")
	if err != nil {
		return result, nil, err
	}
	loads, strategy, err := unpublished(ctx, target, options.IDs)
	if err != nil {
		return result, nil, err
	}
	result = lakeql.Result{Status: lakeql.AlreadyLoaded, Strategy: strategy, WriteStrategy: lakeql.WriteStorage}
	for _, t := range target.tables {
		tableResult(&result, t.State())
	}
	if len(loads) == 0 {
		return result, nil, nil
	}
	var ids []string
	var count int64
	for _, load := range loads {
		ids, count = append(ids, load.CommitRecord.ID), count+load.CommitRecord.Rows
	}
	publication, err := host.Publish(ctx, ids, target.tables, cmp.Or(options.Memory, DefaultMemory()))
	if err != nil {
		return result, nil, err
	}
	defer func() { _ = cleanUp(ctx, publication.Close) }() // what it leaves, maintain removes
	changes := publication.Changes()
	if options.DryRun {
		step := fmt.Sprintf("Publish %d staged loads of %d rows in all, as one %s.", len(loads), count, strategy)
		result.Status, result.RowsWritten = lakeql.Planned, count
		result.Plan = &lakeql.Plan{Columns: changes[0].Schema, Partitioning: changes[0].Partitioning, Steps: []string{step}}
		return result, nil, nil
	}
	commitRecords, err := publication.Prepare(ctx)
	if err != nil {
		return result, nil, err
	}
	ended, err = commitLoad(ctx, publication, newLoadValidation(changes, commitRecords), &result)
	if err == nil {
		_, _ = apply(ctx, always, publication.Unstage()) // what stays staged is in the way of nothing
		result.Notices = append(result.Notices, keepUp(ctx, committersOf(publication, ended), cmp.Or(options.Memory, DefaultMemory()))...)
	}
	return result, ended, err
}

// unpublished returns the loads that are still to be published, and their strategy.
func unpublished(ctx context.Context, target target, ids []string) (loads []driver.Staged, strategy lakeql.Strategy, err error) {
	host, published := target.history(), ""
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		staged, err := host.(driver.Staging).Staged(ctx, id)
		if err != nil {
			return nil, "", err
		}
		if staged != nil {
			loads = append(loads, *staged)
			continue
		}
		commitRecord, err := host.Find(ctx, id)
		if commitRecord == nil {
			return nil, "", cmp.Or(err, driver.NotStaged(host.State().Name, id))
		}
		strategy, published = commitRecord.Strategy, id
	}
	if len(loads) == 0 {
		return nil, strategy, nil
	}
	first := loads[0]
	for _, load := range loads {
		if load.CommitRecord.Strategy != first.CommitRecord.Strategy || !slices.Equal(load.Key, first.Key) || load.ResetSchema != first.ResetSchema {
			return nil, "", errs.Hint(errs.Config("the staged loads %s and %s differ in their strategy, key or Load.ResetSchema",
				errs.Quote(first.CommitRecord.ID), errs.Quote(load.CommitRecord.ID)), "Publish them one by one.")
		}
	}
	// What is left of a replacing load would remove the part that is there.
	if s := strategies[first.CommitRecord.Strategy]; published != "" && (s.replaces || first.CommitRecord.Strategy == lakeql.ReplacePartitions) {
		return nil, "", errs.Hint(errs.New(lakeql.ErrConflict, "load %s is published already, but not %s", errs.Quote(published), errs.Quote(first.CommitRecord.ID)),
			"The parts of one %s are published together. Publish the others without it to replace its rows.", first.CommitRecord.Strategy)
	}
	return loads, first.CommitRecord.Strategy, checkHalfPublished(ctx, target, first.CommitRecord.ID, ids)
}

// checkHalfPublished makes sure that where T_all has a load and T_latest does not yet, this publish
// gives it the very same rows.
func checkHalfPublished(ctx context.Context, target target, first string, ids []string) error {
	if !target.paired() {
		return nil
	}
	inAll, err := target.history().Find(ctx, first)
	if inAll == nil || inAll.Sequence <= target.current().State().Checkpoint.Sequence {
		return err
	}
	staged, err := target.history().(driver.Staging).AllStaged(ctx)
	if err != nil {
		return err
	}
	for _, s := range staged {
		commitRecord, err := target.history().Find(ctx, s.CommitRecord.ID)
		switch id := errs.Quote(s.CommitRecord.ID); {
		case err != nil:
			return err
		case commitRecord == nil || commitRecord.Sequence != inAll.Sequence:
		case !s.Begun:
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s also ran without Load.Stage, and is half done", id), "Run that load again to finish it.")
		case !slices.Contains(ids, s.CommitRecord.ID):
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s is part of the same half-done publish", id), "Publish them all again.")
		}
	}
	return nil
}
