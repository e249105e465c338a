package encoding

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	miniblockValues = 64
	miniblocks      = 4
	blockValues     = miniblocks * miniblockValues
)

// Delta appends values as DELTA_BINARY_PACKED. Differences wrap around, as the format asks.
func Delta[T int32 | int64](dst []byte, values []T) []byte {
	dst = binary.AppendUvarint(dst, blockValues)
	dst = binary.AppendUvarint(dst, miniblocks)
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	if len(values) == 0 {
		return append(dst, 0)
	}
	previous := values[0]
	dst = binary.AppendVarint(dst, int64(previous))
	mask := ^uint64(0) >> (64 - 8*unsafe.Sizeof(previous))
	var deltas [blockValues]uint64
	for values = values[1:]; len(values) > 0; {
		block := values[:min(len(values), blockValues)]
		values = values[len(block):]
		least := block[0] - previous
		for i, v := range block {
			deltas[i%blockValues], least, previous = uint64(v-previous), min(least, v-previous), v
		}
		dst = appendBlock(binary.AppendVarint(dst, int64(least)), deltas[:len(block)], uint64(least), mask)
	}
	return dst
}

// appendBlock appends the widths of a block's miniblocks, and then each delta's excess over least.
func appendBlock(dst []byte, deltas []uint64, least, mask uint64) []byte {
	widthAt := len(dst)
	dst = padTo(dst, len(dst)+miniblocks)
	for ; len(deltas) > 0; widthAt++ {
		miniblock := deltas[:min(len(deltas), miniblockValues)]
		deltas = deltas[len(miniblock):]
		var all uint64
		for i, delta := range miniblock {
			delta = (delta - least) & mask
			miniblock[i], all = delta, all|delta
		}
		width := bits.Len64(all)
		dst[widthAt] = byte(width)
		dst = padTo(BitPack(dst, miniblock, width), len(dst)+width*miniblockValues/8)
	}
	return dst
}
