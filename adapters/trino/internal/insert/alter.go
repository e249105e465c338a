package insert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// rewrite is what a table knows that is being written anew from what SELECT shows of it.
type rewrite struct {
	*catalog.Selection
	next dialect.Definition
}

const giveALake = "Give the source a lake, which alters an Iceberg table by its files."

// ForRewrite implements driver.RewriteChooser.
func (t *Table) ForRewrite(ctx context.Context, alteration driver.Alteration) (driver.Table, error) {
	name := t.state.Name
	a, err := dialect.NewAlter(t.state, alteration)
	switch {
	case err != nil:
		return nil, err
	case t.relation.View != "":
		return nil, errs.Hint(errs.Unsupported("%s is a view, which SQL cannot alter", name), "If a load of files made it, use a source with the same location.")
	case len(alteration.Properties) > 0:
		return nil, errs.Hint(errs.Unsupported("the properties of %s cannot be set through Trino", name), giveALake)
	}
	next := a.Definition(t.relation.Definition, t.dest.stored)
	if alteration.PartitionBy != nil && !t.dest.iceberg() {
		if err := t.partitionHive(next, a.After.Partitioning); err != nil {
			return nil, err
		}
	}
	obstacle, err := t.obstacle(ctx, a, next)
	if alteration.PartitionBy != nil && (alteration.Rewrite || !t.dest.iceberg()) {
		obstacle = "change the partitioning"
	}
	if err != nil || obstacle == "" {
		return nil, err
	}
	if err := t.checkRewritable(); err != nil {
		return nil, err
	}
	if !alteration.Rewrite {
		return nil, catalog.NeedsConsent(name, obstacle)
	}
	selection, err := t.dest.Select(ctx, name, name, t.relation.Definition, t.storedRows())
	if err != nil {
		return nil, err
	}
	whole := *t
	whole.rewrite = &rewrite{Selection: selection, next: next}
	return &whole, nil
}

// partitionHive gives a definition its new partition columns.
func (t *Table) partitionHive(next dialect.Definition, spec partition.Spec) error {
	if t.dest.Kind != catalog.Hive {
		return errs.Unsupported("%s is no Iceberg or Hive table, so it cannot be partitioned anew", t.state.Name)
	}
	var columns []string
	for _, field := range spec {
		if field.Transform != partition.Identity {
			return errs.Unsupported("SQL partitions a Hive table only by whole columns, and not by %s", field)
		}
		columns = append(columns, dialect.Fold(field.Column))
	}
	next.Properties.SetTexts("partitioned_by", columns)
	return nil
}

// obstacle says what ALTER TABLE cannot do of an alter, or returns "".
func (t *Table) obstacle(ctx context.Context, a dialect.Alter, next dialect.Definition) (string, error) {
	statements, obstacle := a.Statements()
	if t.dest.iceberg() || obstacle != "" {
		return obstacle, nil
	}
	const columns = "change the columns"
	switch {
	case !a.OnlyRenamesColumns():
		return columns, nil
	case len(statements) == 0: // only the spelling changes, which the log keeps
		return "", nil
	case t.dest.Kind != catalog.Hive || t.relation.Properties.Text("format") != "ORC":
		return columns, nil
	}
	// Hive renames a column and leaves its files alone. That holds only if they are read by position.
	if slices.ContainsFunc(dialect.ColumnLists, func(list string) bool {
		return !slices.Equal(next.Properties.Texts(list), t.relation.Properties.Texts(list))
	}) {
		return columns, nil
	}
	session, err := t.dest.Session(ctx)
	if session["orc_use_column_names"] != "false" {
		return columns, err
	}
	return "", err
}

// checkRewritable refuses a rewrite that would lose a part of the definition, or change values on their way.
func (t *Table) checkRewritable() error {
	name := t.state.Name
	if t.dest.iceberg() && (t.dest.foreign || slices.ContainsFunc(t.relation.Columns, func(c dialect.Column) bool { return c.Required || c.Comment != "" })) {
		return errs.Hint(errs.Unsupported("%s would have to be made anew, and Trino would drop its NOT NULL and its columns' comments", name), giveALake)
	}
	if err := t.relation.Restatable(name, true); err != nil {
		return err
	}
	return t.relation.Writable(name, dialect.Narrow)
}

// storedRows returns how many rows the table has at least, by what no access rule changes.
func (t *Table) storedRows() int64 {
	summary := t.snapshots.summaries[t.snapshots.Current]
	if summary.Count("total-equality-deletes") > 0 {
		return 0
	}
	return summary.Count("total-records") - summary.Count("total-position-deletes")
}

// whereKept says where the old rows are after a rewrite.
func (t *Table) whereKept() string {
	if t.dest.iceberg() {
		return fmt.Sprintf("keep the old table as snapshot %d, until that expires", t.snapshots.Current)
	}
	return "keep the old table as " + t.rewrite.Aside.String()
}

// Alter implements driver.Alterer, for what ForRewrite leaves to it.
func (t *Table) Alter(_ context.Context, alteration driver.Alteration) (driver.Update, error) {
	a, err := dialect.NewAlter(t.state, alteration)
	if err != nil {
		return nil, err
	}
	statements, _ := a.Statements()
	return &driver.Action{On: t, Effect: driver.Effect{SQL: statements}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		if err := t.createLog(ctx); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx) // between the statements the table is half altered
		for i, statement := range statements {
			err := t.dest.Run(ctx, statement)
			if err != nil && i == 0 && (errors.Is(err, lakeql.ErrQuery) || errors.Is(err, lakeql.ErrAuth)) {
				return err
			}
			if err != nil {
				return errs.Hint(catalog.Unknown(t.state.Name, err), "Look at its columns, and run what is left of: %s", strings.Join(statements[i:], "; "))
			}
		}
		return t.noteColumns(ctx, a.After)
	}}, nil
}

// Renamed records what a lake's alter, which goes past the log, has made of the columns.
func (t *Table) Renamed(ctx context.Context, after driver.State) error {
	if !t.Logged() {
		return nil
	}
	return t.noteColumns(ctx, after)
}

func (t *Table) noteColumns(ctx context.Context, after driver.State) error {
	note := &attempt{Columns: dialect.Remember(after.Schema), Identity: t.identity}
	note.Key, note.LoadedAtColumn = after.Checkpoint.Key, after.Checkpoint.LoadedAtColumn
	note.Shaping = after.Checkpoint.Shaping
	if !t.dest.iceberg() {
		note.Partitioning, note.RecordedAt = after.Partitioning, time.Now().UTC()
	}
	return t.note(ctx, note)
}
