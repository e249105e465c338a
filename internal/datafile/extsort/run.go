package extsort

import (
	"encoding/binary"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// run is sorted records, in blocks. A block starts with its size, its cost and where its last record
// starts, in four bytes each, so a merge needs no index in memory. Runs never outlive the process.
type run struct {
	// extents each hold whole blocks.
	extents            []spill.Piece
	cost, largestBlock int
}

const (
	blockHeader = 12
	extentBytes = 512 << 10
)

// write adds the workspace's records to a run.
func (s *Sorter) write(r *run, w *workspace) error {
	out, left := w.out[:0], len(w.entries)
	var start, cost int // of the current block
	for record := range w.records {
		if cost == 0 {
			start, out = len(out), append(out, make([]byte, blockHeader)...)
		}
		_, _, size := parse(record)
		out, cost, left = append(out, record[:size]...), cost+size+entryCost, left-1
		if cost <= s.rangeCost/blocksInRange && left > 0 {
			continue
		}
		for i, number := range [...]int{len(out) - start, cost, len(out) - start - size} {
			binary.LittleEndian.PutUint32(out[start+4*i:], uint32(number))
		}
		r.cost, r.largestBlock, cost = r.cost+cost, max(r.largestBlock, cost), 0
		if len(out) < extentBytes && left > 0 {
			continue
		}
		extent, err := s.store.Put(out)
		if err != nil {
			return err
		}
		r.extents, out = append(r.extents, extent), out[:0]
	}
	w.out = out
	return nil
}

func blockSize(block []byte) int { return int(binary.LittleEndian.Uint32(block)) }

// cursor is a run's first block that is not used up.
type cursor struct {
	// rest starts with the block's extent, and is empty at the end of the run.
	rest               []spill.Piece
	offset, size, cost int
	lastKey            []byte
	scratch            []byte
}

// advance moves on to the next block.
func (c *cursor) advance(store *spill.Buffer) error {
	if c.offset += c.size; c.offset == c.rest[0].Size {
		c.rest, c.offset = c.rest[1:], 0
	}
	if len(c.rest) == 0 {
		return nil
	}
	header, err := store.Get(c.rest[0].Part(c.offset, blockHeader), &c.scratch)
	if err != nil {
		return err
	}
	c.size, c.cost = blockSize(header), int(binary.LittleEndian.Uint32(header[4:]))
	last := int(binary.LittleEndian.Uint32(header[8:]))
	record, err := store.Get(c.rest[0].Part(c.offset+last, c.size-last), &c.scratch)
	if err != nil {
		return err
	}
	c.lastKey, _, _ = parse(record)
	return nil
}
