package load

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// explain ends a dry run.
func (d *delivery) explain(ctx context.Context, added int64) error {
	plan := &lakeql.Plan{Columns: d.layout.changes[0].Schema, Partitioning: d.layout.changes[0].Partitioning}
	for _, change := range d.plan.Changes {
		switch {
		case d.MaxShrinkPercent == nil || change.Remove == RemoveNothing:
		case change.Remove == RemoveAll:
			if err := checkShrink(ctx, change.Table, *d.MaxShrinkPercent, added, nil); err != nil {
				return err
			}
		default:
			d.notices.add("a dry run of " + string(d.Strategy) + " does not look for the rows that it would remove, so --max-shrink is not checked")
		}
		plan.Steps = append(plan.Steps, change.steps(d.count)...)
	}
	var err error
	plan.SQL, err = d.dest.Explain(ctx, d.plan)
	d.result.Status, d.result.RowsWritten, d.result.Plan = lakeql.Planned, added, plan
	return err
}

// steps says in words what the change does with an input of so many rows.
func (c Change) steps(count int64) []string {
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
		say("add %s to %s", columnList(added), table.Name)
	}
	switch {
	case !table.Exists:
	case c.Remove == RemoveAll:
		say("remove every row of %s", table.Name)
	case c.Remove == RemoveKeys:
		say("remove the rows of %s whose key (%s) is among the input's %d", table.Name, strings.Join(c.Key, ", "), count)
	case c.Remove == RemovePartitions:
		say("remove the partitions of %s (%s) that the input has a row for", table.Name, c.Partitioning)
	}
	if c.Add {
		say("add %s to %s", rowCount(count), table.Name)
	}
	return steps
}
