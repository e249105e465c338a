package delimited

import (
	"bytes"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	byteOrderMark = "\ufeff"
	keepHint      = "Options.SkipFooter 0 keeps every row."
)

// trail is what earlier records of a chunk say about the next. [Table.Cut] ends a chunk where they say nothing.
type trail struct {
	// wary means that the next record is to be examined, however it looks.
	wary bool
	// gap follows a blank line or a note, and unclosed a broken record with a quote still open.
	gap, unclosed bool
	// units means that the next record is the one that Table.Units is about.
	units bool
	// brokenEnd is the end of the lines that one record was broken into.
	brokenEnd int
	// footer is why the records from footerStart on are bad, if they are.
	footer      rows.Bad
	footerStart int
}

// heading is the header, for knowing it again.
type heading struct {
	size  int
	names []string
	// first is the first name.
	first []byte
	// written holds each name as it is written.
	written map[string]bool
}

func headingOf(header record, line []byte) heading {
	h := heading{size: len(bytes.TrimRight(line, "\r\n")), first: bytes.Clone(header.cells[0]), written: map[string]bool{}}
	for _, name := range header.cells[:header.used] {
		h.names = append(h.names, fold.Name(string(name)))
		h.written[string(name)] = true
	}
	return h
}

// catchesEye is the quick test for a record of the right width that may be a header or a comment.
func (t *Table) catchesEye(data []byte, bounds []int32) bool {
	line, first := data[bounds[0]+1:bounds[len(bounds)-1]], data[bounds[0]+1:bounds[1]]
	if len(first) > 2 && first[0] == t.Quote {
		first = first[1 : len(first)-1]
	}
	return len(line) == t.heading.size || line[0] == '#' || line[0] == byteOrderMark[0] || t.Sheet ||
		len(first) > 0 && bytes.Equal(first, t.heading.first) || t.lettersForNumbers(data, bounds)
}

// lettersForNumbers is the quick test for a record that has words where the first rows have numbers.
func (t *Table) lettersForNumbers(data []byte, bounds []int32) bool {
	if len(t.numeric) < 2 || t.numeric[len(t.numeric)-1]+1 >= len(bounds) {
		return false
	}
	for _, i := range [2]int{t.numeric[0], t.numeric[len(t.numeric)-1]} {
		text := data[bounds[i]+1 : bounds[i+1]]
		if len(text) > 0 && text[0] == t.Quote {
			text = text[1:]
		}
		if !startsWithLetter(text) {
			return false
		}
	}
	return true
}

func (t *Table) keepsAll() bool { return t.footer != nil && *t.footer == 0 }

// examine takes a close look at the last record, whose bounds start at first. It drops it, or makes a row of it.
func (t *Table) examine(c *chunk.Chunk, s *splitter, x *tile, first int) error {
	bounds := x.bounds[first:]
	start, end, cells := int(bounds[0]+1), int(bounds[len(bounds)-1]), len(bounds)-1+s.dropped
	afterGap := s.trail.gap
	s.trail.gap = false
	defer func() { s.trail.wary = s.trail.gap || s.trail.unclosed || s.trail.footer.Reason != "" }()
	if cells == 1 && (len(t.Names) > 1 || t.Escape) && t.isEndMark(s.data[start:end]) {
		x.bounds, x.counted = x.bounds[:first], x.counted || s.data[start] == '('
		return nil
	}
	if err := t.checkQuotes(c, s, start, end, cells); err != nil {
		return err
	}
	repeats, err := t.repeatsHeader(c, s, bounds)
	if repeats || err != nil {
		x.bounds, x.repeated, s.trail.unclosed = x.bounds[:first], true, false
		return err
	}
	bad := t.afterOpenQuote(s, s.data[start:end], cells)
	switch {
	case s.trail.units:
		bad, s.trail.units = t.Units, false
	case s.trail.footer.Reason != "" && start >= s.trail.footerStart:
		bad = s.trail.footer
	case bad.Reason != "" || s.fault != sound || t.keepsAll():
	case start < s.trail.brokenEnd:
		bad = halfRow
	case afterGap || cells < t.usual || s.data[start] == '#' || t.Sheet || t.lettersForNumbers(s.data, bounds):
		r := s.describe(bounds)
		r.afterBlank = afterGap
		bad, err = t.doubt(c, s, r)
	}
	if err != nil {
		return err
	}
	return t.repair(c, s, x, first, bad)
}

// repeatsHeader reports whether a record is the header again, and refuses one that has its names in other places.
func (t *Table) repeatsHeader(c *chunk.Chunk, s *splitter, bounds []int32) (bool, error) {
	raw := bytes.TrimPrefix(s.data[bounds[0]+1:bounds[1]], []byte(byteOrderMark))
	name, _ := t.value(raw, &s.scratch)
	if !t.heading.written[string(name)] || t.keepsAll() {
		return false, nil
	}
	names, r := []string{fold.Name(string(name))}, s.describe(bounds)
	for _, text := range r.cells[1:max(r.used, 1)] {
		if !t.heading.written[string(text)] {
			return false, nil
		}
		names = append(names, fold.Name(string(text)))
	}
	if slices.Equal(names, t.heading.names) {
		return true, nil
	}
	if t.isHeader(r, 0) {
		return false, t.secondTable(c, r)
	}
	return false, nil
}

func (t *Table) secondTable(c *chunk.Chunk, r record) error {
	return errs.Hint(c.Errorf(r.start, "a second table seems to start here, with %s", t.cite(r)),
		"Load one table at a time: Options.SkipFooter N leaves out the last N lines, and Options.SkipRows N the first. %s", keepHint)
}

// checkOneTable refuses a row of names among the first rows, with no gap above it.
func (t *Table) checkOneTable(head *chunk.Chunk, first []record) error {
	for i := 1; i+1 < len(first); i++ {
		if t.namesValues(first[i]) && t.fits(first[i+1]) {
			return t.secondTable(head, first[i])
		}
	}
	return nil
}

// namesValues reports whether a record has a name for each column of numbers or dates, and for two at least.
func (t *Table) namesValues(r record) bool {
	return t.footer == nil && r.width <= len(t.Names) && t.isHeader(r, max(t.typedColumns, 2)) && !t.heading.has(r) && !t.isThin(r)
}

// startsTable reports whether a record is the header of what follows it.
func (t *Table) startsTable(r record, after []byte) bool {
	next := func() record { return t.recordAt(after, 0, len(after)) }
	if !r.afterBlank {
		lettered := len(t.numeric) > 0 && t.numeric[0] < len(r.cells) && startsWithLetter(r.cells[t.numeric[0]])
		return lettered && t.namesValues(r) && len(after) > 0 && next().hasData()
	}
	least := 1
	if t.isNarrow(r) {
		least = 0
	}
	if t.isHeader(r, least) {
		return !t.isThin(r) || !remark.MatchString(r.title())
	}
	return t.valueless && t.isHeader(r, 0) && len(after) > 0 && next().hasData()
}

func (h heading) has(r record) bool { return h.written[string(r.cells[r.used-1])] }

// afterOpenQuote follows a broken record whose quote stays open, and finds the lines that are its rest.
func (t *Table) afterOpenQuote(s *splitter, line []byte, cells int) (bad rows.Bad) {
	if !s.trail.unclosed && s.fault != strayText {
		return bad
	}
	odd, whole := t.quotes(line)%2 == 1, cells >= t.usual && cells <= len(t.Names)
	switch {
	case s.fault == strayText:
		s.trail.unclosed = odd
	case whole && !odd:
		s.trail.unclosed = false
	default:
		s.trail.unclosed = !odd
		bad = rows.Bad{Reason: "the line is the rest of the broken row above it", Hint: t.quoteHint(line)}
	}
	return bad
}

var halfRow = rows.Bad{Reason: "the line is a part of a row that a line end has broken",
	Hint: "A cell that holds a line end needs quotes, or Options.Escape backslash if one stands before it. " + keepHint}

// doubt judges a record that is short, or stands apart.
func (t *Table) doubt(c *chunk.Chunk, s *splitter, r record) (bad rows.Bad, err error) {
	if t.startsTable(r, s.data[r.next:]) {
		return bad, t.secondTable(c, r)
	}
	if size := t.restOf(r, s.data[r.next:]); size > 0 {
		s.trail.brokenEnd = r.next + size
		return halfRow, nil
	}
	cutOff := t.isNarrow(r) && c.Last && r.next == len(c.Data) && !t.endsCell(c.Data[r.next-1])
	if cutOff || !t.isNote(r) {
		return bad, nil
	}
	s.trail.gap = true
	return rows.Bad{Reason: t.cite(r) + " is a comment or a title among the rows",
		Hint: "Remove it, or leave such lines out with Load.OnBadRow skip. " + keepHint}, nil
}

// restOf returns the length of the short lines after a short record that make one whole row with it, or 0.
func (t *Table) restOf(r record, after []byte) int {
	width := len(t.Names)
	if !t.isNarrow(r) || t.usual < width {
		return 0
	}
	joined, apart, size := record{cells: slices.Clone(r.cells)}, t.fits(r), 0
	for lines := 0; len(joined.cells) < width; lines++ {
		end := bytes.IndexAny(after[size:], "\r\n")
		if end < 0 || lines == mostHeld {
			return 0
		}
		part := t.recordAt(after, size, size+end)
		size += end + 1
		if end == 0 {
			continue
		}
		if part.width >= width || part.stray {
			return 0
		}
		joined.cells, apart = append(joined.cells, part.cells[1:]...), apart && t.fits(part)
	}
	if _, words := t.weigh(joined); len(joined.cells) > width || words > 0 || apart {
		return 0
	}
	return size
}

// recordAt describes the first record of data[start:end].
func (t *Table) recordAt(data []byte, start, end int) record {
	s := newSplitter(t.Dialect, data[start:end])
	defer s.release()
	s.bounds = s.record(s.bounds[:0])
	r := s.describe(s.bounds)
	r.start, r.next = start, end
	return r
}
