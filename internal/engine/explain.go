package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// explain ends a dry run.
func (l *loader) explain(ctx context.Context, s *writeStage, added int64) error {
	plan := &lakeql.Plan{Columns: s.layout.changes[0].Schema, Partitioning: s.layout.changes[0].Partitioning}
	for i, change := range s.plan.Changes {
		if i > 0 && s.superseded {
			plan.Steps = append(plan.Steps, "leave "+change.Table.State().Name.String()+" as it is, since it has a newer load")
			continue
		}
		removed, err := l.wouldRemove(ctx, s, change)
		if err != nil {
			return err
		}
		if l.MaxShrinkPercent != nil && change.Remove != driver.RemoveNothing && !l.versions {
			err = checkShrink(ctx, change.Table, *l.MaxShrinkPercent, added, func() (int64, error) { return removed, nil })
		}
		if err != nil {
			return err
		}
		l.result.RowsDeleted += removed
		plan.Steps = append(append(plan.Steps, schemaSteps(change)...), l.rowSteps(s, change, removed, added)...)
	}
	l.result.Status, l.result.RowsWritten, l.result.Plan = lakeql.Planned, added, plan
	if _, rehearsed := s.plan.Changes[0].Table.(altered); rehearsed { // no driver knows that table yet
		return nil
	}
	example := s.plan
	example.Keys = nil
	var err error
	plan.SQL, err = l.path.Explain(ctx, example)
	return err
}

// schemaSteps says in words what a change does to its table's columns.
func schemaSteps(c driver.Change) []string {
	table := c.Table.State()
	var steps []string
	say := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }
	switch {
	case !table.Exists:
		say("create %s at %s", table.Name, table.Location)
	case c.ResetSchema:
		say("give %s the input's columns", table.Name)
	case c.NewSchema:
		_, added := extend(table.Schema.Clone(), c.Schema, "", false)
		say("add %s to %s", errs.Columns(added), table.Name)
	}
	if c.SortBy != nil {
		say("sort %s by %s", table.Name, c.SortBy)
	}
	return steps
}

// rowSteps says in words what a change does to its table's rows.
func (l *loader) rowSteps(s *writeStage, c driver.Change, removed, added int64) []string {
	table := c.Table.State()
	var steps []string
	say := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }
	switch {
	case !table.Exists:
	case l.versions:
		say("close the current version of %s of %s", errs.Rows(s.merged.Closed), table.Name)
		added = s.merged.Begun
	case c.Remove == driver.RemoveAll:
		say("remove every row of %s (%s)", table.Name, errs.Rows(removed))
	case c.Remove == driver.RemoveKeys:
		say("remove the rows of %s whose key (%s) is among the input's %d (%s)", table.Name, strings.Join(c.Key, ", "), s.count, errs.Rows(removed))
	case c.Remove == driver.RemovePartitions:
		say("remove the partitions of %s (%s) that the input has a row for (%s)", table.Name, c.Partitioning, errs.Rows(removed))
	}
	if c.Add {
		say("add %s to %s", errs.Rows(added), table.Name)
	}
	return steps
}
