package parquetfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// pageHeader is the part of a page's header that arrow-go keeps to itself.
type pageHeader struct {
	size, storedSize int32
	checksum         int32
	hasChecksum      bool
	// entries is the number of values in a dictionary page.
	entries int32
}

// pageScanner walks the pages of one column of a row group.
type pageScanner struct {
	buffered *bufio.Reader
	thrift   *thrift.TCompactProtocol
}

func newPageScanner(pages io.Reader) pageScanner {
	buffered := bufio.NewReaderSize(pages, 512)
	return pageScanner{buffered, thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: buffered}, nil)}
}

func (s pageScanner) header(ctx context.Context) (h pageHeader, err error) {
	err = s.fields(ctx, func(id int16, kind thrift.TType) (err error) {
		switch id { // as parquet.thrift numbers them
		case 2:
			h.size, err = s.thrift.ReadI32(ctx)
		case 3:
			h.storedSize, err = s.thrift.ReadI32(ctx)
		case 4:
			h.checksum, err = s.thrift.ReadI32(ctx)
			h.hasChecksum = true
		case 7:
			err = s.fields(ctx, func(id int16, kind thrift.TType) (err error) {
				if id != 1 {
					return s.thrift.Skip(ctx, kind)
				}
				h.entries, err = s.thrift.ReadI32(ctx)
				return err
			})
		default:
			err = s.thrift.Skip(ctx, kind)
		}
		return err
	})
	if err != nil {
		return h, fmt.Errorf("a page's header is broken: %w", err)
	}
	return h, nil
}

// fields reads a Thrift struct, and has read consume each field's value.
func (s pageScanner) fields(ctx context.Context, read func(id int16, kind thrift.TType) error) error {
	if _, err := s.thrift.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := s.thrift.ReadFieldBegin(ctx)
		if err != nil {
			return err
		}
		if kind == thrift.STOP {
			return s.thrift.ReadStructEnd(ctx)
		}
		if err := read(id, kind); err != nil {
			return err
		}
	}
}

// verify compares each page with its checksum, up to the end of the section that is scanned.
func (s pageScanner) verify(ctx context.Context) error {
	scratch := recycler.Allocate(64 << 10)
	defer recycler.Free(scratch)
	for page := 1; ; page++ {
		if _, err := s.buffered.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		h, err := s.header(ctx)
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		if _, err := io.CopyBuffer(sum, io.LimitReader(s.buffered, int64(h.storedSize)), scratch); err != nil {
			return err
		}
		if h.hasChecksum && sum.Sum32() != uint32(h.checksum) {
			return fmt.Errorf("page %d does not match its checksum", page)
		}
	}
}
