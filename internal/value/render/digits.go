package render

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// zeros turns eight digits into their characters.
const zeros = 0x3030303030303030

// eight returns the digits of a number below 1e8, one a byte, the first in the lowest. Each step halves
// all parts of the word at once, and divides by multiplying.
func eight(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f
	return high | (twos-10*high)<<8
}

// first appends the first n characters of a word.
func first(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

func integer(dst []byte, n int64) []byte {
	if uint64(n) >= 1e8 {
		return strconv.AppendInt(dst, n, 10)
	}
	digits := eight(uint64(n))
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	return first(dst, (digits|zeros)>>(8*leading), 8-leading)
}

// millionths appends a point and a fraction, without the zeros at its end but with at least one digit.
func millionths(dst []byte, n uint64) []byte {
	digits := eight(n) >> 16
	return first(dst, (digits|zeros)<<8|'.', 1+(bits.Len64(digits|1)+7)/8)
}

// float keeps a point or an exponent in every finite number, so that it is read back as one.
func float(dst []byte, value float64, width int) []byte {
	size := math.Abs(value)
	// No two numbers of up to 15 digits are the same double, so one that gives this double is its shortest form.
	if scaled := int64(size*1e6 + 0.5); width == 64 && size < 1e9 && float64(scaled)/1e6 == size {
		if math.Signbit(value) {
			dst = append(dst, '-')
		}
		return millionths(integer(dst, scaled/1e6), uint64(scaled%1e6))
	}
	switch {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(value), size >= 1e15, size != 0 && size < 1e-6:
		return strconv.AppendFloat(dst, value, 'e', -1, width)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, value, 'f', -1, width)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func decimal(dst []byte, unscaled decimal128.Num, scale int) []byte {
	if unscaled.Sign() < 0 {
		dst, unscaled = append(dst, '-'), unscaled.Negate()
	}
	start := len(dst)
	if low := int64(unscaled.LowBits()); unscaled.HighBits() == 0 && low >= 0 {
		dst = integer(dst, low)
	} else {
		dst = unscaled.BigInt().Append(dst, 10)
	}
	if scale <= 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}
