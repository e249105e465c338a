package read

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// selection is [rows.Stat.Selection].
func (u *setup) selection() string { return spell(url.Values{"sheet": {strings.ToLower(u.Sheet)}}) }

// reading is [rows.Stat.Reading].
func (u *setup) reading() string {
	settings := url.Values{
		"format": {strings.ToLower(u.Format)}, "date-format": {u.DateFormat}, "encoding": {strings.ToLower(u.Encoding)},
		"delimiter": {strings.Trim(string(u.delimiter), "\x00")}, "decimal": {strings.Trim(string(u.spelling.Mark), "\x00")},
		"null": slices.Sorted(slices.Values(u.Null)),
	}
	if u.SkipRows != nil {
		settings.Set("skip-rows", strconv.Itoa(*u.SkipRows))
	}
	if u.NoHeader {
		settings.Set("no-header", "true")
	}
	return spell(settings)
}

// spell leaves out what was not set, so that a setting which a later version adds changes no stored text.
func spell(settings url.Values) string {
	for name, values := range settings {
		if name != "null" && values[0] == "" {
			delete(settings, name)
		}
	}
	return settings.Encode()
}
