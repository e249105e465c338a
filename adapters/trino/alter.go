package trino

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/hive"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/convert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alter changes the types and names of columns, in a table or in both tables of a pair. A table
// that is not in [Config.Lake] is written anew, and stays as it was if a value would change.
func (s *Source) Alter(ctx context.Context, table string, alter lakeql.Alter) (lakeql.Report, error) {
	report, err := s.alter(ctx, table, alter)
	return report, s.public(err)
}

func (s *Source) alter(ctx context.Context, table string, alter lakeql.Alter) (report lakeql.Report, err error) {
	r, tables, err := s.lookup(ctx, table, !alter.DryRun)
	if err != nil {
		return report, err
	}
	if r.lake != nil {
		return r.alterInLake(ctx, tables, alter)
	}
	var rewrites []rewrite
	for _, t := range tables {
		w, steps, err := r.planRewrite(t, alter)
		if err != nil {
			return report, err
		}
		if report.Tables = append(report.Tables, t.State().Name.String()); len(steps) > 0 {
			report.Steps, rewrites = append(append(report.Steps, steps...), "write the rows of "+t.State().Name.String()+" anew"), append(rewrites, w)
		}
	}
	for i, w := range rewrites {
		w.plan.Notice = func(text string) { report.Steps = append(report.Steps, text) }
		if alter.DryRun {
			var statements []string
			statements, err = w.dest.Explain(ctx, w.plan)
			report.SQL = append(report.SQL, statements...)
		} else {
			err = w.run(ctx, r.Engine())
		}
		if err != nil && i > 0 && !alter.DryRun {
			err = errs.Hint(errs.New(lakeql.ErrOutcomeUnknown, "%s is altered, and %s may not be: %w", report.Tables[0], report.Tables[1], err),
				"Alter %s by its own name to finish.", report.Tables[1])
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

func (r *route) alterInLake(ctx context.Context, tables []table, alter lakeql.Alter) (lakeql.Report, error) {
	report, err := r.lake.Alter(ctx, insert.LakeName(r.name), alter)
	if err != nil || alter.DryRun {
		return report, err
	}
	for _, t := range tables {
		// A table that the alter does not fit has had it before, in a run that was cut off.
		if after, steps, unfit := altered(t.State(), alter); unfit == nil && len(steps) > 0 {
			err = cmp.Or(err, t.(*insert.Table).Renamed(ctx, after))
		}
	}
	return report, err
}

func altered(before load.State, alter lakeql.Alter) (after load.State, steps []string, err error) {
	after = before
	if after.Schema, steps, err = load.Altered(before, alter); err != nil {
		return after, nil, err
	}
	after.Memory, after.Partitioning = before.Memory.Renamed(before.Schema, after.Schema), nil
	for _, field := range before.Partitioning {
		if at := before.Schema.Index(field.Column); at >= 0 {
			field.Column = after.Schema[at].Name
		}
		after.Partitioning = append(after.Partitioning, field)
	}
	return after, steps, nil
}

// rewrite is a full load of a table's own rows. Trino's casts would round and cut, so the rows pass
// through lakeql's.
type rewrite struct {
	dest    load.Destination
	plan    load.Plan
	receipt load.Receipt
	// read is the old types under the new names, by which a conversion matches a struct's fields.
	read schema.Schema
}

func (r *route) planRewrite(t table, alter lakeql.Alter) (rewrite, []string, error) {
	after, steps, err := altered(t.State(), alter)
	w := rewrite{dest: r.Destination, receipt: load.Receipt{Key: after.Memory.Key, LoadedAtColumn: after.Memory.LoadedAtColumn}}
	if w.read = t.State().Schema; err == nil && len(alter.Renames) > 0 {
		w.read, _, err = load.Altered(t.State(), lakeql.Alter{Renames: alter.Renames})
	}
	if _, isFiles := t.(*hive.Table); isFiles {
		w.dest = r.files
	}
	w.plan = load.Plan{
		Changes: []load.Change{{
			Table: t, Remove: load.RemoveAll, Add: true, Schema: after.Schema, NewSchema: true, ResetSchema: true, Partitioning: after.Partitioning,
		}},
		Columns: after.Schema, LoadedAt: time.Now().UTC(), Workers: 1, Memory: cmp.Or(alter.Memory, load.DefaultMemory()) / 2, Logger: slog.New(slog.DiscardHandler),
	}
	return w, steps, err
}

func (w *rewrite) run(ctx context.Context, engine sqlload.Engine) error {
	before := w.plan.Changes[0].Table.State()
	write, err := w.dest.Begin(ctx, w.plan)
	if err != nil {
		return err
	}
	defer func() { _ = write.Close(context.WithoutCancel(ctx)) }() // maintain removes what it leaves
	query := "SELECT " + dialect.SQL.Names(sqlload.Plain(before.Schema)) + " FROM " + dialect.SQL.Name(before.Name)
	reader, err := engine.Read(ctx, sqlload.Statement{SQL: query}, w.read)
	if err != nil {
		return err
	}
	defer reader.Release()
	worker := write.Worker()
	for chunk := 0; reader.Next(); chunk++ {
		record, err := w.convert(reader.RecordBatch())
		if err == nil {
			w.receipt.Rows += record.NumRows()
			err = worker.Write(ctx, rows.Batch{Chunk: chunk, Record: record})
		}
		if err == nil {
			err = worker.EndChunk(ctx, chunk)
		}
		if err != nil {
			return err
		}
	}
	if err := reader.Err(); err != nil {
		return err
	}
	if err := write.Flush(ctx); err != nil {
		return err
	}
	_, err = write.Commit(ctx, w)
	return err
}

func (w *rewrite) convert(record arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, len(w.plan.Columns))
	for i, f := range w.plan.Columns {
		var misfit error
		columns[i], err = convert.Column(record.Column(i), f.Type, convert.Options{Name: f.Name, Declared: true}, func(bad rows.Bad) {
			misfit = errs.Hint(errs.Validation("column %s: %s", errs.Quote(bad.Column), bad.Reason), "Choose a type that holds every value.")
		})
		if err = cmp.Or(err, misfit); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(w.plan.Columns.Arrow(), columns, record.NumRows()), nil
}

// Decide implements load.Judge.
func (w *rewrite) Decide(context.Context, int, load.Table) ([]load.Receipt, error) {
	return []load.Receipt{w.receipt}, nil
}

// Allow implements load.Judge.
func (*rewrite) Allow(context.Context, int, load.Table, func() (int64, error)) error { return nil }
