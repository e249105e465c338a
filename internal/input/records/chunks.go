package records

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// columnOverhead is about what an array costs beside its values. Counting it keeps a chunk of tiny
// records within the limit too.
const columnOverhead = 256

// ChunkBytes returns how many bytes of values make a chunk, within a load's memory.
func ChunkBytes(options rows.Options) int64 {
	const most = 16 << 20
	if options.Memory <= 0 {
		return most
	}
	return min(most, max(options.Memory/int64(2*max(options.Workers, 1)), 1<<20))
}

// Chunks deals a sequence of records, of whatever sizes, into chunks of one size.
type Chunks struct {
	// Next returns the next record, for Chunks to release, or io.EOF.
	// Its columns may differ from those of the one before.
	Next func() (arrow.RecordBatch, error)
	// File is what messages call the input.
	File    string
	Target  schema.Schema
	Options rows.Options
	// Rows counts the rows that have been dealt.
	Rows int64

	rest  arrow.RecordBatch
	ended bool
}

// Decoder returns one goroutine's decoder.
func (c *Chunks) Decoder() rows.Decoder { return &decoder{chunks: c} }

// Close releases what a failed pass left over.
func (c *Chunks) Close() {
	if c.rest != nil {
		c.rest.Release()
		c.rest = nil
	}
}

// take returns the next rows, which take about limit bytes at most, or nil at the end.
func (c *Chunks) take(limit int64) (record arrow.RecordBatch, size int64, err error) {
	record, c.rest = c.rest, nil
	if record == nil {
		if c.ended {
			return nil, 0, nil
		}
		if record, err = c.Next(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off input
			c.ended = true
			return nil, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
	}
	end, size := convert.Cut(record.Columns(), 0, int(record.NumRows()), limit)
	if int64(end) < record.NumRows() {
		defer record.Release()
		record, c.rest = record.NewSlice(0, int64(end)), record.NewSlice(int64(end), record.NumRows())
	}
	c.Rows += record.NumRows()
	return record, size + columnOverhead*(record.NumCols()+1), nil
}

type decoder struct {
	chunks  *Chunks
	records []arrow.RecordBatch
	before  int64
	// emitter is for records of this layout.
	emitter *convert.Emitter
	layout  *arrow.Schema
}

func (d *decoder) Take(ctx context.Context, _ int) error {
	d.before = d.chunks.Rows
	limit := ChunkBytes(d.chunks.Options)
	for left := limit; left > limit/4; {
		record, size, err := d.chunks.take(left)
		if record != nil {
			d.records = append(d.records, record)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			d.release()
			return err
		}
		if record == nil {
			break
		}
		left -= size
	}
	if len(d.records) == 0 {
		return io.EOF
	}
	return nil
}

func (d *decoder) Decode(_ context.Context, emit func(rows.Batch) error) error {
	defer d.release()
	for _, record := range d.records {
		if record.Schema() != d.layout {
			d.layout = record.Schema()
			d.emitter = convert.NewEmitter(d.chunks.File, d.layout.Fields(), d.chunks.Target, d.chunks.Options)
		}
		if err := d.emitter.Emit(record.Columns(), int(record.NumRows()), d.before, emit); err != nil {
			return err
		}
		d.before += record.NumRows()
	}
	return nil
}

func (d *decoder) release() {
	for _, record := range d.records {
		record.Release()
	}
	d.records = nil
}
