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
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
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
}

// readAhead is how many small files are open at once, so that the waits for them on an object store
// overlap. Large ones wait their turn, as the footer of a wide one takes tens of megabytes.
const readAhead = 8

// Read yields the live rows of tasks, in order, as batches of columns.Arrow(). A batch's memory is
// never reused.
func (r *Reader) Read(ctx context.Context, tasks []Task, columns schema.Schema) iter.Seq2[arrow.RecordBatch, error] {
	return r.Sift(ctx, tasks, columns, Sieve{})
}

// Sift is Read without the files and row groups that a sieve rules out. Other unwanted rows remain.
func (r *Reader) Sift(ctx context.Context, tasks []Task, columns schema.Schema, sieve Sieve) iter.Seq2[arrow.RecordBatch, error] {
	passes := r.fileTest(sieve)
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task Task) bool { return !passes(task.Data) })
	return batch.Produce(func(emit func(arrow.RecordBatch) error) error {
		ctx, cancel := context.WithCancel(ctx)
		var ahead []func() (*dataFile, error)
		defer func() {
			cancel()
			for _, pending := range ahead {
				if file, err := pending(); err == nil {
					file.close()
				}
			}
		}()
		for i, task := range tasks {
			for len(ahead) < min(readAhead, len(tasks)-i) {
				coming := tasks[i+len(ahead)]
				if len(ahead) > 0 && coming.Data.FileSizeBytes() > smallFile {
					break
				}
				open := sync.OnceValues(func() (*dataFile, error) { return r.open(ctx, coming.Data, columns) })
				ahead = append(ahead, open)
				go open() //nolint:errcheck // the next call returns it
			}
			file, err := ahead[0]()
			if err != nil {
				return err
			}
			ahead = ahead[1:]
			if err := r.readLive(ctx, task, file, sieve, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Reader) readLive(ctx context.Context, task Task, file *dataFile, sieve Sieve, emit func(arrow.RecordBatch) error) error {
	defer file.close()
	deleted, err := r.Deleted(ctx, task)
	if err != nil {
		return err
	}
	if sieve.Keys != nil && sieve.Paths != nil {
		return r.siftKeyed(ctx, file, sieve, deleted, emit)
	}
	return file.sift(ctx, sieve, func(record arrow.RecordBatch, first uint64) error {
		return keys.Without(record, first, deleted, emit)
	})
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
