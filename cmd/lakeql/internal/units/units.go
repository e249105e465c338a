// Package units reads the durations and sizes of flags and settings.
package units

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var daysAndWeeks = regexp.MustCompile(`[0-9.]+[dw]`)

// Duration reads what [time.ParseDuration] does, and also 5min, days (90d) and weeks (2w).
func Duration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, "min", "m")
	duration, err := time.ParseDuration(daysAndWeeks.ReplaceAllStringFunc(text, inHours))
	if err != nil || duration < 0 {
		return 0, errors.New("expected a duration such as 30s, 12h or 90d")
	}
	return duration, nil
}

var (
	bareM          = regexp.MustCompile(`[0-9.][mM]($|[0-9.])`)
	yearsAndMonths = regexp.MustCompile(`(?s)^(?:([0-9]{1,3})y)?(?:([0-9]{1,4})mo)?(.*)$`)
)

// Age reads how far before now something lies: calendar years (1y) and months (6mo), then what
// [Duration] does. It refuses m, which may mean minutes or months.
func Age(text string, now time.Time) (time.Duration, error) {
	if bareM.MatchString(text) {
		return 0, errors.New("m may mean minutes or months: write min or mo")
	}
	parts := yearsAndMonths.FindStringSubmatch(text)
	years, _ := strconv.Atoi(parts[1])
	months, _ := strconv.Atoi(parts[2])
	then := now.AddDate(-years, -months, 0)
	if then.Day() != now.Day() { // that month is shorter, so take its last day
		then = then.AddDate(0, 0, -then.Day())
	}
	rest, err := Duration(cmp.Or(parts[3], "0"))
	age := now.Sub(then.Add(-rest))
	if err != nil || text == "" || age == math.MaxInt64 {
		return 0, errors.New("expected an age such as 30min, 12h, 90d, 6mo or 1y, and under 290 years")
	}
	return age, nil
}

func inHours(span string) string {
	number, unit := span[:len(span)-1], span[len(span)-1]
	days, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return span
	}
	if unit == 'w' {
		days *= 7
	}
	return strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
}

// Size reads a positive number of bytes, such as 512MiB or 2GB.
func Size(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return 0, errors.New("expected a size such as 512MiB or 2GB")
	}
	return int64(size), nil
}
