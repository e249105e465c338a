package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

const (
	// pageBytes is roughly how many bytes of values and levels make a page, before they are encoded.
	pageBytes = 1 << 20
	// pageLevels, or up to twice as many, also make one, so that the page index has pages to rule out.
	pageLevels = 20_000
)

// RowGroup is encoded rows that can stand anywhere in a file.
type RowGroup struct {
	Data   []byte
	Rows   int64
	chunks []chunk
	blooms []byte // the Bloom filters, with which Data ends
}

// chunk describes one leaf's part of a row group.
type chunk struct {
	Stats
	encoding        valueEncoding
	codec           Codec
	pages           []page
	bloomBytes      int
	dictionaryBytes int64 // of the page that comes first, if there is one
	rawBytes        int64 // before compression
}

// Encoder makes row groups. It is for one goroutine, and its zero value is ready.
type Encoder struct {
	group  RowGroup
	packs  []cursor
	column column
	dict   dict.Builder
	codec  compressor
	thrift thriftWriter

	page, compressed []byte
	seen             []bool // by dictionary index
	pageValues       encoding.Strings
}

// Encode returns a row group of the packs in blocks, in their order. It is valid until the next call.
func (e *Encoder) Encode(layout *Layout, blocks [][]byte) *RowGroup {
	e.codec.use(layout.Compression)
	e.packs = e.packs[:0]
	for _, block := range blocks {
		e.packs = appendCursors(e.packs, block)
	}
	e.group = RowGroup{Data: e.group.Data[:0], blooms: e.group.blooms[:0], chunks: sized(e.group.chunks, len(layout.Leaves))}
	for _, pack := range e.packs {
		e.group.Rows += int64(pack.rows)
	}
	for i, leaf := range layout.Leaves {
		e.column.collect(leaf, e.packs)
		e.writeChunk(&e.group.chunks[i])
	}
	e.group.Data = append(e.group.Data, e.group.blooms...)
	clear(e.packs)
	return &e.group
}

func (e *Encoder) writeChunk(out *chunk) {
	c, start := &e.column, len(e.group.Data)
	*out = chunk{Stats: Stats{Min: out.Min[:0], Max: out.Max[:0]}, pages: out.pages[:0]}
	plan := e.choose()
	out.encoding, out.codec = plan.encoding, e.codec.Codec
	size := len(c.values.Data) + c.levels/8
	if c.physical == byteArrayType {
		size += 4 * c.count
	}
	if plan.encoding == dictionaryEncoding {
		e.writePage(out, plan.dictionary(e.page[:0]), plan.entries, true)
		out.dictionaryBytes = int64(len(e.group.Data) - start)
		size = 2*c.count + c.levels/8
	}
	perPage := c.levels/max(size/pageBytes+1, c.levels/pageLevels) + 1
	for level, value, row := 0, 0, 0; level < c.levels; {
		end, count := c.pageEnd(level, perPage)
		p := page{Stats: Stats{Values: int64(end - level), Nulls: int64(end - level - count)}, firstRow: row}
		data := appendPageLevels(e.page[:0], c.reps, level, end, c.maxRep)
		data = appendPageLevels(data, c.defs, level, end, c.maxDef)
		if count > 0 {
			plan.bound(&p.Stats, value, value+count)
		}
		before := len(e.group.Data)
		e.writePage(out, plan.next(data, value, value+count), end-level, false)
		p.Bytes = int64(len(e.group.Data) - before)
		out.merge(c.Leaf, &p.Stats)
		out.pages = append(out.pages, p)
		level, value, row = end, value+count, row+c.rows(level, end)
	}
	out.Bytes = int64(len(e.group.Data) - start)
	before := len(e.group.blooms)
	e.group.blooms = e.appendBloom(e.group.blooms, plan.entries)
	out.bloomBytes = len(e.group.blooms) - before
}

// appendPageLevels appends levels[first:end], or the highest level each time if levels is empty.
func appendPageLevels(dst, levels []byte, first, end int, highest byte) []byte {
	if highest == 0 {
		return dst
	}
	dst = append(dst, 0, 0, 0, 0)
	start, width := len(dst), bits.Len8(highest)
	if len(levels) == 0 {
		dst = encoding.Run(dst, uint32(highest), end-first, width)
	} else {
		dst = encoding.Levels(dst, levels[first:end], width)
	}
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func (e *Encoder) writePage(out *chunk, page []byte, count int, dictionary bool) {
	e.page, e.compressed = page, e.codec.compress(page, e.compressed[:0])
	header := e.thrift.pageHeader(len(page), e.compressed, count, out.encoding, dictionary)
	e.group.Data = append(append(room(e.group.Data, len(header)+len(e.compressed)), header...), e.compressed...)
	out.rawBytes += int64(len(header) + len(page))
}
