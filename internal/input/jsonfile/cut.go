package jsonfile

import (
	"bytes"
	"errors"

	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
)

// Cut implements [chunk.Syntax]. Where the text is broken beyond a bad row it returns all of it, for
// the decoder to refuse.
func (l Layout) Cut(data []byte) int {
	if l == Array {
		return lastComma(data)
	}
	if end := lastSeam(data); end > 0 {
		return end
	}
	return l.lastValue(data)
}

const space = " \t\r\n"

// lastSeam finds a line end between } and {. That is between two records wherever it is: no string
// has a line end, and within a record a comma would stand there.
func lastSeam(data []byte) int {
	for end := len(data); ; {
		if end = bytes.LastIndexByte(data[:end], '\n'); end < 0 {
			return 0
		}
		before, after := bytes.TrimRight(data[:end], space), bytes.TrimLeft(data[end:], space)
		if bytes.HasSuffix(before, []byte("}")) && bytes.HasPrefix(after, []byte("{")) {
			return end + 1
		}
		end = len(before)
	}
}

// lastValue finds the last record's end by reading them all, as walk does.
func (l Layout) lastValue(data []byte) (end int) {
	for s := new(jsonscan.Scanner); ; {
		s.Reset(data, end)
		s.Peek()
		start := s.Pos
		switch s.Skip(); {
		case s.Err == nil && s.Pos < len(data):
			end = s.Pos
		case s.Err == nil, errors.Is(s.Err, jsonscan.ErrEnd):
			return end
		case l != Lines, errors.Is(s.Err, jsonscan.ErrDeep):
			return len(data)
		case isBlank(data[lineEnd(data, start):]): // it may be the file's last line, which is no bad row
			return end
		default:
			end = lineEnd(data, start)
		}
	}
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, space)) == 0 }

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true}

// lastComma finds the end of the last comma between an array's records, by following strings and brackets.
func lastComma(data []byte) (end int) {
	depth := 0
	for i := 0; i < len(data); i++ {
		if !structural[data[i]] {
			continue
		}
		switch data[i] {
		case '"':
			if i = closingQuote(data, i+1); i < len(data) && data[i] != '"' {
				return len(data)
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 && !isBlank(data[i+1:]) {
				return len(data)
			}
		case ',':
			if depth == 0 {
				end = i + 1
			}
		}
	}
	return end
}

// closingQuote returns the end of the string whose text starts at i, or that of its line.
func closingQuote(data []byte, i int) int {
	for ; i < len(data); i++ {
		switch data[i] {
		case '"', '\n':
			return i
		case '\\':
			i++
		}
	}
	return len(data)
}
