// Package display writes results for people and for programs.
package display

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

// Escape spells out the characters that a terminal would obey instead of show, as JSON does.
func Escape(text string) string { return strings.ReplaceAll(EscapeLines(text), "\n", `\n`) }

// EscapeLines is [Escape] for text whose line breaks are meant.
func EscapeLines(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case isControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Count returns "1 row" or "1,250 rows".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// Bytes returns a size such as "1.2 MiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Table writes rows of cells in aligned columns, escaped.
func Table(w io.Writer, rows ...[]string) error {
	return newGrid(rows).write(w, rows...)
}

// grid is the width of each column.
type grid []int

// widest keeps one long value from padding every other row.
const widest = 60

func newGrid(rows [][]string) grid {
	var widths grid
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(widest, uniseg.StringWidth(Escape(cell))))
		}
	}
	return widths
}

// write never cuts a cell: one that is too wide pushes the rest of its row to the right.
func (g grid) write(w io.Writer, rows ...[]string) error {
	for _, row := range rows {
		var line strings.Builder
		padding := 0
		for i, cell := range row {
			if cell = Escape(cell); cell != "" {
				line.WriteString(strings.Repeat(" ", padding) + cell)
				padding = 0
			}
			padding += max(0, g[i]-uniseg.StringWidth(cell)) + 2
		}
		if _, err := fmt.Fprintln(w, line.String()); err != nil {
			return err
		}
	}
	return nil
}
