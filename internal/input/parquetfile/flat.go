package parquetfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

var errOtherEncoding = errors.New("the page has another encoding")

// flatCursor decodes the pages that most files consist of: plain or dictionary values of a column
// outside any list. It writes straight into the buffer, where the library takes two steps. At the
// first page of any other kind it hands the column over to the library.
type flatCursor struct {
	pages    file.PageReader
	optional bool
	values   pageValues
	// general opens the library's cursor, which is then in other.
	general func() (cursor, error)
	other   cursor
	rows    int

	// left counts the current page's rows that have not been read. Their values are in plain, or else
	// behind indices.
	left          int
	defs, indices hybrid
	indexed       bool
	plain         []byte
	stage         [stageSize]uint32
}

var allDefined = slices.Repeat([]int16{1}, stageSize)

func (c *flatCursor) read(to *buffer, n int) error {
	for n > 0 && c.other == nil {
		if c.left == 0 {
			err := c.nextPage()
			if errors.Is(err, errOtherEncoding) {
				err = c.handOver()
			}
			if err != nil {
				return err
			}
			continue
		}
		rows := min(n, c.left, stageSize)
		if err := c.decode(to, rows); err != nil {
			return err
		}
		n, c.left, c.rows = n-rows, c.left-rows, c.rows+rows
	}
	if n > 0 {
		return c.other.read(to, n)
	}
	return nil
}

func (c *flatCursor) handOver() (err error) {
	if c.other, err = c.general(); err != nil {
		return err
	}
	var passed buffer
	for left := c.rows; left > 0 && err == nil; left -= stageSize {
		passed.reset()
		err = c.other.read(&passed, min(left, stageSize))
	}
	return err
}

func (c *flatCursor) nextPage() error {
	if !c.pages.Next() {
		return cmp.Or(c.pages.Err(), errShort)
	}
	page := c.pages.Page()
	data, start, end := page.Data(), int64(0), int64(0) // where the definition levels are
	switch page := page.(type) {
	case *file.DictionaryPage:
		return c.values.setDictionary(data, int(page.NumValues()))
	case *file.DataPageV1:
		if c.optional {
			if page.DefinitionLevelEncoding() != parquet.Encodings.RLE || len(data) < 4 {
				return errOtherEncoding
			}
			start, end = 4, 4+int64(binary.LittleEndian.Uint32(data))
		}
	case *file.DataPageV2:
		start = int64(page.RepetitionLevelByteLen())
		end = start + int64(page.DefinitionLevelByteLen())
	}
	if end > int64(len(data)) {
		return errCutPage
	}
	c.defs, c.plain = hybrid{data: data[start:end], width: 1}, data[end:]
	_, bits := c.values.(*booleans)
	switch encoding := parquet.Encoding(page.Encoding()); {
	case bits && encoding == parquet.Encodings.Plain:
		c.indexed, c.indices = true, hybrid{packed: c.plain, left: 8 * len(c.plain), width: 1}
	case bits:
		return errOtherEncoding
	case encoding == parquet.Encodings.Plain:
		c.indexed = false
	case encoding == parquet.Encodings.PlainDict, encoding == parquet.Encodings.RLEDict:
		if c.indexed, c.indices = true, (hybrid{}); len(c.plain) > 0 && c.plain[0] <= 32 {
			c.indices = hybrid{data: c.plain[1:], width: uint(c.plain[0])}
		}
	default:
		return errOtherEncoding
	}
	c.left = int(page.NumValues())
	return nil
}

func (c *flatCursor) decode(to *buffer, rows int) (err error) {
	count := rows
	if c.optional {
		if count, err = c.decodeLevels(to, rows); err != nil {
			return err
		}
	}
	to.levels, to.values = to.levels+rows, to.values+count
	if !c.indexed {
		c.plain, err = c.values.addPlain(to, c.plain, count)
		return err
	}
	if err := c.indices.read(c.stage[:count]); err != nil {
		return err
	}
	return c.values.addIndexed(to, c.stage[:count])
}

// decodeLevels adds the levels of so many rows, and returns how many of those have a value.
func (c *flatCursor) decodeLevels(to *buffer, rows int) (count int, err error) {
	to.defs = append(to.defs, allDefined[:rows]...)
	if c.defs.skipRepeats(1, rows) {
		return rows, nil
	}
	if err := c.defs.read(c.stage[:rows]); err != nil {
		return 0, err
	}
	defs, seen := to.defs[len(to.defs)-rows:], uint32(0)
	for i, def := range c.stage[:rows] {
		defs[i], count, seen = int16(def), count+int(def), seen|def
	}
	if seen > 1 {
		return 0, errLevels
	}
	return count, nil
}

func (c *flatCursor) close() error {
	switch {
	case c.other != nil:
		return errors.Join(c.other.close(), c.pages.Close())
	case c.left > 0 || c.pages.Next():
		return errors.Join(errLong, c.pages.Close())
	}
	return c.pages.Close()
}
