package insert

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Lineage implements driver.Table: the table's snapshots, or if it can have none, its loads.
func (t *Table) Lineage(context.Context) (lineage.Lineage, error) {
	if !t.state.Versioned {
		var records []sqlload.Record
		for _, a := range t.attempts {
			if a.status == live && a.Summary == nil {
				records = append(records, a.Record)
			}
		}
		return sqlload.Lineage(records), nil
	}
	line := lineage.Lineage{Snapshots: slices.Clone(t.snapshots.Snapshots), Current: t.snapshots.Current}
	bySnapshot := map[int64]*attempt{}
	for _, a := range t.attempts {
		if a.snapshot != nil {
			bySnapshot[a.snapshot.ID] = a
		} else if a.ID == "" && a.Base != 0 && a.Bare && !a.RecordedAt.IsZero() {
			line.Log = append(line.Log, lineage.Move{Time: a.RecordedAt, Snapshot: a.Base})
		}
	}
	for i := range line.Snapshots {
		s := &line.Snapshots[i]
		line.Log = append(line.Log, lineage.Move{Time: s.Time, Snapshot: s.ID})
		if a := bySnapshot[s.ID]; a != nil {
			change := sqlload.Lineage([]sqlload.Record{a.Record}).Snapshots[0]
			s.Operation, s.Loads, s.RowsDeleted = change.Operation, change.Loads, max(s.RowsDeleted, change.RowsDeleted)
		}
	}
	slices.SortStableFunc(line.Log, func(a, b lineage.Move) int { return a.Time.Compare(b.Time) })
	return line, nil
}

// Measure implements driver.Table.
func (t *Table) Measure(ctx context.Context, info *lakeql.TableInfo) (err error) {
	summary := t.snapshots.summaries[t.snapshots.Current]
	info.Files, info.Bytes = summary.Count("total-data-files"), summary.Count("total-files-size")
	info.Rows, err = t.Rows(ctx)
	return err
}

var scannedSnapshot = regexp.MustCompile(`\$data@(\d+)`)

// SnapshotAt implements driver.Versioned. Of all that Trino shows, only the plan of a query goes by the
// table's own log, which has every engine's rollbacks. CREATE OR REPLACE empties that log, and for the
// time before it there are the commits, and the rollbacks that lakeql has noted.
func (t *Table) SnapshotAt(ctx context.Context, at time.Time) (int64, error) {
	if now := time.Now(); at.After(now) { // which Trino refuses
		return t.snapshots.Current, nil
	}
	var plan string
	instant := at.UTC().Format("2006-01-02 15:04:05.000 UTC")
	err := sqlload.One(ctx, t.dest.Client, "EXPLAIN SELECT \"$path\" FROM "+dialect.SQL.Name(t.state.Name)+" FOR TIMESTAMP AS OF TIMESTAMP '"+instant+"'", &plan)
	if found := scannedSnapshot.FindAllStringSubmatch(plan, -1); found != nil {
		return strconv.ParseInt(found[len(found)-1][1], 10, 64)
	}
	if err != nil && !errors.Is(err, lakeql.ErrQuery) {
		return 0, err
	}
	line, err := t.Lineage(ctx)
	return line.At(at), err
}

// Read implements driver.Table.
func (t *Table) Read(ctx context.Context, read driver.Read) (array.RecordReader, error) {
	table := catalog.Whole(t.state)
	table.Name = t.relation.Backing(table.Name)
	if read.Snapshot == 0 {
		reader, err := t.dest.Server().Scan(ctx, table, read)
		if err != nil || t.rewrite == nil {
			return reader, err
		}
		return t.rewrite.Check(reader), nil
	}
	table.Version = fmt.Sprint(" FOR VERSION AS OF ", read.Snapshot)
	columns, err := t.dest.Columns(ctx, dialect.SQL.Name(table.Name)+table.Version)
	if err != nil {
		return nil, err
	}
	for i, f := range columns {
		if at := table.Schema.Index(f.Name); at >= 0 && table.Schema[at].Type.Equal(f.Type) {
			columns[i] = table.Schema[at]
		}
	}
	table.Schema, table.Columns = columns, sqlload.Plain(columns)
	return t.dest.Server().Scan(ctx, table, read)
}

// Path implements driver.Rewriter. Trino's own casts would round and cut.
func (t *Table) Path() driver.Path { return t.dest }

// Logged reports whether any load of the table went through SQL.
func (t *Table) Logged() bool { return len(t.attempts) > 0 }

// Revert implements driver.Versioned.
func (t *Table) Revert(_ context.Context, snapshot int64) (driver.Update, error) {
	id := strconv.FormatInt(snapshot, 10)
	statement := "ALTER TABLE " + dialect.SQL.Name(t.state.Name) + " EXECUTE rollback_to_snapshot(" + id + ")"
	return &driver.Action{On: t, Effect: driver.Effect{SQL: []string{statement}}, Do: func(ctx context.Context, entry driver.Entry, _ *driver.Effect) error {
		err := t.dest.Ensure(ctx, statement)
		if client.Named(err, "PROCEDURE_NOT_FOUND") { // an older Trino has only the call that newer ones deprecate
			err = t.dest.Ensure(ctx, dialect.Procedure(t.state.Name, "rollback_to_snapshot", id))
		}
		if err != nil {
			return err
		}
		return t.Reverted(context.WithoutCancel(ctx), snapshot, entry)
	}}, nil
}

// Reverted records that the table has gone back to a snapshot.
func (t *Table) Reverted(ctx context.Context, snapshot int64, entry driver.Entry) error {
	if !t.Logged() {
		return nil
	}
	t.snapshots.Current = snapshot
	t.snapshots.trace(t.attempts)
	note := &attempt{Base: snapshot}
	note.Sequence, note.RecordedAt = entry.Sequence, time.Now().UTC()
	return t.note(ctx, note)
}
