package iceberg

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
)

// rewrite gives each file of the census a run of its own. That keeps the order of all loads, and
// after a lost race only the files that came or gained deletes meanwhile are written.
func (a *alteration) rewrite(ctx context.Context, base *table, now *census) error {
	earlier := map[string]*run{}
	for _, r := range a.runs {
		earlier[r.tasks[0].Data.FilePath()] = r
	}
	a.runs = make([]*run, len(now.tasks))
	for i, task := range now.tasks {
		if a.runs[i] = earlier[task.Data.FilePath()]; a.runs[i] == nil || !a.runs[i].holds(now) {
			a.runs[i] = &run{tasks: []tableread.Task{task}, seen: now}
		}
	}
	columns := a.columns()
	if err := base.rewritable(columns); err != nil {
		return err
	}
	return a.writeRuns(ctx, a.reader, a.runs, func(ctx context.Context, r *run, config datafile.Config) ([]manifest.File, error) {
		config.Schema = columns
		if a.repartitions() {
			return a.repartition(ctx, base, r, config)
		}
		return a.writeBeside(ctx, base, r.tasks[0].Data, ice.EntryContentData, config, a.converted(ctx, base, r))
	})
}

// repartition writes a run's rows into the partitions of the new spec.
func (a *alteration) repartition(ctx context.Context, base *table, r *run, config datafile.Config) ([]manifest.File, error) {
	layout, err := base.newLayout(config.Schema, a.shape.PartitionSpec())
	if err != nil {
		return nil, err
	}
	config.Partition, config.MaxPartitions = datafile.BySpec(layout.partitioning, layout.columns), mostNewPartitions
	config.TargetFileSize, config.Format = base.targetFileSize(), base.fileFormat(ice.EntryContentData, config.Schema)
	config.Locations = func([]any) []string { return []string{base.newDataLocation()} }
	written, err := a.write(ctx, config, a.converted(ctx, base, r))
	if err != nil {
		return nil, err
	}
	return layout.entries(written, 0)
}

// mostNewPartitions is how many partitions the rows of one file may go to.
const mostNewPartitions = 10_000

// converted yields a run's rows with the new names and types.
func (a *alteration) converted(ctx context.Context, base *table, r *run) iter.Seq2[arrow.RecordBatch, error] {
	// What is promoted is read with its new type at once.
	read := slices.Clone(a.after)
	for i := range read {
		if a.retyped[i] {
			read[i] = a.from[i]
		}
	}
	return batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		for record, err := range a.reader.Read(ctx, r.tasks, read) {
			if err != nil {
				return err
			}
			record, err = convert.Exactly(record, read, a.after)
			if err != nil {
				return fmt.Errorf("cannot change %s: %w", base.name, err)
			}
			if err := emit(record); err != nil {
				return err
			}
		}
		return nil
	})
}
