package parquetfile

import "github.com/apache/arrow-go/v18/parquet/compress"

// A version 2 page of only nulls may be marked as compressed and have no bytes, which Snappy refuses.
func init() {
	if snappy, err := compress.GetCodec(compress.Codecs.Snappy); err == nil {
		compress.RegisterCodec(compress.Codecs.Snappy, orEmpty{snappy})
	}
}

type orEmpty struct{ compress.Codec }

func (c orEmpty) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return compress.Decode(c.Codec, dst, src)
}
