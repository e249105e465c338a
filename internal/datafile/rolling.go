package datafile

import (
	"context"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// rollingWriter writes rows in the input's order. Chunks join a queue in their turn, which only moves
// pointers. Whoever fills a row group encodes it while the others go on, and writes it in its turn.
// So row groups have one size, however large or small the chunks are.
type rollingWriter struct {
	*Writer
	partitionOnce sync.Once
	partition     []any
	partitionErr  error

	joining rows.Turns // by chunk; guards the next two
	queue   packBuffer
	groups  int

	writing rows.Turns // by row group; guards the next
	current *file
}

type rollingWorker struct {
	*rollingWriter
	packer *parquet.Packer
	pack   []byte
	chunk  packBuffer
}

func (o *rollingWriter) Worker() rows.Worker {
	return &rollingWorker{rollingWriter: o, packer: parquet.NewPacker(o.layout)}
}

func (o *rollingWorker) Write(_ context.Context, batch rows.Batch) error {
	return o.eachSlice(batch.Record, func(record arrow.RecordBatch) (err error) {
		if o.partitionOnce.Do(func() { o.findPartition(record) }); o.partitionErr != nil {
			return o.partitionErr
		}
		if err := o.packer.Bind(record); err != nil {
			return err
		}
		if o.pack, err = o.packer.Pack(o.pack[:0], nil); err == nil {
			o.chunk.add(o.pack)
		}
		return err
	})
}

func (o *rollingWriter) findPartition(record arrow.RecordBatch) {
	if o.config.Partition == nil {
		return
	}
	var fields []arrow.Array
	if fields, o.partitionErr = o.config.Partition(record); o.partitionErr == nil {
		o.partition, o.partitionErr = partitionAt(fields, 0)
	}
}

func (o *rollingWorker) EndChunk(ctx context.Context, chunk int) error {
	var groups []*packBuffer
	var first int
	err := o.joining.Do(ctx, chunk, func() error {
		o.queue.take(&o.chunk)
		for o.queue.size >= o.groupBytes {
			groups = append(groups, o.queue.cut(o.groupBytes))
		}
		first, o.groups = o.groups, o.groups+len(groups)
		return nil
	})
	for i := 0; i < len(groups) && err == nil; i++ {
		err = o.writeGroup(ctx, first+i, groups[i])
	}
	return err
}

func (o *rollingWriter) writeGroup(ctx context.Context, number int, packs *packBuffer) error {
	return o.encode(packs, func(group *parquet.RowGroup) error {
		return o.writing.Do(ctx, number, func() error { return o.fail(o.append(group)) })
	})
}

func (o *rollingWriter) append(group *parquet.RowGroup) error {
	if o.current == nil {
		o.current = o.newFile(o.partition)
	}
	f := o.current
	if err := o.open(f); err != nil {
		return err
	}
	if err := o.add(f, group, false); err != nil || !o.full(f) {
		return err
	}
	o.current = nil
	return o.startClosing(f)
}

func (o *rollingWriter) finish(ctx context.Context) error {
	// All cores are free by now, so they share a large remainder.
	share := max(o.groupBytes/4, o.queue.size/o.config.Workers+1)
	group, ctx := errgroup.WithContext(ctx)
	for ; o.queue.size > 0; o.groups++ {
		number, packs := o.groups, o.queue.cut(share)
		if o.queue.size < share/2 {
			packs.take(&o.queue)
		}
		group.Go(func() error { return o.writeGroup(ctx, number, packs) })
	}
	if err := group.Wait(); err != nil || o.current == nil {
		return err
	}
	return o.startClosing(o.current)
}
