package iceberg

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/object"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// write is a load's rows on their way into the tables of a plan.
type write struct {
	lake    *warehouse
	plan    driver.Plan
	parts   []*part
	outputs []output
	// staging is set if the write ends as a staged load, and record is then the files that describe it.
	staging *committer
	record  object.Batch
}

// output encodes the rows once, and stores a copy of each file for each of its parts.
type output struct {
	writer *datafile.Writer
	parts  []*part
}

// newWrite refuses what the tables cannot take. It writes nothing.
func (l *warehouse) newWrite(plan driver.Plan) (*write, error) {
	w := &write{lake: l, plan: plan}
	for _, change := range plan.Changes {
		// A Trino source writes its pending tables through the lake.
		if name := change.Table.State().Name; !strings.HasPrefix(name.Table, driver.PendingPrefix) {
			if err := driver.CheckUnreserved(name); err != nil {
				return nil, err
			}
		}
		p, err := newPart(plan, change)
		if err != nil {
			return nil, err
		}
		for _, notice := range p.planned.unhonoured() {
			plan.Notice(notice)
		}
		w.parts = append(w.parts, p)
	}
	return w, nil
}

// start opens the writers.
func (w *write) start(ctx context.Context) {
	for _, p := range w.parts {
		if p.layout == nil {
			continue
		}
		if len(w.outputs) > 0 && sharesFiles(w.outputs[0].parts[0], p) {
			w.outputs[0].parts = append(w.outputs[0].parts, p)
		} else {
			w.outputs = append(w.outputs, output{parts: []*part{p}})
		}
	}
	for i, out := range w.outputs {
		first := out.parts[0]
		config := datafile.Config{
			Schema:         first.layout.columns,
			Partition:      datafile.BySpec(first.layout.partitioning, first.layout.columns),
			OnePartition:   first.byLoadTime(),
			MaxPartitions:  w.plan.MaxPartitions,
			TargetFileSize: cmp.Or(w.plan.TargetFileSize, first.planned.targetFileSize()),
			Format:         first.format(),
			Workers:        w.plan.Workers,
			Memory:         w.plan.Memory / int64(len(w.outputs)),
		}
		config.Locations = func([]any) (locations []string) {
			for _, p := range out.parts {
				locations = append(locations, p.planned.newDataLocation())
			}
			return locations
		}
		w.outputs[i].writer = datafile.NewWriter(ctx, w.lake.store, config)
	}
}

// sharesFiles reports whether copies of the first part's files are right for the second.
func sharesFiles(first, second *part) bool {
	a, b := first.layout, second.layout
	return reflect.DeepEqual(a.columns, b.columns) && reflect.DeepEqual(first.format(), second.format()) &&
		(a.partitioning.Equal(b.partitioning) || len(b.partitioning) == 0 && first.byLoadTime())
}

func (p *part) format() datafile.Format {
	return p.planned.sortedAs(p.order).fileFormat(ice.EntryContentData, p.layout.columns)
}

// byLoadTime reports whether the table is partitioned by the time of the load and nothing else, so
// that all rows are in one partition.
func (p *part) byLoadTime() bool {
	column := p.plan.LoadedAtColumn
	return column != "" && len(p.layout.partitioning) > 0 &&
		!slices.ContainsFunc(p.layout.partitioning, func(f partition.Field) bool { return !schema.SameName(f.Column, column) })
}

func (w *write) Worker() rows.Worker {
	var all workers
	for _, out := range w.outputs {
		all = append(all, out.writer.Worker())
	}
	if w.plan.Mixed {
		return addedRows{all}
	}
	return all
}

// addedRows passes on the rows of a mixed batch that do more than remove their key.
type addedRows struct{ rows.Worker }

func (w addedRows) Write(ctx context.Context, b rows.Batch) (err error) {
	b.Record, err = rows.Added(b.Record)
	if err != nil {
		return err
	}
	return w.Worker.Write(ctx, b)
}

// workers hands each batch to every output.
type workers []rows.Worker

func (all workers) Write(ctx context.Context, batch rows.Batch) error {
	for _, worker := range all {
		if err := worker.Write(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (all workers) EndChunk(ctx context.Context, chunk int) error {
	for _, worker := range all {
		if err := worker.EndChunk(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (w *write) Flush(ctx context.Context) error {
	for _, out := range w.outputs {
		files, err := out.writer.Close(ctx)
		if err != nil {
			return err
		}
		for i, p := range out.parts {
			if p.files, err = p.layout.entries(files, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *write) Committer(change int) driver.Committer { return w.parts[change].committer }

// keeps reports whether a part's files may belong to its table.
func (w *write) keeps(p *part) bool {
	return p.committer.landed != nil || w.staging != nil && w.staging.landed != nil
}

func sizeOf(files []manifest.File) (bytes int64) {
	for _, f := range files {
		bytes += f.FileSizeBytes()
	}
	return bytes
}

func (w *write) Close(ctx context.Context) error {
	var failures []error
	if w.staging != nil && w.staging.landed == nil {
		w.lake.tidy(ctx, w.record.Locations())
	}
	for _, p := range w.parts {
		p.committer.close(ctx)
		if p.matcher == nil {
			continue
		}
		if unused := p.matcher.unused(valueOf(p.committer.landed).add); len(unused) > 0 {
			failures = append(failures, w.lake.store.Delete(ctx, unused...))
		}
	}
	for _, out := range w.outputs {
		if !slices.ContainsFunc(out.parts, w.keeps) {
			failures = append(failures, out.writer.Abort(ctx))
			continue
		}
		for _, p := range out.parts {
			if !w.keeps(p) {
				failures = append(failures, w.lake.store.Delete(ctx, manifest.Paths(p.files)...))
			}
		}
	}
	return errors.Join(failures...)
}
