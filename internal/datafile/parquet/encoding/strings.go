package encoding

import "encoding/binary"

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
