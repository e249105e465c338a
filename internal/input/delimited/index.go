package delimited

import (
	"encoding/binary"
	"math/bits"
)

// indexSlack is how many entries an index function may write beyond one for each byte.
const indexSlack = 64

// indexWords writes the positions of all delimiters, quotes and line ends in data to marks, with base
// added, and returns how many there are. It is the portable twin of indexVectors.
func indexWords(marks []int32, data []byte, base int32, delimiter, quote byte) (count int) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	differs := func(word uint64, c byte) uint64 {
		word ^= uint64(c) * ones
		return word&lows + lows | word
	}
	i := 0
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		found := ^(differs(word, delimiter)&differs(word, quote)&differs(word, '\n')&differs(word, '\r') | lows)
		for ; found != 0; found &= found - 1 {
			marks[count] = base + int32(i+bits.TrailingZeros64(found)>>3)
			count++
		}
	}
	for ; i < len(data); i++ {
		if c := data[i]; c == delimiter || c == quote || c == '\n' || c == '\r' {
			marks[count] = base + int32(i)
			count++
		}
	}
	return count
}
