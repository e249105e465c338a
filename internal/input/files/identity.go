package files

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/input/workbook"
)

// selection is [rows.Stat.Selection]. It leaves out a sheet that would be read without being named.
func (u *setup) selection(ctx context.Context, entries []entry) (string, error) {
	settings := url.Values{"folders": {constantsDigest(entries)}, "records": {u.Records}}
	for i := 0; u.Sheet != "" && i < len(entries) && !settings.Has("sheet"); i++ {
		isDefault, err := u.readsDefaultSheet(ctx, entries[i])
		if err != nil {
			return "", err
		}
		if !isDefault {
			settings.Set("sheet", strings.ToLower(u.Sheet))
		}
	}
	return spell(settings), nil
}

// readsDefaultSheet reports whether a file is known to give the same records without Settings.Sheet.
func (u *setup) readsDefaultSheet(ctx context.Context, e entry) (bool, error) {
	if e.once { // looking would use it up
		return false, nil
	}
	content, err := u.openContent(ctx, e)
	if err != nil {
		return false, err
	}
	f := &file{content: content}
	f.onClose(content.Close)
	defer f.close()
	kind, err := u.kindIn(e, content)
	if err != nil || kind != workbookKind {
		return true, err
	}
	object, err := u.onDisk(ctx, f, e)
	if err != nil {
		return false, err
	}
	sheet, err := workbook.Open(object, e.name, "", func(string) {})
	if err != nil { // the load will tell
		return false, nil
	}
	return strings.EqualFold(sheet.Title, u.Sheet), sheet.Close()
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
func (u *setup) reading() string { return spell(u.readingValues()) }

func (u *setup) readingValues() url.Values {
	settings := url.Values{
		"format": {strings.ToLower(u.Format)}, "date-format": {u.DateFormat}, "encoding": {strings.ToLower(u.Encoding)},
		"delimiter": {strings.Trim(string(u.delimiter), "\x00")}, "decimal": {strings.Trim(string(u.spelling.Mark), "\x00")},
		"null": slices.Sorted(slices.Values(u.Null)), "quote": {u.Quote}, "escape": {u.Escape},
	}
	if u.SkipRows != nil {
		settings.Set("skip-rows", strconv.Itoa(*u.SkipRows))
	}
	if u.SkipFooter != nil {
		settings.Set("skip-footer", strconv.Itoa(*u.SkipFooter))
	}
	if u.NoHeader {
		settings.Set("no-header", "true")
	}
	return settings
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

// Selection is [rows.Stat.Selection] for a stream, whose sheets show only once it has been spooled.
func (r *reader) Selection(ctx context.Context) (string, error) {
	return r.setup.selection(ctx, r.entries)
}

// sheetOf is [rows.File.Sheet].
func (u *setup) sheetOf(e entry) *string {
	if u.Sheet == "" && !strings.HasSuffix(strings.ToLower(e.name), ".xlsx") {
		return nil
	}
	return new(strings.ToLower(u.Sheet))
}
