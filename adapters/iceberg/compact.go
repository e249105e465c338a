package iceberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// compact merges small files and folds in deletes, or writes every file anew. The rows and their order
// in each partition stay.
func (t *table) compact(_ context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	if err := t.rewritable(t.state.Schema); err != nil && upkeep.RewriteAll {
		return nil, errs.Hint(err, "Rewrite its files with the engine that made the table.")
	} else if err != nil {
		return &driver.Action{Effect: driver.Effect{Notices: []string{fmt.Sprintf("No file was compacted: %v.", err)}}}, nil
	}
	c := &compaction{drafts: drafts{store: t.lake.store}, reader: t.lake.newReader(0, upkeep.Memory/2), all: upkeep.RewriteAll}
	u := t.newUpdate(c.propose)
	u.drafts = &c.drafts
	u.plan = func(ctx context.Context, base *table) (driver.Effect, error) {
		now, err := takeCensus(ctx, base, c.reader)
		if err != nil {
			return driver.Effect{}, err
		}
		c.plan(base, now)
		return c.effect(base), nil
	}
	return u, nil
}

func (c *compaction) effect(t *table) (effect driver.Effect) {
	for _, r := range c.runs {
		effect.FilesCompacted += int64(len(r.tasks))
		effect.FilesWritten += int64(len(r.files))
		if !r.written {
			effect.FilesWritten += r.estimate(t.targetFileSize())
		}
	}
	return effect
}

type compaction struct {
	drafts
	reader *tableread.Reader
	// all takes every file, whatever its size.
	all bool

	runs    []*run
	planned bool
	// schemaID is the table's when the runs were planned.
	schemaID int
}

func (c *compaction) propose(ctx context.Context, base *table) (*edit, error) {
	now, err := takeCensus(ctx, base, c.reader)
	if err != nil {
		return nil, err
	}
	c.plan(base, now)
	if err := c.rewriteRuns(ctx, base, c.reader, c.runs); err != nil {
		return nil, err
	}
	change := &edit{operation: "maintain", rewrite: true, effect: c.effect(base)}
	change.replace(c.runs)
	if change.remove = append(change.remove, folded(now, change.remove)...); len(change.remove) == 0 {
		return nil, nil
	}
	return change, nil
}

// plan chooses the runs. After a lost race it starts again only in the partitions where a run's file
// went or gained deletes. Files that loads added elsewhere wait for the next compaction, so that
// steady loads cannot keep this one from ending.
func (c *compaction) plan(base *table, now *census) {
	afresh := !c.planned || c.schemaID != base.meta.CurrentSchema().ID
	c.planned, c.schemaID = true, base.meta.CurrentSchema().ID
	broken := map[string]bool{}
	for _, r := range c.runs {
		if !r.holds(now) {
			broken[r.tasks[0].Data.PartitionKey()] = true
		}
	}
	c.runs = slices.DeleteFunc(c.runs, func(r *run) bool { return afresh || broken[r.tasks[0].Data.PartitionKey()] })
	for _, p := range byPartition(now.tasks) {
		if !afresh && !broken[p.key] {
			continue
		}
		for _, stretch := range p.stretches() {
			c.runs = append(c.runs, c.runsOf(stretch, now, base.targetFileSize())...)
		}
	}
}

// partitionFiles is the data files of one partition, in load order.
type partitionFiles struct {
	key   string
	tasks []tableread.Task
	// cuts are the places among them at which loads with another partitioning came between.
	cuts []int
}

// byPartition groups tasks, in the order of each partition's first.
func byPartition(tasks []tableread.Task) (partitions []*partitionFiles) {
	known, eraOf, era := map[string]*partitionFiles{}, map[string]int{}, 0
	for i, task := range tasks {
		if i > 0 && tasks[i-1].Data.SpecID() != task.Data.SpecID() {
			era++
		}
		key := task.Data.PartitionKey()
		p := known[key]
		if p == nil {
			p = &partitionFiles{key: key}
			known[key], partitions = p, append(partitions, p)
		} else if eraOf[key] != era && p.tasks[len(p.tasks)-1].Data.Sequence != task.Data.Sequence {
			p.cuts = append(p.cuts, len(p.tasks))
		}
		p.tasks, eraOf[key] = append(p.tasks, task), era
	}
	return partitions
}

// stretches returns the files between the cuts. To merge across one would put old rows of a key after newer ones.
func (p *partitionFiles) stretches() (stretches [][]tableread.Task) {
	start := 0
	for _, cut := range p.cuts {
		stretches, start = append(stretches, p.tasks[start:cut]), cut
	}
	return append(stretches, p.tasks[start:])
}

// runsOf returns the runs among the files of one partition that are worth writing again.
func (c *compaction) runsOf(tasks []tableread.Task, now *census, target int64) (runs []*run) {
	if c.all {
		return []*run{{tasks: tasks, seen: now}}
	}
	hasDeletes := func(task tableread.Task) bool { return !now.deleted[task.Data.FilePath()].IsEmpty() }
	var current []tableread.Task
	end := func() {
		if len(current) > 1 || len(current) == 1 && hasDeletes(current[0]) {
			runs = append(runs, &run{tasks: current, seen: now})
		}
		current = nil
	}
	for _, task := range tasks {
		// A new file sorts after the old ones of its load, so a run takes the rest of that load along.
		follows := len(current) > 0 && current[len(current)-1].Data.Sequence == task.Data.Sequence
		if follows || hasDeletes(task) || task.Data.FileSizeBytes() < target/4*3 {
			current = append(current, task)
		} else {
			end()
		}
	}
	end()
	return runs
}

// folded returns the delete files that no data file needs once these are rewritten.
func folded(now *census, rewritten []manifest.File) []manifest.File {
	gone, needed := map[string]bool{}, map[string]bool{}
	for _, file := range rewritten {
		gone[file.FilePath()] = true
	}
	for _, task := range now.tasks {
		path := task.Data.FilePath()
		if deleted := now.deleted[path]; !gone[path] && (deleted == nil || !deleted.IsEmpty()) {
			for _, file := range task.Deletes {
				needed[file.FilePath()] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(now.deletes), func(file manifest.File) bool { return needed[file.FilePath()] })
}

// estimate returns about how many files the run would become.
func (r *run) estimate(target int64) int64 {
	var size int64
	for _, task := range r.tasks {
		if task.Data.Count() > int64(r.seen.deleted[task.Data.FilePath()].GetCardinality()) {
			size += task.Data.FileSizeBytes()
		}
	}
	return (size + target - 1) / target
}
