package delimited

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

const (
	// mostHeld is how many records may be a footer that is found, and longestHeld how long each.
	mostHeld    = 64
	longestHeld = 16 << 10
)

// line is where a record that is not blank lies, and how many blank ones stand before it.
type line struct {
	start, next, blanks int
	// runaway means that its quotes may have swallowed rows.
	runaway bool
}

// tail is the end of some records.
type tail struct {
	// end is that of the last ordinary row, or 0.
	end int
	// odd holds the records after it that may be no rows, and skipped those after them that the user named.
	odd     []record
	skipped []line
}

// Cut implements [chunk.Syntax]. It cuts after an ordinary row, so that the last chunk has the whole
// footer, and lines that are judged together stay together.
func (t *Table) Cut(data []byte) int {
	if len(t.Names) == 0 {
		return t.Dialect.Cut(data)
	}
	x := t.tailOf(data, false)
	if x.end == 0 && len(data) >= chunk.Most && len(x.skipped) == 0 && !slices.ContainsFunc(x.odd, record.isTotal) {
		return t.Dialect.Cut(data)
	}
	return x.end
}

// tailOf looks at ever more of data's end, until it has an ordinary row or all of data.
func (t *Table) tailOf(data []byte, last bool) tail {
	for size := 1 << 10; ; {
		from := t.Dialect.Cut(data[:max(len(data)-size, 0)])
		lines := t.linesOf(data, from, last)
		at := len(lines)
		for left := t.skips(); left > 0 && at > 0; left -= 1 + lines[at].blanks {
			at--
		}
		x := tail{skipped: lines[at:]}
		for ; at > 0 && len(x.odd) < mostHeld && lines[at-1].next-lines[at-1].start <= longestHeld; at-- {
			r := t.recordAt(data, lines[at-1].start, lines[at-1].next)
			r.afterBlank = lines[at-1].blanks > 0
			if !t.isOdd(r, data) {
				break
			}
			x.odd = append(x.odd, r)
		}
		slices.Reverse(x.odd)
		if at > 0 {
			x.end = lines[at-1].next
		}
		if at > 0 || from == 0 {
			return x
		}
		size = 8 * (len(data) - from)
	}
}

func (t *Table) skips() int {
	if t.footer == nil {
		return 0
	}
	return *t.footer
}

func (t *Table) isOdd(r record, data []byte) bool {
	return r.stray || r.width > len(t.Names)+t.spare || t.isThin(r) || t.isEndMark(data[r.start:r.next]) ||
		r.mentionsTotal() || r.isStatistic() || r.sumsFrom() >= 0 || t.mayHead(r)
}

// mayHead reports whether the record after this one decides if it starts a second table.
func (t *Table) mayHead(r record) bool {
	return t.isHeader(r, 2) || t.valueless && r.afterBlank && !t.spaced
}

// linesOf returns the whole records from a position on.
func (t *Table) linesOf(data []byte, from int, last bool) (lines []line) {
	s := newSplitter(t.Dialect, data[from:])
	defer s.release()
	for blanks := 0; s.more(); {
		s.bounds = s.record(s.bounds[:0])
		end := int(s.bounds[len(s.bounds)-1])
		if !last && !s.more() && (end == s.pos || s.data[s.pos-1] == '\r') { // an LF may follow
			break
		}
		if s.blank(s.bounds) {
			blanks++
			continue
		}
		runaway := s.fault > strayText && bytes.ContainsAny(bytes.TrimRight(s.data[s.faultPos:end], "\r\n"), "\r\n")
		lines, blanks = append(lines, line{from + int(s.bounds[0]) + 1, from + s.pos, blanks, runaway}), 0
	}
	return lines
}

// rowsOf returns a splitter of a chunk's records, without what is to be left out below the last row.
func (t *Table) rowsOf(c *chunk.Chunk, notice func(string)) (*splitter, error) {
	s, err := t.aboveFooter(c, notice)
	if err == nil && c.First && !t.Resumed && t.Units.Reason != "" {
		s.trail.wary, s.trail.units = true, true
	}
	return s, err
}

func (t *Table) aboveFooter(c *chunk.Chunk, notice func(string)) (*splitter, error) {
	if !c.Last || t.keepsAll() || len(t.Names) == 0 {
		return newSplitter(t.Dialect, c.Data), nil
	}
	x, end := t.tailOf(c.Data, true), len(c.Data)
	if slices.ContainsFunc(x.skipped, func(l line) bool { return l.runaway }) {
		return newSplitter(t.Dialect, c.Data), nil // which refuses it
	}
	if len(x.skipped) > 0 {
		end = x.skipped[0].start
		first := t.recordAt(c.Data, end, x.skipped[0].next)
		notice(fmt.Sprintf("%s: skipped the footer from line %d on, %s", c.File, c.Line(end), t.cite(first)))
	}
	below := t.belowRows(x.odd, c.Data)
	var footer trail
	switch {
	case t.piece:
		if at := slices.IndexFunc(below, func(r record) bool { return r.isTotal() || t.isNote(r) }); at >= 0 {
			footer = trail{wary: true, footerStart: below[at].start, footer: rows.Bad{
				Reason: t.cite(below[at]) + " looks like totals or a footer, which a stream cannot check", Hint: keepHint}}
		}
	case len(below) == 0:
		if err := t.checkLastRow(c, x.odd); err != nil {
			return nil, err
		}
	case slices.ContainsFunc(below, func(r record) bool { return !r.mentionsTotal() }):
		footer = trail{wary: true, footerStart: below[0].start, footer: rows.Bad{
			Reason: t.cite(below[0]) + " starts a footer below the rows", Hint: t.footerHint(c, below[0])}}
	default:
		totals, err := t.totalsAmong(c, below)
		if err != nil {
			return nil, err
		}
		if len(totals) > 0 {
			end = totals[0].start
			notice(fmt.Sprintf("%s: left out the totals from line %d on, which add up (Options.SkipFooter 0 keeps them)", c.File, c.Line(end)))
		}
	}
	s := newSplitter(t.Dialect, c.Data[:end])
	s.trail = footer
	return s, nil
}

// belowRows returns those of the last records that are totals, or else a footer.
func (t *Table) belowRows(odd []record, data []byte) []record {
	odd = slices.DeleteFunc(slices.Clone(odd), func(r record) bool { return t.isEndMark(bytes.TrimRight(data[r.start:r.next], "\r\n")) })
	top := len(odd)
	for ; top > 0; top-- {
		r := odd[top-1]
		if r.stray || !r.mentionsTotal() && !r.isStatistic() && !t.isNote(r) && (!t.isThin(r) || t.fits(r)) {
			break
		}
	}
	odd = odd[top:]
	sure := slices.IndexFunc(odd, func(r record) bool { return r.isTotal() || t.isNote(r) })
	totals := len(odd)
	for totals > 0 && odd[totals-1].mentionsTotal() {
		totals--
	}
	switch {
	case sure < 0 || sure >= totals:
		return odd[totals:]
	case t.Sheet && !odd[sure].afterBlank && !odd[sure].isTotal():
		return odd // people write their notes anywhere
	}
	return odd[sure:]
}

// footerHint says how to leave out the lines from a record on.
func (t *Table) footerHint(c *chunk.Chunk, first record) string {
	count := 0
	for _, l := range t.linesOf(c.Data, first.start, true) {
		count += 1 + l.blanks
	}
	return fmt.Sprintf("Options.SkipFooter %d leaves out that line and those below it. %s", count, keepHint)
}
