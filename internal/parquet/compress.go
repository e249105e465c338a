package parquet

import (
	"encoding/binary"

	"github.com/klauspost/compress/zstd"
)

// compressor makes each page a zstd frame. Where a large page does not shrink, it only wraps the next
// few of that leaf and encoding, which is quicker to write and to read.
type compressor struct {
	encoder *zstd.Encoder
	skips   map[pageKind]int
}

type pageKind struct {
	leaf     *Leaf
	encoding valueEncoding
}

const (
	tinyPage, largePage = 64, 4 << 10
	skippedPages        = 7
)

func (c *compressor) compress(dst, page []byte, kind pageKind) []byte {
	if len(page) < tinyPage {
		return wrap(dst, page)
	}
	if c.skips[kind] > 0 {
		c.skips[kind]--
		return wrap(dst, page)
	}
	if c.encoder == nil {
		c.skips = map[pageKind]int{}
		// NewWriter fails only on invalid options.
		c.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(pageBytes), zstd.WithAllLitEntropyCompression(true))
	}
	dst = c.encoder.EncodeAll(page, dst)
	if len(page) >= largePage && len(dst) > len(page)-len(page)/32 {
		c.skips[kind] = skippedPages
	}
	return dst
}

// wrap appends a zstd frame that holds page as it is (RFC 8878, raw blocks).
func wrap(dst, page []byte) []byte {
	const magic, hasSize, window128K, maxBlock = 0xFD2FB528, 0x80, 7 << 3, 128 << 10
	dst = append(binary.LittleEndian.AppendUint32(dst, magic), hasSize, window128K)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(page)))
	for last := 0; last == 0; {
		size := min(len(page), maxBlock)
		if size == len(page) {
			last = 1
		}
		header := size<<3 | last
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), page[:size]...)
		page = page[size:]
	}
	return dst
}
