// Package units reads the durations and sizes of flags and settings.
package units

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

var daysAndWeeks = regexp.MustCompile(`[0-9.]+[dw]`)

// Duration reads what [time.ParseDuration] does, and also days (90d) and weeks (2w).
func Duration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(daysAndWeeks.ReplaceAllStringFunc(text, inHours))
	if err != nil || duration < 0 {
		return 0, errors.New("expected a duration such as 30s, 12h or 90d")
	}
	return duration, nil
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
