// Package encoding writes Parquet's encodings of values and levels. Each function appends to dst.
package encoding

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// bitPack appends the values in width bits each, lowest bit first. They must fit.
func bitPack[T uint8 | uint32](dst []byte, values []T, width int) []byte {
	start, size := len(dst), (len(values)*width+7)/8
	if size == 0 {
		return dst
	}
	// Each step stores a whole word and moves on by the bytes that it filled, so there is no branch.
	dst = slices.Grow(dst, size+8)
	out := dst[start : start+size+8]
	var word uint64
	var used, at uint
	put := func(bits uint64, count uint) {
		word |= bits << (used & 7)
		used += count
		binary.LittleEndian.PutUint64(out[at:at+8], word)
		at += used >> 3
		word >>= used & 56
		used &= 7
	}
	w := uint(width)
	for ; w <= 14 && len(values) >= 4; values = values[4:] {
		put(uint64(values[0])|uint64(values[1])<<(w&63)|uint64(values[2])<<(2*w&63)|uint64(values[3])<<(3*w&63), 4*w)
	}
	for ; w <= 28 && len(values) >= 2; values = values[2:] {
		put(uint64(values[0])|uint64(values[1])<<(w&63), 2*w)
	}
	for _, v := range values {
		put(uint64(v), w)
	}
	return dst[:start+size]
}

// Bits appends the lowest bit of each flag, as a bitmap.
func Bits(dst, flags []byte) []byte {
	for ; len(flags) >= 8; flags = flags[8:] {
		dst = append(dst, byte(binary.LittleEndian.Uint64(flags)&0x0101010101010101*0x0102040810204080>>56))
	}
	if len(flags) == 0 {
		return dst
	}
	var last byte
	for i, flag := range flags {
		last |= flag & 1 << i
	}
	return append(dst, last)
}

// Flags is the reverse of Bits: it appends the first count bits of bitmap, a byte for each.
func Flags(dst, bitmap []byte, count int) []byte {
	end := len(dst) + count
	for _, b := range bitmap[:(count+7)/8] {
		spread := uint64(b) * 0x0101010101010101 & 0x8040201008040201
		dst = binary.LittleEndian.AppendUint64(dst, (spread+0x7f7f7f7f7f7f7f7f)>>7&0x0101010101010101)
	}
	return dst[:end]
}

// Run appends count times value in the hybrid of run lengths and bit-packing.
func Run(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

// Levels appends definition or repetition levels in the hybrid of run lengths and bit-packing.
func Levels(dst, levels []byte, width int) []byte {
	pack := func(dst, levels []byte) []byte { return bitPack(dst, levels, width) }
	if width == 1 {
		pack = Bits
	}
	// Shorter runs are left to the compressor, which does better on a plain bitmap.
	return hybrid(dst, levels, width, 256, pack, func(block []byte) bool { return bytes.Equal(block[1:], block[:len(block)-1]) })
}

// Indexes appends dictionary indexes in the hybrid of run lengths and bit-packing.
func Indexes(dst []byte, indexes []uint32, width int) []byte {
	pack := func(dst []byte, indexes []uint32) []byte { return bitPack(dst, indexes, width) }
	return hybrid(dst, indexes, width, 32, pack, func(block []uint32) bool {
		return block[0] == block[len(block)-1] && slices.Equal(block[1:], block[:len(block)-1])
	})
}

// hybrid looks at blocks of step values, a multiple of 8, and starts a run at each uniform one.
func hybrid[T uint8 | uint32](dst []byte, values []T, width, step int, pack func([]byte, []T) []byte, uniform func([]T) bool) []byte {
	for len(values) > 0 {
		mixed := 0
		for mixed < len(values) && !uniform(values[mixed:min(mixed+step, len(values))]) {
			mixed = min(mixed+step, len(values))
		}
		if mixed > 0 {
			groups := (mixed + 7) / 8
			dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
			dst = padTo(pack(dst, values[:mixed]), len(dst)+groups*width)
			values = values[mixed:]
			continue
		}
		run := 1
		for run < len(values) && values[run] == values[0] {
			run++
		}
		dst, values = Run(dst, uint32(values[0]), run, width), values[run:]
	}
	return dst
}

func padTo(dst []byte, size int) []byte { return append(dst, make([]byte, size-len(dst))...) }
