package delimited

import (
	"bytes"
	"regexp"
)

const escapeHint = "If a backslash escapes the character after it, as in exports of MySQL, PostgreSQL and Redshift, use Options.Escape backslash."

var (
	// copyText matches what tab-separated exports of databases have, and other files seldom.
	copyText = regexp.MustCompile(`\t\\N[\t\r\n]|\\\\|\\n`)
	// quotedStart matches a text whose first line has a quoted cell, and escapedQuote one in a cell.
	quotedStart  = regexp.MustCompile(`^([^\r\n]*\t)?"[^\t\r\n]*"[\t\r\n]`)
	escapedQuote = regexp.MustCompile(`[^\\](\\\\)*\\"`)
)

// isCopyText reports whether a text is as PostgreSQL and MySQL write it by default, with no quoting.
func (d Dialect) isCopyText(head []byte) bool {
	return d.keepsEmpty() && !quotedStart.Match(head) && !escapedQuote.Match(head)
}

// keepsEmpty reports whether an empty cell is the empty string, since null is written \N.
func (d Dialect) keepsEmpty() bool { return d.Escape && d.Delimiter == '\t' }

// isEscaped reports whether an odd number of backslashes stands before pos.
func isEscaped(data []byte, pos int) bool {
	start := pos
	for start > 0 && data[start-1] == '\\' {
		start--
	}
	return (pos-start)%2 == 1
}

// afterLastLine is Cut for a text with no quoting.
func (d Dialect) afterLastLine(data []byte) int {
	end := bytes.LastIndexAny(data, "\r\n")
	for end >= 0 && d.Escape && isEscaped(data, end) {
		end = bytes.LastIndexAny(data[:end], "\r\n")
	}
	return end + 1
}

// cutForward is Cut by splitting all the records.
func (d Dialect) cutForward(data []byte) (end int) {
	s := newSplitter(d, data)
	defer s.release()
	for s.more() {
		s.bounds = s.record(s.bounds[:0])
		if int(s.bounds[len(s.bounds)-1]) < len(data) {
			end = s.pos
		}
	}
	return end
}

// controls are the letters that stand for control characters after a backslash.
var controls = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f', 'v': '\v', '0': 0, 'Z': 0x1A}

// unescape is value for a dialect with backslashes.
func (d Dialect) unescape(raw []byte, scratch *[]byte) []byte {
	switch {
	case string(raw) == `\N`, len(raw) == 0 && !d.keepsEmpty():
		return nil
	case len(raw) == 0:
		return []byte{}
	case bytes.IndexByte(raw, '\\') < 0:
		return d.unquote(raw, scratch)
	}
	closed := bytes.TrimRight(raw, " \t")
	last := len(closed) - 1
	quoted := d.Quote != 0 && last > 0 && raw[0] == d.Quote && raw[last] == d.Quote && !isEscaped(raw, last)
	if quoted {
		raw = raw[1:last]
	}
	text := (*scratch)[:0]
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		switch {
		case i+1 == len(raw):
		case c == '\\':
			i++
			c = raw[i]
			if control, ok := controls[c]; ok {
				c = control
			}
		case quoted && c == d.Quote && raw[i+1] == c:
			i++
		}
		text = append(text, c)
	}
	*scratch = text
	return text
}
