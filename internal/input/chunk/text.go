package chunk

import (
	"bytes"
	"io"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	// step is how much is read at once: little enough to be hashed and counted while it is in the cache.
	step = 256 << 10
	// Most is the most text that may hold no whole record: a row of the largest size, and its end.
	Most = rows.MaxRowBytes + 2
)

// Text is a file's text, which is handed out in chunks.
type Text struct {
	// File is what messages call it.
	File string
	// Line is the number of the next line, and LineEnd the byte that lines are counted by.
	Line    int64
	LineEnd byte

	source  io.Reader
	ahead   []byte // read, and not handed out
	ended   bool   // the source
	started bool
	ending  ending
}

// NewText returns the text in source.
func NewText(file string, source io.Reader) *Text {
	return &Text{File: file, Line: 1, LineEnd: '\n', source: source}
}

// heads has the buffers in which texts are first looked at.
var heads = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Borrow has a new text read its start into a buffer that many share, which for a small file saves much
// of the work. Once giveBack is called, neither the text nor what Peek returned may be used.
func (t *Text) Borrow() (giveBack func()) {
	head := heads.Get().(*[64 << 10]byte)
	t.ahead = head[:0]
	return func() { heads.Put(head) }
}

// Peek returns the next size bytes, or all that are left, without using them up.
func (t *Text) Peek(size int) (*Chunk, error) {
	for len(t.ahead) < size && !t.ended {
		if len(t.ahead) == cap(t.ahead) {
			t.ahead = withRoom(t.ahead, min(max(4*len(t.ahead), 16<<10), size))
		}
		var err error
		if t.ahead, err = t.read(t.ahead, cap(t.ahead)); err != nil {
			return nil, err
		}
	}
	return t.chunk(t.ahead[:min(size, len(t.ahead))], t.ended && len(t.ahead) < size), nil
}

// Discard uses up bytes that Peek returned, and that are no records.
func (t *Text) Discard(size int) {
	t.Line += t.lines(t.ahead[:size])
	t.ahead = t.ahead[size:]
}

// SkipTo passes over the text before an offset, if it has not got that far yet.
func (t *Text) SkipTo(offset int64) error {
	for {
		left := offset - t.ending.size + int64(len(t.ahead))
		if left <= 0 {
			return nil
		}
		head, err := t.Peek(int(min(left, step)))
		if err != nil || len(head.Data) == 0 {
			return err
		}
		t.Discard(len(head.Data))
	}
}

// Rest returns the part of a chunk from pos to end.
func (c *Chunk) Rest(pos, end int) *Chunk {
	return &Chunk{File: c.File, Data: c.Data[pos:end], First: c.First && pos == 0, Last: c.Last && end == len(c.Data),
		line: c.Line(pos), lineEnd: c.lineEnd}
}

func (t *Text) chunk(data []byte, last bool) *Chunk {
	return &Chunk{File: t.File, Data: data, First: !t.started, Last: last, line: t.Line, lineEnd: t.LineEnd}
}

func (t *Text) lines(data []byte) int64 { return int64(bytes.Count(data, []byte{t.LineEnd})) }

func withRoom(data []byte, room int) []byte {
	if cap(data) >= room {
		return data
	}
	return append(make([]byte, 0, room), data...)
}

// read extends data by one read, to at most limit bytes.
func (t *Text) read(data []byte, limit int) ([]byte, error) {
	n, err := t.source.Read(data[len(data):min(limit, len(data)+step)])
	t.ending.add(data[len(data) : len(data)+n])
	t.ended = err == io.EOF //nolint:errorlint // a wrapped EOF is a cut-off input
	if t.ended {
		err = t.ending.check(t.File)
	}
	return data[:len(data)+n], err
}

// Next appends the next chunk to buffer, filling that to about size bytes, or further for the sake
// of one record. Cut is as in [Syntax].
func (t *Text) Next(buffer []byte, size int, cut func([]byte) int) ([]byte, *Chunk, error) {
	start, lines := len(buffer), int64(0)
	for limit := size; ; limit = start + min(max(2*(limit-start), size), Most) {
		var err error
		if buffer, err = t.fill(buffer, limit, &lines); err != nil {
			return nil, nil, err
		}
		data := buffer[start:]
		end := len(data)
		last := t.ended && len(t.ahead) == 0
		if !last {
			end = cut(data)
		}
		if end == 0 && len(data) >= Most {
			return nil, nil, TooLong(t.chunk(data, false))
		}
		if end > 0 || last {
			c := t.chunk(data[:end], last)
			t.Line, t.started = t.Line+lines-t.lines(data[end:]), true
			t.ahead = append(bytes.Clone(data[end:]), t.ahead...)
			return buffer[:start+end], c, nil
		}
	}
}

// fill extends buffer to limit bytes, and adds to the count of its lines.
func (t *Text) fill(buffer []byte, limit int, lines *int64) (_ []byte, err error) {
	if !t.ended {
		buffer = withRoom(buffer, limit)
	}
	ahead := t.ahead[:min(len(t.ahead), max(limit-len(buffer), 0))]
	buffer, t.ahead = append(buffer, ahead...), t.ahead[len(ahead):]
	*lines += t.lines(ahead)
	for len(buffer) < limit && !t.ended && err == nil {
		before := len(buffer)
		buffer, err = t.read(buffer, limit)
		*lines += t.lines(buffer[before:])
	}
	return buffer, err
}

// TooLong refuses the row that a chunk starts with.
func TooLong(c *Chunk) error {
	return errs.Hint(c.Errorf(0, "the row is longer than the limit of %d MiB", rows.MaxRowBytes>>20),
		"If it should not be, look there for a quote or a bracket that is never closed.")
}
