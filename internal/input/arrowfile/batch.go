package arrowfile

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/lakeqlgo/lakeql-go/internal/input/records"
)

// batch is a record batch as it is stored. Its methods panic where it is damaged.
type batch struct {
	header table
	body   *io.SectionReader
}

const (
	// A node is an array's length and count of nulls, and a buffer an offset and a length.
	nodeSize, bufferSize = 16, 16
	// asItIs stands in place of the length that a compressed buffer starts with, if it is not compressed after all.
	asItIs = -1
)

func (b batch) rows() int64      { return int64(b.header.scalar(0, 8)) }
func (b batch) compressed() bool { return b.header.slot(3) != 0 }

// buffers yields each buffer's stored bytes, and its length once it is decompressed, or asItIs.
func (b batch) buffers(yield func(*io.SectionReader, int64) bool) {
	for buffer := range slices.Chunk(b.header.vector(2, bufferSize), bufferSize) {
		offset, size, length := int64(little.Uint64(buffer)), int64(little.Uint64(buffer[8:])), int64(asItIs)
		if size < 0 || size > 0 && (offset < 0 || size > b.body.Size()-offset) {
			panic(errMetadata)
		}
		if b.compressed() && size > 0 {
			prefix, err := bytesAt(b.body, offset, 8)
			if err != nil || size < 8 {
				panic(errMetadata)
			}
			offset, size, length = offset+8, size-8, int64(little.Uint64(prefix))
		}
		if length < asItIs || length > 1<<50 {
			panic(errMetadata)
		}
		if !yield(io.NewSectionReader(b.body, offset, size), length) {
			return
		}
	}
}

// size returns the bytes that decoding the batch whole would take.
func (b batch) size() int64 {
	size := b.body.Size()
	for _, length := range b.buffers {
		size = min(size+max(length, 0), 1<<51)
	}
	return size
}

// unpack returns the buffers. Those that are compressed it decompresses into spill.
func (b batch) unpack(spill *records.Spill) (buffers []*io.SectionReader, err error) {
	const zstdCodec, mostWindow = 1, 128 << 20
	zstdReader, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(mostWindow))
	if err != nil {
		return nil, err
	}
	defer zstdReader.Close()
	lz4Reader, source, scratch := lz4.NewReader(nil), bufio.NewReaderSize(nil, 64<<10), make([]byte, 256<<10)
	for stored, length := range b.buffers {
		if length == asItIs {
			buffers = append(buffers, stored)
			continue
		}
		source.Reset(stored)
		var plain io.Reader = lz4Reader
		if b.header.table(3).scalar(0, 1) == zstdCodec {
			plain, err = zstdReader, zstdReader.Reset(source)
		} else {
			lz4Reader.Reset(source)
		}
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, io.NewSectionReader(spill, spill.Size(), length))
		written, err := io.CopyBuffer(spill, io.LimitReader(plain, length+1), scratch)
		if err != nil {
			return nil, err
		}
		if written != length {
			return nil, errors.New("a buffer is not as long as it claims")
		}
	}
	return buffers, nil
}
