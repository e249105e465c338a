package iceberg

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// drafts writes files that are made from a table's own rows. A lost race may leave some of them
// unused, so it remembers them all. It is safe for concurrent use.
type drafts struct {
	store storage.Store

	mu    sync.Mutex
	paths []string
}

// write puts batches into files. Config's Workers and Memory cover their reading too.
func (d *drafts) write(ctx context.Context, config datafile.Config, batches iter.Seq2[arrow.RecordBatch, error]) ([]datafile.File, error) {
	config.Memory /= 2
	writer := datafile.NewWriter(ctx, d.store, config)
	var files []datafile.File
	err := tableread.Pump(ctx, batches, config.Schema, config.Workers, config.Memory, writer)
	if err == nil {
		files, err = writer.Close(ctx)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
		defer cancel()
		_ = writer.Abort(ctx) // what is left is an orphan, which maintain removes
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range files {
		d.paths = append(d.paths, file.Locations...)
	}
	return files, nil
}

// writeBeside puts batches, in order, into files of the same partition as sibling.
func (d *drafts) writeBeside(ctx context.Context, t *table, sibling manifest.File, content ice.ManifestEntryContent,
	config datafile.Config, batches iter.Seq2[arrow.RecordBatch, error],
) ([]manifest.File, error) {
	config.TargetFileSize, config.Format = t.targetFileSize(), t.fileFormat(content, config.Schema)
	config.Locations = func([]any) []string { return []string{t.newDataLocation()} }
	written, err := d.write(ctx, config, batches)
	if err != nil {
		return nil, err
	}
	spec, files := t.meta.PartitionSpecByID(int(sibling.SpecID())), make([]manifest.File, len(written))
	for i, file := range written {
		if files[i], err = manifest.NewFile(*spec, content, sibling.Partition(), file.Locations[0], file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// unused returns the locations of all files but those to keep, and forgets them all.
func (d *drafts) unused(keep []manifest.File) []string {
	paths := slices.DeleteFunc(d.paths, namesOf(manifest.Paths(keep)).has)
	d.paths = nil
	return paths
}

// rewritable says why lakeql cannot write these columns of the table again, or returns nil.
func (t *table) rewritable(columns schema.Schema) error {
	_, err := t.newLayout(columns, *ice.UnpartitionedSpec)
	return err
}
