// Package delimited reads CSV and its kin.
//
// A quote opens a quoted cell only at the cell's start, and is text anywhere else. Outside quotes,
// LF, CR and CRLF each end a record.
package delimited

import (
	"bytes"

	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
)

// Dialect is how a file writes its cells.
type Dialect struct {
	Delimiter byte
	// Quote is 0 if no cell is quoted.
	Quote byte
	// Escape means that a backslash takes the meaning from the byte after it.
	Escape bool
	// Padded means that spaces around cells are layout, and may stand before an opening quote.
	Padded bool
	// Sheet means the text of a workbook's sheet, in which only numbers are not quoted.
	Sheet bool
}

// opens reports whether the quote at pos, outside quotes, starts a cell.
func (d Dialect) opens(data []byte, pos int) bool {
	for pos--; pos >= 0 && d.Padded && d.isPadding(data[pos]); {
		pos--
	}
	return pos < 0 || d.endsCell(data[pos]) && (!d.Escape || !isEscaped(data, pos))
}

func (d Dialect) endsCell(c byte) bool { return c == d.Delimiter || c == '\n' || c == '\r' }

// quotes counts those in text that are not escaped.
func (d Dialect) quotes(text []byte) (count int) {
	for i, c := range text {
		if c == d.Quote && c != 0 && (!d.Escape || !isEscaped(text, i)) {
			count++
		}
	}
	return count
}

func (d Dialect) isPadding(c byte) bool { return (c == ' ' || c == '\t') && c != d.Delimiter }

// Cut returns the end of the last whole record in data, or 0. It reads only the end of data, as far
// back as it takes to know what is quoted there.
func (d Dialect) Cut(data []byte) int {
	if d.Quote == 0 {
		return d.afterLastLine(data)
	}
	if d.Escape {
		return d.cutForward(data)
	}
	for limit := len(data); ; {
		from := d.outside(data, limit)
		if end := d.lastEnd(data[:limit], from); end > 0 || from == 0 {
			return end
		}
		// The record may have any number of quoted cells, so go on from the line end before them.
		if limit = bytes.LastIndexAny(data[:from], "\r\n") + 1; limit == 0 {
			return 0
		}
	}
}

// outside returns a late position before limit that is surely not in quotes. One is after an odd run
// of quotes in the middle of a cell: that closes the cell if it was quoted, and is text if not.
func (d Dialect) outside(data []byte, limit int) int {
	for end := limit; ; {
		last := lastIndex(data[:end], d.Quote)
		if last < 0 {
			return 0
		}
		for end = last; end > 0 && data[end-1] == d.Quote; {
			end--
		}
		if (last-end)%2 == 0 && last+1 < limit && !d.opens(data, end) {
			return last + 1
		}
	}
}

// lastIndex is bytes.LastIndexByte, but as quick as bytes.IndexByte where there are no quotes.
func lastIndex(data []byte, quote byte) int {
	for end, size := len(data), 64; end > 0; end, size = end-size, min(2*size, 16<<10) {
		start := max(end-size, 0)
		if bytes.IndexByte(data[start:end], quote) >= 0 {
			return start + bytes.LastIndexByte(data[start:end], quote)
		}
	}
	return -1
}

// lastEnd returns the end of the last record, reading on from a position outside quotes.
func (d Dialect) lastEnd(data []byte, pos int) (end int) {
	for {
		stop := len(data)
		if i := bytes.IndexByte(data[pos:], d.Quote); i >= 0 {
			stop = pos + i
		}
		if i := bytes.LastIndexAny(data[pos:stop], "\r\n"); i >= 0 {
			end = pos + i + 1
		}
		if stop == len(data) {
			return end
		}
		if pos = stop + 1; d.opens(data, stop) {
			if pos = d.afterQuotes(data, pos); pos < 0 {
				return end
			}
		}
	}
}

// afterQuotes returns the position after the quote that closes the text at pos, or -1.
func (d Dialect) afterQuotes(data []byte, pos int) int {
	for {
		i := bytes.IndexByte(data[pos:], d.Quote)
		if i < 0 {
			return -1
		}
		if pos += i + 1; pos == len(data) || data[pos] != d.Quote {
			return pos
		}
		pos++
	}
}

// value returns a cell's text, which may lie in scratch, and its form. A nil text is null.
func (d Dialect) value(raw []byte, scratch *[]byte) ([]byte, cell.Form) {
	if d.Padded {
		raw = bytes.Trim(raw, " \t")
	}
	switch {
	case d.Escape:
		return d.unescape(raw, scratch), cell.Text
	case len(raw) == 0:
		return nil, cell.Text
	case d.Sheet:
		return d.sheetValue(raw, scratch)
	}
	return d.unquote(raw, scratch), cell.Text
}

// unquote returns raw itself unless it is one quoted text.
func (d Dialect) unquote(raw []byte, scratch *[]byte) []byte {
	if raw[0] != d.Quote || d.Quote == 0 {
		return raw
	}
	text := (*scratch)[:0]
	for rest := raw[1:]; ; {
		i := bytes.IndexByte(rest, d.Quote)
		switch {
		case i < 0:
			return raw
		case i+1 < len(rest) && rest[i+1] == d.Quote:
			text, rest = append(text, rest[:i+1]...), rest[i+2:]
			continue
		case i+1 < len(rest) && len(bytes.TrimLeft(rest[i+1:], " \t")) > 0:
			return raw
		case len(text) == 0:
			return rest[:i]
		}
		*scratch = append(text, rest[:i]...)
		return *scratch
	}
}
