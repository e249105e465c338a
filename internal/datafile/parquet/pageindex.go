package parquet

import (
	"github.com/apache/thrift/lib/go/thrift"
)

// page describes a data page, for the indexes by which readers pass over pages.
type page struct {
	Stats
	firstRow int
}

// columnIndex returns the ColumnIndex of a chunk. It has no way to count NaNs, so a chunk with any gets none.
func (w *thriftWriter) columnIndex(leaf *Leaf, c *chunk) []byte {
	if c.NaNs > 0 {
		return nil
	}
	const unordered = 0
	bounds := func(id int16, upper bool) {
		w.list(id, thrift.STRING, len(c.pages))
		for _, p := range c.pages {
			bound, greatest := leaf.shorten(p.Min, p.Max, footerBound)
			if upper {
				bound = greatest
			}
			_ = w.protocol.WriteBinary(background, bound)
		}
	}
	return w.message(func() {
		w.list(1, thrift.BOOL, len(c.pages))
		for _, p := range c.pages {
			_ = w.protocol.WriteBool(background, !p.Bounded())
		}
		bounds(2, false)
		bounds(3, true)
		w.i32(4, unordered)
		w.list(5, thrift.I64, len(c.pages))
		for _, p := range c.pages {
			_ = w.protocol.WriteI64(background, p.Nulls)
		}
	})
}

// offsetIndex returns the OffsetIndex of a chunk that starts at offset.
func (w *thriftWriter) offsetIndex(c *chunk, offset int64) []byte {
	return w.message(func() {
		at := offset + c.dictionaryBytes
		w.list(1, thrift.STRUCT, len(c.pages))
		for _, p := range c.pages {
			w.element(func() { w.i64(1, at); w.i32(2, int(p.Bytes)); w.i64(3, int64(p.firstRow)) })
			at += p.Bytes
		}
	})
}
