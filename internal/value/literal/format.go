package literal

import (
	"regexp"
	"strings"
)

var (
	strftime = strings.NewReplacer("%Y", "yyyy", "%y", "yy", "%m", "mm", "%-m", "mm", "%b", "mmm", "%B", "mmm",
		"%d", "dd", "%-d", "dd", "%e", "dd", "%F", "yyyy-mm-dd", "%D", "mm/dd/yy", "%a", "", "%A", "")
	datePattern = regexp.MustCompile(`^\W*(y+|m+|d+)(\W*)(y+|m+|d+)\W*(y+|m+|d+)(?:$|[^dmy])`)
)

// ParseDates reads a date format: "%d/%m/%Y", "DD/MM/YYYY" or "dmy". Only the order of the parts, the
// year's length and the lack of separators count, as a text shows the rest by itself.
func ParseDates(format string) (d Dates, ok bool) {
	parts := datePattern.FindStringSubmatch(strings.ToLower(strftime.Replace(format)))
	if parts == nil {
		return d, false
	}
	d.Order = Order(parts[1][:1] + parts[3][:1] + parts[4][:1])
	bare := len(format) == 3
	d.ShortYears = bare || !strings.Contains(parts[0], "yyy")
	d.Compact = !bare && parts[2] == "" && !strings.Contains(parts[0], "mmm")
	return d, d.Order == DayFirst || d.Order == MonthFirst || d.Order == YearFirst
}
