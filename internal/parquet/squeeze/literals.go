package squeeze

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
)

// From RFC 8878. The zstd library has no way to leave out the search for repeats, so frames without
// any are put together here.
const (
	magic           = 0xFD2FB528
	hasContentSize  = 2 << 6 // in four bytes
	window128K      = 7 << 3
	rawBlock        = 0
	compressedBlock = 2
	// A literals section with its own Huffman table, four streams, and sizes of 18 bits.
	huffmanLiterals = 2 | 3<<2
	noSequences     = 0

	blockBytes = 64 << 10
	// leastCoded is the smallest block that is worth a table.
	leastCoded = 1 << 10
)

// literalFrame appends a frame whose blocks are stored, or Huffman-coded.
func (c *Compressor) literalFrame(dst, data []byte, e effort) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst, magic), hasContentSize, window128K)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(data)))
	for last := false; !last; {
		block := data[:min(len(data), blockBytes)]
		data = data[len(block):]
		last = len(data) == 0
		if coded := c.code(block, e); coded == nil {
			dst = append(appendBlockHeader(dst, rawBlock, len(block), last), block...)
		} else {
			const literalsHeader = 5
			dst = appendBlockHeader(dst, compressedBlock, literalsHeader+len(coded)+1, last)
			sizes := huffmanLiterals | uint64(len(block))<<4 | uint64(len(coded))<<22
			dst = binary.LittleEndian.AppendUint64(dst, sizes)[:len(dst)+literalsHeader]
			dst = append(append(dst, coded...), noSequences)
		}
	}
	return dst
}

// code returns a block's Huffman table and streams, or nil if it is better stored.
func (c *Compressor) code(block []byte, e effort) []byte {
	if e == store || len(block) < leastCoded {
		return nil
	}
	c.huffman.Reuse, c.huffman.WantLogLess = huff0.ReusePolicyNone, 6
	coded, _, err := huff0.Compress4X(block, &c.huffman)
	if err != nil {
		return nil
	}
	return coded
}

func appendBlockHeader(dst []byte, blockType, size int, last bool) []byte {
	header := size<<3 | blockType<<1
	if last {
		header |= 1
	}
	return append(dst, byte(header), byte(header>>8), byte(header>>16))
}
