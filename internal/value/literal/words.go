package literal

import (
	"bytes"
	"slices"
)

// Trim drops the spaces that pad a value, no-break ones included.
func Trim(text []byte) []byte { return bytes.TrimSpace(text) }

// IsNull reports whether trimmed text means null in a column that does not hold strings.
func IsNull(text []byte) bool {
	switch string(text) {
	case "", "NA", "N/A", "NULL", `\N`:
		return true
	}
	return false
}

// Boolean reads true and false in any case.
func Boolean(text []byte) (value, ok bool) {
	value = is(text, "true")
	return value, value || is(text, "false")
}

// Flag reads what else stands for a boolean where one is expected: yes, t, 0 and the like.
func Flag(text []byte) (value, ok bool) {
	value = is(text, "t", "yes", "y", "1")
	return value, value || is(text, "f", "no", "n", "0")
}

// is reports whether text is one of the lower-case words, in any ASCII case.
func is(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return len(word) == len(text) && hasPrefix(word, text)
	})
}

// hasPrefix reports whether the lower-case word starts with text, in any ASCII case.
func hasPrefix(word string, text []byte) bool {
	if len(text) > len(word) {
		return false
	}
	for i, c := range text {
		if c != word[i] && (c+'a'-'A' != word[i] || c-'A' >= 26) {
			return false
		}
	}
	return true
}

// cursor is the text that is still to be read.
type cursor []byte

func (c *cursor) accept(prefix string) bool {
	if len(*c) < len(prefix) || string((*c)[:len(prefix)]) != prefix {
		return false
	}
	*c = (*c)[len(prefix):]
	return true
}

// oneOf takes the next byte if it is in set, and returns 0 if not.
func (c *cursor) oneOf(set string) byte {
	for i := 0; i < len(set) && len(*c) > 0; i++ {
		if (*c)[0] == set[i] {
			*c = (*c)[1:]
			return set[i]
		}
	}
	return 0
}

func (c *cursor) spaces() bool {
	before := len(*c)
	for c.oneOf(" ") != 0 || c.accept("\u00a0") || c.accept("\u202f") {
	}
	return len(*c) < before
}

// run takes the bytes from low to low+count-1, after setting the bits of fold in each.
func (c *cursor) run(low, count, fold byte) []byte {
	text, n := *c, 0
	for n < len(text) && text[n]|fold-low < count {
		n++
	}
	*c = text[n:]
	return text[:n]
}

func (c *cursor) digits() []byte  { return c.run('0', 10, 0) }
func (c *cursor) letters() []byte { return c.run('a', 26, 'a'-'A') }

// number takes a run of digits. Its value is meaningless if they are more than nine.
func (c *cursor) number() (value, width int) {
	digits, width := digitRun(*c)
	*c = (*c)[width:]
	return int(digits), width
}
