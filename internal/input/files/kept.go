package files

import (
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// kept holds downloaded parts in the temporary folder, for a load that reads its input twice. It takes at
// most half of the free space there; what does not fit is downloaded again. A nil one holds nothing.
type kept struct {
	parts  sync.Map // of *keptPart, by place
	buffer spill.Buffer

	measuring sync.Once
	mu        sync.Mutex
	room      int64
}

type keptPart struct {
	mu    sync.Mutex
	piece *spill.Piece
}

// get returns a part, in a block that the caller may free.
func (k *kept) get(at place, download func() ([]byte, error)) ([]byte, error) {
	if k == nil {
		return download()
	}
	found, _ := k.parts.LoadOrStore(at, new(keptPart))
	part := found.(*keptPart)
	part.mu.Lock()
	defer part.mu.Unlock()
	if part.piece != nil {
		block := partBlocks.Allocate(part.piece.Size)
		if data, err := k.buffer.Get(*part.piece, &block); err == nil {
			return data, nil
		}
	}
	data, err := download()
	if err != nil || !k.reserve(len(data)) {
		return data, err
	}
	if piece, err := k.buffer.Put(data); err == nil { // the load can do without the copy
		part.piece = &piece
	}
	return data, nil
}

func (k *kept) reserve(size int) bool {
	k.measuring.Do(func() { k.room = freeTempBytes() / 2 })
	k.mu.Lock()
	defer k.mu.Unlock()
	k.room -= int64(size)
	return k.room >= 0
}

func (k *kept) close() error {
	if k == nil {
		return nil
	}
	return k.buffer.Close()
}
