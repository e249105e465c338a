package files

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// selection is [rows.Stat.Selection].
func (u *setup) selection(entries []entry) string {
	return spell(url.Values{"sheet": {strings.ToLower(u.Sheet)}, "folders": {constantsDigest(entries)}})
}

// constantsDigest identifies the constants of each file, and is empty if none has any.
func constantsDigest(entries []entry) string {
	if !slices.ContainsFunc(entries, func(e entry) bool { return len(e.constants) > 0 }) {
		return ""
	}
	hash := xxh3.New()
	for _, e := range entries {
		values := url.Values{}
		for _, c := range e.constants {
			values.Set(strings.ToLower(c.name), c.text)
		}
		_, _ = hash.WriteString(values.Encode() + "\n") // a hash takes everything
	}
	return digestOf(hash)
}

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
