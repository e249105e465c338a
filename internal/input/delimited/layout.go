package delimited

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"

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
	// rivals are the layouts under the other delimiters that the text has.
	rivals []*layout
}

type record struct {
	start, next int
	cells       [][]byte
	// width counts its cells, filled those that are not blank, and used those up to the last of these.
	width, filled, used int
	afterBlank, padded  bool
	// paddedGaps counts the delimiters that have a space beside them.
	paddedGaps int
	stray      bool
	err        error
}

// chooseLayout takes the delimiter under which most records are as wide as their header.
func chooseLayout(head *chunk.Chunk, settings Settings) *layout {
	fallback := cmp.Or(settings.Delimiter, settings.Likely, ',')
	var best *layout
	var others []*layout
	for _, delimiter := range []byte{settings.Likely, '\t', ';', '|', ',', 0x01} {
		if delimiter == 0 || settings.Delimiter != 0 || bytes.IndexByte(head.Data, delimiter) < 0 {
			continue
		}
		l := readLayout(head, delimiter, settings)
		others = append(others, l)
		if l.score() > 0 && (best == nil || cmp.Or(l.known(settings)-best.known(settings), l.score()-best.score(), l.width()-best.width()) > 0) {
			best = l
		}
	}
	if best == nil {
		best = readLayout(head, fallback, settings)
	}
	best.rivals = slices.DeleteFunc(others, func(l *layout) bool { return l.Delimiter == best.Delimiter })
	return best
}

func readLayout(head *chunk.Chunk, delimiter byte, settings Settings) *layout {
	l := &layout{Dialect: Dialect{Delimiter: delimiter, Quote: '"', Escape: settings.Escape, Sheet: settings.Sheet}}
	switch {
	case settings.Quote == NoQuote, settings.Quote == "" && l.isCopyText(head.Data):
		l.Quote = 0
	case settings.Quote != "":
		l.Quote = settings.Quote[0]
	}
	l.read(head, settings)
	if len(l.records) == 0 || settings.Sheet {
		return l
	}
	if l.Padded = l.padsCells(settings); l.Padded {
		l.read(head, settings)
	}
	return l
}

// padsCells reports whether spaces around values are the file's style. Otherwise they are part of the values.
func (l *layout) padsCells(settings Settings) bool {
	top := l.records[l.header:]
	if settings.NoHeader { // then it takes every row to show that, and a database adds no spaces
		return !l.Escape && !slices.ContainsFunc(top, func(r record) bool { return !r.mostlyPadded() })
	}
	return top[0].mostlyPadded() && (len(top) == 1 || slices.ContainsFunc(top[1:], func(r record) bool { return r.padded }))
}

func (r record) mostlyPadded() bool { return 2*r.paddedGaps >= r.width }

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
			afterBlank = true
			continue
		}
		r := s.describe(s.bounds)
		r.afterBlank, r.err = afterBlank, quoteError(head, s)
		l.records, cells, afterBlank = append(l.records, r), cells+r.width, false
	}
	if settings.SkipRows == nil && !settings.NoHeader {
		l.header = l.findHeader(settings)
	}
}

// describe returns the record that was split last, which has these bounds.
func (s *splitter) describe(bounds []int32) record {
	r := record{start: int(bounds[0] + 1), next: s.pos, width: len(bounds) - 1 + s.dropped, stray: s.fault != sound}
	r.cells = make([][]byte, len(bounds)-1)
	trails := false
	for i := range r.cells {
		raw := s.data[bounds[i]+1 : bounds[i+1]]
		leads := len(raw) > 0 && s.isPadding(raw[0])
		if i > 0 && (leads || trails) {
			r.paddedGaps++
		}
		trails = len(raw) > 0 && s.isPadding(raw[len(raw)-1])
		r.padded = r.padded || leads || trails
		var scratch []byte
		if r.cells[i], _ = s.value(raw, &scratch); len(literal.Trim(r.cells[i])) > 0 {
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

// known is 1 if the header names the table's columns.
func (l *layout) known(settings Settings) int {
	if len(l.records) > 0 && l.records[l.header].names(settings) {
		return 1
	}
	return 0
}

// names reports whether most of a record's cells, and at least two, are names of known columns.
func (r record) names(settings Settings) bool {
	found := 0
	for _, text := range r.cells[:min(len(r.cells), 64)] {
		if len(settings.Known) > 0 && settings.knows(text) {
			found++
		}
	}
	return found >= 2 && 2*found > min(r.filled, 64)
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
func (l *layout) findHeader(settings Settings) int {
	width := l.usualWidth()
	candidates := l.records[:min(len(l.records), mostTitles+1)]
	if at := slices.IndexFunc(candidates, func(r record) bool { return r.names(settings) }); at == 0 || at > 0 && l.belowTitles(at) {
		return at
	}
	if at := l.belowComments(candidates); at > 0 {
		return at
	}
	if at := l.belowDetails(candidates); at > 0 {
		return at
	}
	// A full row of names, after a blank line or notes, and nothing but thinner rows.
	at := slices.IndexFunc(candidates, func(r record) bool { return r.filled >= width })
	if at > 0 && (l.records[at].afterBlank || l.belowNotes(at, width)) && l.heads(at) {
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

// belowTitles reports whether no record above one could be a row as full as that.
func (l *layout) belowTitles(at int) bool {
	return !slices.ContainsFunc(l.records[:at], func(r record) bool { return r.err != nil || r.filled >= l.records[at].filled })
}

// belowNotes reports whether a record names the numbers and dates below it, under a title and more lines of words.
func (l *layout) belowNotes(at, width int) bool {
	return at > 1 && 2*l.records[0].filled <= width && !slices.ContainsFunc(l.records[:at], record.hasData) &&
		profileOf(l.records[at+1:], width).isHeader(l.records[at], 2)
}

// belowComments finds a row of names between comments and data, however wide the comments are.
func (l *layout) belowComments(candidates []record) int {
	at := slices.IndexFunc(candidates, func(r record) bool { return !bytes.HasPrefix(r.cells[0], []byte("#")) })
	if at <= 0 || !l.heads(at) || !profileOf(l.records[at+1:], l.records[at].width).isHeader(l.records[at], 1) {
		return 0
	}
	if last := l.records[at-1]; last.width == l.records[at].width && !comment.Match(append(bytes.Clone(last.cells[0]), '\n')) {
		return 0 // as in "#id,name"
	}
	return at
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
	return !l.records[at].hasData() && (2*split > len(below) || len(below) == 0 && (l.records[at].afterBlank || l.records[at].filled > 2)) &&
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
	return slices.ContainsFunc([]literal.Order{literal.DayFirst, literal.MonthFirst}, func(order literal.Order) bool {
		_, ok := literal.Dates{Order: order}.Scan(literal.Trim(text))
		return ok
	})
}

func isNumber(text []byte) bool {
	var n literal.Number
	text = bytes.TrimFunc(text, func(r rune) bool { return r == '%' || unicode.In(r, unicode.Sc, unicode.White_Space) })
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
