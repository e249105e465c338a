// Package workbook turns a sheet of an Excel workbook into delimited text, which is then read like
// any other.
//
// Rows end with CR, so that line breaks in cells do not count as rows. Numbers are bare, with the
// digits that are stored and not those that are shown. Codes with leading zeros are text. All else is
// quoted, and dates are ISO 8601.
package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Delimiter stands between the cells.
const Delimiter = ','

// Sheet is the text of a sheet.
type Sheet struct {
	// Title is the name of the sheet.
	Title string

	name    string
	book    *excelize.File
	archive *zip.Reader
	strings sharedStrings
	rows    *rowReader
	// row is the number of the last row in text.
	row     int
	styles  []style
	is1904  bool
	closers []io.Closer
	text    bytes.Buffer
}

// style is what a cell's format says about its number.
type style struct {
	// isDate means that it shows a date or a time.
	isDate bool
	// digits is the width that it fills with zeros, as 00000 does for a postal code.
	digits int
}

// Open opens the named sheet of a workbook, or the first visible one that has cells.
// Messages call the workbook name.
func Open(object storage.Object, name, sheet string, notice func(string)) (_ *Sheet, err error) {
	s := &Sheet{name: name}
	defer func() {
		if err = s.refusal(err, recover()); err != nil {
			_ = s.Close() // the first error is the one to tell
		}
	}()
	if s.archive, err = zip.NewReader(object, object.Info().Size); err != nil {
		return nil, err
	}
	if err = s.readStrings(); err != nil {
		return nil, err
	}
	if s.book, err = openOutline(s.archive); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.book)
	if s.Title, err = s.choose(sheet, notice); err != nil {
		return nil, err
	}
	properties, err := s.book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	s.is1904 = properties.Date1904 != nil && *properties.Date1904
	s.readStyles()
	s.rows, err = s.openSheet(s.Title)
	return s, err
}

func (s *Sheet) openSheet(sheet string) (*rowReader, error) {
	index, err := s.book.GetSheetIndex(sheet)
	if err != nil {
		return nil, err
	}
	part, err := openPart(s.archive, func(r relation) bool { return r.ID == s.book.WorkBook.Sheets.Sheet[index].ID })
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, part)
	return &rowReader{decoder: xml.NewDecoder(part)}, nil
}

// refusal makes a validation error of what excelize returned, or of its panic over a broken file.
func (s *Sheet) refusal(err error, panicked any) error {
	if panicked != nil {
		err = fmt.Errorf("%v", panicked)
	}
	if err == nil || errs.Typed(err).Hint != "" {
		return err
	}
	return errs.Hint(errs.Validation("%s: cannot read it as a workbook: %v", s.name, err),
		"It may be cut off, or another kind of zip file. Save it again as .xlsx, or unpack it.")
}

func (s *Sheet) choose(wanted string, notice func(string)) (string, error) {
	sheets := s.book.GetSheetList()
	if len(sheets) == 0 {
		return "", errors.New("it has no sheets")
	}
	if wanted != "" {
		if !slices.ContainsFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, wanted) }) {
			return "", errs.Hint(errs.Validation("%s: there is no sheet %s", s.name, errs.Quote(wanted)), "The sheets are %q.", sheets)
		}
		return wanted, nil
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	chosen := sheets[max(slices.IndexFunc(sheets, s.hasVisibleCells), 0)]
	notice(fmt.Sprintf("%s: read the sheet %q of %q; Options.Sheet names another", s.name, chosen, sheets))
	return chosen, nil
}

func (s *Sheet) hasVisibleCells(sheet string) bool {
	if visible, err := s.book.GetSheetVisible(sheet); err != nil || !visible {
		return false
	}
	rows, err := s.openSheet(sheet)
	if err != nil {
		return false
	}
	for {
		if err := rows.next(); err != nil {
			return !errors.Is(err, io.EOF) // a broken sheet is chosen, and then refused
		}
		if slices.ContainsFunc(rows.cells, func(c cell) bool { return c.value != "" || c.formula }) {
			return true
		}
	}
}

var (
	notCodes  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)
	elapsed   = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	dateCodes = regexp.MustCompile(`(?i)[ymdhs]`)
	zeros     = regexp.MustCompile(`^0+$`)
)

func (s *Sheet) readStyles() {
	if _, err := s.book.GetStyle(0); err != nil { // which also loads the styles
		return
	}
	codes := map[int]string{}
	if s.book.Styles.NumFmts != nil {
		for _, format := range s.book.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	s.styles = make([]style, len(s.book.Styles.CellXfs.Xf))
	for i, format := range s.book.Styles.CellXfs.Xf {
		if id := format.NumFmtID; id != nil {
			s.styles[i] = style{isDateFormat(*id, codes), len(zeros.FindString(codes[*id]))}
		}
	}
}

// isDateFormat knows the formats that ECMA-376 builds in, those of East Asia included. Elapsed time,
// such as [h]:mm, is no date, and stays a number of days.
func isDateFormat(id int, codes map[int]string) bool {
	if code, ok := codes[id]; ok {
		return !elapsed.MatchString(code) && dateCodes.MatchString(notCodes.ReplaceAllString(code, ""))
	}
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || id == 45 || id == 47 || 50 <= id && id <= 58
}

// Read implements [io.Reader].
func (s *Sheet) Read(p []byte) (n int, err error) {
	defer func() {
		if err = s.refusal(err, recover()); err == nil {
			n, err = s.text.Read(p)
		}
	}()
	for s.text.Len() < len(p) {
		err := s.rows.next()
		if errors.Is(err, io.EOF) {
			return 0, nil
		}
		if err != nil {
			return 0, err
		}
		if err := s.writeRow(); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (s *Sheet) writeRow() (err error) {
	s.text.WriteString(strings.Repeat("\r", s.rows.number-s.row-1))
	s.row = s.rows.number
	column := 0
	for i, c := range s.rows.cells {
		if c.formula && c.value == "" && (c.letter != "str" || !c.stored) {
			return errs.Hint(errs.Validation("%s:%d: the formula in column %d has no saved result", s.name, s.row, i+1),
				"Open the workbook in a spreadsheet program and save it, which stores the results.")
		}
		if c.letter == "s" && c.value != "" {
			c.value, err = s.strings.at(c.value)
		}
		if err != nil {
			return err
		}
		if c.value == "" {
			continue
		}
		for ; column < i; column++ {
			s.text.WriteByte(Delimiter)
		}
		s.text.WriteString(s.spell(c))
	}
	return s.text.WriteByte('\r')
}

func (s *Sheet) spell(t cell) string {
	text := t.value
	var format style
	if uint(t.style) < uint(len(s.styles)) {
		format = s.styles[t.style]
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || t.letter != "" && t.letter != "n" && t.letter != "b":
	case t.letter == "b":
		text = strconv.FormatBool(number != 0)
	case format.isDate && number >= 0 && number < 3e6:
		text = s.date(number)
	case len(text) < format.digits && !strings.ContainsAny(text, "-.eE"):
		text = strings.Repeat("0", format.digits-len(text)) + text
	case !strings.ContainsAny(text, ".eE"):
		return text
	case math.Abs(number) < 1e18:
		return strconv.FormatFloat(number, 'f', -1, 64) // Excel stores 0.29 as 0.28999999999999998
	default:
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// date spells a number of days since the workbook's epoch.
func (s *Sheet) date(serial float64) string {
	days, fraction := math.Modf(serial)
	clock := time.Duration(fraction * float64(24*time.Hour))
	// Programs store as few as 15 digits, which are some microseconds off the millisecond they mean.
	if near := clock.Round(time.Millisecond); (clock - near).Abs() < 10*time.Microsecond {
		clock = near
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case s.is1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := epoch.AddDate(0, 0, int(days)).Add(clock.Round(time.Microsecond))
	switch {
	case days == 0:
		return moment.Format("15:04:05.999999")
	case clock == 0:
		return moment.Format(time.DateOnly)
	}
	return moment.Format("2006-01-02 15:04:05.999999")
}

// Close frees the temporary file of a workbook with much text.
func (s *Sheet) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}
