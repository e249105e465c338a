package cell

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

const percent = "%"

// WithoutUnit returns the number in text such as $5, -$5, ($5) or 5 €, and whether text has the unit.
func WithoutUnit(text []byte, unit string) (number []byte, found bool) {
	rest, negative := literal.Trim(text), false
	if len(rest) > 2 && rest[0] == '(' && rest[len(rest)-1] == ')' {
		rest, negative = literal.Trim(rest[1:len(rest)-1]), true
	}
	before, after, found := bytes.Cut(rest, []byte(unit))
	before, after = literal.Trim(before), literal.Trim(after)
	switch sign := string(before); {
	case !found:
		return text, false
	case len(after) == 0:
		number = before
	case sign == "" || sign == "+":
		number = after
	case (sign == "-" || sign == "−") && !negative:
		number, negative = after, true
	default:
		return text, false
	}
	if negative {
		return slices.Concat([]byte("-"), number), true
	}
	return bytes.TrimPrefix(number, []byte("+")), true
}

// UnitOf returns the currency or percent sign of a number that has one, or "".
func UnitOf(text []byte) string {
	at := bytes.IndexFunc(text, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) })
	if at < 0 {
		return ""
	}
	symbol, _ := utf8.DecodeRune(text[at:])
	number, found := WithoutUnit(text, string(symbol))
	var n literal.Number
	if found && (n.Scan(number, '.') || n.Scan(number, ',')) {
		return string(symbol)
	}
	return ""
}

// Unit returns the symbol that the column's numbers have, or "".
func (c *Column) Unit() string { return c.unit }

// setMeasure reads a number that may have the column's unit. One without it is taken as it stands, as a
// workbook stores 8.31% as 0.0831.
func (c *Column) setMeasure(row int, text []byte, form Form) *Misfit {
	number, found := WithoutUnit(text, c.unit)
	if value, ok := literal.QuickDouble(number, c.markOf(form)); ok && c.kind == kindDouble && c.unit != percent {
		put(c, row, value)
		return nil
	}
	var n literal.Number
	if !n.Scan(number, '.') && !n.Scan(number, ',') || found && n.Special {
		return c.withNullHint(c.misfit(row, text, "is not a number in %s", c.unit))
	}
	if !found || c.unit != percent {
		return c.setNumber(row, number, form)
	}
	if !c.scan(&n, number, form) {
		return c.notANumber(row, text)
	}
	digits, ok := n.Decimal(literal.MaxPrecision, n.Scale)
	if !ok {
		return c.misfit(row, text, "has too many digits")
	}
	misfit := c.setNumber(row, fmt.Appendf(nil, "%se-%d", digits.BigInt(), n.Scale+2), Numeral)
	if misfit != nil {
		misfit.Bad = c.misfit(row, text, "does not fit a %s", c.typ).with(misfit.Bad)
	}
	return misfit
}
