package workbook

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// cell is a cell as a sheet stores it. Without its letter the number 1.234 and the text "1.234",
// which may mean a thousand times as much, look the same.
type cell struct {
	// letter is "n" or empty for a number, "b" for a boolean, "s" for the number of a shared string, and
	// something else for text.
	letter, value string
	style         int
	// formula means that it has one, and stored that it has a value, even an empty one.
	formula, stored bool
}

// rowReader reads a sheet's XML, row by row.
type rowReader struct {
	decoder *boundedDecoder
	// number is that of the row that cells holds.
	number int
	cells  []cell
	// column is that of the last cell, from 1.
	column int
	// numbered tells that the row or one of its cells has stated its number, and before is that of the row before.
	numbered bool
	before   int
	inData   bool
}

// next reads a row, or returns io.EOF.
func (r *rowReader) next() error {
	r.cells, r.column = r.cells[:0], 0
	r.decoder.renew()
	for inRow := false; ; {
		token, err := r.decoder.RawToken()
		if err != nil && (inRow || r.inData) {
			return cutOff(err)
		}
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.EndElement:
			r.inData = r.inData && element.Name.Local != "sheetData"
			if element.Name.Local == "row" && inRow {
				return nil
			}
		case xml.StartElement:
			r.inData = r.inData || element.Name.Local == "sheetData"
			if element.Name.Local == "row" {
				inRow = true
				err = r.startRow(element)
			} else if inRow {
				err = r.read(element)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *rowReader) startRow(element xml.StartElement) error {
	number, _ := strconv.Atoi(attribute(element, "r")) // with none, it is the next
	if number > excelize.TotalRows {
		return excelize.ErrMaxRows
	}
	r.before, r.number, r.numbered = r.number, r.number+1, false
	if number == 0 {
		return nil
	}
	return r.place(number)
}

// place takes the number that a row or one of its cells states.
func (r *rowReader) place(number int) error {
	if number <= r.before || r.numbered && number != r.number {
		return fmt.Errorf("row %d is out of order", number)
	}
	r.number, r.numbered = number, true
	return nil
}

func (r *rowReader) read(element xml.StartElement) (err error) {
	if element.Name.Local == "c" {
		return r.addCell(element)
	}
	if r.column == 0 {
		return nil
	}
	switch c := &r.cells[r.column-1]; element.Name.Local {
	case "f":
		c.formula = true
	case "v":
		c.stored = true
		c.value, err = readText(r.decoder)
	case "is":
		c.stored = true
		c.value, err = readRichText(r.decoder, "is")
	}
	return err
}

func (r *rowReader) addCell(element xml.StartElement) (err error) {
	r.column++
	if name := attribute(element, "r"); name != "" {
		var row int
		r.column, row, err = excelize.CellNameToCoordinates(name)
		if err != nil {
			return err
		}
		if err := r.place(row); err != nil {
			return err
		}
	}
	r.cells = append(r.cells, make([]cell, max(r.column-len(r.cells), 0))...)
	if r.cells[r.column-1].value != "" {
		return errors.New("it has a cell twice")
	}
	style, _ := strconv.Atoi(attribute(element, "s")) // with none, it is the first
	r.cells[r.column-1] = cell{letter: attribute(element, "t"), style: style}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}
