package delimited

import (
	"bytes"
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/infer"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// Table is the rows of a file, below its header. It implements [chunk.Syntax].
type Table struct {
	Dialect
	// Names is empty if the file is.
	Names []string
	// Header is the record that has the names, as it was written.
	Header   []byte
	nameless []bool
	// spare is how many empty cells every row has beyond the header's.
	spare int
}

// A tile is split first, and then parsed column by column, while its text is in the nearest caches.
const (
	tileRows  = 256
	tileCells = 32 << 10
	tileBytes = 128 << 10
)

// tile is some records, each with one bound more than the table has columns. A cell that a record
// lacks ends before it starts.
type tile struct {
	bounds []int32
	rows   int
	// broken are the records that are wrong as a whole. All their cells are lacking.
	broken []brokenRow
	// short tells of a record that lacks cells, and hollow of a blank one that may stand for nulls.
	short, hollow bool
	// counted tells of a line that gives the number of rows.
	counted bool
}

type brokenRow struct {
	row, end int
	rows.Bad
}

func (t *Table) stride() int { return len(t.Names) + 1 }

// split reads up to most records into the splitter's buffer.
func (t *Table) split(c *chunk.Chunk, s *splitter, most int) (tile, error) {
	x, stride, limit := tile{bounds: s.bounds[:0]}, t.stride(), s.pos+tileBytes
	most = min(most, tileRows, max(tileCells/stride, 1))
	s.quoting = append(s.quoting[:0], make([]quoting, stride)...)
	for x.rows < most && s.more() && s.pos < limit {
		first := len(x.bounds)
		x.bounds = s.record(x.bounds)
		if s.blank(x.bounds[first:]) {
			x.hollow = x.hollow || len(x.bounds)-first == stride && !s.isLateLF(x.bounds[first:])
			x.bounds = x.bounds[:first]
			continue
		}
		if len(x.bounds)-first != stride || s.fault != sound {
			if t.dropFooter(s, &x, first) {
				continue
			}
			if err := t.repair(c, s, &x, first); err != nil {
				return x, err
			}
		}
		x.rows++
	}
	s.bounds = x.bounds
	return x, nil
}

// dropFooter takes the last record back, if it is one that a program adds below the rows.
func (t *Table) dropFooter(s *splitter, x *tile, first int) bool {
	line := s.data[x.bounds[first]+1 : x.bounds[len(x.bounds)-1]]
	counts := len(x.bounds)-first == 2 && line[0] == '(' && rowCount.Match(line)
	if !counts && string(line) != endOfFile {
		return false
	}
	x.bounds, x.counted = x.bounds[:first], x.counted || counts
	return true
}

// repair gives the last record, whose bounds start at first, the width of the others.
func (t *Table) repair(c *chunk.Chunk, s *splitter, x *tile, first int) error {
	record := x.bounds[first:]
	start, end, cells, width := int(record[0]+1), int(record[len(record)-1]), len(record)-1+s.dropped, len(t.Names)
	if err := quoteError(c, s); err != nil {
		return err
	}
	var bad rows.Bad
	switch {
	case cells < width && c.Last && end == len(c.Data):
		return errs.Hint(c.Errorf(start, "the file is cut off: its last row has %d of %d cells, and no line end", cells, width),
			"Export or copy it again. If the row is whole or a footer, end its line.")
	case s.fault == strayText:
		bad = rows.Bad{Reason: "a quoted cell goes on after its closing quote", Hint: quoteHint(c.Data[s.faultPos:end])}
	case cells > width && cells <= width+t.spare && s.dropped == 0 && s.blank(record[width:]):
	case cells > width && width == 1:
		bad = rows.Bad{Reason: fmt.Sprintf("the row has %d cells, and the header 1", cells),
			Hint: fmt.Sprintf("If the file has one column, whose values hold %q, name another delimiter, as in Options.Delimiter tab.", t.Delimiter)}
	case cells > width:
		bad = rows.Bad{Reason: fmt.Sprintf("the row has %d cells, and the header %d", cells, width),
			Hint: fmt.Sprintf("A cell that holds %q needs quotes. Options.Delimiter and Options.SkipRows say how the file is laid out.", t.Delimiter)}
	case cells == 1 && width > 2 && !t.Sheet:
		bad.Reason = fmt.Sprintf("the row has no %q, and the header has %d cells", t.Delimiter, width)
	default:
		x.short = true
	}
	x.bounds = x.bounds[:min(len(x.bounds), first+t.stride())]
	if bad.Reason != "" {
		x.broken, x.bounds = append(x.broken, brokenRow{x.rows, end, bad}), x.bounds[:first+1]
	}
	for last := x.bounds[len(x.bounds)-1]; len(x.bounds) < first+t.stride(); {
		x.bounds = append(x.bounds, last)
	}
	return nil
}

// quoteError returns the error for quotes that leave in doubt where records end.
func quoteError(c *chunk.Chunk, s *splitter) error {
	switch s.fault {
	case openQuote:
		return errs.Hint(c.Errorf(s.faultPos, "a quote opens here and is never closed, so the file may be cut off"),
			"Export or copy it again, or close the quote.")
	case strayLines:
		return errs.Hint(c.Errorf(s.faultPos, "a quote opens here and is not closed at the end of a cell"),
			"Close it. %s", quoteHint(c.Data[s.faultPos:s.pos]))
	}
	return nil
}

// quoteHint says how to fix the quotes in text.
func quoteHint(text []byte) string {
	if bytes.Contains(text, []byte(`\"`)) {
		return `Within quotes, a quote is written twice, "", and not as \". MySQL does so with ESCAPED BY '"'.`
	}
	return `Within quotes, a quote is written twice: "".`
}

// Observe implements [chunk.Syntax].
func (t *Table) Observe(c *chunk.Chunk, shape *infer.Shape) error {
	columns := make([]*infer.Shape, len(t.Names))
	for i, name := range t.Names {
		if columns[i] = shape.Column(name, t.nameless[i]); t.Delimiter == ',' && !t.Sheet && len(t.Names) > 1 {
			columns[i].AmongCommas()
		}
	}
	if err := shape.Err(); err != nil {
		return c.Errorf(0, "%v", err)
	}
	s := newSplitter(t.Dialect, c.Data)
	defer s.release()
	for s.more() {
		x, err := t.split(c, s, tileRows)
		if err != nil {
			return err
		}
		for i, column := range columns {
			if column.Deaf() || x.rows == 0 {
				continue
			}
			for _, span := range t.filled(s, x.bounds[i:], 0) {
				column.Add(t.value(c.Data[span.Start:span.End], &s.scratch))
			}
		}
	}
	return nil
}

// original returns a record as a JSON object of strings, or as one string if it is broken.
func (t *Table) original(record []byte) []byte {
	s := newSplitter(t.Dialect, record)
	defer s.release()
	bounds := s.record(nil)
	if s.fault != sound || len(bounds) > t.stride() {
		return render.Quote(nil, string(record))
	}
	var object []byte
	for i, name := range t.Names {
		var text []byte
		if i+1 < len(bounds) {
			text, _ = t.value(record[bounds[i]+1:bounds[i+1]], &s.scratch)
		}
		if text == nil && t.nameless[i] {
			continue
		}
		if object = append(render.Quote(append(object, ','), name), ':'); text == nil {
			object = append(object, "null"...)
		} else {
			object = render.Quote(object, string(text))
		}
	}
	return append(append([]byte{'{'}, object[min(len(object), 1):]...), '}')
}
