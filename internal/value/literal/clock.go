package literal

// Clock is a time of day.
type Clock struct {
	Micros int64
	// Finer means that digits below a microsecond were dropped, not all of them zeros.
	Finer bool
	// Loose means a spelling like 3:45, which may as well be a duration or a score.
	Loose bool
}

// ScanClock reads a trimmed time of day, such as 23:59, 23:59:59.5 or 11:59 PM.
func ScanClock(text []byte) (Clock, bool) {
	c := cursor(text)
	clock, ok := c.clock()
	return clock, ok && len(c) == 0
}

func (c *cursor) clock() (clock Clock, ok bool) {
	hour, hourWidth := c.number()
	if hourWidth == 0 || hourWidth > 2 || !c.accept(":") {
		return clock, false
	}
	minute, minuteWidth := c.number()
	second, secondWidth := 0, 2
	clock.Loose = hourWidth == 1
	if c.accept(":") {
		clock.Loose = false
		second, secondWidth = c.number()
		if c.oneOf(".,") != 0 && !clock.setFraction(c.digits()) {
			return clock, false
		}
	}
	rest := *c
	rest.spaces()
	if word := rest.letters(); is(word, "am", "pm") {
		if hour > 12 {
			return clock, false
		}
		if hour %= 12; is(word, "pm") {
			hour += 12
		}
		*c, clock.Loose = rest, false
	}
	micros, ok := sinceMidnight(hour, minute, second)
	clock.Micros += micros
	return clock, ok && minuteWidth == 2 && secondWidth == 2
}

func (clock *Clock) setFraction(digits []byte) bool {
	fraction, count := digitRun(digits[:min(len(digits), 6)])
	clock.Micros = int64(fraction * tens[6-count])
	for _, digit := range digits[count:] {
		clock.Finer = clock.Finer || digit != '0'
	}
	return count > 0
}

func sinceMidnight(hour, minute, second int) (int64, bool) {
	return int64(hour*3600+minute*60+second) * 1e6, hour < 24 && minute < 60 && second < 60
}

// zone reads Z, UTC, GMT or an offset, in microseconds. Names such as CST mean several zones, and
// are not read.
func (c *cursor) zone() (offset int64, ok bool) {
	word := c.letters()
	if len(word) > 0 && (len(*c) == 0 || !is(word, "utc", "gmt")) {
		return 0, is(word, "z", "utc", "gmt")
	}
	sign := c.oneOf("+-")
	hour, width := c.number()
	minute, second := 0, 0
	ok = sign != 0 && (width == 1 || width == 2 || width == 4)
	if width == 4 {
		hour, minute = hour/100, hour%100
	} else if c.accept(":") {
		minute, width = c.number()
		if ok = ok && width == 2; c.accept(":") {
			second, width = c.number()
			ok = ok && width == 2
		}
	}
	offset, valid := sinceMidnight(hour, minute, second)
	if sign == '-' {
		offset = -offset
	}
	c.accept(" UTC") // as Go prints it
	return offset, ok && valid
}
