package datafile

import "github.com/lakeqlgo/lakeql-go/internal/base/blocks"

// packBuffer is packs in memory, in the order in which they came. None straddles two blocks.
type packBuffer struct {
	blocks [][]byte
	// size is the bytes of the packs, and held those of their blocks.
	size, held int
}

// add copies a pack. Blocks grow with the buffer, so thousands of small buffers waste little.
func (p *packBuffer) add(pack []byte) {
	const largestShared = 256 << 10
	last := len(p.blocks) - 1
	if last < 0 || cap(p.blocks[last])-len(p.blocks[last]) < len(pack) {
		p.push(newBlock(max(len(pack), min(p.size/8, largestShared))))
		last++
	}
	p.blocks[last] = append(p.blocks[last], pack...)
	p.size += len(pack)
}

// push takes over a block.
func (p *packBuffer) push(block []byte) {
	p.blocks, p.size, p.held = append(p.blocks, block), p.size+len(block), p.held+cap(block)
}

// take moves all blocks of other to the end of p.
func (p *packBuffer) take(other *packBuffer) {
	for _, block := range other.blocks {
		p.push(block)
	}
	*other = packBuffer{}
}

// cut removes and returns the first blocks that hold size bytes, or all.
func (p *packBuffer) cut(size int) *packBuffer {
	var head packBuffer
	for len(p.blocks) > 0 && head.size < size {
		head.push(p.blocks[0])
		p.blocks[0], p.blocks = nil, p.blocks[1:]
	}
	p.size, p.held = p.size-head.size, p.held-head.held
	return &head
}

func (p *packBuffer) free() {
	for _, block := range p.blocks {
		blockPool.Free(block)
	}
	*p = packBuffer{}
}

var blockPool blocks.Pool

// newBlock returns an empty block with room for size bytes.
func newBlock(size int) []byte {
	const smallest = 512
	return blockPool.Allocate(max(size, smallest))[:0]
}
