package workbook

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/lakeqlgo/lakeql-go/internal/base/spill"
)

// mostInMemory is the size of the largest part of shared strings that does not go to a temporary file.
const mostInMemory = 16 << 20

// sharedStrings holds the texts that cells refer to by number.
type sharedStrings struct {
	texts io.ReaderAt
	// bounds has the start of each text, and the end of the last.
	bounds []int64
}

// readStrings reads the shared strings, if the workbook has any.
func (s *Sheet) readStrings() error {
	file := s.ofType("sharedStrings", "xl/sharedStrings.xml")
	if file == nil {
		return nil
	}
	part, err := file.Open()
	if err != nil {
		return err
	}
	s.closers = append(s.closers, part)
	if file.UncompressedSize64 <= mostInMemory {
		var texts bytes.Buffer
		err = s.strings.copy(&texts, part)
		s.strings.texts = bytes.NewReader(texts.Bytes())
		return err
	}
	copied, err := spill.Create()
	if err != nil {
		return err
	}
	s.closers, s.strings.texts = append(s.closers, copied), copied
	return s.strings.copy(copied, part)
}

func (s *sharedStrings) copy(to io.Writer, part io.Reader) error {
	w, decoder := bufio.NewWriter(to), newBoundedDecoder(part)
	s.bounds = []int64{0}
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return w.Flush()
		}
		if err != nil {
			return err
		}
		if element, ok := token.(xml.StartElement); !ok || element.Name.Local != "si" {
			continue
		}
		text, err := readRichText(decoder, "si")
		if err != nil {
			return err
		}
		decoder.renew()
		_, _ = w.WriteString(text) // Flush tells
		s.bounds = append(s.bounds, s.bounds[len(s.bounds)-1]+int64(len(text)))
	}
}

func (s *sharedStrings) at(number string) (_ string, found bool, err error) {
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= len(s.bounds)-1 {
		return "", false, nil
	}
	text := make([]byte, s.bounds[i+1]-s.bounds[i])
	_, err = io.ReadFull(io.NewSectionReader(s.texts, s.bounds[i], int64(len(text))), text)
	return string(text), true, err
}

// readRichText joins the runs of a text up to the end of its element, without their phonetic guides.
func readRichText(decoder *boundedDecoder, element string) (string, error) {
	runs, phonetic := make([]string, 0, 1), false
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return "", cutOff(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			phonetic = phonetic || token.Name.Local == "rPh"
			if token.Name.Local != "t" || phonetic {
				continue
			}
			run, err := readText(decoder)
			if err != nil {
				return "", err
			}
			runs = append(runs, run)
		case xml.EndElement:
			phonetic = phonetic && token.Name.Local != "rPh"
			if token.Name.Local == element {
				return unescape(strings.Join(runs, "")), nil
			}
		}
	}
}

// readText returns the text of an element that has no others in it.
func readText(decoder *boundedDecoder) (string, error) {
	for pieces := make([]string, 0, 1); ; {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case nil:
			return "", cutOff(err)
		case xml.CharData:
			pieces = append(pieces, string(token))
		case xml.EndElement:
			return strings.Join(pieces, ""), nil
		}
	}
}

// cutOff is the error for a read in the middle of an element.
func cutOff(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("its XML is cut off")
	}
	return err
}

// escapes are UTF-16 code units that XML cannot hold, such as _x000D_ for a carriage return.
var escapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
