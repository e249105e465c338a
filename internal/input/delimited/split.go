package delimited

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
)

// window is how much text is indexed at once.
const window = 8 << 10

// fault is what is wrong with a record's quotes.
type fault uint8

const (
	sound      fault = iota
	strayText        // follows a closing quote
	strayLines       // the same, after quoted line ends: the opening quote may have swallowed rows
	openQuote
)

// quoting is a set of ways in which cells are quoted.
type quoting uint8

const (
	simply quoting = 1 << iota // the value is the text between two quotes
	knotty
)

// splitter finds the cells of one record after another.
type splitter struct {
	Dialect
	data []byte
	// pos is where the next record starts, and indexed how far marks has reached.
	pos, indexed int
	marks        []int32
	// fault, faultPos and dropped are about the last record. Dropped counts the cells beyond any limit.
	fault    fault
	faultPos int
	dropped  int
	// enclosed counts its marks within quotes.
	enclosed int
	trail    trail
	// quoting gathers how each column's cells are quoted, for as many columns as it is long.
	quoting []quoting

	scratch []byte
	bounds  []int32
	spans   [tileRows]cell.Span
	space   [window + indexSlack]int32
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

func newSplitter(d Dialect, data []byte) *splitter {
	s := splitters.Get().(*splitter)
	s.Dialect, s.data, s.pos, s.indexed, s.marks, s.trail = d, data, 0, 0, nil, trail{}
	return s
}

func (s *splitter) release() {
	s.data = nil
	splitters.Put(s)
}

func (s *splitter) more() bool { return s.pos < len(s.data) }

// refill indexes more text, and returns no marks only at its end.
func (s *splitter) refill() []int32 {
	count := 0
	for count == 0 && s.indexed < len(s.data) {
		end := min(s.indexed+window, len(s.data))
		count = index(s.space[:], s.data[s.indexed:end], int32(s.indexed), s.Delimiter, cmp.Or(s.Quote, '\n'))
		s.indexed = end
		if s.Escape {
			count = len(slices.DeleteFunc(s.space[:count], func(pos int32) bool { return isEscaped(s.data, int(pos)) }))
		}
	}
	return s.space[:count]
}

// record appends the next record's bounds: the position before its first cell, and that of each
// cell's end.
func (s *splitter) record(bounds []int32) []int32 {
	data, marks, delimiter, first := s.data, s.marks, s.Delimiter, len(bounds)
	s.fault, s.dropped, s.enclosed = sound, 0, 0
	bounds = append(bounds, int32(s.pos-1))
	for {
		i := 0
		for i < len(marks) && data[marks[i]] == delimiter {
			i++
		}
		bounds = append(bounds, marks[:i]...)
		if i == len(marks) {
			if most := first + rows.MaxColumns + 2; len(bounds) > most {
				s.dropped, bounds = s.dropped+len(bounds)-most, bounds[:most]
			}
			if marks = s.refill(); len(marks) == 0 {
				s.pos, s.marks = len(data), nil
				return append(bounds, int32(len(data)))
			}
			continue
		}
		pos := int(marks[i])
		if marks = marks[i+1:]; data[pos] == s.Quote {
			if s.opens(data, pos) {
				var how quoting
				if marks, how = s.quoted(marks, pos); len(bounds)-first <= len(s.quoting) {
					s.quoting[len(bounds)-first-1] |= how
				}
			}
			continue
		}
		s.pos = pos + 1
		if data[pos] == '\r' && s.pos < len(data) && data[s.pos] == '\n' {
			s.pos, marks = s.pos+1, marks[min(len(marks), 1):]
			s.indexed = max(s.indexed, s.pos)
		}
		s.marks = marks
		return append(bounds, int32(pos))
	}
}

// quoted passes over the marks of the cell whose quote opens at start.
func (s *splitter) quoted(marks []int32, start int) ([]int32, quoting) {
	data, quote, doubled, how := s.data, s.Quote, -1, simply
	for {
		for i, mark := range marks {
			pos := int(mark)
			switch {
			case data[pos] != quote || pos == doubled:
			case pos+1 == len(data) || data[pos+1] == s.Delimiter || data[pos+1] == '\n' || data[pos+1] == '\r':
				s.enclosed += i
				return marks[i+1:], how
			case data[pos+1] == quote:
				doubled, how = pos+1, knotty
			default:
				s.afterClosing(start, pos+1)
				return marks[i+1:], knotty
			}
		}
		s.enclosed += len(marks)
		if marks = s.refill(); len(marks) == 0 {
			s.fault, s.faultPos = openQuote, start
			return nil, knotty
		}
	}
}

// afterClosing judges the text after a closing quote. Files with tabs often know no quoting, and there
// a cell such as `"Weird Al" Yankovic` is taken as it stands.
func (s *splitter) afterClosing(start, pos int) {
	for pos < len(s.data) && (s.isPadding(s.data[pos]) || s.Sheet && !s.endsCell(s.data[pos])) {
		pos++
	}
	found := strayText
	switch {
	case pos == len(s.data) || s.endsCell(s.data[pos]):
		return
	case bytes.ContainsAny(s.data[start:pos], "\r\n"):
		found = strayLines
	case s.Delimiter == '\t':
		return
	}
	if found > s.fault {
		s.fault, s.faultPos = found, start
	}
}

// blank reports whether a record has nothing but delimiters and spaces.
func (s *splitter) blank(bounds []int32) bool {
	for _, c := range s.data[bounds[0]+1 : bounds[len(bounds)-1]] {
		if c != s.Delimiter && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}
