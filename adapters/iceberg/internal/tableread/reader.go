// Package tableread reads the rows of an Iceberg table's files, whichever engine wrote them: columns
// by field id, in order, less the rows that delete files remove, and in bounded memory.
package tableread

import (
	"context"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Reader reads the files of one table. It is safe for concurrent use, and remembers the position
// delete files that it has read.
type Reader struct {
	Store storage.Store
	// Schemas are those that the table has had, newest first. An equality delete may name a column
	// that has been dropped since.
	Schemas []schema.Schema
	// Specs holds the table's partition specs by their ids.
	Specs map[int]ice.PartitionSpec
	// Mapping names the fields of files that have no field ids.
	Mapping ice.NameMapping
	// Defaults holds, by field id, the value (an array of one) of a field in files that lack it.
	Defaults map[int]arrow.Array
	// Workers is how many goroutines decode at once, and Memory how many bytes they hold together.
	Workers int
	Memory  int64

	positions sync.Map // a delete file's path, to a func() (Positions, error)
	early     early
}

// Read yields the live rows of tasks, in order, as batches of columns.Arrow(). A batch's memory is
// never reused. It decodes on one core, so each worker may have a Read of its own.
func (r *Reader) Read(ctx context.Context, tasks []Task, columns schema.Schema) iter.Seq2[arrow.RecordBatch, error] {
	return (&pipeline{Reader: r, columns: columns, decoders: 1, ahead: 1, waiting: 1}).run(ctx, tasks)
}

// Sift is Read on all workers, without the files and row groups that a sieve rules out. Other unwanted
// rows remain.
func (r *Reader) Sift(ctx context.Context, tasks []Task, columns schema.Schema, sieve Sieve) iter.Seq2[arrow.RecordBatch, error] {
	passes := r.fileTest(sieve)
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task Task) bool { return !passes(task.Data) })
	p := &pipeline{Reader: r, columns: columns, sieve: sieve, decoders: max(r.Workers, 1), ahead: groupsAhead}
	p.waiting = int(min(max(r.Memory/4/int64(p.decoders)/convert.BatchBytes, 1), mostWaiting))
	return p.run(ctx, tasks)
}

// Pump sends batches of these columns to sink, in chunks that keep their order.
func Pump(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], columns schema.Schema, workers int, memory int64, sink rows.Sink) error {
	next, stop := iter.Pull2(batches)
	defer stop()
	chunks := records.Chunks{
		File: "the table", Target: columns, Options: rows.Options{Workers: workers, Memory: memory},
		Next: func() (arrow.RecordBatch, error) {
			record, err, more := next()
			if !more {
				return nil, io.EOF
			}
			if err != nil {
				return nil, err
			}
			record.Retain()
			return record, nil
		},
	}
	defer chunks.Close()
	return rows.Pump(ctx, workers, sink, chunks.Decoder)
}
