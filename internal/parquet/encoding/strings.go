package encoding

import (
	"encoding/binary"
	"math/bits"
)

// Strings is a list of byte strings: their lengths, and their bytes back to back.
type Strings struct {
	Lengths []int32
	Data    []byte
}

// Reset empties s and keeps its memory.
func (s *Strings) Reset() { s.Lengths, s.Data = s.Lengths[:0], s.Data[:0] }

// Add appends one string.
func (s *Strings) Add(value []byte) {
	s.Lengths, s.Data = append(s.Lengths, int32(len(value))), append(s.Data, value...)
}

// Cut removes the first count strings from s and returns them.
func (s *Strings) Cut(count int) Strings {
	size := len(s.Data)
	if count < len(s.Lengths) {
		size = 0
		for _, length := range s.Lengths[:count] {
			size += int(length)
		}
	}
	head := Strings{s.Lengths[:count], s.Data[:size]}
	s.Lengths, s.Data = s.Lengths[count:], s.Data[size:]
	return head
}

// Plain appends s as PLAIN byte arrays.
func Plain(dst []byte, s Strings) []byte {
	for _, length := range s.Lengths {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(length)), s.Data[:length]...)
		s.Data = s.Data[length:]
	}
	return dst
}

// DeltaLength appends s as DELTA_LENGTH_BYTE_ARRAY.
func DeltaLength(dst []byte, s Strings) []byte { return append(Delta(dst, s.Lengths), s.Data...) }

// Prefixes writes DELTA_BYTE_ARRAY, in which a string leaves out what it shares with the start of
// the one before. It holds buffers to reuse.
type Prefixes struct {
	shared []int32
	rests  Strings
}

// Append appends s as DELTA_BYTE_ARRAY.
func (p *Prefixes) Append(dst []byte, s Strings) []byte {
	p.Shared(s)
	return DeltaLength(Delta(dst, p.shared), p.rests)
}

// Shared returns how many bytes of s Append leaves out.
func (p *Prefixes) Shared(s Strings) int {
	p.rests.Reset()
	shared, rests := p.shared[:0], p.rests
	var previous []byte
	data := s.Data
	for _, length := range s.Lengths {
		value := data[:length]
		common := commonPrefix(previous, value)
		shared = append(shared, int32(common))
		rests.Lengths, rests.Data = append(rests.Lengths, length-int32(common)), append(rests.Data, value[common:]...)
		previous, data = value, data[length:]
	}
	p.shared, p.rests = shared, rests
	return len(s.Data) - len(rests.Data)
}

func commonPrefix(a, b []byte) int {
	most, n := min(len(a), len(b)), 0
	for ; n+8 <= most; n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}
