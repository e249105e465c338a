package files

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// listed reports whether a folder, a pattern or an archive chose the file.
func (e entry) listed() bool { return !e.named && (e.open == nil || e.member) }

// Conventions implements [rows.Reader].
func (r *reader) Conventions() rows.Conventions {
	conventions := r.plan.Conventions()
	conventions.Durations = r.units.With(r.options.Conventions.Durations)
	return conventions
}

// Files implements [rows.FileReader].
func (r *reader) Files() []rows.File {
	files, reading := make([]rows.File, len(r.entries)), spell(r.setup.ledgerReading(r.plan.Conventions()))
	for i, e := range r.entries {
		files[i] = e.File
		files[i].Sheet, files[i].Reading = r.setup.sheetOf(e), &reading
	}
	return files
}

// DigestAlone implements [rows.FileReader].
func (r *reader) DigestAlone(i int) string {
	hash := xxh3.New()
	_, _ = hash.WriteString(r.entries[i].Digest) // a hash takes everything
	return digestOf(hash)
}

// StartsWith implements [rows.FileReader].
func (r *reader) StartsWith(ctx context.Context, i int, loaded rows.File) (bool, error) {
	e := r.entries[i]
	if e.Digest != loaded.Digest {
		if e.Size <= loaded.Size {
			return false, nil
		}
		if state, err := r.setup.compare(ctx, &e, loaded); state != grown || err != nil {
			return false, err
		}
	}
	c, err := r.setup.openContent(ctx, r.entries[i])
	if err != nil {
		return false, err
	}
	defer func() { _ = c.Close() }() // nothing was written
	length := cmp.Or(loaded.Length, loaded.Size)
	start, _ := c.Peek(int(length)) // it is shorter if it is more than a header can be
	text := bytes.TrimSpace(start)
	onlyHeader := int64(len(start)) == length && !r.setup.NoHeader && r.setup.isText(e, c) && !jsonStart.Match(text) && !bytes.ContainsAny(text, "\r\n")
	return len(text) > 0 && !onlyHeader, nil
}

// The conventions in [rows.File.Reading]. They stand in place of the settings that may have chosen them.
const orderKey, markKey = "date-order", "decimal"

// ledgerReading returns the settings that decide what rows a file gives, and these conventions.
func (u *setup) ledgerReading(used rows.Conventions) url.Values {
	settings := u.readingValues()
	settings.Del("format")
	settings.Del("date-format")
	settings.Set("records", u.Records)
	settings.Set(orderKey, used.DateOrder)
	settings.Set(markKey, used.Decimal)
	return settings
}

// difference is how the settings of this load stand to those that a file was loaded with.
type difference uint8

const (
	alike    difference = iota
	extended            // a setting has come or gone
	contrary
)

func (u *setup) differenceFrom(reading *string) (d difference) {
	if reading == nil {
		return alike
	}
	then, _ := url.ParseQuery(*reading) // what does not parse counts as not set
	now := u.ledgerReading(rows.Conventions{DateOrder: string(u.spelling.Dates.Order), Decimal: strings.Trim(string(u.spelling.Mark), "\x00")})
	for name := range then {
		if !now.Has(name) {
			now.Set(name, "")
		}
	}
	for name := range now {
		was, is := then.Get(name), now.Get(name)
		switch {
		case name == "null" && !slices.Equal(then[name], now[name]):
			d = max(d, extended)
		case was == is:
		case was != "" && is != "":
			d = contrary
		case name != orderKey && name != markKey:
			d = max(d, extended)
		}
	}
	return d
}

// correct marks as rewritten the files that were loaded with settings which this load corrects, and
// returns their locations. A setting that was only added or dropped is taken to be for other files, if
// some are due or have been loaded with it.
func (u *setup) correct(files []entry, states []fileState, known *ledger) (locations []string) {
	differences, seen := make([]difference, len(files)), map[string]difference{}
	forOthers := slices.ContainsFunc(states, func(state fileState) bool { return state != unchanged }) || known.skippedArchive
	for i, e := range files {
		earlier, viaLinks := known.find(e)
		for _, loaded := range slices.Concat(earlier, viaLinks) {
			if loaded.Reading == nil {
				continue
			}
			d, ok := seen[*loaded.Reading]
			if !ok {
				d = u.differenceFrom(loaded.Reading)
				seen[*loaded.Reading] = d
			}
			differences[i], forOthers = d, forOthers || d == alike
			break
		}
	}
	for i, d := range differences {
		if states[i] != unchanged && states[i] != grown || d == alike || d == extended && forOthers {
			continue
		}
		e := &files[i]
		e.skip, e.Replaces, e.asListed = 0, known.entries[e.Location].Digest, objstore.IsLocal(e.Location)
		states[i], locations = rewritten, append(locations, e.Location)
	}
	return locations
}
