package gunzip

import (
	"bytes"
	"slices"
)

// fixedLengths are those of the format's own codes: 288 for literals and lengths, and 32 for distances.
var fixedLengths = slices.Concat(bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112), bytes.Repeat([]byte{7}, 24),
	bytes.Repeat([]byte{8}, 8), bytes.Repeat([]byte{5}, 32))

// block reads the header of the next block.
func (r *Reader) block() error {
	if r.final {
		return r.trailer()
	}
	header, err := r.take(3)
	if err != nil {
		return err
	}
	r.final = header&1 != 0
	switch header >> 1 {
	case 0:
		return r.storedHeader()
	case 1:
		return r.useCodes(fixedLengths[:288], fixedLengths[288:])
	case 2:
		return r.readCodes()
	}
	return errCorrupt
}

func (r *Reader) storedHeader() error {
	r.drop(r.count % 8)
	sizes, err := r.take(32)
	if err != nil {
		return err
	}
	if uint16(sizes) != ^uint16(sizes>>16) {
		return errCorrupt
	}
	r.stored, r.step = sizes&0xFFFF, (*Reader).copyStored
	return nil
}

func (r *Reader) copyStored() error {
	switch {
	case r.stored == 0:
		r.step = (*Reader).block
	case r.count > 0:
		r.out[r.outPos] = byte(r.bits)
		r.drop(8)
		r.outPos, r.stored = r.outPos+1, r.stored-1
	case r.inPos == r.inEnd:
		return r.more()
	default:
		n := copy(r.out[r.outPos:outSize], r.in[r.inPos:min(r.inEnd, r.inPos+r.stored)])
		r.inPos, r.outPos, r.stored = r.inPos+n, r.outPos+n, r.stored-n
	}
	return nil
}

func (r *Reader) useCodes(literals, distances []byte) error {
	if !build(r.literals[:], literalBits, literals, literalMeanings) || !build(r.distances[:], distanceBits, distances, distanceMeanings) {
		return errCorrupt
	}
	r.step = (*Reader).inflate
	return nil
}

// readCodes reads the lengths of a block's own codes, which are themselves in a code.
func (r *Reader) readCodes() error {
	counts, err := r.take(14)
	if err != nil {
		return err
	}
	literals, distances := 257+counts&31, 1+counts>>5&31
	if literals > 286 || distances > 30 {
		return errCorrupt
	}
	var lengths [286 + 30]byte
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	for _, symbol := range order[:4+counts>>10] {
		length, err := r.take(3)
		if err != nil {
			return err
		}
		lengths[symbol] = byte(length)
	}
	var table [1 << lengthBits]entry
	if !build(table[:], lengthBits, lengths[:len(order)], lengthMeanings) {
		return errCorrupt
	}
	if err := r.readLengths(lengths[:literals+distances], &table); err != nil {
		return err
	}
	return r.useCodes(lengths[:literals], lengths[literals:literals+distances])
}

func (r *Reader) readLengths(lengths []byte, table *[1 << lengthBits]entry) error {
	for i := 0; i < len(lengths); {
		e := table[r.bits%(1<<lengthBits)]
		if e.size() > r.count {
			if err := r.need(r.count + 1); err != nil {
				return err
			}
			continue
		}
		value := e.with(r.bits)
		r.drop(e.size())
		length, times := byte(0), value
		switch {
		case e&isLiteral != 0:
			length, times = byte(value), 1
		case e&isInvalid != 0, e&isRepeat != 0 && i == 0:
			return errCorrupt
		case e&isRepeat != 0:
			length = lengths[i-1]
		}
		if i+times > len(lengths) {
			return errCorrupt
		}
		for range times {
			lengths[i] = length
			i++
		}
	}
	return nil
}
