package delimited

import (
	"bytes"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
)

// quoteError returns the error for quotes that leave in doubt where records end.
func quoteError(c *chunk.Chunk, s *splitter) error {
	switch s.fault {
	case openQuote:
		return errs.Hint(c.Errorf(s.faultPos, "a quote opens here and is never closed, so the file may be cut off"),
			"Export or copy it again, or close the quote. If quotes are plain text in this file, use Options.Quote none.")
	case strayLines:
		return errs.Hint(c.Errorf(s.faultPos, "a quote opens here and is not closed at the end of a cell"),
			"Close it. %s", s.quoteHint(c.Data[s.faultPos:s.pos]))
	}
	return nil
}

// quoteHint says how to fix the quotes in text.
func (d Dialect) quoteHint(text []byte) string {
	if !d.Escape && bytes.Contains(text, []byte{'\\', d.Quote}) {
		return escapeHint
	}
	return fmt.Sprintf("Within quotes, a quote is written twice: %c%[1]c. If quotes are plain text in this file, use Options.Quote none.", d.Quote)
}

// checkQuotes refuses the last record if its quotes leave in doubt what it is.
func (t *Table) checkQuotes(c *chunk.Chunk, s *splitter, start, end, cells int) error {
	if err := quoteError(c, s); err != nil {
		return err
	}
	text := c.Data[start:end]
	hidesTab := t.Delimiter == '\t' && cells < len(t.Names) && s.enclosed > 0
	if t.trustsQuotes || t.Sheet || !hidesTab && !t.maySwallow(text) || !t.swallows(text) {
		return nil
	}
	return errs.Hint(c.Errorf(start, "a quoted cell takes in text that reads as whole rows without the quotes"),
		"If quotes are plain text in this file, use Options.Quote none. If they enclose cells, use Options.Quote '%c'.", t.Quote)
}

// maySwallow is the quick test for a record that has the delimiters of several rows, on several lines.
func (t *Table) maySwallow(text []byte) bool {
	count, each := bytes.Count(text, []byte{t.Delimiter}), len(t.Names)-1
	return each > 0 && count > each && (count%each == 0 || count >= rowsPerOdd*each) &&
		(bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0)
}

const (
	// leastSwallowed is how many delimiters in the right places are no coincidence.
	leastSwallowed = 12
	// rowsPerOdd is how many swallowed rows make up for a line that is short, or has a word for a number.
	rowsPerOdd = 9
)

// swallows reports whether the lines of a record would be rows, were its quotes plain text. Cells often
// hold commas and semicolons, so these delimiters need more signs than the others.
func (t *Table) swallows(text []byte) bool {
	delimiter, width, inProse := []byte{t.Delimiter}, len(t.Names), t.Delimiter == ',' || t.Delimiter == ';'
	whole, odd := 0, 0
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if bytes.Count(line, delimiter) == width-1 && (!inProse || t.typedColumns == 0 || t.fits(record{cells: bytes.Split(line, delimiter)})) {
			whole++
		} else {
			odd++
		}
	}
	switch {
	case width == 1 || whole < rowsPerOdd*odd:
		return false
	case whole == 1:
		return t.Delimiter == '\t'
	case !inProse || t.typedColumns > 0 || whole*(width-1) >= leastSwallowed:
		return true
	}
	return whole > 2 && !bytes.Contains(text, []byte{t.Delimiter, ' '})
}
