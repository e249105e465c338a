package delimited

import (
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/input/chunk"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// vacant is the place of a nameless column that is left out as long as it has no value.
const vacant = cell.Passed - 1

// Decode implements [chunk.Syntax].
func (t *Table) Decode(c *chunk.Chunk, out *chunk.Output) error {
	places, err := t.places(c, out)
	if err != nil {
		return err
	}
	out.Start(c, t.original)
	s, err := t.rowsOf(c, out.Notice)
	if err != nil {
		return err
	}
	defer s.release()
	for s.more() {
		x, err := t.split(c, s, out.Room())
		if err == nil {
			err = t.parse(c, s, x, places, out)
		}
		if err == nil && out.Room() == 0 {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// places returns the target's column for each of the file's.
func (t *Table) places(c *chunk.Chunk, out *chunk.Output) ([]int, error) {
	places := make([]int, len(t.Names))
	for i, name := range t.Names {
		place, known := out.Rule.Place(name, out.Target)
		switch {
		case !known && t.nameless[i]:
			place = vacant
		case !known:
			if err := out.Unforeseen(c.File, c.Line(0), cell.NoColumn(out.Rule.Mapping.Name(name))); err != nil {
				return nil, err
			}
		}
		places[i] = place
	}
	return places, nil
}

func (t *Table) parse(c *chunk.Chunk, s *splitter, x tile, places []int, out *chunk.Output) (err error) {
	first := out.Rows()
	if err = t.addRows(x, out); err != nil {
		return err
	}
	if x.short && !t.Sheet {
		out.Notice(fmt.Sprintf("%s: some rows have fewer cells than the header, and get nulls for the rest", c.File))
	}
	if x.hollow && !t.Sheet {
		out.Notice(fmt.Sprintf("%s: rows with no values are skipped", c.File))
	}
	if x.repeated {
		out.Notice(fmt.Sprintf("%s: the header comes again among the rows, and is skipped there", c.File))
	}
	if x.counted {
		out.Notice(fmt.Sprintf("%s: skipped the line that counts the rows", c.File))
	}
	for i := 0; i < len(places) && err == nil && x.rows > 0; i++ {
		switch places[i] {
		case cell.Passed:
		case vacant:
			err = t.checkVacant(s, t.filled(s, x.bounds[i:], first), t.Names[i], out)
		default:
			err = t.parseColumn(s, t.filled(s, x.bounds[i:], first), s.quoting[i], t.Names[i], out.Record.Column(places[i]), out)
		}
	}
	return err
}

func (t *Table) addRows(x tile, out *chunk.Output) error {
	broken, stride := x.broken, t.stride()
	for row := range x.rows {
		start, end := int(x.bounds[row*stride]+1), int(x.bounds[(row+1)*stride-1])
		if len(broken) == 0 || broken[0].row != row {
			out.Add(start, end)
			continue
		}
		out.Add(start, broken[0].end)
		if err := out.Reject(out.Rows()-1, &cell.Misfit{Bad: broken[0].Bad}); err != nil {
			return err
		}
		broken = broken[1:]
	}
	return nil
}

// filled returns the cells that are not empty, of the one that bounds starts with and those below it.
func (t *Table) filled(s *splitter, bounds []int32, row int) []cell.Span {
	count, stride, least := 0, t.stride(), int32(1)
	if t.keepsEmpty() {
		least = 0
	}
	for at := 1; at < len(bounds); at, row = at+stride, row+1 {
		start, end := bounds[at-1]+1, bounds[at]
		s.spans[uint8(count)] = cell.Span{Row: int32(row), Start: start, End: end}
		count += int(uint32(start-end+least-1) >> 31) // no branch, which sparse columns would mispredict
	}
	return s.spans[:count]
}

func (t *Table) parseColumn(s *splitter, spans []cell.Span, how quoting, name string, column *cell.Column, out *chunk.Output) error {
	plain := !t.Padded && !t.Sheet && !t.Escape && how&knotty == 0
	for i := 0; plain && how == simply && i < len(spans); i++ {
		if span := &spans[i]; s.data[span.Start] == t.Quote {
			span.Start, span.End = span.Start+1, span.End-1
		}
	}
	if plain {
		spans = column.SetRun(s.data, spans)
	}
	for _, span := range spans {
		text, form := s.data[span.Start:span.End], cell.Text
		if !plain {
			if text, form = t.value(text, &s.scratch); text == nil {
				continue
			}
		}
		if form == cell.Numeral {
			if shown, other := showsOther(s.data[span.Start:span.End], column.Unit()); other {
				text, form = shown, cell.Text // as the report's CSV file has it
			}
		}
		var misfit *cell.Misfit
		switch {
		case form != faulty:
			misfit = column.SetAs(int(span.Row), text, form)
		case !cell.IsMarker(out.Rule.Null, text):
			misfit = cellFault(out.Rule.Mapping.Name(name), text, s.data[span.Start:span.End])
		}
		if misfit != nil {
			if err := out.Reject(int(span.Row), misfit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) checkVacant(s *splitter, spans []cell.Span, name string, out *chunk.Output) error {
	for _, span := range spans {
		text, _ := t.value(s.data[span.Start:span.End], &s.scratch)
		if literal.IsNull(literal.Trim(text)) || cell.IsMarker(out.Rule.Null, text) {
			continue
		}
		if err := out.Reject(int(span.Row), cell.NoColumn(name)); err != nil {
			return err
		}
	}
	return nil
}
