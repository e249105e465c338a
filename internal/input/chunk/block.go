package chunk

import (
	"bytes"
	"io"
	"slices"
)

// Block is a stretch of a Text that is read apart from it, so that several can be read at once. It
// starts and ends anywhere.
type Block struct {
	// Buffer has room for the start of the first record, and then the text.
	Buffer  []byte
	lead    int
	lineEnd byte
	lines   int64
}

// Lead is how much of a chunk of that size to keep for the record that the block before leaves unfinished.
func Lead(size int) int { return size / 16 }

// NewBlock returns a block of size bytes, in buffer's memory if it fits. It is safe for concurrent use.
func (t *Text) NewBlock(buffer []byte, lead, size int) *Block {
	return &Block{Buffer: slices.Grow(buffer[:0], lead+size)[:lead+size], lead: lead, lineEnd: t.LineEnd}
}

// Data returns the block's text.
func (b *Block) Data() []byte { return b.Buffer[b.lead:] }

// Fill reads the block's text, and tells how much there is after each step, while that is in the
// cache. If source has too little, the error is [io.ErrUnexpectedEOF].
func (b *Block) Fill(source io.Reader, filled func(size int)) error {
	size := 0
	for piece := range slices.Chunk(b.Data(), step) {
		if _, err := io.ReadFull(source, piece); err == io.EOF { //nolint:errorlint // as io.Reader has it
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		b.lines += int64(bytes.Count(piece, []byte{b.lineEnd}))
		size += len(piece)
		filled(size)
	}
	return nil
}

// Ahead returns how many bytes have been read from the source, and not handed out.
func (t *Text) Ahead() int { return len(t.ahead) }

// Join is [Text.Next] for a text that goes on with a block, in place of its source. The chunk is
// empty if no record ends in the block.
func (t *Text) Join(b *Block, last bool, cut func([]byte) int) (*Chunk, error) {
	t.ending.add(b.Data())
	if last {
		if err := t.ending.check(t.File); err != nil {
			return nil, err
		}
	}
	lines, fits := t.lines(t.ahead)+b.lines, len(t.ahead) <= b.lead
	var data []byte
	if fits {
		data = b.Buffer[b.lead-len(t.ahead):]
		copy(data, t.ahead)
	} else {
		data = append(t.ahead, b.Data()...)
	}
	if len(data) >= Most && cut(data[:Most]) == 0 {
		return nil, TooLong(t.chunk(data, false))
	}
	end := len(data)
	if !last {
		end = cut(data)
	}
	c := t.chunk(data[:end:end], last)
	t.Line, t.started, t.ahead = t.Line+lines-t.lines(data[end:]), t.started || end > 0, data[end:]
	if fits || end > 0 {
		t.ahead = bytes.Clone(t.ahead)
	}
	return c, nil
}
