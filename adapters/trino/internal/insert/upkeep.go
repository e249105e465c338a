package insert

import (
	"context"
	"fmt"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// defaultKeepFor is Trino's own default for expiry.
const defaultKeepFor = 7 * 24 * time.Hour

func optimize(table load.Name) string {
	return "ALTER TABLE " + dialect.SQL.Name(table) + " EXECUTE optimize"
}

func expire(table load.Name, age time.Duration) string {
	return fmt.Sprintf("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '%dms')", dialect.SQL.Name(table), age.Milliseconds())
}

// Maintain records the verdicts that only the snapshots hold, so that those may expire. Then Trino
// does what is not left to the lake: everything if there is none, and else what the engine asks for.
func (t *Table) Maintain(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	if !maintain.DryRun {
		if last := t.unsettled(); last != nil {
			last.status = unknown // its statement may be running
		}
		if err := t.log().Add(ctx, t.newVerdicts()...); err != nil {
			return err
		}
		t.dest.Outbox.forget(t.state.Name)
	}
	if !t.dest.iceberg() {
		return nil
	}
	if t.dest.Lake == nil || maintain.Engine == lakeql.EngineTrino {
		if err := t.compact(ctx, maintain, result); err != nil {
			return err
		}
	}
	if t.dest.Lake == nil {
		if err := t.expire(ctx, maintain, result); err != nil {
			return err
		}
	}
	if !t.Logged() {
		return nil
	}
	log := sqlload.LoadsName(t.state.Name)
	if err := t.dest.Engine().Upkeep(ctx, optimize(log), maintain, result); err != nil {
		return err
	}
	return t.expiring().Upkeep(ctx, expire(log, time.Hour), maintain, result)
}

// expiring is an engine that may expire snapshots younger than the server's default minimum.
func (t *Table) expiring() sqlload.Engine {
	c := t.dest.Catalog
	c.Client = c.WithSession(c.Name+".expire_snapshots_min_retention", "0s")
	return c.Engine()
}

func (t *Table) compact(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	if maintain.DeleteOlderThan > 0 {
		if err := t.deleteOld(ctx, maintain, result); err != nil {
			return err
		}
	}
	if err := t.dest.Engine().Upkeep(ctx, optimize(t.state.Name), maintain, result); err != nil || maintain.DryRun {
		return err
	}
	before := t.lineage.byID
	t.lineage = lineage{}
	if err := t.readSnapshots(ctx); err != nil {
		return err
	}
	for _, s := range t.lineage.all {
		if before[s.id] == nil && s.operation == "replace" {
			result.FilesCompacted += s.count("deleted-data-files")
			result.FilesWritten += s.count("added-data-files")
		}
	}
	return nil
}

func (t *Table) deleteOld(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	f, err := t.state.TimeColumn(maintain.TimeColumn)
	if err != nil {
		return err
	}
	limit := time.Now().UTC().Add(-maintain.DeleteOlderThan).Format("2006-01-02 15:04:05.000000")
	old := fmt.Sprintf("%s WHERE %s < CAST(TIMESTAMP '%s' AS %s)", dialect.SQL.Name(t.state.Name), dialect.SQL.Quote(dialect.Fold(f.Name)), limit, dialect.SQL.Type(f.Type))
	count, err := t.dest.Engine().Count(ctx, old)
	if result.RowsDeleted += count; err != nil || count == 0 {
		return err
	}
	return t.dest.Engine().Upkeep(ctx, "DELETE FROM "+old, maintain, result)
}

// expire turns a number of snapshots into an age, which is all that Trino takes.
func (t *Table) expire(ctx context.Context, maintain lakeql.Maintain, result *lakeql.MaintainResult) error {
	all, keepFor := t.lineage.all, defaultKeepFor
	if maintain.KeepFor != nil {
		keepFor = *maintain.KeepFor
	} else if maintain.KeepSnapshots > 0 {
		keepFor = 0
	}
	if n := maintain.KeepSnapshots; n > 1 && len(all) > 0 { // the current one stays in any case
		const slack = 10 * time.Second // until the statement runs
		keepFor = max(keepFor, time.Since(all[max(len(all)-n, 0)].at)+slack)
	}
	for _, s := range all {
		if s.id != t.lineage.current && time.Since(s.at) > keepFor {
			result.SnapshotsExpired++
		}
	}
	return t.expiring().Upkeep(ctx, expire(t.state.Name, keepFor), maintain, result)
}

// Drop removes the table, and then records that its loads no longer count.
func (t *Table) Drop(ctx context.Context, dryRun bool, report *lakeql.Report) error {
	statement, step := dialect.SQL.DropTable(t.state.Name), "drop table "+t.state.Name.String()
	if t.relation.View != "" {
		statement, step = "DROP VIEW IF EXISTS "+dialect.SQL.Name(t.state.Name), "drop view "+t.state.Name.String()
	}
	if report.SQL, report.Steps = append(report.SQL, statement), append(report.Steps, step); dryRun {
		return nil
	}
	t.dest.Outbox.forget(t.state.Name)
	if err := t.dest.Ensure(ctx, statement); err != nil {
		return err
	}
	for _, a := range t.attempts {
		a.status = undone
	}
	if err := t.log().Add(ctx, t.newVerdicts()...); err != nil {
		return catalog.Unknown(t.state.Name, err)
	}
	return nil
}
