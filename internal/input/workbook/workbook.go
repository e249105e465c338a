// Package workbook turns a sheet of an Excel workbook into delimited text, which is then read like
// any other.
//
// Rows end with CR, so that line breaks in cells do not count as rows. Numbers are bare, with the
// digits that are stored and not those that are shown. Codes with leading zeros are text. All else is
// quoted, and dates are ISO 8601. A mark follows a cell that is formatted as text, or holds an error.
package workbook

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/storage"
)

// Delimiter stands between the cells.
const Delimiter = ','

// Sheet is the text of a sheet.
type Sheet struct {
	// Title is the name of the sheet.
	Title string
	// Currencies, set before the first Read, marks each number with the currency that its format shows.
	Currencies bool

	name string
	parts
	strings sharedStrings
	rows    *rowReader
	// row is the number of the last row in text.
	row     int
	styles  []style
	is1904  bool
	closers []io.Closer
	text    bytes.Buffer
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
	s.archive, err = zip.NewReader(object, object.Info().Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written under its names
		return nil, err
	}
	book, err := s.outline()
	if err != nil {
		return nil, err
	}
	if err = s.readStrings(); err != nil {
		return nil, err
	}
	if s.styles, err = s.readStyles(); err != nil {
		return nil, err
	}
	chosen, err := s.choose(book.Sheets, sheet, notice)
	if err != nil {
		return nil, err
	}
	s.Title, s.is1904 = chosen.Name, book.Properties.Date1904 == "1" || book.Properties.Date1904 == "true"
	s.rows, err = s.openSheet(chosen)
	return s, err
}

func (s *Sheet) openSheet(sheet sheetEntry) (*rowReader, error) {
	part := s.related(func(r relation) bool { return r.ID == sheet.Relation })
	if part == nil {
		return nil, errNoPart
	}
	content, err := part.Open()
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, content)
	return &rowReader{decoder: newBoundedDecoder(content)}, nil
}

// refusal makes a validation error of a reader's error, or of a panic over a broken file.
func (s *Sheet) refusal(err error, panicked any) error {
	if panicked != nil {
		err = fmt.Errorf("%v", panicked)
	}
	if errors.Is(err, errTooLong) {
		return s.tooLong()
	}
	if err == nil || errors.Is(err, ErrOtherZip) || errs.Typed(err).Hint != "" {
		return err
	}
	return errs.Hint(errs.Validation("%s: cannot read it as a workbook: %v", s.name, err),
		"It may be cut off or damaged. Open it in a spreadsheet program, and save it again as .xlsx.")
}

func (s *Sheet) choose(sheets []sheetEntry, wanted string, notice func(string)) (sheetEntry, error) {
	if len(sheets) == 0 {
		return sheetEntry{}, errors.New("it has no sheets")
	}
	var names []string
	for _, sheet := range sheets {
		if wanted != "" && strings.EqualFold(sheet.Name, wanted) {
			return sheet, nil
		}
		names = append(names, sheet.Name)
	}
	if wanted != "" {
		return sheetEntry{}, errs.Hint(errs.Validation("%s: there is no sheet %s", s.name, errs.Quote(wanted)), "The sheets are %q.", names)
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	chosen, err := s.firstTable(sheets)
	if err != nil {
		return sheetEntry{}, err
	}
	notice(fmt.Sprintf("%s: read the sheet %q of %q; Options.Sheet names another", s.name, chosen.Name, names))
	return chosen, nil
}

// firstTable returns the first visible sheet that has cells. It refuses one that looks like the cover of a later one.
func (s *Sheet) firstTable(sheets []sheetEntry) (sheetEntry, error) {
	first, size := sheets[0], extent{}
	for _, sheet := range sheets {
		next := s.extentOf(sheet)
		switch {
		case size.rows == 0 && next.rows > 0:
			first, size = sheet, next
		case next.rows > 1 && next.columns > size.columns && (size.columns == 1 || next.rows > size.rows):
			return first, errs.Hint(errs.Validation("%s: its first sheet, %q, may be a cover, and %q has a larger table", s.name, first.Name, sheet.Name),
				"Name the one to load with Options.Sheet.")
		}
		if size.columns > coverColumns || size.rows == coverRows {
			break
		}
	}
	return first, nil
}

// A cover has no more columns than a label and a value, and fewer rows than this.
const coverColumns, coverRows = 2, 30

// extent counts a sheet's rows that have cells, up to coverRows, and the cells of the fullest.
type extent struct{ rows, columns int }

func (s *Sheet) extentOf(sheet sheetEntry) (size extent) {
	if sheet.State != "" && sheet.State != "visible" {
		return size
	}
	reader, err := s.openSheet(sheet)
	for err == nil && size.rows < coverRows {
		if err = reader.next(); err != nil {
			break
		}
		if filled := len(slices.DeleteFunc(reader.cells, func(c cell) bool { return c.value == "" && !c.formula })); filled > 0 {
			size = extent{size.rows + 1, max(size.columns, filled)}
		}
	}
	if reader != nil && err != nil && !errors.Is(err, io.EOF) {
		size.rows = coverRows // a broken sheet is chosen, and then refused
	}
	return size
}

// Read implements [io.Reader].
func (s *Sheet) Read(p []byte) (n int, err error) {
	defer func() {
		if err = s.refusal(err, recover()); err == nil {
			n, err = s.text.Read(p)
		}
		if s.text.Cap() > mostInMemory && s.text.Len() == 0 {
			s.text = bytes.Buffer{}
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

func (s *Sheet) writeRow() error {
	s.text.WriteString(strings.Repeat("\r", s.rows.number-s.row-1))
	s.row = s.rows.number
	column, start := 0, s.text.Len()
	for i, c := range s.rows.cells {
		if c.formula && c.value == "" && (c.letter != "str" || !c.stored) {
			return errs.Hint(errs.Validation("%s:%d: the formula in column %d has no saved result", s.name, s.row, i+1),
				"Open the workbook in a spreadsheet program and save it, which stores the results.")
		}
		text, err := s.spell(i, c)
		if err != nil {
			return err
		}
		if text == "" {
			continue
		}
		if s.text.Len()-start+len(text) > rows.MaxRowBytes { // cells may share one long string
			return errTooLong
		}
		for ; column < i; column++ {
			s.text.WriteByte(Delimiter)
		}
		s.text.WriteString(text)
	}
	clear(s.rows.cells) // a long text is not held twice
	return s.text.WriteByte('\r')
}

// Close frees the temporary file of a workbook with much text.
func (s *Sheet) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}
