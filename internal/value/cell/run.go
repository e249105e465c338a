package cell

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// Span is where a row's text lies.
type Span struct{ Row, Start, End int32 }

// SetRun sets many rows, as far as their text is in the plainest spelling of the type, in one tight
// loop. It returns the spans that are left for [Column.Set], in the memory of those given.
func (c *Column) SetRun(data []byte, spans []Span) (left []Span) {
	if c.careful || len(spans) == 0 {
		return spans
	}
	if last := int(spans[len(spans)-1].Row); last >= c.capacity {
		c.grow(last + 1)
	}
	switch c.kind {
	case kindString:
		c.runStrings(data, spans)
		return nil
	case kindLong:
		return c.runLongs(data, spans)
	case kindDouble:
		return c.runDoubles(data, spans)
	case kindDate:
		return c.runDates(data, spans)
	case kindTimestamp, kindTimestamptz:
		return c.runTimestamps(data, spans)
	case kindBoolean:
		return c.runBooleans(data, spans)
	}
	return spans
}

// short is the length up to which a string is copied as one block, whatever follows it.
const short = 48

func (c *Column) runStrings(data []byte, spans []Span) {
	size := short
	for _, s := range spans {
		size += int(s.End - s.Start)
	}
	end := len(c.values)
	values := slices.Grow(c.values, size)[:end+size]
	next := len(c.offsets)
	offsets := slices.Grow(c.offsets, int(spans[len(spans)-1].Row)+2-next)[:spans[len(spans)-1].Row+2]
	valid := c.valid
	for _, s := range spans {
		for ; next <= int(s.Row); next++ {
			offsets[next] = int32(end)
		}
		end += copyText(values[end:], data[s.Start:], int(s.End-s.Start))
		offsets[next] = int32(end)
		next++
		setBit(valid, int(s.Row))
	}
	c.values, c.offsets = values[:end], offsets
}

// copyText copies size bytes, and may overwrite up to short bytes.
func copyText(to, from []byte, size int) int {
	if size <= short && len(from) >= short {
		block := [short]byte(from)
		*(*[short]byte)(to) = block
		return size
	}
	return copy(to, from[:size])
}

func setBit(bits []byte, i int) { bits[uint(i)/8] |= 1 << (uint(i) % 8) }

// The loops below differ only in their parser. One generic loop would call it through a pointer.

func (c *Column) runLongs(data []byte, spans []Span) []Span {
	left, valid, values := spans[:0], c.valid, valuesOf[int64](c)
	for _, s := range spans {
		var value int64
		var ok bool
		if int(s.Start)+8 <= len(data) {
			value, ok = literal.ShortLong((*[8]byte)(data[s.Start:]), uint(s.End-s.Start))
		}
		if !ok {
			if value, ok = literal.QuickLong(data[s.Start:s.End]); !ok {
				left = append(left, s)
				continue
			}
		}
		values[s.Row] = value
		setBit(valid, int(s.Row))
	}
	return left
}

func (c *Column) runDoubles(data []byte, spans []Span) []Span {
	left, valid, values := spans[:0], c.valid, valuesOf[float64](c)
	for _, s := range spans {
		var ok bool
		if values[s.Row], ok = literal.QuickDouble(data[s.Start:s.End], c.mark); ok {
			setBit(valid, int(s.Row))
		} else {
			left = append(left, s)
		}
	}
	return left
}

func (c *Column) runDates(data []byte, spans []Span) []Span {
	left, valid, values := spans[:0], c.valid, valuesOf[int32](c)
	for _, s := range spans {
		var ok bool
		if values[s.Row], ok = literal.QuickDate(data[s.Start:s.End]); ok {
			setBit(valid, int(s.Row))
		} else {
			left = append(left, s)
		}
	}
	return left
}

func (c *Column) runTimestamps(data []byte, spans []Span) []Span {
	left, valid, values := spans[:0], c.valid, valuesOf[int64](c)
	for _, s := range spans {
		value, zoned, ok := literal.QuickTimestamp(data[s.Start:s.End])
		if values[s.Row] = value; ok && zoned == (c.kind == kindTimestamptz) {
			setBit(valid, int(s.Row))
		} else {
			left = append(left, s)
		}
	}
	return left
}

func (c *Column) runBooleans(data []byte, spans []Span) []Span {
	left, valid, values := spans[:0], c.valid, valuesOf[bool](c)
	for _, s := range spans {
		value, size := literal.LeadingBoolean(data[s.Start:])
		if values[s.Row] = value; size > 0 && size == int(s.End-s.Start) {
			setBit(valid, int(s.Row))
		} else {
			left = append(left, s)
		}
	}
	return left
}
