package parquet

import (
	"bytes"
	"cmp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/lakeqlgo/lakeql-go/internal/datafile/parquet/zpage"
)

// Codec is a way to compress pages.
type Codec int

// These are all that every engine reads.
const (
	Zstd Codec = iota
	Snappy
	Gzip
	Uncompressed
)

// codecNumbers has Parquet's number for each.
var codecNumbers = [...]int{Zstd: 6, Snappy: 1, Gzip: 2, Uncompressed: 0}

// Compression is a codec and its level, which is 0 for the default.
type Compression struct {
	Codec Codec
	Level int
}

// compressor compresses one page at a time. Its constructors fail only on options that use rules out.
type compressor struct {
	Compression
	zstd *zpage.Compressor
	gzip *gzip.Writer
}

func (c *compressor) use(compression Compression) {
	if c.Compression != compression {
		*c = compressor{Compression: compression}
	}
	switch {
	case c.Codec == Zstd && c.zstd == nil:
		// Coding bytes by their frequency even in a page with no repeats shrinks random ids and
		// dictionary indexes. A frame needs no checksum, as its page has one.
		general, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(c.Level)), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(pageBytes))
		c.zstd = &zpage.Compressor{General: general}
	case c.Codec == Gzip && c.gzip == nil:
		c.gzip, _ = gzip.NewWriterLevel(nil, cmp.Or(min(max(c.Level, 0), gzip.BestCompression), gzip.DefaultCompression))
	}
}

// compress returns the compressed page, in the memory of the empty dst if it fits.
func (c *compressor) compress(page zpage.Page, learnt *zpage.Column, dst []byte) []byte {
	switch {
	case c.Codec == Snappy:
		return s2.EncodeSnappy(dst[:cap(dst)], page.Data)
	case c.Codec == Gzip:
		out := bytes.NewBuffer(dst) // which takes every write
		c.gzip.Reset(out)
		_, _ = c.gzip.Write(page.Data)
		_ = c.gzip.Close()
		return out.Bytes()
	case c.Codec == Uncompressed:
		return append(dst, page.Data...)
	case zstd.EncoderLevelFromZstd(c.Level) > zstd.SpeedFastest:
		return c.zstd.General.EncodeAll(page.Data, dst)
	}
	return c.zstd.Append(dst, page, learnt)
}
