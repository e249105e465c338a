package parquet

import (
	"bytes"
	"cmp"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// Bloom asks for a Bloom filter of a leaf's values in each row group. The zero value asks for none.
type Bloom struct {
	// FalsePositives is between 0 and 1.
	FalsePositives float64
	MaxBytes       int
}

// appendBloom appends the current column's filter, if it is to have one. distinct is 0 if unknown.
func (e *Encoder) appendBloom(dst []byte, distinct int) []byte {
	c := &e.column
	if c.Bloom.FalsePositives <= 0 || c.Bloom.FalsePositives >= 1 || c.physical == booleanType || c.count == 0 {
		return dst
	}
	// The size is a power of two, which the library would round up to.
	most := int64(1) << bits.Len(uint(c.Bloom.MaxBytes)) / 2
	filter := metadata.NewBloomFilterFromNDVAndFPP(uint32(cmp.Or(distinct, c.count)), c.Bloom.FalsePositives, most, memory.DefaultAllocator)
	defer filter.Release()
	hasher, rest := filter.Hasher(), c.values.Data
	for i := range c.count {
		length := c.width
		if length == 0 {
			length = int(c.values.Lengths[i])
		}
		filter.InsertHash(hasher.Sum64(rest[:length]))
		rest = rest[length:]
	}
	if c.physical == floatType || c.physical == doubleType {
		// A reader looks for one spelling of zero, and expects to find the other too.
		zero := make([]byte, c.width)
		filter.InsertHash(hasher.Sum64(zero))
		zero[c.width-1] = 0x80
		filter.InsertHash(hasher.Sum64(zero))
	}
	out := bytes.NewBuffer(append(dst, e.thrift.bloomHeader(int(filter.Size()))...))
	_, _ = filter.WriteTo(out, nil) // a buffer takes every write
	return out.Bytes()
}

// bloomHeader returns the BloomFilterHeader of a split-block filter of xxHash values, uncompressed.
func (w *thriftWriter) bloomHeader(size int) []byte {
	return w.message(func() {
		w.i32(1, size)
		for id := int16(2); id <= 4; id++ {
			w.object(id, func() { w.marker(1) })
		}
	})
}
