// Package blocks reuses byte slices of any size.
package blocks

import (
	"math/bits"
	"sync"
	"unsafe"
)

// Pool holds blocks by their class. Each power of two has four classes, so a fifth is wasted at most.
// It is an Arrow allocator, but one that hands blocks out again as they are, and not zeroed.
type Pool [4 * 64]sync.Pool

func classOf(size int) (class, capacity int) {
	shift := bits.Len(uint(max(size, 64)-1)) - 3
	steps := (max(size, 64)-1)>>shift + 1
	return 4*shift + steps - 5, steps << shift
}

// Allocate returns a block of size bytes, which hold anything.
func (p *Pool) Allocate(size int) []byte {
	class, capacity := classOf(size)
	if block, ok := p[class].Get().(*byte); ok {
		return unsafe.Slice(block, capacity)[:size]
	}
	return make([]byte, size, capacity)
}

// Reallocate returns a block of size bytes that starts with those of old.
func (p *Pool) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	block := p.Allocate(size)
	copy(block, old)
	p.Free(old)
	return block
}

// Free takes a block back.
func (p *Pool) Free(block []byte) {
	if class, capacity := classOf(cap(block)); capacity == cap(block) {
		p[class].Put(unsafe.SliceData(block))
	}
}
