package workbook

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
)

var errTooLong = fmt.Errorf("longer than the limit of %d MiB", rows.MaxRowBytes>>20)

// boundedDecoder reads a part's XML, and fails with errTooLong where one row or text is past the limit.
// The decoder would otherwise gather a text of any length.
type boundedDecoder struct {
	*xml.Decoder
	part io.Reader
	left int
	// ahead has been read from part, and not yet by the decoder.
	ahead net.Buffers
	block [32 << 10]byte
}

func newBoundedDecoder(part io.Reader) *boundedDecoder {
	d := &boundedDecoder{part: part, left: rows.MaxRowBytes}
	d.Decoder = xml.NewDecoder(d)
	return d
}

// renew starts the count again, for the next row or text.
func (d *boundedDecoder) renew() { d.left = rows.MaxRowBytes }

// Read implements [io.Reader], for the decoder.
func (d *boundedDecoder) Read(p []byte) (n int, err error) {
	if len(d.ahead) == 0 {
		err = d.readToTag()
	}
	if d.left <= 0 {
		return 0, errTooLong
	}
	if len(d.ahead) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	n, _ = d.ahead.Read(p) // its only error is its own end
	d.left -= n
	return n, nil
}

// readToTag reads ahead to the end of a text, which is much quicker than decoding it.
func (d *boundedDecoder) readToTag() error {
	for size := 0; size <= d.left; {
		n, err := d.part.Read(d.block[:])
		if n > 0 {
			d.ahead, size = append(d.ahead, bytes.Clone(d.block[:n])), size+n
		}
		if err != nil || bytes.IndexByte(d.block[:n], '<') >= 0 {
			return err
		}
	}
	return errTooLong
}

// tooLong is the refusal for errTooLong.
func (s *Sheet) tooLong() error {
	err := errs.Validation("%s: the text of a cell is %v", s.name, errTooLong)
	if s.rows != nil {
		err = errs.Validation("%s:%d: the row is %v", s.name, max(s.rows.number, 1), errTooLong)
	}
	return errs.Hint(err, "Shorten the text, or keep it in a file of its own.")
}
