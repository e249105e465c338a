package parquetfile

import (
	"math/bits"
	"sync"
	"unsafe"
)

// recycler is the allocator for pages. Each row group needs the same buffers as the one before, so
// it hands those out again, as they are: a page is written before it is read.
type recycler struct{}

// recycled holds blocks by their class. Each power of two has four classes, so a fifth is wasted at most.
var recycled [4 * 64]sync.Pool

func classOf(size int) (class, capacity int) {
	shift := bits.Len(uint(max(size, 64)-1)) - 3
	steps := (max(size, 64)-1)>>shift + 1
	return 4*shift + steps - 5, steps << shift
}

func (recycler) Allocate(size int) []byte {
	class, capacity := classOf(size)
	if block, ok := recycled[class].Get().(*byte); ok {
		return unsafe.Slice(block, capacity)[:size]
	}
	return make([]byte, size, capacity)
}

func (r recycler) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	block := r.Allocate(size)
	copy(block, old)
	r.Free(old)
	return block
}

func (recycler) Free(block []byte) {
	if class, capacity := classOf(cap(block)); capacity == cap(block) {
		recycled[class].Put(unsafe.SliceData(block))
	}
}
