package parquet

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/encoding"
)

// column is one leaf of a row group, collected from its packs.
type column struct {
	*Leaf
	levels, count int    // count is that of the values
	defs          []byte // empty if there is a value at every level
	reps          []byte
	values        encoding.Strings // with Lengths only for byte arrays
}

// cursor is what is left of a pack.
type cursor struct {
	rest []byte
	rows int
}

func appendCursors(cursors []cursor, packs []byte) []cursor {
	for len(packs) > 0 {
		size := binary.LittleEndian.Uint32(packs)
		cursors = append(cursors, cursor{packs[packHeader:size], int(binary.LittleEndian.Uint32(packs[4:]))})
		packs = packs[size:]
	}
	return cursors
}

func (c *cursor) take(size int) []byte {
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}

func (c *cursor) number() int {
	n, size := binary.Uvarint(c.rest)
	c.rest = c.rest[size:]
	return int(n)
}

// collect fills c with the next leaf of every pack.
func (c *column) collect(leaf *Leaf, packs []cursor) {
	c.Leaf, c.levels, c.count, c.defs, c.reps = leaf, 0, 0, c.defs[:0], c.reps[:0]
	c.values.Reset()
	for i := range packs {
		pack := &packs[i]
		levels := pack.rows
		if leaf.Repeated() {
			levels = pack.number()
			c.reps = append(c.reps, pack.take(levels)...)
		}
		count := pack.number()
		if count < levels {
			c.defineAll()
			if leaf.maxDef == 1 {
				c.defs = encoding.Flags(c.defs, pack.take((levels+7)/8), levels)
			} else {
				c.defs = append(c.defs, pack.take(levels)...)
			}
		}
		size := count * leaf.width
		if leaf.width == 0 {
			lengths := arrow.GetData[int32](pack.take(4 * count))
			for _, length := range lengths {
				size += int(length)
			}
			c.values.Lengths = append(room(c.values.Lengths, count), lengths...)
		}
		c.values.Data = append(room(c.values.Data, size), pack.take(size)...)
		c.levels, c.count = c.levels+levels, c.count+count
	}
	if c.count < c.levels {
		c.defineAll()
	}
}

// room makes sure that extra elements fit. It doubles, where append would grow a large slice by a
// quarter and leave five times its size in garbage.
func room[T any](s []T, extra int) []T {
	if cap(s)-len(s) >= extra {
		return s
	}
	return slices.Grow(s, max(extra, len(s)))
}

// defineAll adds the definition levels of the packs that had no need of them.
func (c *column) defineAll() {
	var added []byte
	c.defs, added = extend(c.defs, c.levels-len(c.defs))
	for i := range added {
		added[i] = c.maxDef
	}
}

// pageEnd returns the level before which a page that starts at first and has about so many levels
// ends, and the number of its values. A page holds whole rows.
func (c *column) pageEnd(first, levels int) (end, count int) {
	end = min(first+levels, c.levels)
	for end < len(c.reps) && c.reps[end] != 0 {
		end++
	}
	if len(c.defs) == 0 {
		return end, end - first
	}
	return end, bytes.Count(c.defs[first:end], []byte{c.maxDef})
}

// rows counts the rows that start from level first up to end.
func (c *column) rows(first, end int) int {
	if len(c.reps) == 0 {
		return end - first
	}
	return bytes.Count(c.reps[first:end], []byte{0})
}
