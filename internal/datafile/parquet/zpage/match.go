package zpage

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// sequence says that length bytes at a position of the page repeat those offset bytes before them.
type sequence struct{ at, length, offset uint32 }

const (
	// leastMatch is the format's, and leastText is where a match of text begins to pay.
	leastMatch, leastText = 3, 6
	// wordKey is how many bytes of a word are looked up.
	wordKey = 7

	laneTableBits, textTableBits = 12, 17
	multiplier                   = 0x9E3779B185EBCA87
)

func load(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8]) }

func sized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

// find sets c.sequences to the repeats from start up to end. The lookups do not wait for each other,
// as they would if each began where the last match ended.
func (c *Compressor) find(data []byte, start, end, width int, w way) {
	marks, n, length := sized(c.marks, blockBytes+slack), 0, w.to-w.from
	switch w.kind {
	case starts:
		at := c.nextValue
		for length = 4; at < end; n++ {
			marks[n], at = uint32(at), at+4+int(min(binary.LittleEndian.Uint32(data[at:at+4]), largestPage))
		}
		c.nextValue = at
	case words:
		n, length = markWords(marks, data, start, (end-start+63)&^63), wordKey
	case everywhere:
		width, length = 1, leastText
		fallthrough
	default:
		for at := start + w.from; at+length <= end; at, n = at+width, n+1 {
			marks[n] = uint32(at)
		}
	}
	c.marks, marks = marks, marks[:n]
	// The table is full of position 0, which must not find itself.
	if n > 0 && marks[0] == 0 {
		marks = marks[1:]
	}
	for len(marks) > 0 && int(marks[len(marks)-1]) >= end {
		marks = marks[:len(marks)-1]
	}
	found := sized(c.sequences, len(marks))
	c.sequences = found[:lookUp(found, marks, data, c.table, length)]
	if w.kind != lanes {
		c.sequences = found[:extend(c.sequences, data, start, end, min(length, leastText))]
	}
}

// markWordsPlainly lists where runs of bytes below '0' start: spaces, most punctuation, and the zeros
// of a length. It looks at size bytes, a multiple of 64, and returns how many it found.
func markWordsPlainly(marks []uint32, data []byte, start, size int) (n int) {
	const ones = 0x0101010101010101
	var before uint64
	for end := start + size; start < end; start += 8 {
		v := load(data, start)
		low := ^((v | 0x80*ones) - '0'*ones) &^ v & (0x80 * ones)
		for starts := low &^ (low<<8 | before); starts != 0; starts, n = starts&(starts-1), n+1 {
			marks[n] = uint32(start + bits.TrailingZeros64(starts)/8)
		}
		before = low >> 56
	}
	return n
}

// lookUpPlainly finds the marks whose next length bytes are those of the last mark with their hash,
// and returns how many. The table's size is a power of two.
func lookUpPlainly(found []sequence, marks []uint32, data []byte, table []uint32, length int) (n int) {
	shift, mask := bits.LeadingZeros64(uint64(len(table)-1)), uint64(1)<<(8*length)-1
	for _, at := range marks {
		key := load(data, int(at)) & mask
		slot := &table[key*multiplier>>shift]
		found[n] = sequence{at, uint32(length), at - *slot}
		if load(data, int(*slot))&mask == key {
			n++
		}
		*slot = at
	}
	return n
}

// extendPlainly makes each match as long as it is up to end, and back by up to eight bytes, to where
// the one before ends or the block starts. It keeps those of least bytes or more, and returns how many.
func extendPlainly(found []sequence, data []byte, covered, end, least int) (n int) {
	for _, s := range found {
		first, last, offset := int(s.at), int(s.at+s.length), int(s.offset)
		if last <= covered {
			continue
		}
		if first-offset >= 8 {
			first -= bits.LeadingZeros64(load(data, first-8)^load(data, first-8-offset)) / 8
		}
		for same := 8; same == 8 && last < end; last += same {
			same = bits.TrailingZeros64(load(data, last)^load(data, last-offset)) / 8
		}
		if first, last = max(first, covered), min(last, end); last-first >= least {
			found[n], n, covered = sequence{uint32(first), uint32(last - first), s.offset}, n+1, last
		}
	}
	return n
}
