package parquetfile

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// arrow-go has no codec for the format's first LZ4, and keeps its codecs in one table for the process.
func init() {
	if _, err := compress.GetCodec(compress.Codecs.Lz4); err == nil {
		return
	}
	if raw, err := compress.GetCodec(compress.Codecs.Lz4Raw); err == nil {
		compress.RegisterCodec(compress.Codecs.Lz4, oldLZ4{raw})
	}
}

// oldLZ4 reads both meanings that writers gave to that codec: Hadoop's frames, and a bare block.
type oldLZ4 struct{ compress.Codec }

func (c oldLZ4) DecodeWithError(dst, src []byte) ([]byte, error) {
	if c.decodeFrames(dst, src) {
		return dst, nil
	}
	return compress.Decode(c.Codec, dst, src)
}

// decodeFrames reports whether src is frames that fill dst. A frame is its decoded size and one or
// more blocks, each after its own size.
func (c oldLZ4) decodeFrames(dst, src []byte) bool {
	size := func(most int) (int, bool) {
		if len(src) < 4 {
			return 0, false
		}
		n := int64(binary.BigEndian.Uint32(src))
		src = src[4:]
		return int(n), n <= int64(most)
	}
	for len(src) > 0 {
		frameSize, ok := size(len(dst))
		if !ok {
			return false
		}
		frame := dst[:frameSize]
		for dst = dst[frameSize:]; len(frame) > 0; {
			blockSize, ok := size(len(src) - 4)
			if !ok {
				return false
			}
			decoded, err := compress.Decode(c.Codec, frame, src[:blockSize])
			if err != nil {
				return false
			}
			frame, src = frame[len(decoded):], src[blockSize:]
		}
	}
	return len(dst) == 0
}
