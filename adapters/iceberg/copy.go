package iceberg

import (
	"context"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
)

// The table properties that say how single rows go. Unless they ask for copies, delete files list the rows.
const (
	mergeModeKey  = "write.merge.mode"
	deleteModeKey = "write.delete.mode"
	copyOnWrite   = "copy-on-write"
)

// copiesOnWrite reports whether an edit is to write the files that lose rows anew. A load that adds no
// rows counts as a merge and as a delete.
func (t *table) copiesOnWrite(e *edit) bool {
	asks := func(key string) bool { return strings.EqualFold(t.properties()[key], copyOnWrite) }
	return e.operation == "load" && asks(mergeModeKey) || e.effect.FilesWritten == 0 && asks(deleteModeKey)
}

// copies holds the runs that earlier attempts have written, by their one file.
type copies struct {
	runs     map[string]*run
	schemaID int
}

// copyWithout makes an edit replace the files that have one of these rows by copies that lack them.
func (r *remover) copyWithout(ctx context.Context, base *table, e *edit, rows tableread.Positions) error {
	now, err := takeCensus(ctx, base, r.reader)
	if err != nil {
		return err
	}
	return r.copyFiles(ctx, base, now, e, rows)
}

// copyFiles is copyWithout for a census of base.
func (r *remover) copyFiles(ctx context.Context, base *table, now *census, e *edit, rows tableread.Positions) error {
	// A merge gives rows new places anyway.
	runs := r.copies.plan(base, now, rows, e.operation != "load")
	err := r.writeRuns(ctx, r.reader, runs, func(ctx context.Context, run *run, config datafile.Config) ([]manifest.File, error) {
		task := run.tasks[0]
		if int64(task.Without.GetCardinality()) == task.Data.Count() {
			return nil, nil
		}
		if err := base.rewritable(base.state.Schema); err != nil {
			return nil, errs.Hint(err, "Its files would have to be written anew. Remove the rows with the engine that made the table.")
		}
		config.Schema = base.state.Schema
		return r.writeBeside(ctx, base, task.Data, ice.EntryContentData, config, r.reader.Read(ctx, run.tasks, config.Schema))
	})
	if err != nil {
		return err
	}
	e.replace(runs)
	e.remove = append(e.remove, folded(now, e.remove)...)
	e.effect.FilesWritten += int64(len(e.add))
	e.effect.BytesWritten += sizeOf(e.add)
	return nil
}

// plan returns a run for each file that loses rows. A copy sorts after the other files of its load, so
// to keep the order, those that followed it in its partition are copied too.
func (c *copies) plan(base *table, now *census, rows tableread.Positions, keepOrder bool) (runs []*run) {
	earlier := c.runs
	if c.schemaID != base.meta.CurrentSchema().ID {
		earlier = nil
	}
	c.runs, c.schemaID = map[string]*run{}, base.meta.CurrentSchema().ID
	moved := map[string]int64{} // the last load with a copy, by partition
	for _, task := range now.tasks {
		path, partition := task.Data.FilePath(), task.Data.PartitionKey()
		if load, copied := moved[partition]; rows[path] == nil && (!keepOrder || !copied || load != task.Data.Sequence) {
			continue
		}
		gone := now.deleted[path].Clone()
		if rows[path] != nil {
			gone = roaring64.Or(gone, rows[path])
		}
		if int64(gone.GetCardinality()) < task.Data.Count() {
			moved[partition] = task.Data.Sequence
		}
		c.runs[path] = earlier[path]
		if c.runs[path] == nil || !c.runs[path].tasks[0].Without.Equals(gone) {
			c.runs[path] = &run{tasks: []tableread.Task{{Data: task.Data, Without: gone}}}
		}
		runs = append(runs, c.runs[path])
	}
	return runs
}
