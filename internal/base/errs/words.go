package errs

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Rows returns "1 row" or "1,250 rows".
func Rows(n int64) string { return english.Plural(int(n), "row", "") }

// Columns lists the names of columns as a message shows them.
func Columns(names []string) string {
	const most = 10
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, Quote(name))
	}
	switch text := strings.Join(quoted, ", "); {
	case len(names) == 1:
		return "column " + text
	case len(names) > most:
		return "columns " + text + " and " + strconv.Itoa(len(names)-most) + " more"
	default:
		return "columns " + text
	}
}
