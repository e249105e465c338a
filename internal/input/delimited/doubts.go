package delimited

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// checkDialect refuses a delimiter or a quote that was guessed, where the text may as well have another.
func (l *layout) checkDialect(head *chunk.Chunk, settings Settings) error {
	header := l.records[l.header]
	if l.Sheet || l.known(settings) > 0 {
		return nil
	}
	if settings.Quote == "" && header.inApostrophes() && !settings.NoHeader {
		return errs.Hint(head.Errorf(header.start, "each name is in apostrophes"),
			`If they enclose cells, use Options.Quote "'". If they are text, use Options.Quote '"'.`)
	}
	if settings.Delimiter != 0 || header.width == 1 && settings.knows(header.cells[0]) {
		return nil
	}
	even := header.width > 1 && 2*l.evenRows(header.width) > len(l.records)-l.header
	for _, rival := range l.rivals {
		if err := l.checkRival(head, rival, even, settings); err != nil {
			return err
		}
	}
	if header.width > 1 {
		return nil
	}
	return l.checkOneColumn(head, settings)
}

func (r record) inApostrophes() bool {
	return !slices.ContainsFunc(r.cells, func(name []byte) bool { return len(name) < 2 || name[0] != '\'' || name[len(name)-1] != '\'' })
}

// evenRows counts the sound records of a width, from the header on.
func (l *layout) evenRows(width int) (count int) {
	for _, r := range l.records[l.header:] {
		if r.width == width && !r.stray {
			count++
		}
	}
	return count
}

// checkRival refuses a layout if another delimiter fits as well, or fits the rows below some title
// where this one does not. Even tells that this one fits most records.
func (l *layout) checkRival(head *chunk.Chunk, rival *layout, even bool, settings Settings) error {
	if len(rival.records) < 2 {
		return nil
	}
	width, top := rival.records[len(rival.records)-1].width, len(rival.records)
	for top > 0 && rival.records[top-1].width == width && !rival.records[top-1].stray {
		top--
	}
	start, run := rival.records[min(top, len(rival.records)-1)].start, len(rival.records)-top
	switch {
	case width == 1 || run < 2 || rival.Delimiter == ',' && (settings.Decimal == ',' || l.Delimiter == settings.Likely && even):
	case even && l.Delimiter != settings.Likely && start <= l.records[l.header].start:
		return errs.Hint(head.Errorf(start, "both %q and %q fit as the delimiter", l.Delimiter, rival.Delimiter),
			"Say which it is with Options.Delimiter, as in Options.Delimiter %s.", flagOf(rival.Delimiter, l.Delimiter))
	case !even && start > l.records[l.header].start && (run >= top || run > 2):
		return errs.Hint(head.Errorf(start, "%q runs through the lines from here on, and not through the first", rival.Delimiter),
			"If the header is here, use Options.SkipRows %d. If %q is no delimiter, name another with Options.Delimiter.", head.Line(start)-1, rival.Delimiter)
	}
	return nil
}

// flagOf spells the likelier of two delimiters for a shell. Text has commas more often than the others.
func flagOf(delimiter, other byte) string {
	if delimiter == ',' {
		delimiter = other
	}
	switch delimiter {
	case '\t':
		return "tab"
	case ' ':
		return "space"
	case 0x01, 0x1F:
		return fmt.Sprintf(`'\x%02x'`, delimiter)
	}
	return "'" + string(delimiter) + "'"
}

// checkOneColumn refuses a single column if one character divides each of its cells alike.
func (l *layout) checkOneColumn(head *chunk.Chunk, settings Settings) error {
	records := l.records[l.header:]
	if len(records) < 2 {
		return nil
	}
	candidates := "\x1f~^¦§þ\t;|,: "
	if settings.NoHeader { // a row may hold anything, where a name does not
		candidates = "\x1f~^¦§þ"
	}
	for _, c := range candidates {
		count := bytes.Count(records[0].cells[0], []byte(string(c)))
		differs := func(r record) bool { return r.width > 1 || bytes.Count(r.cells[0], []byte(string(c))) != count }
		if count == 0 || slices.ContainsFunc(records, differs) || c == ' ' && !hasNumberColumn(records[1:], count+1) {
			continue
		}
		err := head.Errorf(records[0].start, "everything lands in one column, although %q runs through each line", c)
		switch {
		case head.Data[records[0].start] == l.Quote:
			return errs.Hint(err, "If whole lines are in quotes, export the file without them. If it has one column, say so with Options.Delimiter ','.")
		case c > 0x7F:
			return errs.Hint(err, "A delimiter is an ASCII character, so replace it with one. If the file has one column, say so with Options.Delimiter ','.")
		}
		return errs.Hint(err, "If it is the delimiter, use Options.Delimiter %s. If the file has one column, use Options.Delimiter ','.", flagOf(byte(c), ','))
	}
	return nil
}

// hasNumberColumn reports whether some word is a number or a date in each record.
func hasNumberColumn(records []record, words int) bool {
	for i := range words {
		if !slices.ContainsFunc(records, func(r record) bool { return !isValue(bytes.Split(r.cells[0], []byte(" "))[i]) }) {
			return true
		}
	}
	return false
}

// checkNames refuses a header that was found, if it may be a row or a title.
func (l *layout) checkNames(head *chunk.Chunk, below []record, settings Settings) error {
	header := l.records[l.header]
	isRow := func(format string, name []byte) error {
		sign := fmt.Sprintf(format, errs.Quote(string(name)))
		if settings.Mapping.Omits() {
			sign = "it has a value for a name"
		}
		return errs.Hint(head.Errorf(header.start, "the first line looks like a row and not like a header: %s", sign),
			"If it is a row, use Options.NoHeader. If it is the header, say so with Options.SkipRows %d.", head.Line(header.start)-1)
	}
	value := slices.IndexFunc(header.cells, isData)
	if value >= 0 && !settings.knows(header.cells[value]) && header.resembles(below) {
		return isRow("it has %s for a name", header.cells[value])
	}
	if header.names(settings) || len(below) == 0 {
		return nil
	}
	if name := header.recurring(below); name != nil && header.resembles(below) {
		return isRow("its %s is a value of that column too", name)
	}
	p, second := profileOf(below[1:], header.width), below[0]
	least := max(p.typedColumns, 2)
	if header.hasData() || header.filled < second.filled {
		least = max(p.typedColumns, 1)
	}
	groups := p.typedColumns == 0 && 2*header.filled < second.filled // a few names of groups, above those of the columns
	if groups {
		least = 0
	}
	if (groups || second.used <= len(p.typed)) && p.isHeader(second, least) && !second.mentionsTotal() && !slices.EqualFunc(header.cells, second.cells, bytes.Equal) {
		return errs.Hint(head.Errorf(second.start, "this line looks like a header, as does the one above it"),
			"If this is the header, use Options.SkipRows %d. If it is a row, use Options.SkipRows %d.", head.Line(second.start)-1, head.Line(header.start)-1)
	}
	return nil
}

// unit matches what stands under a name to give its unit: kg, m/s, °C, $ or [days].
var unit = regexp.MustCompile(`^(\pL{1,4}|[^\d\s]{0,6}[\p{Sc}%‰°/²³µ][^\s]{0,6}|[(\[]\D.{0,20}[)\]])$`)

// unitsRow judges the first row below the header. It has units if it has nothing else where the rows have
// values, and nothing where they have words, or has two units or more.
func (l *layout) unitsRow(head *chunk.Chunk, below []record) (bad rows.Bad) {
	header := l.records[l.header]
	if len(below) < 2 || below[0].width > header.width || slices.EqualFunc(header.cells, below[0].cells, bytes.Equal) {
		return bad
	}
	p, units, others := profileOf(below[1:], header.width), 0, 0
	for i, text := range below[0].cells {
		switch text = literal.Trim(text); {
		case len(bytes.Trim(text, "-–—")) == 0:
		case !p.typed[i]:
			others++
		case isValue(text) || !unit.Match(text) || nothing.Match(text) || slices.ContainsFunc(below[1:], func(r record) bool { return r.has(i, text) }):
			return bad
		default:
			units++
		}
	}
	if units == 0 || units == 1 && (others > 0 || header.width == 1) || below[0].mentionsTotal() {
		return bad
	}
	return rows.Bad{Reason: "the line has units or names, where the rows below it have numbers or dates",
		Hint: fmt.Sprintf("If it is the header, use Options.SkipRows %d. If it is a row, use Options.SkipRows %d.", head.Line(below[0].start)-1, head.Line(header.start)-1)}
}

func (r record) has(column int, text []byte) bool {
	return column < len(r.cells) && bytes.Equal(r.cells[column], text)
}

// recurring returns a name that stands in its own column again, in a row that is not the header again.
func (r record) recurring(below []record) []byte {
	for _, row := range below {
		if row.width != r.width || bytes.HasSuffix(row.cells[0], r.cells[0]) && slices.EqualFunc(row.cells[1:], r.cells[1:], bytes.Equal) {
			continue
		}
		for i, name := range r.cells[:min(len(r.cells), len(row.cells))] {
			if len(name) > 1 && bytes.Equal(name, row.cells[i]) {
				return name
			}
		}
	}
	return nil
}
