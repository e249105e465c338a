package delimited

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Settings is what is known of a file before it is read.
type Settings struct {
	// Delimiter is 0 if it is to be found. Likely is then the one to take if the text shows none.
	Delimiter, Likely byte
	// Quote is a character, NoQuote, or empty for the usual one.
	Quote  string
	Escape bool
	// Decimal is the decimal mark that the user named, or 0.
	Decimal byte
	// SkipFooter is nil if what stands below the rows is to be found.
	SkipFooter *int
	// Again opens the file once more, for as long as read runs. It is nil for a stream.
	Again func(read func(*chunk.Text, *Table) error) error
	// SkipRows is nil if title rows are to be found.
	SkipRows *int
	NoHeader bool
	// Positional, if it has enough names, gives those of a file with no header. Those in Given have their
	// values from elsewhere, and count only if the others are too few.
	Positional, Given []string
	// Piece means that the text is cut from a stream, so that its first and last rows are like any other.
	Piece bool
	// Known holds columns that a header may name, however much the name looks like a value.
	Known schema.Schema
	// Mapping gives the names that Known goes by.
	Mapping *mapping.Map
	Sheet   bool
	Notice  func(string)
}

func (s Settings) knows(name []byte) bool { return s.Known.Index(s.Mapping.Name(string(name))) >= 0 }

// NoQuote is Settings.Quote for a text in which quotes mean nothing.
const NoQuote = "none"

const headSize = 32 << 10

var sepLine = regexp.MustCompile(`^"?sep=([^"\r\n])"?(?:\r\n?|\n)`)

// Open finds a text's dialect and header, and leaves it at its first row.
func Open(text *chunk.Text, settings Settings) (*Table, error) {
	if err := skipPreamble(text, &settings); err != nil {
		return nil, err
	}
	for size := headSize; ; size = min(4*size, chunk.Most) {
		head, err := text.Peek(size)
		if err != nil {
			return nil, err
		}
		l := chooseLayout(head, settings)
		enough := len(l.records) > mostTitles || len(l.records) > l.header+1 && size >= 1<<20
		switch {
		case head.Last && len(l.records) == 0:
			text.Discard(len(head.Data))
			return &Table{Dialect: l.Dialect}, nil
		case head.Last || enough || len(l.records) > 0 && (size == chunk.Most || l.records[0].width > rows.MaxColumns):
			return l.table(text, head, settings)
		case size == chunk.Most:
			return nil, chunk.TooLong(head)
		}
	}
}

// skipPreamble passes over Excel's line that names the delimiter, and the lines that the user named.
func skipPreamble(text *chunk.Text, settings *Settings) error {
	head, err := text.Peek(headSize)
	if err != nil {
		return err
	}
	// Lines are counted by CR if the first ends so, in a file of old Macs.
	if i := bytes.IndexAny(head.Data, "\r\n"); settings.Sheet || i >= 0 && i+1 < len(head.Data) && !bytes.Contains(head.Data[i:i+2], []byte("\n")) {
		text.LineEnd = '\r'
	}
	if settings.SkipRows == nil || *settings.SkipRows == 0 {
		if line := sepLine.FindSubmatch(head.Data); line != nil && len(line[1]) == 1 && !settings.Sheet {
			if text.Discard(len(line[0])); settings.Delimiter == 0 {
				settings.Delimiter = line[1][0]
			}
		} else if settings.SkipRows == nil && !settings.NoHeader {
			skipComments(text, head, settings.Notice)
		}
		return nil
	}
	for left := *settings.SkipRows; left > 0 && len(head.Data) > 0 && err == nil; head, err = text.Peek(headSize) {
		if i := bytes.IndexByte(head.Data, text.LineEnd); i >= 0 {
			text.Discard(i + 1)
			left--
		} else {
			text.Discard(len(head.Data))
		}
	}
	return err
}

// table reads the header, and passes over it.
func (l *layout) table(text *chunk.Text, head *chunk.Chunk, settings Settings) (*Table, error) {
	header := l.records[l.header]
	if header.width > rows.MaxColumns {
		return nil, head.Errorf(header.start, "%v", infer.ErrWide)
	}
	notice := func(message string) { settings.Notice(text.File + ": " + message) }
	if l.header > 0 {
		notice(fmt.Sprintf("the header is on line %d; skipped the title above it, %s (Options.SkipRows 0 keeps it)",
			head.Line(header.start), errs.Quote(l.records[0].title())))
	}
	if err := l.checkDialect(head, settings); err != nil {
		return nil, err
	}
	if !l.Escape && l.Delimiter == '\t' && copyText.Match(head.Data) {
		notice(`its backslashes are kept as they stand; Options.Escape backslash reads \N, \n and \\ as databases mean them`)
	}
	t := &Table{Dialect: l.Dialect, footer: settings.SkipFooter, trustsQuotes: settings.Quote != "", piece: settings.Piece, again: settings.Again, omits: settings.Mapping.Omits()}
	if settings.NoHeader {
		t.nameColumns(l.width(), settings)
		t.profile = profileOf(l.records, len(t.Names))
		text.Discard(header.start)
		return t, nil
	}
	if err := checkHeader(head, header); err != nil {
		return nil, err
	}
	t.Header = bytes.Clone(head.Data[header.start:header.next])
	names := make([]string, header.width)
	for i, text := range header.cells {
		names[i] = string(text)
	}
	below, next := l.records[l.header+1:], header.next
	if len(below) > 0 && below[0].isRule(head.Data, header) {
		notice("skipped the line of dashes under the header")
		below, next = below[1:], below[0].next
	}
	if settings.SkipRows == nil {
		t.Units = l.unitsRow(head, below)
		if t.Units.Reason != "" {
			below = below[1:]
		}
		if err := l.checkNames(head, below, settings); err != nil {
			return nil, err
		}
		t.Unproven = header.resembles(below)
	}
	if l.Sheet { // its rows end at their last value, so some may be wider than the header
		names = append(names, make([]string, max(l.width()-len(names), 0))...)
	}
	if len(below) > 0 && !slices.ContainsFunc(below, func(r record) bool { return r.width <= len(names) }) {
		t.spare = below[0].width - len(names)
	}
	for _, name := range names {
		t.nameless = append(t.nameless, strings.TrimSpace(name) == "")
	}
	told := names
	if t.endsWithDelimiter() && !slices.ContainsFunc(below, func(r record) bool { return r.used >= len(names) }) {
		told = names[:len(names)-1]
	}
	cell.UniqueNames(told, notice)
	t.Names = cell.UniqueNames(names, func(string) {})
	for i, unique := range t.Names {
		if cell.IsTwin(names, i, unique) {
			t.twins = append(t.twins, i)
		}
	}
	if err := cell.CheckRepeats(names, t.Names, settings.Mapping); err != nil {
		return nil, err
	}
	if err := t.checkFirstRow(head, below); err != nil {
		return nil, err
	}
	t.profile = profileOf(below, len(t.Names))
	t.heading = headingOf(header, t.Header)
	if err := t.checkOneTable(head, below); err != nil {
		return nil, err
	}
	text.Discard(next)
	return t, nil
}

func checkHeader(head *chunk.Chunk, header record) error {
	if err := head.Rest(0, header.next).CheckText(); err != nil {
		return err
	}
	switch {
	case header.err != nil:
		return header.err
	case bytes.IndexByte(head.Data[header.start:header.next], 0) >= 0:
		return errs.Hint(head.Errorf(header.start, "the header has NUL bytes, so this is not UTF-8 text"),
			"Name the file's encoding, as in Options.Encoding utf-16le, or its format with Options.Format.")
	}
	return nil
}

func (t *Table) nameColumns(width int, settings Settings) {
	t.nameless = make([]bool, width)
	others := slices.DeleteFunc(slices.Clone(settings.Positional), func(name string) bool {
		return slices.ContainsFunc(settings.Given, func(given string) bool { return schema.SameName(given, name) })
	})
	for _, names := range [][]string{others, settings.Positional} {
		if len(names) >= width {
			t.Names = names[:width]
			return
		}
	}
	t.Names = cell.UniqueNames(make([]string, width), func(string) {})
}
