package arrowfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

var errBounds = errors.New("a record batch points past the end of an array")

// slicer is a large record batch that is being handed on in slices.
type slicer struct {
	metadata []byte
	spill    *records.Spill
	buffers  []*io.SectionReader
	// The next slice starts at row done, and is tried with step rows.
	done, rows, step int64
}

func (m *messages) sliceBytes() int64 { return records.ChunkBytes(m.Options) / 4 }

func (m *messages) newSlicer(metadata []byte, whole batch, size int64) (s *slicer, err error) {
	s = &slicer{metadata: metadata, spill: m.NewSpill(), rows: whole.rows(), step: stepFor(whole.rows(), size, m.sliceBytes())}
	s.buffers, err = whole.unpack(s.spill)
	return s, err
}

// stepFor returns how many rows take the wanted bytes, if so many took size.
func stepFor(count, size, wanted int64) int64 {
	return int64(min(float64(count)*float64(wanted)/float64(size+1), 1<<20)) + 1
}

// nextSlice returns the next rows as a message of their own.
func (m *messages) nextSlice() (metadata, body []byte, err error) {
	s := m.slicer
	for {
		count, room := min(s.step, s.rows-s.done), 4*m.sliceBytes()
		if count == 1 {
			room = rows.MaxRowBytes + 1<<20 // with its padding
		}
		c := s.newCutter(count, room, m.sliceBytes())
		for _, field := range m.Layout.Fields() {
			c.array(field.Type, s.done, count)
		}
		switch {
		case c.err == nil:
			s.done, s.step, m.rows = s.done+count, stepFor(count, int64(len(c.body)), m.sliceBytes()), m.rows+count
			if s.done == s.rows {
				m.slicer, err = nil, s.spill.Close()
			}
			return c.metadata, c.body, err
		case !errors.Is(c.err, errNoRoom):
			return nil, nil, c.err
		case count == 1:
			return nil, nil, &records.LimitError{Reason: fmt.Sprintf("row %d is larger than the limit of %d MiB", m.rows+1, rows.MaxRowBytes>>20)}
		}
		s.step = max(count/8, 1)
	}
}

var errNoRoom = errors.New("the slice is too large")

// cutter makes one slice. It copies the parts of the batch's buffers to body, and rewrites a copy of its
// metadata to match. After an error it does nothing.
type cutter struct {
	metadata, body []byte
	room           int64
	compressed     bool
	err            error
	// These are what is left of the batch's lists, which go through its arrays depth first.
	nodes, places, viewBuffers []byte
	buffers                    []*io.SectionReader
}

func (s *slicer) newCutter(count, room, likely int64) *cutter {
	c := &cutter{metadata: slices.Clone(s.metadata), body: make([]byte, 0, likely+likely/8), room: room, buffers: s.buffers}
	header := rootOf(c.metadata).table(2)
	little.PutUint64(c.metadata[header.slot(0):], uint64(count))
	c.nodes, c.places, c.viewBuffers = header.vector(1, nodeSize), header.vector(2, bufferSize), header.vector(4, 8)
	c.compressed = batch{header: header}.compressed()
	return c
}

// pop takes the first element of a list of the metadata.
func pop[T any](list *[]T, size int) []T {
	if len(*list) < size {
		panic(errMetadata)
	}
	first := (*list)[:size]
	*list = (*list)[size:]
	return first
}

func (c *cutter) source() *io.SectionReader { return pop(&c.buffers, 1)[0] }

// read appends size bytes of a buffer.
func (c *cutter) read(to []byte, from *io.SectionReader, offset, size int64) []byte {
	switch {
	case c.err != nil || size == 0:
		return to
	case offset < 0 || size < 0 || size > from.Size()-offset:
		c.err = errBounds
		return to
	case size > c.room-int64(len(c.body)+len(to)):
		c.err = errNoRoom
		return to
	}
	to = slices.Grow(to, int(size))[:len(to)+int(size)]
	if n, err := from.ReadAt(to[len(to)-int(size):], offset); n < int(size) {
		c.err = err
	}
	return to
}

// put adds the slice's next buffer.
func (c *cutter) put(data []byte) {
	start := len(c.body)
	if c.compressed && len(data) > 0 {
		c.body = little.AppendUint64(c.body, math.MaxUint64) // asItIs
	}
	c.body = append(c.body, data...)
	place := pop(&c.places, bufferSize)
	little.PutUint64(place, uint64(start))
	little.PutUint64(place[8:], uint64(len(c.body)-start))
	c.body = append(c.body, make([]byte, -len(c.body)&7)...)
}

// array adds n cells of the batch's next array.
func (c *cutter) array(t arrow.DataType, start, n int64) {
	if c.err != nil {
		return
	}
	node := pop(&c.nodes, nodeSize)
	length, nulls := int64(little.Uint64(node)), int64(little.Uint64(node[8:]))
	if start < 0 || n < 0 || n > length-start || length > 1<<50 {
		c.err = errBounds
		return
	}
	var valid []byte
	switch t = storageOf(t); {
	case t.ID() == arrow.NULL:
		nulls = n
	case nulls == 0:
		c.source()
		c.put(nil)
	default:
		valid = c.bits(start, n)
		nulls = n - int64(bitutil.CountSetBits(valid, 0, int(min(n, 8*int64(len(valid))))))
	}
	little.PutUint64(node, uint64(n))
	little.PutUint64(node[8:], uint64(nulls))
	if c.err == nil {
		c.values(t, start, n, valid)
	}
}

func (c *cutter) values(t arrow.DataType, start, n int64, valid []byte) {
	switch t := t.(type) {
	case *arrow.NullType:
	case *arrow.BooleanType:
		c.bits(start, n)
	case arrow.BinaryViewDataType:
		c.views(start, n, valid)
	case arrow.BinaryDataType:
		first, count := c.offsets(t, start, n)
		c.put(c.read(nil, c.source(), first, count))
	case *arrow.FixedSizeListType:
		c.array(t.Elem(), start*int64(t.Len()), n*int64(t.Len()))
	case arrow.ListLikeType:
		first, count := c.offsets(t, start, n)
		c.array(t.Elem(), first, count)
	case *arrow.StructType:
		for _, field := range t.Fields() {
			c.array(field.Type, start, n)
		}
	default:
		width := int64(t.(arrow.FixedWidthDataType).Bytes())
		c.put(c.read(nil, c.source(), start*width, n*width))
	}
}

// bits adds a part of a bitmap, and returns it.
func (c *cutter) bits(start, n int64) (bits []byte) {
	stored := c.read(nil, c.source(), start/8, bitutil.BytesForBits(start%8+n))
	if c.err == nil && n > 0 {
		bits = make([]byte, bitutil.BytesForBits(n))
		bitutil.CopyBitmap(stored, int(start%8), int(n), bits, 0)
	}
	c.put(bits)
	return bits
}

// offsets adds those of n cells, counted from 0, and returns which elements or bytes the cells have.
func (c *cutter) offsets(t arrow.DataType, start, n int64) (first, count int64) {
	width, from := int64(t.Layout().Buffers[1].ByteWidth), c.source()
	offsets := make([]byte, width)
	if n > 0 {
		offsets = c.read(nil, from, start*width, (n+1)*width)
	}
	switch {
	case c.err != nil:
	case width == 4:
		first, count = rebase(arrow.GetData[int32](offsets))
	default:
		first, count = rebase(arrow.GetData[int64](offsets))
	}
	c.put(offsets)
	return first, count
}

func rebase[T int32 | int64](offsets []T) (first, count int64) {
	base := offsets[0]
	for i := range offsets {
		offsets[i] -= base
	}
	return int64(base), int64(offsets[len(offsets)-1])
}

// views adds n views, and gathers the values that are too long to be within them into the first of their buffers.
func (c *cutter) views(start, n int64, valid []byte) {
	const viewSize, mostInline = 16, 12
	views := c.read(nil, c.source(), start*viewSize, n*viewSize)
	sources := pop(&c.buffers, int(little.Uint64(pop(&c.viewBuffers, 8))))
	// Values that follow each other are read together.
	var gathered []byte
	var run struct{ source, start, end int64 }
	flush := func() {
		if run.end > run.start {
			gathered = c.read(gathered, sources[run.source], run.start, run.end-run.start)
		}
	}
	for i := 0; i < len(views)/viewSize && c.err == nil; i++ {
		view := views[i*viewSize:][:viewSize]
		if valid != nil && bitutil.BitIsNotSet(valid, i) {
			clear(view)
		}
		size, source, offset := int64(little.Uint32(view)), int64(little.Uint32(view[8:])), int64(little.Uint32(view[12:]))
		if size <= mostInline {
			continue
		}
		if source >= int64(len(sources)) {
			panic(errBounds)
		}
		if source != run.source || offset != run.end {
			flush()
			run.source, run.start = source, offset
		}
		run.end = offset + size
		little.PutUint32(view[8:], 0)
		little.PutUint32(view[12:], uint32(int64(len(gathered))+offset-run.start))
	}
	flush()
	c.put(views)
	for range sources {
		c.put(gathered)
		gathered = nil
	}
}
