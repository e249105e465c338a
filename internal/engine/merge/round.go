package merge

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	// rowOverhead is about what a bucket takes for a row, beside its values.
	rowOverhead = 96
	// bucketBytes is the size of a bucket, if there are several. Each is a chunk for the driver.
	bucketBytes = 16 << 20
)

// Round is a spooled input against one state of the table.
type Round struct {
	*Merge
	spool *keys.Spool
	table driver.Table
	at    time.Time

	// old has the columns in needs, in which oldKey finds the key.
	old    pile
	needs  schema.Schema
	oldKey keys.Paths
	dealt  spill.Buffer
	// sameTime means that a version which may end began at this very time.
	sameTime bool
	// streams means that the last row of each key is its outcome.
	streams bool

	// Mixed and Keys are for the driver's plan. Keys is complete after Send.
	Mixed bool
	Keys  *keys.Set

	mu     sync.Mutex
	counts Counts
}

// Counts is what a round does.
type Counts struct {
	// Sent is the rows for the driver, and Deletes those of them that only remove their key.
	Sent, Deletes int64
	// Repeats is the input's rows whose key comes again, and Late the keys whose row in the table is newer.
	Repeats, Late int64
	// In a history, Current is the versions that were read, Closed those that end, and Begun the new ones.
	Current, Closed, Begun int64
}

// Start reads the old rows for a load at this time. The caller closes the round.
func (m *Merge) Start(ctx context.Context, spool *keys.Spool, table driver.Table, at time.Time) (*Round, error) {
	r := &Round{Merge: m, spool: spool, table: table, at: at, needs: m.needed()}
	r.oldKey, r.old.buffer = keys.LocateAll(r.needs, m.Key), &spill.Buffer{Room: m.Memory / 8}
	repeats, err := spool.Repeats(ctx)
	if err == nil {
		err = r.readOld(ctx, table, r.keep)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.counts.Repeats = repeats
	needsValue := func(c *cell) bool { return c.lacked.Load() && (c.Field.Required || m.defaultOf(c) != nil) }
	fills := m.Partial && slices.ContainsFunc(m.all, needsValue)
	r.streams = r.old.rows == 0 && !fills && (repeats == 0 || len(m.order) == 0 && !m.keeps())
	r.Mixed, r.Keys = m.deletes.Load(), spool.Keys()
	if m.History != nil && !r.streams {
		r.Mixed = r.sameTime
	}
	// Otherwise every key of the input is removed.
	if m.History != nil || !r.streams && len(m.order) > 0 {
		r.Keys = keys.NewSet(keys.LocateAll(m.Columns, r.removedBy()).Fields(), m.Memory/2)
		r.Keys.Within(spool.Keys())
	}
	return r, nil
}

// keep adds some old rows.
func (r *Round) keep(record arrow.RecordBatch) error {
	if r.History != nil {
		r.counts.Current += int64(record.Column(r.Columns.Index(ValidTo)).NullN())
	}
	return r.old.add(record)
}

// removedBy returns the key by which the driver removes rows.
func (m *Merge) removedBy() []string {
	if m.History == nil {
		return m.Key
	}
	return VersionKey(m.Columns, m.Key)
}

// Close frees the temporary files.
func (r *Round) Close() error {
	err := errors.Join(r.old.buffer.Close(), r.dealt.Close())
	if r.Keys != nil && r.Keys != r.spool.Keys() {
		err = errors.Join(err, r.Keys.Close())
	}
	return err
}

// room is how many bytes of rows may be in memory at once.
func (r *Round) room() int64 { return r.Memory / 4 }

// Send sends the outcome to sink, in batches of the table's columns, and with Mixed of rows.DeleteColumn.
func (r *Round) Send(ctx context.Context, sink rows.Sink) (Counts, error) {
	out := output{Round: r, sink: sink, layout: r.Columns.Arrow(), key: keys.LocateAll(r.Columns, r.removedBy())}
	if r.Mixed {
		out.layout = append(slices.Clip(r.Columns), rows.DeleteColumn).Arrow()
	}
	if r.streams {
		_, err := r.spool.Replay(ctx, r.Workers, out)
		r.counts.Begun = r.counts.Sent - r.counts.Deletes
		return r.counts, err
	}
	fresh, old, err := r.buckets(ctx)
	if err != nil {
		return r.counts, err
	}
	count, _ := r.spool.Size()
	work := &folding{round: r, fresh: fresh, old: old, rows: int(count) / len(fresh), shares: 1}
	if len(fresh) < r.Workers {
		work.shares = min(2*r.Workers/len(fresh), int(count+r.old.rows)/batchRows+1)
	}
	err = rows.Pump(ctx, min(r.Workers, len(fresh)*work.shares), out, func() rows.Decoder { return &folder{folding: work} })
	return r.counts, err
}

// buckets splits the input and the old rows into parts that fit in memory. While one will do, the rows
// keep the input's order.
func (r *Round) buckets(ctx context.Context) (fresh, old []batches, err error) {
	count, size := r.spool.Size()
	size += r.old.bytes + (count+r.old.rows)*rowOverhead
	if size <= r.room() {
		return []batches{r.spool.Each}, []batches{r.old.each}, nil
	}
	buckets := int(size/min(bucketBytes, r.room()/int64(r.Workers))) + 1
	freshPiles, err := r.deal(ctx, r.spool.Each, r.key, buckets)
	if err != nil {
		return nil, nil, err
	}
	oldPiles, err := r.deal(ctx, r.old.each, r.oldKey, buckets)
	for i := range oldPiles {
		fresh, old = append(fresh, freshPiles[i].each), append(old, oldPiles[i].each)
	}
	return fresh, old, err
}

func (r *Round) count(add func(*Counts)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.counts)
}

// folding is the buckets of a round. Where they are fewer than the workers, each is sent in several shares.
type folding struct {
	round      *Round
	fresh, old []batches
	// rows is about how many of the input's are in each.
	rows, shares int
	// latest gives the bucket whose shares are being taken.
	latest func() (*bucket, error)
}

// folder takes one share after another.
type folder struct {
	*folding
	bucket func() (*bucket, error)
	share  share
}

func (f *folder) Take(_ context.Context, chunk int) error {
	number := chunk / f.shares
	if number >= len(f.fresh) {
		return io.EOF
	}
	if f.share = (share{chunk % f.shares, f.shares}); f.share.number == 0 {
		f.latest = sync.OnceValues(func() (*bucket, error) { return f.round.folded(f.fresh[number], f.old[number], f.rows) })
	}
	f.bucket = f.latest
	return nil
}

func (f *folder) Decode(_ context.Context, emit func(rows.Batch) error) error {
	b, err := f.bucket()
	if err != nil {
		return err
	}
	return b.send(f.share, func(record arrow.RecordBatch) error { return emit(rows.Batch{Record: record}) })
}

// output is a sink, and its worker, for batches that start with the table's columns and rows.DeleteColumn.
// It counts their rows, collects their keys, and cuts off what the driver does not take.
type output struct {
	*Round
	sink   rows.Sink
	worker rows.Worker
	layout *arrow.Schema
	key    keys.Paths
}

func (o output) Worker() rows.Worker {
	o.worker = o.sink.Worker()
	return o
}

func (o output) EndChunk(ctx context.Context, chunk int) error { return o.worker.EndChunk(ctx, chunk) }

func (o output) Write(ctx context.Context, in rows.Batch) error {
	columns, length := slices.Clone(in.Record.Columns()), int(in.Record.NumRows())
	if o.streams && o.History != nil {
		o.stamp(columns, length, o.History.Stamped...)
	}
	if o.Keys != o.spool.Keys() && !o.allBegin(columns) {
		if err := o.Keys.Add(o.key.Values(columns)); err != nil {
			return err
		}
	}
	var deletes int64
	marked := columns[len(o.Columns)+deleteMark].(*array.Boolean)
	for row := range length {
		if marked.Value(row) {
			deletes++
		}
	}
	o.count(func(c *Counts) { c.Sent, c.Deletes = c.Sent+int64(length), c.Deletes+deletes })
	in.Record = array.NewRecordBatch(o.layout, columns[:o.layout.NumFields()], int64(length))
	return o.worker.Write(ctx, in)
}
