package workbook

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lakeqlgo/lakeql-go/internal/input/delimited"
)

// The serial numbers of the first and the last day that a date can be, and of a day that never was.
const (
	firstDay = -693_593
	lastDay  = 2_958_465
	leapDay  = 60
)

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// fault spells a cell that makes its row bad.
func (s *Sheet) fault(column int, value, what string) string {
	name, _ := excelize.CoordinatesToCellName(column+1, s.row) // both are within a sheet's limits
	return quote(value) + delimited.FaultMark + "cell " + name + " " + what
}

// spell returns a cell as the text has it, or "" if it is empty.
func (s *Sheet) spell(column int, c cell) (string, error) {
	var format style
	if uint(c.style) < uint(len(s.styles)) {
		format = s.styles[c.style]
	}
	text := c.value
	switch {
	case text == "":
	case c.letter == "e":
		return s.fault(column, text, "holds the error "+strings.Trim(strings.Map(errorRune, text), " ")), nil
	case c.letter == "s":
		shared, found, err := s.strings.at(text)
		if !found || err != nil {
			return s.fault(column, "#MISSING!", "refers to a shared string that is missing"), err
		}
		text = shared
	case c.letter == "str":
		text = unescape(text)
	case c.letter == "b":
		text = strconv.FormatBool(text != "0" && !strings.EqualFold(text, "false"))
	case c.letter == "" || c.letter == "n":
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !strings.ContainsAny(text, "xX_") {
			return s.spellNumber(column, strings.TrimSpace(text), number, format), nil
		}
	}
	switch {
	case text == "":
		return "", nil
	case format.text:
		return quote(text) + delimited.TextMark, nil
	}
	return quote(text), nil
}

// errorRune keeps the characters that errors such as #DIV/0! are made of.
func errorRune(r rune) rune {
	if r < '#' && r != '!' || r == Delimiter {
		return ' '
	}
	return r
}

func (s *Sheet) spellNumber(column int, text string, number float64, format style) string {
	if format.date || format.clock {
		return s.spellMoment(column, text, number, format)
	}
	switch {
	case !strings.ContainsAny(text, ".eE"):
	case math.Abs(number) < 1e18:
		text = strconv.FormatFloat(number, 'f', -1, 64) // Excel stores 0.29 as 0.28999999999999998
	default:
		text = strconv.FormatFloat(number, 'e', -1, 64)
	}
	if code, ok := format.code(text); ok {
		return quote(code)
	}
	if format.text {
		return quote(text) + delimited.TextMark
	}
	if s.Currencies && format.currency != "" {
		return text + delimited.CurrencyMark + format.currency
	}
	return text
}

// spellMoment spells a number of days since the workbook's epoch. It has the parts that the format
// shows, and any other that would be lost.
func (s *Sheet) spellMoment(column int, text string, serial float64, format style) string {
	days := math.Floor(serial)
	switch {
	case !(days >= firstDay && days <= lastDay), days < 0 && !format.date:
		return s.fault(column, text, fmt.Sprintf("holds %s where its format needs a date or a time", text))
	case days == leapDay && !s.is1904:
		return s.fault(column, text, "holds 29 February 1900: a day that only spreadsheets have")
	}
	clock := time.Duration((serial - days) * float64(24*time.Hour))
	// Programs store as few as 15 digits, which are some microseconds off the millisecond they mean.
	if near := clock.Round(time.Millisecond); (clock - near).Abs() < 10*time.Microsecond {
		clock = near
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case s.is1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days > 0 && days < leapDay:
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := epoch.AddDate(0, 0, int(days)).Add(clock.Round(time.Microsecond))
	switch {
	case days == 0 && !format.date:
		return quote(moment.Format("15:04:05.999999"))
	case clock == 0 && !format.clock:
		return quote(moment.Format(time.DateOnly))
	}
	return quote(moment.Format("2006-01-02 15:04:05.999999"))
}
