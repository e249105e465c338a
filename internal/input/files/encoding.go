package files

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
)

// text returns the content as UTF-8, without a byte-order mark.
func (c *content) text(u *setup) io.Reader {
	from, mark := u.encoding, 0
	switch {
	case startsWith(c.Reader, "\xEF\xBB\xBF"):
		from, mark = nil, 3
	case startsWith(c.Reader, "\xFF\xFE"):
		from, mark = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	case startsWith(c.Reader, "\xFE\xFF"):
		from, mark = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	}
	_, _ = c.Discard(mark) // it is buffered
	if from == nil {
		return c.Reader
	}
	return transform.NewReader(c.Reader, newStrictDecoder(from))
}

var replacement = []byte("\uFFFD")

// strictDecoder puts [chunk.Undecodable] where a decoder gives U+FFFD for bytes that its encoding lacks.
type strictDecoder struct {
	transform.Transformer
	// genuine is U+FFFD itself in the encoding. Only UTF-16 and GB 18030 have it, and neither keeps a state.
	genuine []byte
}

func newStrictDecoder(from encoding.Encoding) strictDecoder {
	genuine, err := from.NewEncoder().Bytes(replacement)
	if err != nil || len(genuine) < 2 {
		genuine = nil
	}
	return strictDecoder{from.NewDecoder(), genuine}
}

// Transform implements [transform.Transformer].
func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	for text := dst[:nDst]; ; {
		at := bytes.Index(text, replacement)
		if at < 0 {
			return nDst, nSrc, err
		}
		end, genuine := at+len(replacement), false
		if d.genuine != nil {
			// Decoding again into just that much room tells which bytes gave the character.
			src = src[d.consumed(text[:at], src, atEOF):]
			genuine = bytes.HasPrefix(src, d.genuine)
			src = src[d.consumed(text[at:end], src, atEOF):]
		}
		if !genuine {
			copy(text[at:], chunk.Undecodable)
		}
		text = text[end:]
	}
}

func (d strictDecoder) consumed(dst, src []byte, atEOF bool) int {
	_, n, _ := d.Transformer.Transform(dst, src, atEOF) // it runs out of room
	return n
}
