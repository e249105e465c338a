package files

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/input/delimited"
	"github.com/lakeqlgo/lakeql-go/internal/input/jsonfile"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

// Framing cuts an endless text into pieces that are inputs of their own, and are all read alike.
type Framing struct {
	settings Settings
	header   []byte
	cut      func([]byte) int
	lineEnd  []byte
	// lines counts the line ends before the next piece.
	lines int64
	// Last is the line on which the last record so far ends.
	Last int64
	// Delimited means CSV and its like, in which a record that is cut off may look whole.
	Delimited bool
}

// Frame looks at the start of what [Plain] returned, and tells where in it the records begin. It
// returns nil while head is too short to tell.
func Frame(settings Settings, head []byte, notice func(string)) (f *Framing, start int, err error) {
	u, err := settings.check()
	if err != nil {
		return nil, 0, err
	}
	kind, err := u.kindOf(entry{name: streamName}, head)
	if err != nil {
		return nil, 0, err
	}
	text := bytes.TrimSpace(head)
	isJSON := kind == jsonKind || kind == unknownKind && jsonStart.Match(head)
	settings.Encoding = "" // Plain has undone it
	switch {
	case kind > jsonKind || isJSON && len(text) > 1 && text[0] == '[':
		return nil, 0, errs.Hint(errs.Config("Options.CommitEvery reads CSV and JSON Lines, and this stream is neither"),
			"Load it without that flag, as one whole.")
	case u.Records != "" || u.SkipFooter != nil && *u.SkipFooter > 0:
		return nil, 0, errs.Hint(errs.Config("Options.CommitEvery goes with neither Options.Records nor Options.SkipFooter above 0"),
			"Load it without that flag, as one whole.")
	case len(text) < 2:
		return nil, 0, nil
	case isJSON:
		settings.Format = "jsonl"
		return &Framing{settings: settings, cut: jsonfile.Lines.Cut, lineEnd: []byte{'\n'}}, 0, nil
	}
	return frameTable(settings, u.table(kind), head[:bytes.LastIndexAny(head, "\r\n")+1], notice)
}

// frameTable settles the delimiter and the header once, from whole lines.
func frameTable(settings Settings, known delimited.Settings, lines []byte, notice func(string)) (*Framing, int, error) {
	var notices []string
	known.Notice = func(text string) { notices = append(notices, text) }
	text := chunk.NewText(streamName, bytes.NewReader(lines))
	table, err := delimited.Open(text, known)
	if err != nil {
		if bytes.Count(lines, []byte{'"'})%2 == 1 { // the header's quoted cell may yet be closed
			err = nil
		}
		return nil, 0, err
	}
	if table.Units.Reason != "" {
		return nil, 0, errs.Hint(errs.Validation("%s:%d: %s", streamName, text.Line, table.Units.Reason), "%s", table.Units.Hint)
	}
	body, err := text.Peek(len(lines) + 1)
	if err != nil || len(bytes.TrimSpace(body.Data[:table.Dialect.Cut(body.Data)])) == 0 {
		return nil, 0, err
	}
	for _, text := range notices {
		notice(text)
	}
	settings.Format, settings.Delimiter, settings.SkipRows = "csv", string(table.Delimiter), new(0)
	if table.Escape {
		settings.Quote = cmp.Or(strings.Trim(string(table.Quote), "\x00"), delimited.NoQuote)
	}
	f := &Framing{settings: settings, cut: table.Dialect.Cut, lineEnd: []byte{text.LineEnd}, header: table.Header, Delimited: true}
	f.lines, f.Last = text.Line-1, text.Line-1
	return f, len(lines) - len(body.Data), nil
}

// Cut returns the end of the last whole record in data, which starts with a record.
func (f *Framing) Cut(data []byte) (end int) {
	for more := f.cut(data); more > 0; more = f.cut(data[end:]) { // a syntax may stop short of the last one
		end += more
	}
	return end
}

// Piece returns the next records as an input, in which lines have their numbers in the stream.
func (f *Framing) Piece(records []byte) rows.Source {
	shift := f.lines - int64(bytes.Count(f.header, f.lineEnd))
	if filled := bytes.TrimRight(records, " \t\r\n"); len(filled) > 0 {
		f.Last = f.lines + int64(bytes.Count(filled, f.lineEnd)) + 1
	}
	f.lines += int64(bytes.Count(records, f.lineEnd))
	e := inMemory(slices.Concat(f.header, records))
	e.shift, e.piece = shift, true
	return fixed(sync.OnceValues(f.settings.check), e)
}
