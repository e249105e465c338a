// Package jsonscan walks JSON text without copying it. It takes what encoding/json does, and also
// the NaN and Infinity that Python writes. It does not check that the text is UTF-8.
package jsonscan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// The faults that a caller tells from other broken text.
var (
	ErrEnd  = errors.New("the text ends inside a JSON value")
	ErrDeep = fmt.Errorf("values are nested more than %d deep, which is the limit", rows.MaxDepth)
)

// Scanner is a place in a text. After a fault, Err is set and Pos is at the text's end, so callers
// need look at Err only once they are done.
type Scanner struct {
	Data []byte
	Pos  int
	Err  error
	// ErrPos is where Err was met.
	ErrPos int
	depth  int
}

// Reset starts at pos in data.
func (s *Scanner) Reset(data []byte, pos int) { *s = Scanner{Data: data, Pos: pos} }

// Peek moves over white space, and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.Pos < len(s.Data); s.Pos++ {
		if c := s.Data[s.Pos]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *Scanner) stop(pos int, err error) {
	if s.Err == nil {
		s.Err, s.ErrPos = err, pos
	}
	s.Pos = len(s.Data)
}

// Fail reports that something else was expected at pos.
func (s *Scanner) Fail(pos int, expected string) {
	if pos >= len(s.Data) {
		s.stop(len(s.Data), ErrEnd)
		return
	}
	found, _ := utf8.DecodeRune(s.Data[pos:])
	s.stop(pos, fmt.Errorf("broken JSON: %q where %s should be", found, expected))
}

// Enter goes into the object or array at Pos. The record itself is not counted as nesting.
func (s *Scanner) Enter() {
	s.Pos++
	if s.depth++; s.depth > rows.MaxDepth+1 {
		s.stop(s.Pos-1, ErrDeep)
	}
}

// More reports whether another member or element follows, and otherwise leaves the object or array
// by its closing bracket. First tells that none has been read yet.
func (s *Scanner) More(closing byte, first bool) bool {
	switch c := s.Peek(); {
	case c == closing:
		s.Pos++
		s.depth--
		return false
	case first:
		return true
	case c == ',':
		s.Pos++
		return true
	}
	s.Fail(s.Pos, "a comma or "+string(closing))
	return false
}

// Key reads a member's name, as [Scanner.Text] does, and the colon after it.
func (s *Scanner) Key() (raw []byte, escaped bool) {
	if s.Peek() != '"' {
		s.Fail(s.Pos, "a quoted key")
		return nil, false
	}
	raw, escaped = s.Text()
	if s.Peek() != ':' {
		s.Fail(s.Pos, "a colon")
		return nil, false
	}
	s.Pos++
	return raw, escaped
}

const ones, tops = 0x0101010101010101, 0x8080808080808080

// PlainRun returns how many bytes text has before its first quote, backslash or control character.
// It may stop short of that within the last 8 bytes.
func PlainRun(text []byte) (size int) {
	for ; size+8 <= len(text); size += 8 {
		// The XOR turns a quote into 0x20, and leaves control characters below that.
		word := binary.LittleEndian.Uint64(text[size:])
		if found := ((word ^ 0x02*ones - 0x21*ones) | (word ^ '\\'*ones - ones)) &^ word & tops; found != 0 {
			return size + bits.TrailingZeros64(found)>>3
		}
	}
	return size
}

// Text reads the string at Pos, and returns what stands between its quotes. If that has escapes,
// [Unescape] undoes them.
func (s *Scanner) Text() (raw []byte, escaped bool) {
	data, start := s.Data, s.Pos+1
	for i := start; i < len(data); {
		if i += PlainRun(data[i:]); i == len(data) {
			break
		}
		switch c := data[i]; {
		case c == '"':
			s.Pos = i + 1
			return data[start:i], escaped
		case c == '\\':
			i, escaped = s.escape(i+1), true
		case c < ' ':
			s.Fail(i, "a closing quote")
			return nil, false
		default:
			i++
		}
	}
	s.Fail(len(data), "")
	return nil, false
}

// escape returns the end of the escape whose letter is at i.
func (s *Scanner) escape(i int) int {
	if i < len(s.Data) && unescaped[s.Data[i]] != 0 {
		return i + 1
	}
	end := i + 5
	if i < len(s.Data) && s.Data[i] == 'u' {
		for i++; i < min(end, len(s.Data)) && hexValue(s.Data[i]) >= 0; {
			i++
		}
	}
	if i == end {
		return end
	}
	s.Fail(i, "an escape")
	return len(s.Data)
}

// Word reads the number, true, false or null at Pos.
func (s *Scanner) Word() []byte {
	data, start := s.Data, s.Pos
	i := start
	if i < len(data) && data[i] == '-' {
		i++
	}
	switch {
	case i >= len(data) || data[i]-'0' > 9:
		return s.keyword()
	case data[i] == '0':
		i++
	default:
		i = s.digits(i)
	}
	if i < len(data) && data[i] == '.' {
		i = s.digits(i + 1)
	}
	if i < len(data) && data[i]|0x20 == 'e' {
		if i++; i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		i = s.digits(i)
	}
	s.Pos = i
	return data[start:i]
}

// digits returns the end of the one or more digits at start.
func (s *Scanner) digits(start int) int {
	data, i := s.Data, start
	if i+8 <= len(data) {
		word := binary.LittleEndian.Uint64(data[i:]) ^ '0'*ones
		i += bits.TrailingZeros64((word+0x76*ones|word)&tops) >> 3
	}
	for i < len(data) && data[i]-'0' <= 9 {
		i++
	}
	if i == start {
		s.Fail(i, "a digit")
		return len(data)
	}
	return i
}

var keywords = [256]string{'n': "null", 't': "true", 'f': "false", 'N': "NaN", 'I': "Infinity", '-': "-Infinity"}

func (s *Scanner) keyword() []byte {
	rest, word, n := s.Data[s.Pos:], "", 0
	if len(rest) > 0 {
		word = keywords[rest[0]]
	}
	for n < len(word) && n < len(rest) && rest[n] == word[n] {
		n++
	}
	if n == 0 || n < len(word) {
		s.Fail(s.Pos+n, "a value")
		return nil
	}
	s.Pos += n
	return rest[:n]
}

// Skip reads the next value, of any kind, and returns its text.
func (s *Scanner) Skip() []byte {
	c := s.Peek()
	start := s.Pos
	switch c {
	case '"':
		s.Text()
	case '{':
		s.Enter()
		for first := true; s.More('}', first); first = false {
			s.Key()
			s.Skip()
		}
	case '[':
		s.Enter()
		for first := true; s.More(']', first); first = false {
			s.Skip()
		}
	default:
		s.Word()
	}
	return s.Data[start:s.Pos]
}
