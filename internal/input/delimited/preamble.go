package delimited

import (
	"bytes"
	"regexp"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
)

// What programs and people put around a table's rows.
var (
	// rule is the line that SQL shells and Markdown draw under a header.
	rule = regexp.MustCompile(`^[-+:,;|\t ]*--[-+:,;|\t ]*$`)
	// rowCount is the line that psql and sqlcmd end a result with.
	rowCount = regexp.MustCompile(`^\(\d+ (rows?|row\(s\))( affected)?\) *$`)
)

// endOfFile is the byte that DOS programs end a text with.
const endOfFile = "\x1a"

// isRule reports whether a record underlines each name of a header. A row whose cells are all "-" or
// "--", for no value, does not.
func (r record) isRule(data []byte, header record) bool {
	line := bytes.TrimRight(data[r.start:r.next], "\r\n")
	if !rule.Match(line) {
		return false
	}
	for i, name := range header.cells {
		if r.width == header.width && len(r.cells[i]) < min(len(bytes.TrimSpace(name)), 3) {
			return false
		}
	}
	return true
}

// isEndMark reports whether a line is one that a program ends its output with.
func (d Dialect) isEndMark(line []byte) bool {
	return string(line) == endOfFile || d.Escape && string(line) == `\.` || line[0] == '(' && rowCount.Match(line)
}

// comment matches a line that no row or header starts like.
var comment = regexp.MustCompile(`^#(?:[ #\t][^\r\n]*)?(?:\r\n?|\n)`)

// skipComments passes over most of a block of comments that is too long for a title. Its last line
// stays, as that may be the header.
func skipComments(text *chunk.Text, head *chunk.Chunk, notice func(string)) {
	lines, last, next := 0, 0, 0
	for line := comment.Find(head.Data); line != nil; line = comment.Find(head.Data[next:]) {
		lines, last, next = lines+1, next, next+len(line)
	}
	if lines > mostTitles/2 && next < len(head.Data) {
		notice(text.File + ": skipped the comments above the header (Options.SkipRows 0 keeps them)")
		text.Discard(last)
	}
}
