package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// rewrite is the driver.Update that alters a table by replacing its rows with themselves, converted.
type rewrite struct {
	alter alter
	path  driver.Path
	plan  driver.Plan
	write driver.Write
	count int64
}

func newRewrite(a alter) *rewrite {
	change := driver.Change{
		Table: a.table, Remove: driver.RemoveAll, Add: true, Schema: a.after.Schema, NewSchema: true, ResetSchema: true, Partitioning: a.after.Partitioning,
	}
	return &rewrite{alter: a, path: a.table.(driver.Rewriter).Path(), plan: driver.Plan{
		Name: a.after.Name, Changes: []driver.Change{change}, Columns: change.Schema, LoadedAt: time.Now().UTC(),
		Workers: 1, Memory: a.Memory / 2, Notice: func(string) {}, Logger: slog.New(slog.DiscardHandler),
	}}
}

func (r *rewrite) Plan(ctx context.Context) (driver.Effect, error) {
	effect := driver.Effect{Steps: []string{"write the rows of " + r.plan.Name.String() + " anew"}}
	plan := r.plan
	plan.Notice = func(text string) { effect.Steps = append(effect.Steps, text) }
	statements, err := r.path.Explain(ctx, plan)
	effect.SQL = statements
	return effect, err
}

func (r *rewrite) Prepare(ctx context.Context) error {
	write, err := r.path.Write(ctx, r.plan)
	if err != nil {
		return err
	}
	r.write = write
	worker, chunk := write.Worker(), 0
	for record, err := range r.alter.converted(ctx, r.alter.kept, r.alter.from, r.plan.Columns) {
		if err != nil {
			return err
		}
		r.count += record.NumRows()
		if err := worker.Write(ctx, rows.Batch{Chunk: chunk, Record: record}); err != nil {
			return err
		}
		if err := worker.EndChunk(ctx, chunk); err != nil {
			return err
		}
		chunk++
	}
	return write.Flush(ctx)
}

func (r *rewrite) Begin(ctx context.Context) (driver.Tx, error) {
	tx, err := r.write.Committer(0).Begin(ctx)
	checkpoint := r.alter.after.Checkpoint
	return rewriteTx{tx, driver.CommitRecord{Rows: r.count, Key: checkpoint.Key, LoadedAtColumn: checkpoint.LoadedAtColumn, Shaping: checkpoint.Shaping}}, err
}

func (r *rewrite) Close(ctx context.Context) error {
	if r.write == nil {
		return nil
	}
	return r.write.Close(ctx)
}

// rewriteTx commits with a commit record that has no id, and that carries what the table remembers to the new names.
type rewriteTx struct {
	driver.Tx
	commitRecord driver.CommitRecord
}

func (tx rewriteTx) Apply(ctx context.Context, _ driver.Entry) error {
	return tx.Tx.Apply(ctx, driver.Entry{CommitRecords: []driver.CommitRecord{tx.commitRecord}})
}
