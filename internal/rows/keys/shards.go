package keys

import (
	"encoding/binary"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

const (
	shardCount = 256
	blockSize  = 32 << 10
)

// rank says which of two rows with one key is the later.
type rank struct {
	order int64
	row   uint64
}

func (r rank) after(other rank) bool {
	return r.order > other.order || r.order == other.order && r.row > other.row
}

// shards is a log of keys and their ranks, split by hash so that equal keys share a shard and one
// shard at a time is worked on in memory.
type shards struct {
	spilled spill.Buffer

	mu    sync.Mutex
	parts [shardCount]shard
}

type shard struct {
	blocks []spill.Piece
	tail   []byte
	// weight is what a table of the shard's keys takes, at most.
	weight int64
	keys   int
}

// The bits of a hash have separate uses: the top 8 pick the shard, the next 24 the pass over it, and
// the low 32 the slot of a table.
func shardOf(hash uint64) int        { return int(hash >> 56) }
func passOf(hash, passes uint64) int { return int(hash >> 32 & (1<<24 - 1) % passes) }

// add logs a batch of keys whose rows are numbered from first. Without orders, all have order 0.
func (s *shards) add(keys *encoder, first uint64, orders []int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for row := range keys.rows() {
		key, order := keys.key(row), int64(0)
		if orders != nil {
			order = orders[row]
		}
		part := &s.parts[shardOf(xxh3.Hash(key))]
		tail := append(binary.AppendUvarint(part.tail, uint64(len(key))), key...)
		part.tail = binary.AppendVarint(binary.LittleEndian.AppendUint64(tail, first+uint64(row)), order)
		part.weight += int64(len(key)) + tableOverhead
		part.keys++
		if len(part.tail) >= blockSize {
			if err := s.flush(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shards) flush(part *shard) error {
	b, err := s.spilled.Put(part.tail)
	part.blocks, part.tail = append(part.blocks, b), part.tail[:0]
	if cap(part.tail) > 2*blockSize {
		part.tail = nil // a long key must not keep a long buffer in every shard
	}
	return err
}

// each visits the entries of one shard. Nothing may be added meanwhile.
func (s *shards) each(index int, visit func(key []byte, hash uint64, r rank)) error {
	var buffer []byte
	for _, b := range s.parts[index].blocks {
		data, err := s.spilled.Get(b, &buffer)
		if err != nil {
			return err
		}
		eachEntry(data, visit)
	}
	eachEntry(s.parts[index].tail, visit)
	return nil
}

func eachEntry(data []byte, visit func(key []byte, hash uint64, r rank)) {
	for len(data) > 0 {
		length, n := binary.Uvarint(data)
		key, rest := data[n:n+int(length)], data[n+int(length):]
		order, n := binary.Varint(rest[8:])
		visit(key, xxh3.Hash(key), rank{order: order, row: binary.LittleEndian.Uint64(rest)})
		data = rest[8+n:]
	}
}

func (s *shards) total() (keys int, weight int64) {
	for i := range s.parts {
		keys, weight = keys+s.parts[i].keys, weight+s.parts[i].weight
	}
	return keys, weight
}
