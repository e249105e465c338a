package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// cellType is what excelize's streaming reader does not tell of a cell. Without it the number 1.234
// and the text "1.234", which may mean a thousand times as much, look the same.
type cellType struct {
	// letter is "n" or empty for a number, "b" for a boolean, and something else for text.
	letter string
	style  int
	// formula means that it has one, and stored that it has a value, even an empty one.
	formula, stored bool
}

// types reads the types of a sheet's cells, row by row, from its XML.
type types struct {
	decoder *xml.Decoder
	// row is the number of the row that cells describes.
	row   int
	cells []cellType
}

// sheetPart opens the XML of the sheet that has a relationship id.
func sheetPart(archive *zip.Reader, id string) (io.ReadCloser, error) {
	names, err := fs.Glob(archive, "*/_rels/workbook*.rels")
	if err != nil || len(names) == 0 {
		return nil, errors.New("it has no list of its parts")
	}
	text, err := fs.ReadFile(archive, names[0])
	if err != nil {
		return nil, err
	}
	var parts struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		}
	}
	if err := xml.Unmarshal(text, &parts); err != nil {
		return nil, err
	}
	for _, part := range parts.Relationship {
		if target := strings.ReplaceAll(part.Target, `\`, "/"); part.ID == id && path.IsAbs(target) {
			return archive.Open(target[1:])
		} else if part.ID == id {
			return archive.Open(path.Join(names[0], "../..", target))
		}
	}
	return nil, errors.New("the sheet is missing from it")
}

// of returns the types in a row. Rows are asked for in order.
func (t *types) of(row int) ([]cellType, error) {
	for t.row < row {
		if err := t.readRow(); err != nil {
			return nil, err
		}
	}
	if t.row > row {
		return nil, nil
	}
	return t.cells, nil
}

func (t *types) readRow() error {
	t.cells = t.cells[:0]
	for {
		token, err := t.decoder.RawToken()
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.EndElement:
			if element.Name.Local == "row" {
				return nil
			}
		case xml.StartElement:
			switch name := element.Name.Local; {
			case name == "row":
				number, _ := strconv.Atoi(attribute(element, "r")) // with none, it is the next
				t.row = max(number, t.row+1)
			case name == "c":
				t.addCell(element)
			case name == "f" && len(t.cells) > 0:
				t.cells[len(t.cells)-1].formula = true
			case name == "v" && len(t.cells) > 0:
				t.cells[len(t.cells)-1].stored = true
			}
		}
	}
}

func (t *types) addCell(element xml.StartElement) {
	if column, _, err := excelize.CellNameToCoordinates(attribute(element, "r")); err == nil && column > len(t.cells) {
		t.cells = append(t.cells, make([]cellType, column-1-len(t.cells))...)
	}
	style, _ := strconv.Atoi(attribute(element, "s")) // with none, it is the first
	t.cells = append(t.cells, cellType{letter: attribute(element, "t"), style: style})
}

func attribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

// finish reads to the end of the XML. excelize takes a fault there for the end of the rows.
func (t *types) finish() error {
	err := t.readRow()
	if err == nil {
		return errors.New("its rows are out of order")
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
