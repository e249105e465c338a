// Package files turns files and byte streams into rows: it lists them, tells their formats, undoes
// compression, takes digests, and keeps one set of columns across all of them.
package files

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/delimited"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Settings are input.Options, which describes them.
type Settings struct {
	Format     string
	Delimiter  string
	Quote      string
	Escape     string
	SkipRows   *int
	SkipFooter *int
	NoHeader   bool
	Decimal    string
	DateFormat string
	Null       []string
	Encoding   string
	Sheet      string
	Records    string
	Storage    storage.Config
}

// setup is Settings once they are checked.
type setup struct {
	Settings
	kind      kind
	delimiter byte
	spelling  infer.Spelling
	encoding  encoding.Encoding // nil for UTF-8
	store     storage.Store
	archives  archives
}

func (s Settings) check() (_ *setup, err error) {
	u := &setup{Settings: s, kind: kindNames[strings.ToLower(s.Format)], spelling: infer.Spelling{Null: s.Null}}
	if s.Format != "" && u.kind == unknownKind {
		return nil, errs.Config("Options.Format %s: the formats are csv, tsv, json, jsonl, parquet, arrow, avro and xlsx", errs.Quote(s.Format))
	}
	if s.SkipRows != nil && *s.SkipRows < 0 {
		return nil, errs.Config("Options.SkipRows %d: it cannot be negative", *s.SkipRows)
	}
	if u.delimiter, err = parseDelimiter(s.Delimiter); err != nil {
		return nil, err
	}
	if err = u.checkDialect(); err != nil {
		return nil, err
	}
	if err = u.checkSpelling(); err != nil {
		return nil, err
	}
	if u.encoding, err = parseEncoding(s.Encoding); err != nil {
		return nil, err
	}
	u.store, err = objstore.New(s.Storage)
	return u, err
}

const backslash = "backslash"

var delimiterNames = map[string]byte{"": 0, `\t`: '\t', "tab": '\t', "comma": ',', "semicolon": ';', "pipe": '|', "space": ' '}

func parseDelimiter(text string) (byte, error) {
	if delimiter, ok := delimiterNames[strings.ToLower(text)]; ok {
		return delimiter, nil
	}
	if code, err := strconv.Unquote(`"` + text + `"`); err == nil && strings.HasPrefix(text, `\`) {
		text = code // \x01, \001 or \u0001
	}
	if len(text) != 1 || text[0] > unicode.MaxASCII || strings.ContainsAny(text, "\"\r\n\x00") {
		return 0, errs.Config("Options.Delimiter %s: give one ASCII character other than a quote or a line end, or tab, or a code such as \\x01", errs.Quote(text))
	}
	return text[0], nil
}

func (u *setup) checkDialect() error {
	u.Quote, u.Escape = strings.ToLower(u.Quote), strings.ToLower(u.Escape)
	if u.Escape == `\` {
		u.Escape = backslash
	}
	isMark := len(u.Quote) == 1 && (unicode.IsPunct(rune(u.Quote[0])) || unicode.IsSymbol(rune(u.Quote[0]))) && u.Quote[0] <= unicode.MaxASCII
	switch {
	case u.Quote != "" && u.Quote != delimited.NoQuote && (!isMark || strings.Contains(`\,;|`+string(u.delimiter), u.Quote)):
		return errs.Config("Options.Quote %s: give one ASCII mark that is no delimiter and no backslash, or none", errs.Quote(u.Quote))
	case u.Escape != "" && u.Escape != backslash:
		return errs.Config("Options.Escape %s: the only style is backslash", errs.Quote(u.Escape))
	case u.Escape != "" && u.delimiter == '\\':
		return errs.Config("Options.Escape backslash needs another Options.Delimiter than a backslash")
	case u.SkipFooter != nil && *u.SkipFooter < 0:
		return errs.Config("Options.SkipFooter %d: it cannot be negative", *u.SkipFooter)
	}
	return nil
}

func (u *setup) checkSpelling() error {
	switch strings.ToLower(u.Decimal) {
	case "":
	case ".", "point":
		u.spelling.Mark = '.'
	case ",", "comma":
		u.spelling.Mark = ','
	default:
		return errs.Config(`Options.Decimal %s: the decimal mark is "." or ","`, errs.Quote(u.Decimal))
	}
	if u.DateFormat == "" {
		return nil
	}
	var ok bool
	if u.spelling.Dates, ok = literal.ParseDates(u.DateFormat); !ok {
		return errs.Config("Options.DateFormat %s: write it like %s, MM/DD/YY or dmy", errs.Quote(u.DateFormat), "%d/%m/%Y")
	}
	return nil
}

func parseEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	// Python's spellings, such as latin-1 and shift-jis, differ from the web's by a dash.
	for _, spelling := range []string{name, strings.ReplaceAll(strings.TrimSuffix(name, "-sig"), "-", "")} {
		if found, err := htmlindex.Get(spelling); err == nil {
			if canonical, _ := htmlindex.Name(found); canonical == "utf-8" {
				return nil, nil // which is checked, and not repaired as its decoder would
			}
			return found, nil
		}
	}
	return nil, errs.Config("Options.Encoding %s: no such encoding; some are windows-1252, iso-8859-2, shift_jis and utf-16le", errs.Quote(name))
}
