package jsonfile

import "bytes"

// Cut implements [chunk.Syntax].
func (l Layout) Cut(data []byte) int {
	if l != Array {
		if end := lastSeam(data); end > 0 {
			return end
		}
	}
	return l.follow(data)
}

// lastSeam finds a line end between } and {. That is between two records wherever it is: no string
// has a line end, and within a record a comma would stand there.
func lastSeam(data []byte) int {
	const space = " \t\r\n"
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

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true, '\n': true}

// follow finds the last record's end by following strings and brackets from the start. In an array
// that is after its comma.
func (l Layout) follow(data []byte) (end int) {
	depth := 0
	for i := 0; i < len(data); i++ {
		if !structural[data[i]] {
			continue
		}
		switch data[i] {
		case '"':
			if i = closingQuote(data, i+1); i < len(data) && data[i] != '"' {
				return max(end, afterBroken(data, i))
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				if len(bytes.TrimSpace(data[i+1:])) > 0 && l == Array {
					return len(data) // the array has ended, and the decoder refuses what follows
				}
				return max(end, afterBroken(data, i))
			}
			if depth == 0 && l != Array {
				end = i + 1
			}
		case ',':
			if depth == 0 && l == Array {
				end = i + 1
			}
		case '\n':
			if depth == 0 && l != Array {
				end = i + 1
			}
		}
	}
	return end
}

// afterBroken returns the end of the line in which following failed, if other text comes after it.
func afterBroken(data []byte, pos int) int {
	end := lineEnd(data, pos)
	if len(bytes.TrimSpace(data[end:])) == 0 {
		return 0
	}
	return end + 1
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
