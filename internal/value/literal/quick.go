// Package literal reads numbers, dates, times and booleans as people write them, exactly.
//
// The Quick functions take only the commonest spelling of their type, one that no convention
// affects. What they turn down goes to [Number.Scan] and [Dates.Scan], which know every spelling
// and give the same values.
package literal

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	zeros = '0' * ones
)

var (
	tens      = powers[uint64](10)
	fives     = powers[uint64](5)
	floatTens = powers[float64](10)
)

func powers[T uint64 | float64](base T) (list [20]T) {
	list[0] = 1
	for i := 1; i < len(list); i++ {
		list[i] = list[i-1] * base
	}
	return list
}

// nonDigits takes a word from which zeros was XORed, and sets the top bit of its first byte that
// was no digit. Later bytes may be flagged wrongly.
func nonDigits(word uint64) uint64 { return (word + 0x76*ones | word) & (0x80 * ones) }

// eightDigits gives the number whose digits are the word's bytes, the first in the lowest.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	word = word * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return word * (10000<<32 + 1) >> 32
}

// digitRun reads the digits that text starts with. The value wraps beyond 19 of them. It looks at a
// word at a time where text's capacity allows, so that a number's length costs no branch.
func digitRun(text []byte) (value uint64, count int) {
	if cap(text) >= 8 {
		word := binary.LittleEndian.Uint64(text[:8]) ^ zeros
		count = min(bits.TrailingZeros64(nonDigits(word))>>3, len(text))
		value = eightDigits(word << (64 - 8*uint(count)))
		if count < 8 {
			return value, count
		}
	}
	for ; count < len(text) && text[count]-'0' <= 9; count++ {
		value = value*10 + uint64(text[count]-'0')
	}
	return value, count
}

// ShortRun returns how many digits text starts with.
func ShortRun(text *[8]byte) int {
	return bits.TrailingZeros64(nonDigits(binary.LittleEndian.Uint64(text[:])^zeros)) >> 3
}

// ShortLong is [QuickLong] for the first size bytes of text, if they are all digits. It is small
// enough to be inlined.
func ShortLong(text *[8]byte, size uint) (int64, bool) {
	word := (binary.LittleEndian.Uint64(text[:]) ^ zeros) << ((64 - 8*size) & 63)
	bad := (word + 0x76*ones | word) & (0x80 * ones)
	word = word * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF * (10000<<32 + 1) >> 32
	return int64(word), size-1 < 8 && bad == 0 && word >= least[size&15]
}

// least is the least number of so many digits.
var least = [16]uint64{2: 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// LeadingBoolean reads the true or false that text starts with. The size is 0 if there is none.
func LeadingBoolean(text []byte) (value bool, size int) {
	if len(text) < 8 {
		return false, 0
	}
	word := binary.LittleEndian.Uint64(text)
	if value = uint32(word) == 't'|'r'<<8|'u'<<16|'e'<<24; value {
		size = 4
	}
	if word<<24 == ('f'|'a'<<8|'l'<<16|'s'<<24|'e'<<32)<<24 {
		size = 5
	}
	return value, size
}

// QuickLong reads up to 18 digits, with no leading zero and an optional minus.
func QuickLong(text []byte) (int64, bool) {
	sign := int64(1)
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	value, count := digitRun(text)
	return sign * int64(value), count == len(text) && uint(count-1) < 18 && (text[0] != '0' || count == 1)
}

// QuickDecimal reads up to 18 digits around an optional mark, as digits / 10^scale.
func QuickDecimal(text []byte, mark byte) (digits uint64, scale int, negative, ok bool) {
	if len(text) > 1 && text[0] == '-' {
		negative, text = true, text[1:]
	}
	digits, whole := digitRun(text)
	if whole == 0 || whole > 1 && text[0] == '0' {
		return 0, 0, false, false
	}
	if whole == len(text) {
		return digits, 0, negative, whole <= 18
	}
	fraction, scale := digitRun(text[whole+1:])
	if text[whole] != mark || scale == 0 || whole+1+scale != len(text) || scale > 19 || text[0] != '0' && whole+scale > 18 {
		return 0, 0, false, false
	}
	digits = digits*tens[scale] + fraction
	return digits, scale, negative, digits < 1e18
}

// QuickDouble reads what [QuickDecimal] does, if a double holds it.
func QuickDouble(text []byte, mark byte) (float64, bool) {
	if size := uint(len(text)); size-3 < 6 && cap(text) >= 8 {
		// One word holds it all: close the gap that the mark leaves, and read the digits as one number.
		word := binary.LittleEndian.Uint64(text[:8]) ^ zeros
		whole := uint(bits.TrailingZeros64(nonDigits(word))) >> 3
		if whole-1 < size-2 && text[whole] == mark && (text[0] != '0' || whole == 1) {
			before := uint64(1)<<(8*whole&63) - 1
			if word = (word&before | word>>8&^before) << ((72 - 8*size) & 63); nonDigits(word) == 0 {
				return float64(int64(eightDigits(word))) / floatTens[size-whole-1], true
			}
		}
	}
	digits, scale, negative, ok := QuickDecimal(text, mark)
	if !ok {
		return 0, false
	}
	value := float64(int64(digits)) / floatTens[scale]
	if digits >= 1<<52 {
		value, ok = refine(value, digits, scale)
	}
	if negative {
		value = -value
	}
	return value, ok
}

// refine corrects a guess at digits / 10^scale that may be one step off, and checks that printing
// the result gives digits back. It gives up on ties and at powers of two.
func refine(guess float64, digits uint64, scale int) (float64, bool) {
	pattern := math.Float64bits(guess)
	mantissa := pattern&(1<<52-1) | 1<<52
	shift := 1075 - int(pattern>>52) - scale
	if shift < 1 || shift > 62 || mantissa < 1<<52+2 || mantissa > 1<<53-3 {
		return 0, false
	}
	// In units of 10^-scale / 2^shift, the text is digits<<shift and doubles lie 5^scale apart. The
	// two are so close that their difference survives the overflow of both.
	step := int64(fives[scale])
	miss := int64(digits<<shift - mantissa*uint64(step))
	switch {
	case 2*miss > step:
		pattern, miss = pattern+1, miss-step
	case 2*miss < -step:
		pattern, miss = pattern-1, miss+step
	}
	return math.Float64frombits(pattern), 2*max(miss, -miss) < min(step, 1<<shift)
}

// QuickDate reads 2025-01-31, as days since 1970.
func QuickDate(text []byte) (int32, bool) {
	if len(text) != 10 {
		return 0, false
	}
	const layout = '0' | '0'<<8 | '0'<<16 | '0'<<24 | '-'<<32 | '0'<<40 | '0'<<48 | '-'<<56
	word := binary.LittleEndian.Uint64(text) ^ layout
	tensOfDay, unitsOfDay := text[8]-'0', text[9]-'0'
	if nonDigits(word)|word&0xFF0000FF00000000 != 0 || tensOfDay > 9 || unitsOfDay > 9 {
		return 0, false
	}
	pairs := word*10 + word>>8
	year, month, day := uint(pairs&0xFF*100+pairs>>16&0xFF), uint(pairs>>40&0xFF), uint(tensOfDay*10+unitsOfDay)
	if y := year - tableYear; y < tableYears && month-1 < 12 {
		start, next := monthStarts[y*12+month-1], monthStarts[y*12+month]
		return start + int32(day) - 1, day-1 < uint(next-start)
	}
	return civil(int(year), int(month), int(day))
}

// monthStarts has the first day of each month in the years that most dates are in.
var monthStarts = func() (starts [tableYears*12 + 1]int32) {
	for i := range starts {
		starts[i], _ = civil(tableYear+i/12, 1+i%12, 1)
	}
	return starts
}()

const tableYear, tableYears = 1970, 100

// QuickTimestamp reads 2025-01-31T23:59:59.123456Z, as microseconds since 1970. The T may be a
// space, and the fraction and the zone, which may be +01:00, are optional.
func QuickTimestamp(text []byte) (micros int64, zoned, ok bool) {
	if len(text) < 19 || text[10] != ' ' && text[10] != 'T' {
		return 0, false, false
	}
	const layout = '0' | '0'<<8 | ':'<<16 | '0'<<24 | '0'<<32 | ':'<<40 | '0'<<48 | '0'<<56
	days, ok := QuickDate(text[:10])
	word := binary.LittleEndian.Uint64(text[11:]) ^ layout
	pairs := word*10 + word>>8
	hour, minute, second := int64(pairs&0xFF), int64(pairs>>24&0xFF), int64(pairs>>48&0xFF)
	if !ok || nonDigits(word)|word&0x0000FF0000FF0000 != 0 || hour > 23 || minute > 59 || second > 59 {
		return 0, false, false
	}
	micros = int64(days)*Day + (hour*3600+minute*60+second)*1e6
	if text = text[19:]; len(text) > 1 && text[0] == '.' {
		fraction, count := digitRun(text[1:])
		if count == 0 || count > 6 {
			return 0, false, false
		}
		micros, text = micros+int64(fraction*tens[6-count]), text[1+count:]
	}
	if len(text) == 0 {
		return micros, false, true
	}
	if text[0] != 'Z' && text[0] != '+' && text[0] != '-' {
		return 0, false, false
	}
	rest := cursor(text)
	offset, ok := rest.zone()
	return micros - offset, true, ok && len(rest) == 0
}
