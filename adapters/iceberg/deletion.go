package iceberg

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/datafile"
)

// deletion is the rows that go from the files of one partition, and the delete files that say so.
type deletion struct {
	sibling manifest.File
	rows    tableread.Positions
	files   []manifest.File
}

// writeDeletions gives their files to the deletions that have none yet.
func (d *drafts) writeDeletions(ctx context.Context, base *table, reader *tableread.Reader, all []*deletion) error {
	due := slices.DeleteFunc(slices.Clone(all), func(one *deletion) bool { return len(one.files) > 0 })
	written, err := d.writeEach(ctx, reader, len(due), func(ctx context.Context, i int, config datafile.Config) ([]manifest.File, error) {
		config.Schema, config.WholeBounds, config.Workers = tableread.PositionColumns, true, 1
		return d.writeBeside(ctx, base, due[i].sibling, ice.EntryContentPosDeletes, config, positionBatches(due[i].rows))
	})
	for i, files := range written {
		due[i].files = files
	}
	return err
}

// positionBatches yields the rows of a delete file, sorted by path and position as the specification asks.
func positionBatches(rows tableread.Positions) iter.Seq2[arrow.RecordBatch, error] {
	layout := tableread.PositionColumns.Arrow()
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, path := range slices.Sorted(maps.Keys(rows)) {
			buffer := make([]uint64, min(rows[path].GetCardinality(), 4096))
			paths := array.NewStringBuilder(memory.DefaultAllocator)
			paths.AppendValues(slices.Repeat([]string{path}, len(buffer)), nil)
			repeated, numbers := paths.NewArray(), rows[path].ManyIterator()
			for n := numbers.NextMany(buffer); n > 0; n = numbers.NextMany(buffer) {
				positions := array.NewInt64Builder(memory.DefaultAllocator)
				positions.AppendValues(arrow.GetData[int64](arrow.GetBytes(buffer[:n])), nil)
				columns := []arrow.Array{array.NewSlice(repeated, 0, int64(n)), positions.NewArray()}
				if !yield(array.NewRecordBatch(layout, columns, int64(n)), nil) {
					return
				}
			}
		}
	}
}
