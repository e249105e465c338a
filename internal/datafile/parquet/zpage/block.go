package zpage

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/huff0"
)

// The kinds of blocks and of their literals, and the modes of their code tables.
const raw, repeated, compressed = 0, 1, 2

// A sequence has three codes, whose tables stand in this order.
const literalsCode, offsetCode, lengthCode = 0, 1, 2

// coded is a sequence as it is stored: its codes, and so many bits that tell apart the values of each code.
type coded struct {
	extra     uint64
	extraBits uint8
	codes     [3]uint8
}

// code stands for a range of values, among which so many extra bits choose.
type code struct{ number, bits uint8 }

// short is below which values each has its code in a table. From there on each power of two has one.
const short = 128

// shortCodes is for the number of literals, and for the length above leastMatch. The format gives the
// first so many values a code each, and then lists the extra bits.
var shortCodes = [2][short]code{codesOf(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6), codesOf(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5)}

func codesOf(single int, extraBits ...uint8) [short]code {
	var all []code
	for number, bits := range append(make([]uint8, single), extraBits...) {
		all = append(all, slices.Repeat([]code{{uint8(number), bits}}, 1<<bits)...)
	}
	return [short]code(all)
}

func codeOf(codes *[short]code, value uint32) code {
	if value < short {
		return codes[value]
	}
	return code{codes[short-1].number + uint8(bits.Len32(value/short)), uint8(bits.Len32(value) - 1)}
}

// appendBlock appends a block of data from start up to end, which has c.sequences.
func (c *Compressor) appendBlock(dst, data []byte, start, end int, plain bool) []byte {
	header := len(dst)
	dst = append(dst, 0, 0, 0)
	if n := len(c.sequences); n == 0 {
		dst = append(c.appendLiterals(dst, data[start:end], plain), 0)
	} else {
		c.literals, c.coded, c.counts = sized(c.literals, blockBytes+slack), sized(c.coded, n), [3][64]uint32{}
		literals, last := c.literals[:split(c.coded, c.literals, &c.counts, c.sequences, data, start)], c.sequences[n-1]
		dst = c.appendSequences(c.appendLiterals(dst, append(literals, data[last.at+last.length:end]...), plain))
	}
	kind := compressed
	if len(dst)-header-3 >= end-start {
		kind, dst = raw, append(dst[:header+3], data[start:end]...)
	}
	fields := kind<<1 | (len(dst)-header-3)<<3
	if end == len(data) {
		fields |= 1 // the last
	}
	dst[header], dst[header+1], dst[header+2] = byte(fields), byte(fields>>8), byte(fields>>16)
	return dst
}

// splitPlainly codes the sequences and counts their codes. It copies the bytes from start on that come
// before each, and returns how many those are.
func splitPlainly(out []coded, literals []byte, counts *[3][64]uint32, sequences []sequence, data []byte, start int) (n int) {
	var lastOffset uint32
	for i, s := range sequences {
		between, length, offset := uint32(copy(literals[n:], data[start:s.at])), s.length-leastMatch, s.offset+3
		if s.offset == lastOffset && between > 0 {
			offset = 1 // which stands for the last one again
		}
		n, start, lastOffset = n+int(between), int(s.at+s.length), s.offset
		a, b, o := codeOf(&shortCodes[0], between), codeOf(&shortCodes[1], length), uint8(bits.Len32(offset)-1)
		counts[literalsCode][a.number]++
		counts[offsetCode][o]++
		counts[lengthCode][b.number]++
		extra := (uint64(offset^1<<o)<<b.bits|uint64(length&(1<<b.bits-1)))<<a.bits | uint64(between&(1<<a.bits-1))
		to := &out[i]
		to.extra, to.extraBits = extra, a.bits+b.bits+o
		to.codes[literalsCode], to.codes[offsetCode], to.codes[lengthCode] = a.number, o, b.number
	}
	return n
}

func (c *Compressor) appendLiterals(dst, literals []byte, plain bool) []byte {
	// These headers are the forms for the largest sizes. The second has four streams.
	const longSize, leastCoded = 3 << 2, 128
	header := func(fields uint64, size int) []byte {
		return binary.LittleEndian.AppendUint64(dst, fields|longSize|uint64(len(literals))<<4)[:len(dst)+size]
	}
	if len(literals) >= leastCoded && !plain {
		streams, _, err := huff0.Compress4X(literals, &c.huffman)
		if err == nil {
			return append(header(compressed|uint64(len(streams))<<22, 5), streams...)
		} else if errors.Is(err, huff0.ErrUseRLE) {
			return append(header(repeated, 3), literals[0])
		}
	}
	return append(header(raw, 3), literals...)
}

func (c *Compressor) appendSequences(dst []byte) []byte {
	switch n := len(c.coded); {
	case n < 0x80:
		dst = append(dst, byte(n))
	case n < 0x7f00:
		dst = append(dst, byte(n>>8)|0x80, byte(n))
	default:
		dst = binary.LittleEndian.AppendUint16(append(dst, 0xff), uint16(n-0x7f00))
	}
	modes := len(dst)
	dst = append(dst, 0)
	for i, most := range [...]int{literalsCode: 9, offsetCode: 8, lengthCode: 9} {
		var mode byte
		dst, mode = c.codes[i].build(dst, &c.counts[i], len(c.coded), most)
		dst[modes] |= mode << (6 - 2*i)
	}

	// The reader starts at the end, so the last sequence comes first.
	dst = slices.Grow(dst, 11*len(c.coded)+slack)
	out, last := dst[:cap(dst)], c.coded[len(c.coded)-1]
	w := bitWriter{at: len(dst)}.add(last.extra, uint(last.extraBits)).flush(out)
	var states [3]uint32
	for i, code := range last.codes {
		states[i] = c.codes[i].firsts[code]
	}
	encode(out, &w, &states, &c.codes, c.coded[:len(c.coded)-1])
	for i, state := range slices.Backward(states[:]) {
		w = w.add(uint64(state^1<<c.codes[i].log), c.codes[i].log)
	}
	return w.add(1, 1).end(out)
}

// encodePlainly writes the sequences from last to first.
func encodePlainly(out []byte, writer *bitWriter, states *[3]uint32, tables *[3]codeTable, all []coded) {
	w := *writer
	for i := len(all) - 1; i >= 0; i-- {
		s := &all[i]
		states[offsetCode], w = tables[offsetCode].step(states[offsetCode], s.codes[offsetCode], w)
		states[lengthCode], w = tables[lengthCode].step(states[lengthCode], s.codes[lengthCode], w)
		states[literalsCode], w = tables[literalsCode].step(states[literalsCode], s.codes[literalsCode], w)
		w = w.flush(out).add(s.extra, uint(s.extraBits)).flush(out)
	}
	*writer = w
}
