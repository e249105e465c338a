package delimited

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
)

// What programs and people put around a table's rows.
var (
	// rule is the line that SQL shells and Markdown draw under a header.
	rule = regexp.MustCompile(`^[-+:,;|\t ]*--[-+:,;|\t ]*$`)
	// rowCount is the line that psql and sqlcmd end a result with.
	rowCount = regexp.MustCompile(`^\(\d+ (rows?|row\(s\))( affected)?\) *$`)
	totalRow = regexp.MustCompile(`(?i)(?:^|[\r\n])([",;|\t ]*(?:grand )?(?:totals?|sum):?"?[,;|\t][^\r\n]*)[,;|\s]*$`)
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

// noteTotal points out a last row that looks like a sum. It is loaded all the same: it may be data.
func noteTotal(c *chunk.Chunk, out *chunk.Output) {
	tail := max(len(c.Data)-1024, 0)
	if at := totalRow.FindSubmatchIndex(c.Data[tail:]); at != nil {
		out.Notice(fmt.Sprintf("%s:%d: the last row looks like a total, and is loaded like any other", c.File, c.Line(tail+at[2])))
	}
}
