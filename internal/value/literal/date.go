package literal

import (
	"math"
	"slices"
)

// Day is a day's microseconds.
const Day = 86400 * 1e6

// Order is the order of a date's parts when all three are numbers.
type Order string

// The orders.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

// Dates says how to read the dates that do not speak for themselves.
type Dates struct {
	// Order settles 03/04/2025. Without one, that is no date.
	Order Order
	// ShortYears allows years of two digits, from 1969 to 2068.
	ShortYears bool
	// Compact allows 20250131 and 20250131235959, in Order.
	Compact bool
}

// Moment is a date, with or without a time of day.
type Moment struct {
	Days int32
	Clock
	// Timed means that it has a time of day, and Zoned that Clock was moved to UTC from its zone.
	Timed, Zoned bool
	// Ordered means that it took Dates.Order to read, and ShortYear that it took Dates.ShortYears.
	Ordered, ShortYear bool
}

// Instant returns the microseconds since 1970, if they fit 64 bits.
func (m Moment) Instant() (int64, bool) {
	const mostDays = math.MaxInt64/int64(Day) - 2
	return int64(m.Days)*Day + m.Micros, max(int64(m.Days), -int64(m.Days)) <= mostDays
}

// Scan reads a trimmed date or timestamp.
func (d Dates) Scan(text []byte) (m Moment, ok bool) {
	c := cursor(text)
	if d.Compact {
		if m, ok = d.compact(text); ok {
			return m, true
		}
	}
	if m, ok = d.date(&c); !ok || len(c) == 0 {
		return m, ok
	}
	c.accept(",")
	if !c.spaces() && c.oneOf("Tt") == 0 {
		return m, false
	}
	if m.Clock, m.Timed = c.clock(); !m.Timed || len(c) == 0 {
		return m, m.Timed
	}
	c.spaces()
	offset, ok := c.zone()
	m.Micros, m.Zoned = m.Micros-offset, true
	return m, ok && len(c) == 0
}

// part is a number in a date, or a month's name, which has no width.
type part struct{ value, width int }

func (d Dates) date(c *cursor) (Moment, bool) {
	c.weekday()
	sign := c.oneOf("+-")
	first, ok1 := c.part()
	gap1 := c.gap()
	second, ok2 := c.part()
	gap2 := c.gap()
	third, ok3 := c.part()
	named := first.width == 0 || second.width == 0
	if !ok1 || !ok2 || !ok3 || gap1 == 0 || gap2 == 0 || !named && (gap1 != gap2 || gap1 == ' ') {
		return Moment{}, false
	}
	switch {
	case sign != 0 || first.width > 4: // ISO 8601's expanded years
		if sign == '-' {
			first.value = -first.value
		}
		days, ok := civil(first.value, second.value, third.value)
		return Moment{Days: days}, ok && first.width >= 4 && first.width <= 6 && gap1 == '-' && second.width == 2 && third.width == 2
	case first.width == 0:
		return d.assemble(third, first, second)
	case first.width == 4, d.Order == YearFirst && third.width <= 2:
		return d.assemble(first, second, third)
	case named, first.value == second.value:
		return d.assemble(third, second, first)
	case d.Order == MonthFirst:
		first, second = second, first
	case d.Order != DayFirst:
		return Moment{}, false
	}
	m, ok := d.assemble(third, second, first)
	m.Ordered = true
	return m, ok
}

func (d Dates) assemble(year, month, day part) (m Moment, ok bool) {
	if m.ShortYear = year.width == 2 && d.ShortYears; m.ShortYear {
		year = part{1969 + (year.value+31)%100, 4}
	}
	m.Days, ok = civil(year.value, month.value, day.value)
	return m, ok && year.width == 4 && month.width <= 2 && (day.width == 1 || day.width == 2)
}

func (d Dates) compact(text []byte) (m Moment, ok bool) {
	yearWidth := 4
	if d.ShortYears {
		yearWidth = 2
	}
	if _, width := digitRun(text); width != len(text) || width != yearWidth+4 && width != yearWidth+10 {
		return m, false
	}
	take := func(width int) part {
		value, _ := digitRun(text[:width])
		text = text[width:]
		return part{int(value), width}
	}
	var year, month, day part
	switch d.Order {
	case DayFirst:
		day, month, year = take(2), take(2), take(yearWidth)
	case MonthFirst:
		month, day, year = take(2), take(2), take(yearWidth)
	default:
		year, month, day = take(yearWidth), take(2), take(2)
	}
	if m, ok = d.assemble(year, month, day); !ok || len(text) == 0 {
		return m, ok
	}
	m.Micros, m.Timed = sinceMidnight(take(2).value, take(2).value, take(2).value)
	return m, m.Timed
}

var (
	months = []string{"january", "february", "march", "april", "may", "june", "july", "august", "september",
		"october", "november", "december"}
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// name takes one of names, or its first three or more letters, and returns its number from 1.
func (c *cursor) name(names []string) int {
	rest := *c
	word := rest.letters()
	if len(word) < 3 {
		return 0
	}
	number := 1 + slices.IndexFunc(names, func(name string) bool { return hasPrefix(name, word) })
	if number > 0 {
		*c = rest
	}
	return number
}

func (c *cursor) weekday() {
	if c.name(weekdays) > 0 {
		c.gap()
	}
}

func (c *cursor) part() (part, bool) {
	value, width := c.number()
	if width == 0 {
		value = c.name(months)
		return part{value, 0}, value > 0
	}
	if rest := *c; is(rest.letters(), "st", "nd", "rd", "th") {
		*c = rest
	}
	return part{value, width}, width <= 6
}

// gap takes what stands between a date's parts, and returns it without its spaces; ' ' for a comma.
func (c *cursor) gap() byte {
	gap := c.oneOf("-/.,")
	if spaced := c.spaces(); gap == ',' || gap == 0 && spaced {
		return ' '
	}
	return gap
}

var (
	monthLengths = [16]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	sinceMarch   = [16]uint16{1: 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// civil returns the days since 1970 of a date in the Gregorian calendar, if there is such a date.
func civil(year, month, day int) (int32, bool) {
	if uint(month) > 12 || uint(day-1) >= uint(monthLengths[month&15]) &&
		(month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	// Years start in March, which puts the leap day last, and a million years early, to stay positive.
	const early, epoch = 1_000_000, 719_468 + 1_000_000/400*146_097
	y := uint32(year + early + (month-3)>>31)
	return int32(y*365+y/4-y/100+y/400+uint32(sinceMarch[month&15])+uint32(day-1)) - epoch, true
}
