package delimited

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// profile is what a table's first rows look like. Other records are judged by it.
type profile struct {
	// typed marks the columns in which half the values or more are numbers or dates.
	typed        []bool
	typedColumns int
	// numeric lists those of them in which no cell starts with a letter.
	numeric []int
	// valueless means that there are several rows, and none has a number or a date.
	valueless bool
	// usual is the least width that needs no explanation.
	usual int
	// spaced means that blank lines stand between most rows, and so tell nothing.
	spaced bool
}

// ragged is how many short rows among the first show that a file leaves out empty cells at their ends.
const ragged = 8

func profileOf(first []record, width int) profile {
	p := profile{typed: make([]bool, width), usual: width}
	gaps, short, narrowest, widest := 0, 0, width, 0
	for _, r := range first {
		if r.afterBlank {
			gaps++
		}
		if r.width > 1 && r.width < width {
			short, narrowest = short+1, min(narrowest, r.width)
		}
		widest = max(widest, r.width)
	}
	p.spaced = gaps > 1 && 2*gaps > len(first)
	if gap := slices.IndexFunc(first, func(r record) bool { return r.afterBlank }); gap > 0 && !p.spaced {
		first = first[:gap] // another table may follow
	}
	if short >= ragged && 2*short > len(first)/2 || len(first) > 1 && widest == narrowest {
		p.usual = narrowest
	}
	for i := range p.typed {
		p.typed[i] = isTyped(first, i)
		if !p.typed[i] {
			continue
		}
		p.typedColumns++
		if !slices.ContainsFunc(first, func(r record) bool { return i < len(r.cells) && startsWithLetter(r.cells[i]) }) {
			p.numeric = append(p.numeric, i)
		}
	}
	p.valueless = p.typedColumns == 0 && len(first) > 1 && !slices.ContainsFunc(first, record.hasData)
	return p
}

func isTyped(rows []record, column int) bool {
	values, words := 0, 0
	for _, r := range rows {
		switch {
		case column >= len(r.cells):
		case isValue(r.cells[column]):
			values++
		case isWord(r.cells[column]):
			words++
		}
	}
	return values > 0 && values >= words
}

// startsWithLetter takes all that is not ASCII for letters.
func startsWithLetter(text []byte) bool { return len(text) > 0 && text[0] >= 'A' }

func isValue(text []byte) bool { return isNumber(text) || isDate(text) }

// isWord reports whether a cell has letters, and is neither a value nor a way to say that there is none.
func isWord(text []byte) bool {
	return bytes.ContainsFunc(text, unicode.IsLetter) && !nothing.Match(literal.Trim(text)) && !isValue(text)
}

var nothing = regexp.MustCompile(`(?i)^(#?n/?a|nan|-?inf(inity)?|null|none|nil|\\N|unknown|missing)$`)

// weigh counts a record's values and words in the typed columns.
func (p profile) weigh(r record) (values, words int) {
	for i, text := range r.cells[:min(len(r.cells), len(p.typed))] {
		switch {
		case !p.typed[i]:
		case isValue(text):
			values++
		case isWord(text):
			words++
		}
	}
	return values, words
}

// fits reports whether a record has values where the rows have them, and no words there.
func (p profile) fits(r record) bool {
	values, words := p.weigh(r)
	return values > 0 && words == 0
}

// isHeader reports whether a record is all names, with at least so many above numbers or dates.
func (p profile) isHeader(r record, least int) bool {
	values, words := p.weigh(r)
	if values > 0 || words < least || r.filled < 2 || r.filled < r.used || r.hasData() {
		return false
	}
	names := map[string]bool{}
	for _, text := range r.cells[:r.used] {
		names[string(text)] = true
	}
	return len(names) == r.used
}

// remark matches the start of a comment, or of what programs write below a report.
var remark = regexp.MustCompile(`(?i)^(#+( |$)|\*+ |// |©|copyright |(sources?|notes?) ?:|` +
	`(generated|exported|printed|downloaded|created)( by| on| at| from| with|:)|end of (report|file|data)|trailer$|confidential information)`)

func (t *Table) isNarrow(r record) bool { return r.width < t.usual && !t.Sheet }

// isThin reports whether a record has too little in it to be a row for certain.
func (t *Table) isThin(r record) bool {
	return len(t.Names) > 1 && (2*r.filled <= len(t.Names) || t.isNarrow(r) || r.filled <= 2 && remark.MatchString(r.title()))
}

// isNote reports whether a record is a comment, a title or a footer. That takes two signs.
func (t *Table) isNote(r record) bool {
	if !t.isThin(r) {
		return false
	}
	title, signs := literal.Trim([]byte(r.title())), 0
	_, words := t.weigh(r)
	prose := bytes.ContainsAny(title, " :#") && isWord(title)
	for _, sign := range []bool{r.afterBlank && !t.spaced, words > 0, t.isNarrow(r), prose, remark.Match(title)} {
		if sign {
			signs++
		}
	}
	if t.fits(r) {
		signs--
	}
	return signs >= 2
}
