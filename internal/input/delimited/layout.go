package delimited

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

const (
	// mostTitles is how many records may stand above the header.
	mostTitles = 20
	// mostRecords and mostCells bound what is looked at to find a layout.
	mostRecords = 64
	mostCells   = 64 << 10
)

// layout is a file's first records, but for the blank ones, as one dialect splits them.
type layout struct {
	Dialect
	records []record
	header  int
}

type record struct {
	start, next int
	cells       [][]byte
	// width counts its cells, filled those that are not blank, and used those up to the last of these.
	width, filled, used int
	afterBlank, padded  bool
	stray               bool
	err                 error
}

// chooseLayout takes the delimiter under which most records are as wide as their header.
func chooseLayout(head *chunk.Chunk, settings Settings) *layout {
	fallback := cmp.Or(settings.Delimiter, settings.Likely, ',')
	var best *layout
	for _, delimiter := range []byte{settings.Likely, '\t', ';', '|', ','} {
		if delimiter == 0 || settings.Delimiter != 0 || bytes.IndexByte(head.Data, delimiter) < 0 {
			continue
		}
		l := readLayout(head, delimiter, settings)
		if l.score() > 0 && (best == nil || cmp.Or(l.score()-best.score(), l.width()-best.width()) > 0) {
			best = l
		}
	}
	if best == nil {
		return readLayout(head, fallback, settings)
	}
	return best
}

func readLayout(head *chunk.Chunk, delimiter byte, settings Settings) *layout {
	l := &layout{Dialect: Dialect{Delimiter: delimiter, Sheet: settings.Sheet}}
	l.read(head, settings)
	if len(l.records) == 0 || settings.Sheet {
		return l
	}
	// Spaces around a value are part of it, unless the header shows that they are the file's style.
	top := l.records[l.header:]
	if top[0].padded && (len(top) == 1 || slices.ContainsFunc(top[1:], func(r record) bool { return r.padded })) {
		l.Padded = true
		l.read(head, settings)
	}
	return l
}

func (l *layout) read(head *chunk.Chunk, settings Settings) {
	s := newSplitter(l.Dialect, head.Data)
	defer s.release()
	l.records, l.header = nil, 0
	for cells, afterBlank := 0, false; s.more() && len(l.records) < mostRecords && cells < mostCells; {
		s.bounds = s.record(s.bounds[:0])
		if int(s.bounds[len(s.bounds)-1]) == len(head.Data) && !head.Last {
			break
		}
		if s.blank(s.bounds) {
			afterBlank = afterBlank || !s.isLateLF(s.bounds)
			continue
		}
		r := l.describe(s)
		r.afterBlank, r.err = afterBlank, quoteError(head, s)
		l.records, cells, afterBlank = append(l.records, r), cells+r.width, false
	}
	if settings.SkipRows == nil && !settings.NoHeader {
		l.header = l.findHeader()
	}
}

func (l *layout) describe(s *splitter) record {
	r := record{start: int(s.bounds[0] + 1), next: s.pos, width: len(s.bounds) - 1 + s.dropped, stray: s.fault != sound}
	r.cells = make([][]byte, len(s.bounds)-1)
	for i := range r.cells {
		raw := s.data[s.bounds[i]+1 : s.bounds[i+1]]
		r.padded = r.padded || len(raw) > 0 && (l.isPadding(raw[0]) || l.isPadding(raw[len(raw)-1]))
		var scratch []byte
		if r.cells[i], _ = l.value(raw, &scratch); len(literal.Trim(r.cells[i])) > 0 {
			r.filled, r.used = r.filled+1, i+1
		}
	}
	return r
}

// width is that of the table: the header's, or in a sheet that of its widest row.
func (l *layout) width() int {
	if l.Sheet {
		return slices.MaxFunc(l.records[l.header:], func(a, b record) int { return a.width - b.width }).width
	}
	return l.records[l.header].width
}

// score is 0 if the delimiter does not split the header.
func (l *layout) score() (score int) {
	if len(l.records) == 0 || l.width() < 2 {
		return 0
	}
	for _, r := range l.records[l.header:] {
		switch {
		case r.stray:
		case r.width == l.width() || r.width > l.width() && r.used <= l.width():
			score += 2
		case r.width > 1 && r.width < l.width():
			score++
		}
	}
	if l.header == 0 {
		score += 2
	}
	return score
}

// findHeader returns the first record, unless those at the top are too thin to be the header, and
// there is a sign that the one after them is.
func (l *layout) findHeader() int {
	width := l.usualWidth()
	candidates := l.records[:min(len(l.records), mostTitles+1)]
	if at := l.belowDetails(candidates); at > 0 {
		return at
	}
	// A full row of names, after a blank line and nothing but thinner rows.
	at := slices.IndexFunc(candidates, func(r record) bool { return r.filled >= width })
	if at > 0 && l.records[at].afterBlank && l.heads(at) {
		return at
	}
	at = slices.IndexFunc(candidates, func(r record) bool { return (r.width >= width || l.Sheet) && 2*r.filled > width })
	if at <= 0 || !l.heads(at) || slices.ContainsFunc(l.records[:at], func(r record) bool { return 2*r.filled > width && !r.isProse() }) {
		return 0
	}
	prose := width > 2 && !slices.ContainsFunc(l.records[:at], func(r record) bool { return r.used != 1 || !r.isProse() })
	if l.records[at].afterBlank || prose || slices.ContainsFunc(l.records[at+1:], record.hasData) {
		return at
	}
	return 0
}

// belowDetails finds the header of a statement, whose details ("Account;123") may outnumber its rows:
// a full row of names that is wider than all above it, and as wide as the row of data below it.
func (l *layout) belowDetails(candidates []record) int {
	widest, details := 0, false
	for at, r := range candidates[:max(len(candidates)-1, 0)] {
		next := candidates[at+1]
		if details && r.filled == r.used && r.used > widest && next.width == r.width && next.hasData() && l.heads(at) {
			return at
		}
		if r.width > 1 && r.used > 3 { // more than a label, a value and its unit
			break
		}
		widest, details = max(widest, r.width), details || r.hasData() && (at == 0 || r.isProse())
	}
	return 0
}

// usualWidth returns how many cells are in use in the records of the commonest width above 1.
func (l *layout) usualWidth() int {
	count, used, usual := map[int]int{}, map[int]int{}, 0
	for _, r := range l.records {
		if r.width > 1 {
			count[r.width]++
			used[r.width] = max(used[r.width], r.used)
			if count[r.width] >= count[usual] {
				usual = r.width
			}
		}
	}
	return used[usual]
}

// heads reports whether a record could be the header of those below it, with no rows above it.
func (l *layout) heads(at int) bool {
	below, split := l.records[at+1:], 0
	for _, r := range below {
		if r.width > 1 {
			split++
		}
	}
	return !l.records[at].hasData() && (2*split > len(below) || len(below) == 0 && l.records[at].afterBlank) &&
		!slices.ContainsFunc(l.records[:at], func(r record) bool { return r.err != nil || isData(r.cells[0]) && r.width > 1 })
}

// isProse reports whether a record starts like a title, a label or a comment, and not like a name.
func (r record) isProse() bool { return bytes.ContainsAny(literal.Trim(r.cells[0]), " :#") }

func (r record) hasData() bool { return slices.ContainsFunc(r.cells, isData) }

// isData reports whether a cell is a number or a date. A year may well name a column.
func isData(text []byte) bool {
	text = bytes.TrimSuffix(literal.Trim(text), []byte("%"))
	if year, ok := literal.QuickLong(text); ok {
		return year < 1900 || year > 2100
	}
	return isDate(text) || isNumber(text)
}

func isDate(text []byte) bool {
	_, ok := literal.Dates{Order: literal.DayFirst}.Scan(literal.Trim(text))
	return ok
}

func isNumber(text []byte) bool {
	var n literal.Number
	text = bytes.TrimSuffix(literal.Trim(text), []byte("%"))
	return (n.Scan(text, '.') || n.Scan(text, ',')) && !n.Special
}

// resembles reports whether a record could be one more of the rows: it has no text above a column of
// numbers or dates, and no date above a column of numbers.
func (r record) resembles(below []record) bool {
	for i, text := range r.cells {
		text = literal.Trim(text)
		values, dates, others := 0, 0, 0
		for _, row := range below {
			switch {
			case i >= len(row.cells) || literal.IsNull(literal.Trim(row.cells[i])):
			case isDate(row.cells[i]):
				dates++
			case isNumber(row.cells[i]):
				values++
			default:
				others++
			}
		}
		isText := !literal.IsNull(text) && !isDate(text) && !isNumber(text)
		if others == 0 && (isText && values+dates > 0 || isDate(text) && values > 0) {
			return false
		}
	}
	return true
}

// title returns a record's first text.
func (r record) title() string {
	if i := slices.IndexFunc(r.cells, func(text []byte) bool { return len(text) > 0 }); i >= 0 {
		return string(r.cells[i])
	}
	return ""
}
