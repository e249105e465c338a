package database

import (
	"context"
	"encoding/binary"
	"slices"
)

// The lengths that stand for no bytes.
const (
	nullCell      = -1
	unchangedCell = -2
)

// Chunk is rows as a server sent them. Each cell is its length in four bytes, the highest first, and its bytes.
type Chunk struct {
	Data []byte
	Rows int
}

// AppendCell adds a value to the last row. Nil is null.
func (c *Chunk) AppendCell(value []byte) {
	if value == nil {
		c.appendLength(nullCell)
		return
	}
	c.appendLength(int32(len(value)))
	c.Data = append(c.Data, value...)
}

// AppendCells is AppendCell for each value, in less time.
func (c *Chunk) AppendCells(values [][]byte) {
	size := 0
	for _, value := range values {
		size += 4 + len(value)
	}
	data, at := slices.Grow(c.Data, size)[:len(c.Data)+size], len(c.Data)
	for _, value := range values {
		length := int32(len(value))
		if value == nil {
			length = nullCell
		}
		binary.BigEndian.PutUint32(data[at:], uint32(length))
		if len(value) == 8 {
			*(*[8]byte)(data[at+4:]) = [8]byte(value)
		} else {
			copy(data[at+4:], value)
		}
		at += 4 + len(value)
	}
	c.Data = data[:at]
}

// AppendUnchanged adds a cell that keeps the value which its key had.
func (c *Chunk) AppendUnchanged() { c.appendLength(unchangedCell) }

func (c *Chunk) appendLength(length int32) {
	c.Data = binary.BigEndian.AppendUint32(c.Data, uint32(length))
}

// Queue takes chunks from a server's connections to a load's workers. It is safe for concurrent use.
type Queue struct {
	// ChunkBytes is the size at which a chunk is full.
	ChunkBytes int

	full chan Chunk
	free chan []byte
}

// Empty returns a chunk with no rows.
func (q *Queue) Empty() Chunk {
	select {
	case data := <-q.free:
		return Chunk{Data: data[:0]}
	default:
		return Chunk{}
	}
}

// Put hands a chunk over, and waits until a worker takes it.
func (q *Queue) Put(ctx context.Context, chunk Chunk) error {
	if chunk.Rows == 0 {
		return nil
	}
	select {
	case q.full <- chunk:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// EndRow follows a row's cells. It hands over and replaces a chunk that is full.
func (q *Queue) EndRow(ctx context.Context, chunk *Chunk) error {
	chunk.Rows++
	if len(chunk.Data)+chunk.Rows < q.ChunkBytes {
		return nil
	}
	err := q.Put(ctx, *chunk)
	*chunk = q.Empty()
	chunk.Data = slices.Grow(chunk.Data, q.ChunkBytes+q.ChunkBytes/64) // a table that fills one is likely to fill the next
	return err
}

func (q *Queue) recycle(chunk Chunk) {
	select {
	case q.free <- chunk.Data:
	default:
	}
}
