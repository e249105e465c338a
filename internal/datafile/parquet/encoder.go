package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/dict"
	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

// pageBytes is roughly how many bytes of values and levels make a page, before they are encoded.
const pageBytes = 1 << 20

// RowGroup is encoded rows that can stand anywhere in a file.
type RowGroup struct {
	Data   []byte
	Rows   int64
	chunks []chunk
}

// chunk describes one leaf's part of a row group.
type chunk struct {
	Stats
	encoding        valueEncoding
	codec           Codec
	pages           int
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
}

// Encode returns a row group of the packs in blocks, in their order. It is valid until the next call.
func (e *Encoder) Encode(layout *Layout, blocks [][]byte) *RowGroup {
	e.codec.use(layout.Compression)
	e.packs = e.packs[:0]
	for _, block := range blocks {
		e.packs = appendCursors(e.packs, block)
	}
	e.group = RowGroup{Data: e.group.Data[:0], chunks: sized(e.group.chunks, len(layout.Leaves))}
	for _, pack := range e.packs {
		e.group.Rows += int64(pack.rows)
	}
	for i, leaf := range layout.Leaves {
		e.column.collect(leaf, e.packs)
		e.writeChunk(&e.group.chunks[i])
	}
	clear(e.packs)
	return &e.group
}

func (e *Encoder) writeChunk(out *chunk) {
	c, start := &e.column, len(e.group.Data)
	*out = chunk{Stats: Stats{Values: int64(c.levels), Nulls: int64(c.levels - c.count), Min: out.Min[:0], Max: out.Max[:0]}}
	plan := e.choose(&out.Stats)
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
	perPage := c.levels/(size/pageBytes+1) + 1
	for level, value := 0, 0; level < c.levels; out.pages++ {
		end, count := c.pageEnd(level, perPage)
		page := appendPageLevels(e.page[:0], c.reps, level, end, c.maxRep)
		page = appendPageLevels(page, c.defs, level, end, c.maxDef)
		e.writePage(out, plan.next(page, value, value+count), end-level, false)
		level, value = end, value+count
	}
	out.Bytes = int64(len(e.group.Data) - start)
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
