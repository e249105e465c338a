package parquetfile

import (
	"encoding/binary"
	"errors"
)

var errCutPage = errors.New("a page ends before its values do")

// hybrid decodes the format's mix of repeated and bit-packed runs, which holds levels and the
// indices into a dictionary.
type hybrid struct {
	data  []byte
	width uint // at most 32
	// left counts the values left in the current run: copies of value, or else those in packed from bit on.
	left   int
	value  uint32
	packed []byte
	bit    uint
}

func (h *hybrid) nextRun() error {
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header>>1 == 0 || header >= 1<<32 {
		return errCutPage
	}
	h.data, h.left, h.value, h.packed, h.bit = h.data[size:], int(header>>1), 0, nil, 0
	if header&1 == 0 {
		var value [4]byte
		size = int(h.width+7) / 8
		if copy(value[:size], h.data) < size {
			return errCutPage
		}
		h.data, h.value = h.data[size:], binary.LittleEndian.Uint32(value[:])
		return nil
	}
	if h.left *= 8; h.width == 0 {
		return nil
	}
	// Some writers leave out the padding of the last run.
	h.left = min(h.left, 8*len(h.data)/int(h.width))
	h.packed, h.data = h.data, h.data[(h.left*int(h.width)+7)/8:]
	return nil
}

// skipRepeats passes over the next n values if the current run shows that all are value.
func (h *hybrid) skipRepeats(value uint32, n int) bool {
	same := h.packed == nil && h.left >= n && h.value == value
	if same {
		h.left -= n
	}
	return same
}

func (h *hybrid) read(out []uint32) error {
	for len(out) > 0 {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return err
			}
		}
		run := out[:min(len(out), h.left)]
		if h.packed != nil {
			h.bit = unpack(run, h.packed, h.bit, h.width)
		} else {
			for i := range run {
				run[i] = h.value
			}
		}
		h.left, out = h.left-len(run), out[len(run):]
	}
	return nil
}

// unpack fills out with the values of width bits from bit on, and returns the bit after them.
func unpack(out []uint32, packed []byte, bit, width uint) uint {
	width &= 63 // which spares the checks of each shift
	mask := uint64(1)<<width - 1
	for ; width <= 14 && len(out) >= 4 && int(bit/8)+8 <= len(packed); out, bit = out[4:], bit+4*width {
		word := binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8)
		out[0], out[1] = uint32(word&mask), uint32(word>>width&mask)
		out[2], out[3] = uint32(word>>width>>width&mask), uint32(word>>width>>width>>width&mask)
	}
	for i := range out {
		rest := packed[bit/8:]
		if len(rest) < 8 {
			var padded [8]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		out[i] = uint32(binary.LittleEndian.Uint64(rest) >> (bit % 8) & mask)
		bit += width
	}
	return bit
}
