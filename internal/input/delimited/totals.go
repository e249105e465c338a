package delimited

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

const totalWords = `((sub|grand)-?)?(totals?|totale[ns]?|(eind)?totaal|totalt|(total)?summa|sum|summe|suma|gesamt(summe|ergebnis)?|insgesamt|razem|` +
	`(genel )?toplam|celkem|celkový součet|yhteensä|i alt|(vég)?összesen|итого|всего|(общий )?итог|合計|合计|总计|總計|総計|총?합계)`

var (
	// totalLabel matches what only a row of totals is called, and totalWord what one may be called.
	totalLabel = regexp.MustCompile(`(?i)^[\s*]*((grand|sub|overall|report|account) )?` + totalWords + `( g[eé]n[eé]ral| geral)?(\s*[:(].*|\s+[-–—] .*)?[\s*]*$`)
	totalWord  = regexp.MustCompile(`(?i)^` + totalWords + `[\s:]|\s` + totalWords + `:?$`)
	// statistic matches the labels of the rows that reports put below their totals.
	statistic = regexp.MustCompile(`(?i)^\s*(average|avg\.?|mean|median|min(imum)?|max(imum)?|count|durchschnitt|mittelwert|moyenne|promedio)\s*:?\s*$`)
)

// label returns a record's first cell with letters, unless a number stands before it.
func (r record) label() int {
	for i, text := range r.cells {
		if bytes.ContainsFunc(text, unicode.IsLetter) {
			return i
		}
		if isData(text) {
			break
		}
	}
	return -1
}

// isTotal reports whether a record is labelled as totals, and has numbers or nothing beside that.
func (r record) isTotal() bool {
	at := r.label()
	if at < 0 || r.width == 1 || !totalLabel.Match(r.cells[at]) {
		return false
	}
	return slices.ContainsFunc(r.cells[at+1:], isNumber) || !slices.ContainsFunc(r.cells[at+1:], isWord)
}

// mentionsTotal is true also of "Total sales" and "North total", which may be rows.
func (r record) mentionsTotal() bool {
	at := r.label()
	return r.isTotal() || at >= 0 && totalWord.Match(literal.Trim(r.cells[at])) && slices.ContainsFunc(r.cells[at+1:], isNumber)
}

func (r record) isStatistic() bool {
	at := r.label()
	return at >= 0 && statistic.Match(r.cells[at])
}

// isUnlabelled reports whether a record has only numbers, and nothing or dashes in the place of a label.
func (r record) isUnlabelled() bool {
	return r.filled > 0 && len(bytes.Trim(r.cells[0], " -–—")) == 0 && !slices.ContainsFunc(r.cells, func(text []byte) bool { return isWord(text) || isDate(text) })
}

// sumsFrom returns where the numbers start in a record that has no label at all, or that of totals after
// a day, a name or the numbers. It returns -1 for other records.
func (r record) sumsFrom() int {
	at := slices.IndexFunc(r.cells[:min(len(r.cells), mostLabels)], totalLabel.Match)
	switch {
	case at > 0 && slices.ContainsFunc(r.cells[at+1:], isNumber):
		return at + 1
	case r.isUnlabelled(), at != 0 && r.used > 1 && totalLabel.Match(r.cells[r.used-1]) && isNumber(r.cells[0]):
		return 0
	}
	return -1
}

// mostLabels is how many cells at a record's start may have its label.
const mostLabels = 8

// checkFirstRow refuses a first row that is labelled as totals or not at all, and is large enough to be the
// sum of the first rows. Among other such rows it is one of a table's levels, as in official statistics.
func (t *Table) checkFirstRow(c *chunk.Chunk, first []record) error {
	if len(first) < 3 || t.keepsAll() || t.piece {
		return nil
	}
	labelled := first[0].isTotal() && !slices.ContainsFunc(first[1:], record.mentionsTotal)
	if !labelled && (len(first) < 4 || !first[0].isUnlabelled() || slices.ContainsFunc(first[1:], record.isUnlabelled)) {
		return nil
	}
	below := sums{columns: make([][2]sum, min(len(t.Names), len(first[0].cells)))}
	for _, r := range first[1:] {
		below.add(r)
	}
	whole := c.Last && first[len(first)-1].next == len(c.Data)
	switch large := below.largeIn(first[0]); {
	case large == 0, !labelled && whole && below.meeting(first[0], 0) < sumOfSeveral, !labelled && !whole && large < 2:
		return nil
	}
	return errs.Hint(c.Errorf(first[0].start, "the first row may be one of totals, the sum of the rows below"),
		"To load it as a row, add Options.SkipFooter 0. To leave it out, add that and a Load.Where that it does not meet.")
}

// checkLastRow refuses a last row that only its sums would show to be totals.
func (t *Table) checkLastRow(c *chunk.Chunk, odd []record) error {
	if len(odd) == 0 || len(odd) > 1 && odd[len(odd)-2].sumsFrom() >= 0 {
		return nil
	}
	last := odd[len(odd)-1]
	from := last.sumsFrom()
	if from < 0 {
		return nil
	}
	above, err := t.sumAbove(c, last.start)
	if above == nil || err != nil || from == 0 && above.rows < 3 { // among so few, a sum may be chance
		return err
	}
	if above.meeting(last, from) < sumOfSeveral {
		return nil
	}
	return errs.Hint(c.Errorf(last.start, "the last row may be one of totals, as it adds up"), "%s", t.footerHint(c, last))
}

// totalsAmong returns those of a file's last records that are totals and add up. It refuses what is in doubt.
func (t *Table) totalsAmong(c *chunk.Chunk, last []record) ([]record, error) {
	labelled := slices.IndexFunc(last, record.isTotal)
	above, err := t.sumAbove(c, last[0].start)
	if err != nil {
		return nil, err
	}
	for i, r := range last {
		addsUp := above != nil && slices.ContainsFunc(last[i:], above.isMetBy)
		switch {
		case addsUp && above.rows > 0 && above.mayHaveAsRow(r):
			return nil, errs.Hint(c.Errorf(r.start, "%s may be a row of totals, or a row with that name", t.cite(r)), "%s", t.footerHint(c, r))
		case addsUp && labelled >= 0 && (i >= labelled || r.hasAmount()): // a row of zeros adds up as a row too
			return last[i:], nil
		case addsUp && above.rows > 1:
			return nil, errs.Hint(c.Errorf(r.start, "%s may be a row of totals, as it adds up", t.cite(r)), "%s", t.footerHint(c, r))
		case i == labelled && above == nil:
			return nil, errs.Hint(c.Errorf(r.start, "%s is labelled as totals, which cannot be checked in so long a stream", t.cite(r)), "%s", t.footerHint(c, r))
		case i == labelled:
			return nil, errs.Hint(c.Errorf(r.start, "%s is labelled as totals, and the rows above do not add up to it", t.cite(r)), "%s", t.footerHint(c, r))
		case above != nil:
			above.add(r)
		}
	}
	return nil, nil
}

// hasAmount reports whether a record has a number other than 0 after its label.
func (r record) hasAmount() bool {
	return slices.ContainsFunc(r.cells[r.label()+1:], func(text []byte) bool { return isNumber(text) && bytes.ContainsAny(text, "123456789") })
}

// sumAbove adds up the rows before a position in the last chunk. It returns nil if they cannot be read again.
func (t *Table) sumAbove(c *chunk.Chunk, end int) (*sums, error) {
	all := &sums{columns: make([][2]sum, len(t.Names))}
	if c.First && !t.Resumed {
		t.sum(all, c.Data[:end])
		return all, nil
	}
	if t.again == nil {
		return nil, nil
	}
	return all, t.again(func(text *chunk.Text, again *Table) error {
		for buffer := []byte(nil); ; {
			var part *chunk.Chunk
			var err error
			buffer, part, err = text.Next(buffer[:0], 1<<20, again.Cut)
			if err != nil {
				return err
			}
			if part.Last {
				t.sum(all, part.Data[:max(len(part.Data)-(len(c.Data)-end), 0)])
				return nil
			}
			t.sum(all, part.Data)
		}
	})
}

func (t *Table) sum(all *sums, data []byte) {
	s := newSplitter(t.Dialect, data)
	defer s.release()
	for s.more() {
		s.bounds = s.record(s.bounds[:0])
		if !s.blank(s.bounds) {
			all.add(s.describe(s.bounds))
		}
	}
}
