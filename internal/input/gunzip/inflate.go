package gunzip

import (
	"encoding/binary"
	"unsafe"
)

// inflate decodes a compressed block, until that ends, the output is full or the input is used up.
func (r *Reader) inflate() error {
	for r.outPos < outSize {
		r.inflateQuickly()
		r.refill()
		e := lookUp(r.literals[:], literalBits, r.bits)
		used, far, distance := e.size(), entry(0), 0
		if e&(isLiteral|isEnd|isInvalid) == 0 {
			far = lookUp(r.distances[:], distanceBits, r.bits>>used)
			used, distance = used+far.size(), far.with(r.bits>>used)
		}
		switch {
		case r.outPos >= outSize, used > r.count && r.given < r.outPos:
			return nil
		case used > r.count:
			return r.more()
		case (e|far)&isInvalid != 0, distance > r.outPos-r.start:
			return errCorrupt
		}
		value := e.with(r.bits)
		r.drop(used)
		switch {
		case e&isEnd != 0:
			r.step = (*Reader).block
			return nil
		case e&isLiteral != 0:
			r.out[r.outPos] = byte(value)
			r.outPos++
		default:
			for range value {
				r.out[r.outPos] = r.out[r.outPos-distance]
				r.outPos++
			}
		}
	}
	return nil
}

func lookUp(table []entry, indexBits uint, next uint64) entry {
	e := table[next&(1<<indexBits-1)]
	if e&isLink != 0 {
		return table[e.with(next)]
	}
	return e
}

// inAt and outAt check no bounds, which inflateQuickly does once for each round.
func (r *Reader) inAt(pos int) *[8]byte {
	return (*[8]byte)(unsafe.Add(unsafe.Pointer(&r.in), pos))
}

func (r *Reader) outAt(pos int) *[16]byte {
	return (*[16]byte)(unsafe.Add(unsafe.Pointer(&r.out), pos))
}

// widePeriods has for each short distance its least multiple from which 16 bytes can be copied at once.
var widePeriods = [16]byte{0, 16, 16, 18, 16, 20, 18, 21, 16, 18, 20, 22, 24, 26, 28, 30}

// inflateQuickly decodes literals and matches while both buffers are far from their ends. It stops before anything else.
func (r *Reader) inflateQuickly() {
	const literalMask, distanceMask = 1<<literalBits - 1, 1<<distanceBits - 1
	in, out, bits, count := r.inPos, r.outPos, r.bits, r.count
	if in+8 > r.inEnd {
		return
	}
	// A refill makes all 64 bits right, and counts 56 or more. A round uses at most 48, so it can look up
	// the next entry before the next refill.
	bits |= binary.LittleEndian.Uint64(r.inAt(in)[:]) << (count & 63)
	e := r.literals[bits&literalMask]
	for in+8 <= r.inEnd && out < outSize {
		bits |= binary.LittleEndian.Uint64(r.inAt(in)[:]) << (count & 63)
		in, count = in+int(^count>>3&7), count|56
		if e&isLiteral != 0 {
			r.outAt(out)[0], bits, count, out = byte(e>>16), bits>>e.size(), count-e.size(), out+1
			e = r.literals[bits&literalMask]
			if e&isLiteral == 0 {
				continue
			}
			r.outAt(out)[0], bits, count, out = byte(e>>16), bits>>e.size(), count-e.size(), out+1
			e = r.literals[bits&literalMask]
			if e&isLiteral == 0 {
				continue
			}
			r.outAt(out)[0], bits, count, out = byte(e>>16), bits>>e.size(), count-e.size(), out+1
			e = r.literals[bits&literalMask]
			continue
		}
		if e&(isLink|isEnd|isInvalid) != 0 {
			if e&isLink == 0 {
				break
			}
			e = r.literals[e.with(bits)]
			continue
		}
		length, rest := e.with(bits), bits>>e.size()
		far := r.distances[rest&distanceMask]
		if far&(isLink|isInvalid) != 0 {
			far = lookUp(r.distances[:], distanceBits, rest)
			if far&isInvalid != 0 {
				break
			}
		}
		from := out - far.with(rest)
		if from < r.start {
			break
		}
		bits, count = rest>>far.size(), count-e.size()-far.size()
		e = r.literals[bits&literalMask]
		if out-from < 16 {
			for i := range min(length, 16) {
				r.outAt(out + i)[0] = r.outAt(from + i)[0]
			}
			for i, period := 16, int(widePeriods[(out-from)&15]); i < length; i += 16 {
				*r.outAt(out + i) = *r.outAt(out + i - period)
			}
		} else {
			*r.outAt(out) = *r.outAt(from)
			*r.outAt(out + 16) = *r.outAt(from + 16)
			for i := 32; i < length; i += 16 {
				*r.outAt(out + i) = *r.outAt(from + i)
			}
		}
		out += length
	}
	r.inPos, r.outPos, r.bits, r.count = in, out, bits&(1<<count-1), count
}
