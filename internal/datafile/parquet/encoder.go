package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/zpage"
)

const (
	// pageBytes is roughly how many bytes of values and levels make a page, before they are encoded.
	// A page of text is larger, as its words repeat from further apart.
	pageBytes, textPageBytes = 1 << 20, 4 << 20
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

	// learnt is for the leaf's PLAIN pages and for its indexes. It lasts from one row group to the next.
	learnt [2]zpage.Column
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
	*out = chunk{Stats: Stats{Min: out.Min[:0], Max: out.Max[:0]}, pages: out.pages[:0], learnt: out.learnt}
	plan := e.choose()
	out.encoding, out.codec = plan.encoding, e.codec.Codec
	size, most, width := len(c.values.Data)+c.levels/8, pageBytes, c.width
	switch c.physical {
	case byteArrayType:
		size, most, width = size+4*c.count, textPageBytes, zpage.Strings
	case booleanType:
		width = 0
	}
	if plan.encoding == dictionaryEncoding {
		e.writePage(out, zpage.Page{Data: plan.dictionary(e.page[:0]), Width: width}, plan.entries, true)
		out.dictionaryBytes = int64(len(e.group.Data) - start)
		size, most, width = 2*c.count+c.levels/8, pageBytes, 0
	}
	perPage := c.levels/max(size/most+1, c.levels/pageLevels) + 1
	for level, value, row := 0, 0, 0; level < c.levels; {
		end, count := c.pageEnd(level, perPage)
		p := page{Stats: Stats{Values: int64(end - level), Nulls: int64(end - level - count)}, firstRow: row}
		data := appendPageLevels(e.page[:0], c.reps, level, end, c.maxRep)
		data = appendPageLevels(data, c.defs, level, end, c.maxDef)
		if count > 0 {
			plan.bound(&p.Stats, value, value+count)
		}
		before := len(e.group.Data)
		e.writePage(out, zpage.Page{Data: plan.next(data, value, value+count), Levels: len(data), Width: width}, end-level, false)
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

func (e *Encoder) writePage(out *chunk, page zpage.Page, count int, dictionary bool) {
	learnt := &out.learnt[0]
	if page.Width == 0 {
		learnt = &out.learnt[1]
	}
	e.page, e.compressed = page.Data, e.codec.compress(page, learnt, e.compressed[:0])
	header := e.thrift.pageHeader(len(page.Data), e.compressed, count, out.encoding, dictionary)
	e.group.Data = append(append(room(e.group.Data, len(header)+len(e.compressed)), header...), e.compressed...)
	out.rawBytes += int64(len(header) + len(page.Data))
}
