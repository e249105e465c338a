package jsonscan

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func hexValue(c byte) rune {
	switch {
	case c-'0' <= 9:
		return rune(c - '0')
	case c|0x20-'a' < 6:
		return rune(c|0x20-'a') + 10
	}
	return -1
}

func codeUnit(hex []byte) rune {
	return hexValue(hex[0])<<12 | hexValue(hex[1])<<8 | hexValue(hex[2])<<4 | hexValue(hex[3])
}

// Unescape appends the string that [Scanner.Text] returned as raw. It is not exact if raw has half
// of a surrogate pair, which no UTF-8 can hold, and which becomes U+FFFD.
func Unescape(dst, raw []byte) (text []byte, exact bool) {
	for exact = true; ; {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			return append(dst, raw...), exact
		}
		if dst = append(dst, raw[:i]...); raw[i+1] != 'u' {
			dst, raw = append(dst, unescaped[raw[i+1]]), raw[i+2:]
			continue
		}
		r := codeUnit(raw[i+2:])
		if raw = raw[i+6:]; utf16.IsSurrogate(r) && bytes.HasPrefix(raw, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, codeUnit(raw[2:])); pair != utf8.RuneError {
				r, raw = pair, raw[6:]
			}
		}
		dst, exact = utf8.AppendRune(dst, r), exact && !utf16.IsSurrogate(r)
	}
}

// Compact appends a valid value without the white space between its tokens.
func Compact(dst, value []byte) []byte {
	s := Scanner{Data: value}
	for c := s.Peek(); c != 0; c = s.Peek() {
		start := s.Pos
		if c == '"' {
			s.Text()
		} else {
			s.Pos++
		}
		dst = append(dst, value[start:s.Pos]...)
	}
	return dst
}
