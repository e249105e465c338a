package spill

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// Buffer keeps pieces of bytes: in memory while there is room, and then in a file from [Create]. It is
// safe for concurrent use. The zero value keeps everything in the file, which it makes when first needed.
type Buffer struct {
	// Room is how many more bytes may stay in memory.
	Room int64
	// WriteSize is how many bytes are gathered for one write to the file. The default is 4 KiB.
	WriteSize int

	mu     sync.Mutex
	file   *os.File
	out    *bufio.Writer
	size   int64
	closed bool
}

// Piece is bytes that a Buffer keeps.
type Piece struct {
	// Data is nil if the bytes are in the file.
	Data   []byte
	Size   int
	offset int64
}

// Part returns some of a piece's bytes.
func (p Piece) Part(offset, size int) Piece {
	if p.Data != nil {
		return Piece{Data: p.Data[offset : offset+size], Size: size}
	}
	return Piece{Size: size, offset: p.offset + int64(offset)}
}

// Put keeps a copy of the blocks, as one piece.
func (b *Buffer) Put(blocks ...[]byte) (Piece, error) {
	var p Piece
	for _, block := range blocks {
		p.Size += len(block)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if int64(p.Size) <= b.Room {
		b.Room -= int64(p.Size)
		p.Data = bytes.Join(blocks, nil)
		return p, nil
	}
	if err := b.write(blocks); err != nil {
		return Piece{}, diskError(err)
	}
	p.offset = b.size
	b.size += int64(p.Size)
	return p, nil
}

func (b *Buffer) write(blocks [][]byte) error {
	if b.closed {
		return os.ErrClosed
	}
	if b.file == nil {
		file, err := Create()
		if err != nil {
			return err
		}
		b.file, b.out = file, bufio.NewWriterSize(file, b.WriteSize)
	}
	for _, block := range blocks {
		if _, err := b.out.Write(block); err != nil {
			return err
		}
	}
	return nil
}

// Spilled returns how many bytes have gone to the file.
func (b *Buffer) Spilled() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

// ReadAt reads the bytes that have gone to the file.
func (b *Buffer) ReadAt(to []byte, offset int64) (int, error) {
	file, err := b.flush()
	if err != nil {
		return 0, err
	}
	if file == nil {
		return 0, io.EOF
	}
	return file.ReadAt(to, offset)
}

func (b *Buffer) flush() (*os.File, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		return nil, nil
	}
	if err := b.out.Flush(); err != nil {
		return nil, diskError(err)
	}
	return b.file, nil
}

// Get returns a piece's bytes. Those in the file are read into *scratch, which grows if it must.
func (b *Buffer) Get(p Piece, scratch *[]byte) ([]byte, error) {
	if p.Data != nil {
		return p.Data, nil
	}
	*scratch = slices.Grow((*scratch)[:0], p.Size)[:p.Size]
	_, err := b.ReadAt(*scratch, p.offset)
	return *scratch, err
}

// Reader reads pieces one after another.
func (b *Buffer) Reader(pieces ...Piece) io.Reader {
	readers := make([]io.Reader, len(pieces))
	for i, p := range pieces {
		if p.Data != nil {
			readers[i] = bytes.NewReader(p.Data)
		} else {
			readers[i] = io.NewSectionReader(b, p.offset, int64(p.Size))
		}
	}
	return io.MultiReader(readers...)
}

// Close frees the file. It may be called again.
func (b *Buffer) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	open := b.file != nil && !b.closed
	b.closed = true
	if !open {
		return nil
	}
	return b.file.Close()
}

func diskError(err error) error {
	return errs.Hint(fmt.Errorf("keeping rows in the temporary folder: %w", err), "Make room there, or set TMPDIR to a folder that has it.")
}

// Writer puts each Write into a Buffer, which other writers may share.
type Writer struct {
	Buffer *Buffer
	Pieces []Piece
}

// Write implements [io.Writer].
func (w *Writer) Write(data []byte) (int, error) {
	p, err := w.Buffer.Put(data)
	if err != nil {
		return 0, err
	}
	w.Pieces = append(w.Pieces, p)
	return len(data), nil
}
