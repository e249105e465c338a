package zpage

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// bitWriter holds the bits that follow byte at. It is passed by value, so that it stays in registers.
type bitWriter struct {
	bits  uint64
	count uint
	at    int
}

// add takes a value that fits count bits.
func (w bitWriter) add(value uint64, count uint) bitWriter {
	return bitWriter{w.bits | value<<(w.count&63), w.count + count, w.at}
}

// flush stores the whole bytes. out must have eight to spare.
func (w bitWriter) flush(out []byte) bitWriter {
	binary.LittleEndian.PutUint64(out[w.at:w.at+8], w.bits)
	return bitWriter{w.bits >> (w.count & 56), w.count & 7, w.at + int(w.count>>3)}
}

// end stores all bits, and returns out up to them.
func (w bitWriter) end(out []byte) []byte {
	w = w.flush(out)
	return out[:w.at+int(w.count+7)/8]
}

const mostStates = 1 << 9

// codeTable is a finite state entropy coder. Its states are the numbers of log+1 bits.
type codeTable struct {
	log uint
	// states has those of each code together, in order.
	states [mostStates]uint16
	// A state plus its code's bias has the number of bits to write in its high half. What is left of
	// the state, plus base, is a place in states.
	codes [64]struct{ bias, base uint32 }
	// firsts has a state that stands for each code.
	firsts [64]uint32
}

// step writes what leads a reader from the returned state, which stands for code, to the given one.
func (t *codeTable) step(state uint32, code uint8, w bitWriter) (uint32, bitWriter) {
	c := &t.codes[code&63]
	n := (state + c.bias) >> 16 & 31
	return uint32(t.states[(state>>n+c.base)%mostStates]), w.add(uint64(state&(1<<n-1)), uint(n))
}

// build makes the table for counts, which add up to total, with at most so many bits. It appends its
// description, and returns its mode.
func (t *codeTable) build(dst []byte, counts *[64]uint32, total, most int) ([]byte, byte) {
	var shares [64]int
	if only := slices.Index(counts[:], uint32(total)); only >= 0 {
		t.log, shares[only] = 0, 1
		t.spread(&shares)
		return append(dst, byte(only)), repeated
	}
	t.log = uint(min(max(bits.Len(uint(total))-2, 6), most))
	left := 1 << t.log
	for code, count := range counts {
		if count > 0 {
			shares[code] = max(1, (int(count)<<t.log+total/2)/total)
			left -= shares[code]
		}
	}
	for left != 0 {
		change := max(left, -1)
		shares[slices.Index(shares[:], slices.Max(shares[:]))] += change
		left -= change
	}
	t.spread(&shares)
	return t.describe(dst, shares[:]), compressed
}

// spread gives each code its share of the states, in the order that the format lays down.
func (t *codeTable) spread(shares *[64]int) {
	var owners [mostStates]uint8
	var next [64]int
	size, place, sum := 1<<t.log, 0, 0
	for code, share := range shares {
		if share == 0 {
			continue
		}
		for range share {
			owners[place], place = uint8(code), (place+size>>1+size>>3+3)&(size-1)
		}
		most := int(t.log) - max(bits.Len(uint(share-1))-1, 0)
		c := &t.codes[code]
		c.bias, c.base = uint32(most<<16-share<<most), uint32(sum-share)
		next[code], sum = sum, sum+share
	}
	for place, code := range owners[:size] {
		t.states[next[code]], t.firsts[code] = uint16(size+place), uint32(size+place)
		next[code]++
	}
}

// describe appends the shares, each in as few bits as the states that are left allow.
func (t *codeTable) describe(dst []byte, shares []int) []byte {
	dst = slices.Grow(dst, 2*len(shares)+16)
	out, w := dst[:cap(dst)], bitWriter{at: len(dst)}.add(uint64(t.log-5), 4)
	for left := 1<<t.log + 1; left > 1; w = w.flush(out) {
		share, width := shares[0], uint(bits.Len(uint(left)))
		value, spare := share+1, 1<<width-1-left
		if value < spare {
			width--
		} else if value >= 1<<(width-1) {
			value += spare
		}
		w, left, shares = w.add(uint64(value), width), left-share, shares[1:]
		// A zero is followed by the number of further zeros, three at most at a time.
		for zeros := 3; share == 0 && zeros == 3; shares = shares[zeros:] {
			zeros = min(3, slices.IndexFunc(shares, func(share int) bool { return share > 0 }))
			w = w.add(uint64(zeros), 2)
		}
	}
	return w.end(out)
}
