package gunzip

import "math/bits"

// entry says what the next bits mean. From its lowest bit up it has: how many bits the code and its extra
// bits take (8 bits), how many the code alone takes (4), flags (4), and a value to which the extra bits add (16).
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isEnd
	// isLink means a code that is longer than the table's index. Its value and extra bits give the place of its entry.
	isLink
	isInvalid

	// isRepeat is only in the code of code lengths, which has no end.
	isRepeat = isEnd
)

func (e entry) size() uint { return uint(e & 63) }

// with returns the entry's value, given the bits that start with its code.
func (e entry) with(next uint64) int {
	return int(e>>16) + int(next&(1<<e.size()-1)>>(e>>8&15))
}

// The bits that index each table, and its size with the most second tables that a code can need.
const (
	longestCode   = 15
	literalBits   = 11
	literalsSize  = 1<<literalBits + 288/2<<(longestCode-literalBits)
	distanceBits  = 8
	distancesSize = 1<<distanceBits + 32/2<<(longestCode-distanceBits)
	lengthBits    = 7
)

func meaning(value, extraBits int) entry { return entry(value<<16 | extraBits) }

// The entries of each code's symbols, without the lengths of their codes.
var literalMeanings, distanceMeanings, lengthMeanings = meanings()

func meanings() (literals, distances, lengths []entry) {
	for b := range 256 {
		literals = append(literals, meaning(b, 0)|isLiteral)
	}
	lengths = append(literals[:16:16], meaning(3, 2)|isRepeat, meaning(3, 3), meaning(11, 7))
	literals = append(literals, isEnd)
	for i, length := 0, 3; i < 28; i++ {
		extra := max(i/4-1, 0)
		literals = append(literals, meaning(length, extra))
		length += 1 << extra
	}
	for i, distance := 0, 1; i < 30; i++ {
		extra := max(i/2-1, 0)
		distances = append(distances, meaning(distance, extra))
		distance += 1 << extra
	}
	return append(literals, meaning(258, 0), isInvalid, isInvalid), append(distances, isInvalid, isInvalid), lengths
}

// build fills the table of the code whose symbols have these lengths, and reports whether there is such a code.
func build(table []entry, indexBits int, lengths []byte, meanings []entry) bool {
	var counts, ends [longestCode + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	room, longest := 1, 0
	for length := 1; length <= longestCode; length++ {
		room = 2*room - counts[length]
		ends[length] = ends[length-1] + counts[length-1]
		if counts[length] > 0 {
			longest = length
		}
	}
	// Only a code of no symbol, or of one with a single bit, may leave room.
	if room < 0 || room > 0 && longest > 1 {
		return false
	}
	var sorted [288]uint16
	for symbol, length := range lengths {
		sorted[ends[length]] = uint16(symbol)
		ends[length]++
	}
	table[0] = isInvalid | 1
	code, free, prefix := 0, 1<<indexBits, -1
	for length := 1; length <= max(longest, indexBits); length++ {
		if length <= indexBits { // the shorter codes hold whatever the next bit is
			copy(table[1<<(length-1):], table[:1<<(length-1)])
		}
		code *= 2
		for _, symbol := range sorted[ends[length]-counts[length] : ends[length]] {
			e, index := meanings[symbol]+entry(length<<8|length), int(bits.Reverse16(uint16(code))>>(16-length))
			code++
			if length <= indexBits {
				table[index] = e
				continue
			}
			size := 1 << (longest - indexBits)
			if first := index % (1 << indexBits); first != prefix {
				table[first] = meaning(free, longest) | entry(indexBits<<8) | isLink
				free, prefix = free+size, first
			}
			for i := index >> indexBits; i < size; i += 1 << (length - indexBits) {
				table[free-size+i] = e
			}
		}
	}
	return true
}
