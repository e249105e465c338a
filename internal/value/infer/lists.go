package infer

import (
	"bytes"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// rare is how many of a column's numbers there must be for each one with a comma, for it to be text.
const rare = 10

// listSigns returns what a number's spelling says for or against its being a list of whole numbers.
func listSigns(text []byte, n *literal.Number, mark byte) (signs traits) {
	switch {
	case n.Group == ' ' && !n.Marked && text[0] != '-' && !bytes.Contains(text, []byte(" 0")):
		signs = hasSpaceGroups
	case n.Group != 0 && (n.Marked || n.Group != ',' && n.Group != '.'):
		signs = hasSureGroups
	}
	if mark != ',' || !n.Marked {
		return signs
	}
	if n.Scale == 1 {
		signs |= hasShortComma
	}
	if n.Group != 0 || n.Exponent || text[0] <= '0' || text[0] > '9' || bytes.Contains(text, []byte(",0")) {
		signs |= hasSureComma
	}
	return signs
}

// hasDecimalCommas reports whether a column's commas are surely decimal marks: some value is no list,
// or all have two places, as amounts of money do.
func (s *Shape) hasDecimalCommas() bool {
	return s.isNoList() || s.traits&(hasBare|hasShortComma) == 0 && s.numbers[1].scale == 2
}

func (s *Shape) isNoList() bool {
	return s.settled() != "" || s.traits&(amongCommas|hasSureComma) != amongCommas
}

// doubtCommas judges the columns of a comma-separated file whose "2,4" may be two numbers. They are
// text where another column has decimal points, or where it is the only such column and has few. They
// are in doubt where nothing shows that the file has decimal commas.
func (p *Plan) doubtCommas(columns []*Shape) {
	var commas []*Shape
	points := false
	for _, column := range columns {
		switch column.judge(column.settled(), conventions{}).mark {
		case '.':
			points = true
		case ',':
			commas = append(commas, column)
		}
	}
	sure := slices.ContainsFunc(commas, (*Shape).hasDecimalCommas)
	for _, column := range commas {
		if column.settled() != "" || column.traits&amongCommas == 0 {
			continue
		}
		p.Tentative = p.Tentative || !points && (len(commas) == 1 || !slices.ContainsFunc(commas, (*Shape).isNoList))
		switch {
		case points || len(commas) == 1 && rare*column.marks[1] < column.typed:
			column.ruledOut, column.traits = asAny, column.traits|mayBeList
		case !sure:
			column.traits |= mayBeList
		}
	}
}

// mayBeLists reports whether the numbers that a column was inferred to have may as well be lists.
func (e *evidence) mayBeLists(mark byte) bool {
	return e.traits&mayBeList != 0 || e.traits&(hasSpaceGroups|hasSureGroups) == hasSpaceGroups && mark != ','
}

func listsOrNumbers(path string, e *evidence) error {
	if e.traits&mayBeList != 0 {
		return errs.Hint(errs.Validation(`column %s: its values may be lists or numbers, as "2,10" may`, errs.Quote(path)),
			"Keep the text with Load.Types %s, or read numbers with Options.Decimal ,", setting(path, "string"))
	}
	return errs.Hint(errs.Validation("column %s: its values may be lists or numbers, as 116 408 may", errs.Quote(path)),
		"Keep the text with Load.Types %s, or read numbers with Load.Types %s.", setting(path, "string"), setting(path, e.numberType()))
}

func (e *evidence) numberType() string {
	if e.numbers[0].fraction {
		return "double"
	}
	return "long"
}

// setting spells a column's type for a shell.
func setting(path, typ string) string {
	if strings.ContainsAny(path, " ()<>&|;*?$#") {
		return "'" + path + "=" + typ + "'"
	}
	return path + "=" + typ
}
