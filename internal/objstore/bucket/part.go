package bucket

import (
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

const (
	blockSize = 64 << 10
	// heldBlocks bounds the memory of all uploads in the process, however many are open: 32 MiB.
	heldBlocks = 512
)

var (
	held   = semaphore.NewWeighted(heldBlocks)
	blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}
)

// part is the bytes of one request, kept so that it can be sent again. It grows block by block,
// and goes on in a temporary file when no block is to be had.
type part struct {
	mu     sync.RWMutex // an HTTP transport may still read a body after its request has failed
	blocks []*[blockSize]byte
	spill  *spill.Buffer
	size   int64
}

func (p *part) write(data []byte) error {
	for len(data) > 0 && p.spill == nil {
		used := p.size % blockSize
		if used == 0 {
			if !held.TryAcquire(1) {
				break
			}
			p.blocks = append(p.blocks, blocks.Get().(*[blockSize]byte))
		}
		n := copy(p.blocks[len(p.blocks)-1][used:], data)
		data, p.size = data[n:], p.size+int64(n)
	}
	if len(data) == 0 {
		return nil
	}
	if p.spill == nil {
		p.spill = new(spill.Buffer)
	}
	p.size += int64(len(data))
	_, err := p.spill.Put(data)
	return err
}

func (p *part) ReadAt(to []byte, offset int64) (n int, err error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	inMemory := min(p.size, int64(len(p.blocks))*blockSize)
	for n < len(to) && offset < inMemory {
		start := offset % blockSize
		copied := copy(to[n:], p.blocks[offset/blockSize][start:min(blockSize, start+inMemory-offset)])
		n, offset = n+copied, offset+int64(copied)
	}
	switch {
	case n == len(to):
		return n, nil
	case p.spill == nil:
		return n, io.EOF
	}
	more, err := p.spill.ReadAt(to[n:], offset-inMemory)
	return n + more, err
}

// release empties the part.
func (p *part) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, block := range p.blocks {
		blocks.Put(block)
	}
	held.Release(int64(len(p.blocks)))
	if p.spill != nil {
		_ = p.spill.Close() // nothing in it matters any more
	}
	p.blocks, p.spill, p.size = nil, nil, 0
}
