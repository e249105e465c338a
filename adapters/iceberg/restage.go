package iceberg

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// chunkBytes is about how much of the staged rows makes one chunk when they are written again.
const chunkBytes = 16 << 20

// newPlan returns the staged loads as one load into the tables as they are now.
func (p *publication) newPlan() driver.Plan {
	plan := driver.Plan{Workers: runtime.GOMAXPROCS(0), Memory: p.memory / 2, MaxPartitions: math.MaxInt32,
		Notice: func(string) {}, Logger: slog.New(slog.DiscardHandler)}
	for i, t := range p.tables {
		first := p.loads[0].Parts[i]
		change := driver.Change{Table: t, Remove: first.Remove, Add: first.Add, ResetSchema: first.ResetSchema,
			Schema: t.state.Schema, Partitioning: t.state.Partitioning}
		if first.ResetSchema {
			change.Schema, change.Partitioning = nil, icetype.Partitioning(first.Spec, first.Schema)
		}
		for _, s := range p.loads {
			change.Schema = extended(change.Schema, s.Parts[i].columns, s.Parts[i].oldIDs())
			if s == p.loads[0] {
				change.Key = renaming{first.columns, change.Schema, first.oldIDs()}.names(first.Key)
			}
		}
		_, change.NewSchema = icetype.ByID(change.Schema)[0]
		if plan.Columns = change.Schema; !change.Add {
			plan.Columns = pick(change.Schema, change.Key)
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan
}

// oldIDs is the highest field id that means the same in the staged files and in the table. Fields
// with higher ones go by their names.
func (p stagedPart) oldIDs() int {
	if p.ResetSchema {
		return 0
	}
	return p.LastColumnID
}

// counterpart returns the place among written of the field that holds a column's values, or -1.
func counterpart(column schema.Field, written schema.Schema, oldIDs int) int {
	return slices.IndexFunc(written, func(f schema.Field) bool {
		return f.ID <= oldIDs && f.ID == column.ID || f.ID > oldIDs && schema.SameName(f.Name, column.Name)
	})
}

// extended returns columns with the new fields of written, at any depth, which have no ids yet.
func extended(columns, written schema.Schema, oldIDs int) schema.Schema {
	columns = columns.Clone()
	met := make([]bool, len(written))
	for i, column := range columns {
		if j := counterpart(column, written, oldIDs); j >= 0 {
			if met[j] = true; column.Type.Kind == written[j].Type.Kind {
				columns[i].Type.Fields = extended(column.Type.Fields, written[j].Type.Fields, oldIDs)
			}
		}
	}
	for j, field := range written {
		if !met[j] && field.ID > oldIDs {
			columns = append(columns, icetype.Unnumbered(written[j:j+1])...)
		}
	}
	return columns
}

// asWritten returns columns under the ids that they have in the staged files. Those that the files
// lack get ids that no file has.
func asWritten(columns, written schema.Schema, oldIDs int) schema.Schema {
	var translate func(columns, written schema.Schema)
	translate = func(columns, written schema.Schema) {
		for i, column := range columns {
			var source schema.Field
			if j := counterpart(column, written, oldIDs); j >= 0 {
				source = written[j]
			}
			columns[i].ID = source.ID
			translate(column.Type.Fields, source.Type.Fields)
		}
	}
	columns = columns.Clone()
	translate(columns, written)
	return icetype.Number(columns, math.MaxInt32/2)
}

// sameIDs reports whether the staged files have each of the columns under its own id, or not at all.
func sameIDs(columns, view schema.Schema, written map[int]schema.Field) bool {
	return slices.EqualFunc(columns, view, func(column, seen schema.Field) bool {
		_, present := written[seen.ID]
		_, taken := written[column.ID]
		return (column.ID == seen.ID || !present && !taken) && sameIDs(column.Type.Fields, seen.Type.Fields, written)
	})
}

// stagedRows is the files of one staged load, and the columns to read them with.
type stagedRows struct {
	files []manifest.File
	view  schema.Schema
}

// sources returns the loads' files for one table, and whether it can take them as they are.
func (p *publication) sources(ctx context.Context, index int, target *part) (sources []stagedRows, reusable bool, err error) {
	columns, reusable := target.plan.Columns, target.change.Remove != driver.RemoveKeys
	if target.layout != nil {
		columns = target.layout.columns
	}
	for _, s := range p.loads {
		staged, written := s.Parts[index], s.Parts[index].columns
		view := asWritten(columns, written, staged.oldIDs())
		// Whole rows are replaced, which would empty a column that the load does not have.
		lacks := staged.Remove == driver.RemoveKeys && slices.ContainsFunc(columns, func(column schema.Field) bool {
			return counterpart(column, written, staged.oldIDs()) < 0
		})
		if lacks || !icetype.Holds(view, written) {
			return nil, false, errs.Hint(errs.New(lakeql.ErrConflict, "the columns of table %s have changed so that the staged load %s no longer fits",
				target.planned.name, errs.Quote(s.CommitRecord.ID)), "Discard it, and stage it again.")
		}
		files, err := staged.files(ctx, target.planned.manifests)
		if err != nil {
			return nil, false, err
		}
		sources = append(sources, stagedRows{files, view})
		reusable = reusable && sameIDs(columns, view, icetype.ByID(written)) && staged.Spec.Equals(target.layout.spec) &&
			!slices.ContainsFunc(files, unsortedBy(target.format().OrderID))
	}
	return sources, reusable, nil
}

func (p *publication) fill(ctx context.Context, w *write, spool *keys.Spool) error {
	var sources []stagedRows
	reusable := true
	for i, part := range w.parts {
		own, fits, err := p.sources(ctx, i, part)
		if err != nil {
			return err
		}
		if reusable = reusable && fits; i == len(w.parts)-1 { // The last table's files have the input's row order.
			sources = own
		}
		for _, s := range own {
			part.files = append(part.files, s.files...)
		}
	}
	if reusable {
		return p.verify(ctx, w)
	}
	for _, part := range w.parts {
		part.files = nil
	}
	w.start(ctx)
	if spool == nil {
		if err := p.copyRows(ctx, sources, w); err != nil {
			return err
		}
		return w.Flush(ctx)
	}
	if err := p.copyRows(ctx, sources, spool); err != nil {
		return err
	}
	count, err := spool.Replay(ctx, w.plan.Workers, w)
	if err != nil {
		return err
	}
	// Rows that a later load of the publish replaces are not written, and so not counted.
	for _, s := range slices.Backward(p.loads) {
		s.CommitRecord.Rows = min(s.CommitRecord.Rows, count)
		count -= s.CommitRecord.Rows
	}
	return w.Flush(ctx)
}

// verify makes sure that the staged files are still there. No snapshot has them, so another engine
// may have removed them as orphans.
func (p *publication) verify(ctx context.Context, w *write) error {
	var locations []string
	for i, part := range w.parts {
		if i > 0 || !p.loads[0].begun { // The first table has its files, and may have compacted them since.
			locations = append(locations, manifest.Paths(part.files)...)
		}
	}
	_, err := object.Map(ctx, locations, func(ctx context.Context, location string) (any, error) {
		file, err := p.lake.store.Open(ctx, location)
		if err != nil {
			return nil, err
		}
		return nil, file.Close()
	})
	if isNotFound(err) {
		return errs.Hint(fmt.Errorf("a staged file is gone: %w", err), "Discard its load, and stage it again.")
	}
	return err
}

func (p *publication) copyRows(ctx context.Context, sources []stagedRows, sink rows.Sink) error {
	worker, chunk, size := sink.Worker(), 0, uint64(0)
	for _, s := range sources {
		for record, err := range p.tables[len(p.tables)-1].readFiles(ctx, s.files, s.view, p.memory/2) {
			if err == nil {
				err = worker.Write(ctx, rows.Batch{Chunk: chunk, Record: record})
			}
			if err != nil {
				return err
			}
			if size += bytesOf(record); size >= chunkBytes {
				if err := worker.EndChunk(ctx, chunk); err != nil {
					return err
				}
				chunk, size = chunk+1, 0
			}
		}
	}
	return worker.EndChunk(ctx, chunk)
}

func bytesOf(record arrow.RecordBatch) (size uint64) {
	for _, column := range record.Columns() {
		size += column.Data().SizeInBytes()
	}
	return size
}
