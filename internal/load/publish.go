package load

import (
	"context"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Publish commits the staged loads that write holds, as one load. The caller closes write.
func Publish(ctx context.Context, path lakeql.Path, write Write, changes []Change, receipts []Receipt) (lakeql.Result, error) {
	result := lakeql.Result{Strategy: receipts[0].Strategy, WriteStrategy: path.WriteStrategy}
	for _, receipt := range receipts {
		if receipt.Strategy != result.Strategy {
			return result, errs.Config("load %q is a %s and %q a %s: one publish has one strategy",
				receipts[0].ID, result.Strategy, receipt.ID, receipt.Strategy)
		}
	}
	halfDone, err := commit(ctx, write, &judge{changes: changes, receipts: receipts}, &result)
	switch {
	case halfDone:
		err = HalfDone(changes[0].Table.State().Name.String()+" has the loads, but its twin does not yet", errs.Typed(err))
	case errors.Is(err, ErrStale):
		err = errs.Hint(errs.New(lakeql.ErrConflict, "the staged files no longer fit the table's schema or partitioning"),
			"Discard them, and stage the loads again.")
	}
	return result, err
}

// commit commits write and puts its outcomes into result. halfDone reports an error after T_all
// has the load.
func commit(ctx context.Context, write Write, j *judge, result *lakeql.Result) (halfDone bool, err error) {
	outcomes, err := write.Commit(ctx, j)
	if result.Status != lakeql.Committed {
		result.Status = lakeql.AlreadyLoaded
	}
	for i, outcome := range outcomes {
		table := tableResult(result, j.changes[i].Table.State())
		if outcome.Skipped {
			continue
		}
		result.Status, result.RowsWritten = lakeql.Committed, 0
		for _, receipt := range j.receipts {
			result.RowsWritten += receipt.Rows
		}
		result.RowsDeleted += outcome.RowsDeleted
		table.Snapshot, table.FilesWritten, table.BytesWritten = outcome.Snapshot, outcome.Files, outcome.Bytes
	}
	return err != nil && len(outcomes) > 0 && len(outcomes) < len(j.changes), err
}

// tableResult returns the table's entry in result, which it adds if need be.
func tableResult(result *lakeql.Result, table State) *lakeql.TableResult {
	for i := range result.Tables {
		if entry := &result.Tables[i]; entry.Table == table.Name.String() {
			entry.Location = table.Location
			return entry
		}
	}
	result.Tables = append(result.Tables, lakeql.TableResult{Table: table.Name.String(), Location: table.Location})
	return &result.Tables[len(result.Tables)-1]
}
