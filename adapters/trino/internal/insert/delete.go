package insert

import (
	"context"
	"errors"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Delete implements driver.Deleter.
func (t *Table) Delete(ctx context.Context, deletion driver.Deletion) (driver.Update, error) {
	if !t.state.Versioned {
		return nil, driver.CannotDelete(t.state.Name)
	}
	if err := t.dest.RefuseFiltered(ctx, t.state.Name); err != nil {
		return nil, err
	}
	where, err := dialect.SQL.Where(catalog.Whole(t.state).Columns, deletion.Where)
	if err != nil {
		return nil, err
	}
	from := dialect.SQL.Name(t.state.Name) + " WHERE " + where
	count, err := t.dest.Server().Count(ctx, from)
	if err != nil {
		return nil, err
	}
	statement, err := t.deleting(ctx, from, deletion.Where.Columns()...)
	if err != nil {
		return nil, err
	}
	action := &driver.Action{On: t, Effect: driver.Effect{SQL: []string{statement}, RowsDeleted: count}}
	if count == 0 { // Trino would make a snapshot all the same
		return action, nil
	}
	action.Do = func(ctx context.Context, _ driver.Entry, effect *driver.Effect) error {
		_, err := t.dest.Exec(ctx, sqlload.Statement{SQL: effect.SQL[0]})
		if err == nil || errors.Is(err, lakeql.ErrAuth) {
			return err
		}
		return catalog.Unknown(t.state.Name, err)
	}
	return action, nil
}

// deleting returns the statement that removes the rows of a FROM clause, whose condition names these columns.
// Where whole partitions meet a condition, Trino leaves the delete to Iceberg, for which null is less than
// any value: `day < X` then removes the rows with no day. A term that it cannot hand on makes it look at each row.
func (t *Table) deleting(ctx context.Context, from string, columns ...string) (string, error) {
	const eachRow = " AND random() >= 0"
	nulls := []string{"false"}
	for _, column := range catalog.Whole(t.state).Columns.Pick(columns...) {
		if column.Type.Nested() {
			return "DELETE FROM " + from + eachRow, nil
		}
		nulls = append(nulls, dialect.SQL.Quote(column.Name)+" IS NULL")
	}
	count, err := t.dest.Server().Count(ctx, dialect.SQL.Name(t.state.Name)+" WHERE "+strings.Join(nulls, " OR "))
	if count > 0 {
		from += eachRow
	}
	return "DELETE FROM " + from, err
}

// RecordVerdicts notes what only the table's snapshots show of its loads, so that those may go.
func (t *Table) RecordVerdicts(ctx context.Context) (driver.Update, error) {
	return t.recordVerdicts(ctx, driver.Upkeep{})
}
