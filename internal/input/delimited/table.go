package delimited

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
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
	// twins are the places of the names that differ from an earlier one only in case.
	twins []int
	// spare is how many empty cells every row has beyond the header's.
	spare int
	// Unproven means that nothing tells the header from a row but its place.
	Unproven bool
	// Resumed means that the text starts after rows which an earlier load took.
	Resumed bool

	profile
	heading heading
	// Units is why the first row is bad, if it has the columns' units in place of values.
	Units  rows.Bad
	footer *int
	// trustsQuotes means that the user named the quote.
	trustsQuotes bool
	// piece is Settings.Piece.
	piece bool
	// omits means that some columns are left out, and must reach no message.
	omits bool
	again func(read func(*chunk.Text, *Table) error) error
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
	// repeated tells of a header that came again.
	repeated bool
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
		start, end := x.bounds[first]+1, x.bounds[len(x.bounds)-1]
		switch {
		case s.blank(x.bounds[first:]):
			x.hollow = x.hollow || len(x.bounds)-first == stride
			x.bounds = x.bounds[:first]
			s.trail.gap, s.trail.wary = !t.spaced, s.trail.wary || !t.spaced
		case len(x.bounds)-first == stride && s.fault == sound && !s.trail.wary && !t.catchesEye(s.data, x.bounds[first:]) &&
			(s.enclosed < len(t.Names) || !t.maySwallow(s.data[start:end])):
			x.rows++
		default:
			if err := t.examine(c, s, &x, first); err != nil {
				return x, err
			}
		}
	}
	s.bounds = x.bounds
	return x, nil
}

// repair gives the last record, whose bounds start at first, the width of the others. It may be known to be bad.
func (t *Table) repair(c *chunk.Chunk, s *splitter, x *tile, first int, bad rows.Bad) error {
	record := x.bounds[first:]
	start, end, cells, width := int(record[0]+1), int(record[len(record)-1]), len(record)-1+s.dropped, len(t.Names)
	switch {
	case bad.Reason != "":
	case cells < t.usual && c.Last && end == len(c.Data):
		return errs.Hint(c.Errorf(start, "the file is cut off: its last row has %d of %d cells, and no line end", cells, width),
			"Export or copy it again. If the row is whole, end its line. If it is a footer, use Options.SkipFooter 1.")
	case s.fault == strayText:
		bad = rows.Bad{Reason: "a quoted cell goes on after its closing quote", Hint: t.quoteHint(c.Data[s.faultPos:end])}
	case cells == width:
	case cells > width && cells <= width+t.spare && s.dropped == 0 && s.blank(record[width:]):
	case cells > width:
		bad = rows.Bad{Reason: fmt.Sprintf("the row has %d cells, and the header %d", cells, width), Hint: t.wideHint(c.Data[start:end])}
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
	x.rows++
	return nil
}

// cite names a record in a message.
func (t *Table) cite(r record) string {
	if t.omits {
		return "this line"
	}
	return errs.Quote(r.title())
}

// wideHint says what to do about a line with too many cells.
func (t *Table) wideHint(line []byte) string {
	switch {
	case !t.Escape && (bytes.Contains(line, []byte{'\\', t.Delimiter}) || bytes.Contains(line, []byte(`\"`))):
		return escapeHint
	case len(t.Names) == 1:
		return fmt.Sprintf("If the file has one column, whose values hold %q, name another delimiter, as in Options.Delimiter tab. "+
			"If the first line is a title, use Options.SkipRows.", t.Delimiter)
	}
	return fmt.Sprintf("A cell that holds %q needs quotes. Options.Delimiter, Options.Quote and Options.SkipRows say how the file is laid out.", t.Delimiter)
}

// Observe implements [chunk.Syntax].
func (t *Table) Observe(c *chunk.Chunk, shape *infer.Shape) error {
	columns, named := make([]*infer.Shape, len(t.Names)), slices.Index(t.nameless, false)
	for i, name := range t.Names {
		columns[i] = shape.Column(name, t.nameless[i])
		if !t.Sheet && len(t.Names) > 1 {
			columns[i].Among(t.Delimiter)
		}
		if t.Sheet && i < named || i == len(t.Names)-1 && t.endsWithDelimiter() {
			columns[i].Margin()
		}
	}
	for _, i := range t.twins {
		columns[i].Twin()
	}
	if err := shape.Err(); err != nil {
		return c.Errorf(0, "%v", err)
	}
	s, err := t.rowsOf(c, func(string) {})
	if err != nil {
		return err
	}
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
				switch text, form := t.value(c.Data[span.Start:span.End], &s.scratch); {
				case form == cell.String:
					column.AddText(text)
				case form != faulty && text != nil:
					column.Add(text, form)
				}
			}
		}
	}
	return nil
}

// endsWithDelimiter reports whether one stands after the header's last name.
func (t *Table) endsWithDelimiter() bool {
	last := len(t.nameless) - 1
	return !t.Sheet && last > 0 && t.nameless[last] && !t.nameless[last-1]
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
