// Package chunk cuts a text into runs of whole records, which several goroutines can then decode.
package chunk

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
)

// Syntax is the records of one file. It is safe for concurrent use.
type Syntax interface {
	// Cut returns the end of the last record that is surely whole, or 0. Data starts with a record.
	Cut(data []byte) int
	// Observe adds the records to a shape, but for those that are broken.
	Observe(c *Chunk, shape *infer.Shape) error
	// Decode sends the records to out, and flushes it.
	Decode(c *Chunk, out *Output) error
}

// Chunk is some whole records of a file.
type Chunk struct {
	// File is what messages call the file.
	File string
	Data []byte
	// First and Last tell whether the chunk starts and ends the file's records.
	First, Last bool

	line    int64 // on which Data starts
	lineEnd byte
	// The last answer of Line, as bad rows come in order.
	askedPos   int
	askedLines int64
}

// Line returns the line of a position in Data.
func (c *Chunk) Line(pos int) int64 {
	if pos < c.askedPos {
		c.askedLines -= int64(bytes.Count(c.Data[pos:c.askedPos], []byte{c.lineEnd}))
	} else {
		c.askedLines += int64(bytes.Count(c.Data[c.askedPos:pos], []byte{c.lineEnd}))
	}
	c.askedPos = pos
	return c.line + c.askedLines
}

// Errorf refuses the input for what stands at a position.
func (c *Chunk) Errorf(pos int, format string, args ...any) error {
	return errs.Validation("%s:%d: %s", c.File, c.Line(pos), fmt.Sprintf(format, args...))
}

// Undecodable stands in a text for bytes that its encoding lacks. It is as long as U+FFFD, and not UTF-8.
const Undecodable = "\xFF\xC0\xFF"

// CheckText refuses a chunk that is not UTF-8.
func (c *Chunk) CheckText() error {
	if utf8.Valid(c.Data) {
		return nil
	}
	pos := 0
	for {
		r, size := utf8.DecodeRune(c.Data[pos:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		pos += size
	}
	if bytes.HasPrefix(c.Data[pos:], []byte(Undecodable)) {
		return errs.Hint(c.Errorf(pos, "the text has bytes that are no character in its encoding"),
			"Name the encoding that it was written in with Options.Encoding, or export it again.")
	}
	if c.Last && !utf8.FullRune(c.Data[pos:]) {
		return errs.Hint(c.Errorf(pos, "the file ends inside a UTF-8 character, so it is cut off or in another encoding"),
			"Export it again, or name its encoding with Options.Encoding.")
	}
	return errs.Hint(c.Errorf(pos, "the text is not UTF-8 (byte 0x%02X)", c.Data[pos]),
		"Name its encoding, as in Options.Encoding windows-1252.")
}
