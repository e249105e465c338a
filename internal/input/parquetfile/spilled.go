package parquetfile

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

// spilling has the columns that are being spilled share the room of the largest, in thousandths, whatever their files.
var spilling = semaphore.NewWeighted(1000)

// stepHeader stands before the rows of a step in a spill: its levels and values, and the lengths of the
// buffer's offsets, defs, reps and data, which follow in that order.
type stepHeader [6]int32

const headerSize = 4 * len(stepHeader{})

// spilledCursor reads a column that has been decoded into a spill, in the steps in which it was written.
type spilledCursor struct {
	spill  *records.Spill
	next   stepHeader
	offset int64
}

// spillColumn decodes a column into the group's spill, and closes the cursor.
func (g *group) spillColumn(ctx context.Context, leaf int, room budget, held *buffer) (cursor, error) {
	share := min(1000*g.columns[leaf].needs/room.column, 1000)
	if err := spilling.Acquire(ctx, share); err != nil {
		return nil, err
	}
	defer spilling.Release(share)
	from, err := g.openCursor(leaf)
	if err != nil {
		return nil, err
	}
	spilled := &spilledCursor{spill: g.spill, offset: g.spill.Size() + int64(headerSize)}
	for left := g.reader.NumRows(); left > 0; left -= g.step {
		held.reset()
		if err := cmp.Or(ctx.Err(), from.read(held, int(min(g.step, left)))); err != nil {
			return nil, err
		}
		ends := held.offsets[1:]
		header := stepHeader{int32(held.levels), int32(held.values), int32(len(ends)), int32(len(held.defs)), int32(len(held.reps)), int32(len(held.data))}
		if left == g.reader.NumRows() {
			spilled.next = header
		}
		for _, bytes := range [][]byte{arrow.GetBytes(header[:]), arrow.GetBytes(ends), arrow.GetBytes(held.defs), arrow.GetBytes(held.reps), held.data} {
			if _, err := g.spill.Write(bytes); err != nil {
				return nil, err
			}
		}
	}
	if _, err := g.spill.Write(make([]byte, headerSize)); err != nil { // for the last read to end with
		return nil, err
	}
	return spilled, from.close()
}

// read takes a step and the next one's header in one go.
func (c *spilledCursor) read(to *buffer, _ int) error {
	levels, values, ends, defs, reps, data := int(c.next[0]), int(c.next[1]), int(c.next[2]), int(c.next[3]), int(c.next[4]), int(c.next[5])
	if len(to.data)+data > mostBuffered {
		return errTooLarge
	}
	block := recycler.Allocate(4*ends + 2*defs + 2*reps + data + headerSize)
	defer recycler.Free(block)
	if _, err := c.spill.ReadAt(block, c.offset); err != nil {
		return err
	}
	c.offset += int64(len(block))
	rest := block
	take := func(size int) []byte {
		taken := rest[:size]
		rest = rest[size:]
		return taken
	}
	to.offsets = slices.Grow(to.offsets, ends)
	for _, end := range cast[int32](take(4 * ends)) {
		to.offsets = append(to.offsets, int32(len(to.data))+end)
	}
	to.defs = append(to.defs, cast[int16](take(2*defs))...)
	to.reps = append(to.reps, cast[int16](take(2*reps))...)
	to.data = append(to.data, take(data)...)
	to.levels, to.values = to.levels+levels, to.values+values
	copy(arrow.GetBytes(c.next[:]), rest)
	return nil
}

func (*spilledCursor) close() error { return nil }
