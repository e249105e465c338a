// Package infer finds the types and conventions that hold every value of an input.
//
// Each value rules out the readings that it does not fit, and a column gets the narrowest one left.
// So the answer does not depend on the order of the values, or on who saw which.
package infer

import (
	"bytes"

	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// Spelling is what the user said about the input's text.
type Spelling struct {
	Mark  byte
	Dates literal.Dates
	Null  []string
}

// readings is a set of ways to read a value.
type readings uint16

const (
	asPoint readings = 1 << iota // a number whose mark is a point
	asComma
	asDayFirst
	asMonthFirst
	asShortYear // a date, were two-digit years allowed
	asBoolean
	asTime
	asObject
	asArray

	asNumber = asPoint | asComma
	asDate   = asDayFirst | asMonthFirst
	asAny    = asArray<<1 - 1
)

// traits are things that some value showed.
type traits uint32

const (
	hasValue        traits = 1 << iota
	hasQuantity            // a number that is surely one, unlike NaN or 601 234 567
	hasSeparator           // a number whose point or comma people wrote
	hasTwoWayNumber        // 1,234
	hasOrder               // a date that needs an order
	hasTwoWayDate
	hasTime
	hasZone
	hasNoZone
	hasKey
	hasTwoWayPoint  // 1.234
	hasPaddedPoint  // 1.230
	hasBare         // a number with no mark and no groups
	hasSureComma    // a decimal comma that no list has: 0,5 or 2,05 or -1,5
	hasSpaceGroups  // 116 408
	hasSureGroups   // thousands that no list has: 1 000 or 1 234,5 or 1'234
	hasShortComma   // 2,4 as against 2,40
	amongCommas     // it is in a file whose delimiter is a comma
	amongSemicolons // and so on
	amongOthers
	mayBeList // see [Plan.doubtCommas]
	isKey
	isMargin // it is left of a sheet's table
)

// extent is what a column's numbers need, under one decimal mark.
type extent struct {
	whole, scale                 int
	fraction, notLong, notDouble bool
	special                      bool
}

func (x *extent) merge(y extent) {
	*x = extent{max(x.whole, y.whole), max(x.scale, y.scale),
		x.fraction || y.fraction, x.notLong || y.notLong, x.notDouble || y.notDouble, x.special || y.special}
}

// evidence is what a column's values have shown.
type evidence struct {
	ruledOut readings
	traits   traits
	numbers  [2]extent // under a point, and under a comma
	// marks and orders count the values that fit only the first, or only the second, of two readings.
	// They choose the conventions of a column whose type is settled, and which may have bad rows.
	marks, orders [2]int64
	// typed and untyped count the values that have some reading and none, and spoiler is the one that
	// left the column with none. They serve only a notice.
	typed, untyped int64
	spoiler        string
}

func (e *evidence) isText() bool { return e.ruledOut == asAny }

func (e *evidence) merge(other *evidence) {
	if !e.isText() {
		e.spoiler = other.spoiler
	}
	e.typed, e.untyped = e.typed+other.typed, e.untyped+other.untyped
	e.ruledOut |= other.ruledOut
	e.traits |= other.traits
	for i := range 2 {
		e.numbers[i].merge(other.numbers[i])
		e.marks[i] += other.marks[i]
		e.orders[i] += other.orders[i]
	}
}

// add takes in a value. Of an object or an array it looks only at the first two bytes.
func (e *evidence) add(text []byte, form cell.Form, spelling *Spelling) {
	if form != cell.JSON && cell.IsMarker(spelling.Null, text) {
		return
	}
	var fits readings
	switch form {
	case cell.JSON:
		fits = e.structure(text)
	case cell.String:
		fits = e.jsonString(text, spelling)
	default:
		if fits = e.plain(text, form, spelling); fits == 0 {
			if text = literal.Trim(text); literal.IsNull(text) {
				return
			}
			fits = e.spelled(text, form, spelling)
		}
	}
	e.traits |= hasValue
	if fits == 0 {
		e.untyped++
	} else {
		e.typed++
	}
	if !e.isText() && e.ruledOut|asAny&^fits == asAny {
		e.spoiler = string(text[:min(len(text), 400)])
	}
	e.ruledOut |= asAny &^ fits
}

func (e *evidence) structure(text []byte) readings {
	switch text[0] {
	case '[':
		return asArray
	case '{':
		if text[1] != '}' {
			e.traits |= hasKey
		}
		return asObject
	}
	return asBoolean
}

// jsonString takes a string at its word, but for what JSON has no other way to write.
func (e *evidence) jsonString(text []byte, spelling *Spelling) readings {
	switch string(text) {
	case "NaN", "Infinity", "-Infinity":
		return e.number(text, cell.Numeral, spelling)
	}
	if fits := e.plainMoment(text); fits != 0 {
		return fits
	}
	if _, iso := literal.QuickDate(text[:min(len(text), 10)]); iso || spelling.Dates.Order != "" {
		return e.moment(text, spelling)
	}
	return 0
}

// plain is a short cut for the commonest values. It returns 0 for all others.
func (e *evidence) plain(text []byte, form cell.Form, spelling *Spelling) readings {
	digits, scale, negative, ok := literal.QuickDecimal(text, '.')
	if !ok {
		return e.plainMoment(text)
	}
	x := extent{whole: len(text) - scale - min(scale, 1), scale: scale, fraction: scale > 0}
	if negative {
		x.whole--
	}
	if text[len(text)-scale-min(scale, 1)-x.whole] == '0' {
		x.whole = 0
	}
	if digits >= 1<<52 {
		_, ok = literal.QuickDouble(text, '.')
	}
	pointed := scale > 0 && form == cell.Text
	if !ok || spelling.Dates.Compact || pointed && (scale == 3 || spelling.Mark == ',') {
		return 0
	}
	e.traits |= hasQuantity
	if e.numbers[0].merge(x); pointed {
		e.traits |= hasSeparator
		e.marks[0]++
		return asPoint
	}
	if form == cell.Text {
		e.traits |= hasBare
	}
	e.numbers[1].merge(x)
	return asNumber
}

func (e *evidence) plainMoment(text []byte) readings {
	if _, ok := literal.QuickDate(text); ok {
		return e.dated(literal.Moment{})
	}
	if _, zoned, ok := literal.QuickTimestamp(text); ok {
		return e.dated(literal.Moment{Timed: true, Zoned: zoned})
	}
	return 0
}

func (e *evidence) dated(m literal.Moment) readings {
	if m.Timed {
		e.traits |= hasTime
	}
	if m.Ordered {
		e.traits |= hasOrder
	}
	if m.Zoned {
		e.traits |= hasZone
	} else {
		e.traits |= hasNoZone
	}
	return asDate | asShortYear
}

func (e *evidence) spelled(text []byte, form cell.Form, spelling *Spelling) readings {
	fits := e.number(text, form, spelling)
	if fits == 0 || spelling.Dates.Compact {
		fits |= e.moment(text, spelling)
	}
	if fits != 0 {
		return fits
	}
	if _, ok := literal.Boolean(text); ok {
		return asBoolean
	}
	if clock, ok := literal.ScanClock(text); ok && !clock.Loose {
		return asTime
	}
	return 0
}

func (e *evidence) number(text []byte, form cell.Form, spelling *Spelling) (fits readings) {
	var n literal.Number
	for i, mark := range []byte{'.', ','} {
		if form == cell.Numeral {
			mark = '.'
		} else if spelling.Mark != 0 && spelling.Mark != mark {
			continue
		}
		if !n.Scan(text, mark) || n.Code && form != cell.Numeral {
			continue
		}
		fits |= asPoint << i
		_, isLong := n.Long()
		_, isDouble := n.Float(64)
		e.numbers[i].merge(extent{n.Whole(), n.Scale, n.Marked || n.Exponent || n.Special, !isLong, !isDouble, n.Special})
		if !n.Special && (n.Group != ' ' || n.Marked) {
			e.traits |= hasQuantity
		}
		if form != cell.Numeral {
			e.traits |= listSigns(text, &n, mark)
		}
	}
	if fits == 0 || form == cell.Numeral || !bytes.ContainsAny(text, ".,") {
		return fits
	}
	e.traits |= hasSeparator
	switch {
	case fits != asNumber:
		e.marks[fits>>1]++
	case bytes.IndexByte(text, ',') >= 0:
		e.traits |= hasTwoWayNumber
	case text[len(text)-1] == '0':
		e.traits |= hasTwoWayPoint | hasPaddedPoint
	default:
		e.traits |= hasTwoWayPoint
	}
	return fits
}

func (e *evidence) moment(text []byte, spelling *Spelling) (fits readings) {
	if spelling.Dates.Order != "" {
		if m, ok := spelling.Dates.Scan(text); ok {
			return e.dated(m)
		}
		return 0
	}
	for i, order := range orders {
		switch m, ok := (literal.Dates{Order: order, ShortYears: true}).Scan(text); {
		case ok && m.ShortYear:
			return asShortYear
		case ok && !m.Ordered:
			return e.dated(m)
		case ok:
			fits |= e.dated(m) &^ (asMonthFirst >> i)
		}
	}
	switch fits & asDate {
	case asDate:
		e.traits |= hasTwoWayDate
	case asDayFirst:
		e.orders[0]++
	case asMonthFirst:
		e.orders[1]++
	}
	return fits
}

var orders = [2]literal.Order{literal.DayFirst, literal.MonthFirst}
