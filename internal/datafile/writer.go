package datafile

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

const (
	defaultFileSize      = 512 << 20
	defaultMaxPartitions = 10_000
	defaultMemory        = 256 << 20

	// maxGroupBytes is the size of a row group's packs, if memory and the target file size allow.
	maxGroupBytes = 16 << 20
	// maxBatchRows keeps packs small when a caller's batches are not.
	maxBatchRows = 1 << 15
	// closers is how many small files are finished at once. Each mostly waits, for a disk or a server.
	closers = 64
)

// Writer is a rows.Sink that writes Parquet files. It must get every chunk from 0 up, each ended by
// EndChunk, and then Close or Abort.
type Writer struct {
	config     Config
	store      Store
	layout     *parquet.Layout
	route      route
	groupBytes int
	spillStore spillStore

	// ctx is that of all storage calls. It ends with the first failure in the background.
	ctx    context.Context
	cancel context.CancelCauseFunc

	closing    sync.WaitGroup
	closeSlots *semaphore.Weighted
	partitions atomic.Int64

	mu    sync.Mutex
	files []*file
}

// Store is the part of a [storage.Store] that a Writer needs.
type Store interface {
	Create(ctx context.Context, location string) (storage.Writer, error)
	Delete(ctx context.Context, locations ...string) error
}

// route is how rows find their files.
type route interface {
	rows.Sink
	// finish encodes the rows that are left, and starts closing the files.
	finish(ctx context.Context) error
}

// NewWriter returns a Writer whose uploads last no longer than ctx. It creates nothing yet.
func NewWriter(ctx context.Context, store Store, config Config) *Writer {
	config.TargetFileSize = cmp.Or(config.TargetFileSize, defaultFileSize)
	config.MaxPartitions = cmp.Or(config.MaxPartitions, defaultMaxPartitions)
	config.Workers, config.Memory = max(config.Workers, 1), cmp.Or(config.Memory, defaultMemory)
	w := &Writer{config: config, store: store, layout: parquet.NewLayout(config.Schema), closeSlots: semaphore.NewWeighted(closers)}
	w.layout.Compression = config.Format.Compression
	for _, leaf := range w.layout.Leaves {
		leaf.Bloom = config.Format.Blooms[leaf.ID]
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	// A worker holds a row group up to four times: as it arrives, packed, as a column, and encoded.
	w.groupBytes = int(max(1, min(maxGroupBytes, config.Memory/int64(4*config.Workers), config.TargetFileSize)))
	w.spillStore.budget, w.spillStore.disk.WriteSize = config.Memory/4, 256<<10
	switch {
	case len(config.Format.Order) > 0:
		w.route = newSortingWriter(w)
	case config.Partition == nil || config.OnePartition:
		w.route = &rollingWriter{Writer: w}
	default:
		w.route = newFanOutWriter(w)
	}
	return w
}

// Worker implements rows.Sink.
func (w *Writer) Worker() rows.Worker { return w.route.Worker() }

// Close follows the last chunk, and returns the files once all of them are durable. Without rows
// there are none. After an error, call Abort.
func (w *Writer) Close(ctx context.Context) ([]File, error) {
	defer context.AfterFunc(ctx, func() { w.cancel(ctx.Err()) })()
	if err := cmp.Or(ctx.Err(), w.err()); err != nil {
		return nil, err
	}
	if err := w.route.finish(w.ctx); err != nil {
		w.cancel(err)
	}
	w.closing.Wait()
	w.freeTemporaryFiles()
	if err := w.err(); err != nil {
		return nil, err
	}
	w.cancel(errors.New("the data files are closed"))
	w.route = &rollingWriter{Writer: w} // the commit has better uses for its memory
	files := make([]File, len(w.files))
	for i, f := range w.files {
		files[i] = f.File
		files[i].OrderID = w.config.Format.OrderID
	}
	return files, nil
}

// Abort removes every file, also after Close. No worker may be in a call.
func (w *Writer) Abort(ctx context.Context) error {
	w.cancel(context.Canceled)
	w.closing.Wait()
	w.freeTemporaryFiles()
	var failures []error
	var locations []string
	for _, f := range w.files {
		for _, out := range f.outs {
			failures = append(failures, out.Abort())
		}
		f.outs = nil
		if f.created {
			locations = append(locations, f.Locations...)
		}
	}
	if len(locations) > 0 {
		failures = append(failures, w.store.Delete(ctx, locations...))
	}
	return errors.Join(failures...)
}

// freeTemporaryFiles cannot fail, as nothing in them matters any more.
func (w *Writer) freeTemporaryFiles() {
	_ = w.spillStore.disk.Close()
	if sorting, ok := w.route.(*sortingWriter); ok {
		_ = sorting.sorter.Close()
	}
}

// err returns why the writer has stopped, if it has.
func (w *Writer) err() error { return context.Cause(w.ctx) }

// fail stops the writer, and returns the first reason for that: a storage call that was cut short by
// the failure of another knows only that it was cancelled.
func (w *Writer) fail(err error) error {
	if err == nil {
		return nil
	}
	w.cancel(err)
	return w.err()
}

// encoders serves all Writers, as a rewrite makes thousands.
var encoders = sync.Pool{New: func() any { return new(parquet.Encoder) }}

// encode passes a row group of the packs to use, and frees them.
func (w *Writer) encode(packs *packBuffer, use func(*parquet.RowGroup) error) error {
	encoder := encoders.Get().(*parquet.Encoder)
	defer encoders.Put(encoder)
	group := encoder.Encode(w.layout, packs.blocks)
	packs.free()
	return use(group)
}

// eachSlice passes on record's rows, no more than maxBatchRows at a time.
func (w *Writer) eachSlice(record arrow.RecordBatch, write func(arrow.RecordBatch) error) error {
	if err := w.err(); err != nil || record.NumRows() == 0 {
		return err
	}
	if record.NumRows() <= maxBatchRows {
		return write(record)
	}
	for first := int64(0); first < record.NumRows(); first += maxBatchRows {
		slice := record.NewSlice(first, min(first+maxBatchRows, record.NumRows()))
		err := write(slice)
		slice.Release()
		if err != nil {
			return err
		}
	}
	return nil
}
