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
	for _, change := range s.plan.Changes {
		switch {
		case l.MaxShrinkPercent == nil || change.Remove == driver.RemoveNothing:
		case change.Remove == driver.RemoveAll:
			if err := checkShrink(ctx, change.Table, *l.MaxShrinkPercent, added, nil); err != nil {
				return err
			}
		default:
			l.notices.add("a dry run of " + string(l.Strategy) + " does not look for the rows that it would remove, so Load.MaxShrinkPercent is not checked")
		}
		plan.Steps = append(plan.Steps, stepsOf(change, s.count)...)
	}
	var err error
	plan.SQL, err = l.path.Explain(ctx, s.plan)
	l.result.Status, l.result.RowsWritten, l.result.Plan = lakeql.Planned, added, plan
	return err
}

// stepsOf says in words what a change does with an input of so many rows.
func stepsOf(c driver.Change, count int64) []string {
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
	switch {
	case !table.Exists:
	case c.Remove == driver.RemoveAll:
		say("remove every row of %s", table.Name)
	case c.Remove == driver.RemoveKeys:
		say("remove the rows of %s whose key (%s) is among the input's %d", table.Name, strings.Join(c.Key, ", "), count)
	case c.Remove == driver.RemovePartitions:
		say("remove the partitions of %s (%s) that the input has a row for", table.Name, c.Partitioning)
	}
	if c.Add {
		say("add %s to %s", errs.Rows(count), table.Name)
	}
	return steps
}
