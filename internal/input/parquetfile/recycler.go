package parquetfile

import (
	"runtime"

	"github.com/lakeqlgo/lakeql-go/internal/base/blocks"
)

// recycler is the allocator for pages. Each row group needs the same buffers as the one before, so
// it hands those out again, as they are: a page is written before it is read.
var recycler = new(pageAllocator)

// hugePage is the size from which a block is not kept for another page.
const hugePage = 64 << 20

type pageAllocator struct{ pool blocks.Pool }

func (a *pageAllocator) Allocate(size int) []byte {
	if size < hugePage {
		return a.pool.Allocate(size)
	}
	runtime.GC() // which would otherwise free the last such page only after this one is there too
	return make([]byte, size)
}

func (a *pageAllocator) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

func (a *pageAllocator) Free(block []byte) {
	if cap(block) < hugePage {
		a.pool.Free(block)
	}
}
