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
	return pos < 0 || data[pos] == d.Delimiter || data[pos] == '\n' || data[pos] == '\r'
}

func (d Dialect) isPadding(c byte) bool { return (c == ' ' || c == '\t') && c != d.Delimiter }

// Cut implements [chunk.Syntax]. It reads only the end of data, as far back as it takes to know
// what is quoted there.
func (d Dialect) Cut(data []byte) int {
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
		last := lastQuote(data[:end])
		if last < 0 {
			return 0
		}
		for end = last; end > 0 && data[end-1] == '"'; {
			end--
		}
		if (last-end)%2 == 0 && last+1 < limit && !d.opens(data, end) {
			return last + 1
		}
	}
}

// lastQuote is bytes.LastIndexByte, but as quick as bytes.IndexByte where there are no quotes.
func lastQuote(data []byte) int {
	for end, size := len(data), 64; end > 0; end, size = end-size, min(2*size, 16<<10) {
		start := max(end-size, 0)
		if bytes.IndexByte(data[start:end], '"') >= 0 {
			return start + bytes.LastIndexByte(data[start:end], '"')
		}
	}
	return -1
}

// lastEnd returns the end of the last record, reading on from a position outside quotes.
func (d Dialect) lastEnd(data []byte, pos int) (end int) {
	for {
		stop := len(data)
		if i := bytes.IndexByte(data[pos:], '"'); i >= 0 {
			stop = pos + i
		}
		if i := bytes.LastIndexAny(data[pos:stop], "\r\n"); i >= 0 {
			end = pos + i + 1
		}
		if stop == len(data) {
			return end
		}
		if pos = stop + 1; d.opens(data, stop) {
			if pos = afterQuotes(data, pos); pos < 0 {
				return end
			}
		}
	}
}

// afterQuotes returns the position after the quote that closes the text at pos, or -1.
func afterQuotes(data []byte, pos int) int {
	for {
		i := bytes.IndexByte(data[pos:], '"')
		if i < 0 {
			return -1
		}
		if pos += i + 1; pos == len(data) || data[pos] != '"' {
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
	case len(raw) == 0:
		return nil, cell.Text
	case raw[0] != '"' && d.Sheet:
		return raw, cell.Numeral
	case raw[0] != '"':
		return raw, cell.Text
	}
	text := (*scratch)[:0]
	for rest := raw[1:]; ; {
		i := bytes.IndexByte(rest, '"')
		switch {
		case i < 0:
			return raw, cell.Text
		case i+1 < len(rest) && rest[i+1] == '"':
			text, rest = append(text, rest[:i+1]...), rest[i+2:]
			continue
		case i+1 < len(rest) && len(bytes.TrimLeft(rest[i+1:], " \t")) > 0:
			return raw, cell.Text
		case len(text) == 0:
			return rest[:i], cell.Text
		}
		*scratch = append(text, rest[:i]...)
		return *scratch, cell.Text
	}
}
