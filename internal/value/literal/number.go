package literal

import (
	"bytes"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// MaxPrecision is the most digits that a decimal has.
const MaxPrecision = 38

// Number is a number as it was written.
type Number struct {
	// Scale is how many places it has after the mark, trailing zeros included.
	Scale int
	// Marked means a decimal mark, Exponent an exponent, and Special NaN or an infinity.
	Marked, Exponent, Special bool
	// Group is what separates its thousands: '.', ',', '\'', ' ', '_' for a no-break space, or 0.
	Group byte
	// Code means a spelling that may mark an identifier, not a quantity: 007, +4930123456, 12E45, (12).
	Code bool

	// The value is digits[:count] * 10^power, with no zero at either end of the digits. If count is
	// beyond the array, the rest are dropped, and no type holds the number.
	negative bool
	digits   [64]byte
	count    int
	power    int
	special  float64
}

// Scan reads trimmed text whose decimal mark is '.' or ',', and reports whether it is a number.
func (n *Number) Scan(text []byte, mark byte) bool {
	if size, ok := accountingNegative(text); ok {
		ok = n.Scan(size, mark) && !n.Special
		n.negative, n.Code = true, true
		return ok
	}
	*n = Number{}
	c := cursor(text)
	plus := c.accept("+")
	n.negative = !plus && (c.accept("-") || c.accept("\u2212"))
	if len(c) > 0 && c[0] > '9' {
		return n.scanSpecial(c)
	}
	whole := c.digits()
	n.push(whole)
	n.Code = len(whole) > 1 && whole[0] == '0'
	if len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' && !n.scanGroups(&c, mark) {
		return false
	}
	if n.Marked = len(c) > 0 && c[0] == mark; n.Marked {
		c = c[1:]
		fraction := c.digits()
		n.push(fraction)
		n.Scale = len(fraction)
		n.Code = n.Code || n.Scale == 0 // "3." is an ordinal
	}
	if len(whole)+n.Scale == 0 || !n.scanExponent(&c) {
		return false
	}
	n.power -= n.Scale
	n.Scale = max(n.Scale, 0)
	n.Code = n.Code || plus && !n.Marked && !n.Exponent || n.isAddress(text)
	return len(c) == 0
}

// accountingNegative returns the digits of (7.75) or 7.75-.
func accountingNegative(text []byte) (size []byte, ok bool) {
	switch last := len(text) - 1; {
	case last < 1:
	case text[0] == '(' && text[last] == ')':
		size = text[1:last]
	case text[last] == '-':
		size = text[:last]
	}
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return size, len(size) > 0 && isDigit(size[0]) && isDigit(size[len(size)-1])
}

func (n *Number) scanSpecial(word []byte) bool {
	n.Special = true
	switch {
	case is(word, "nan"):
		n.special = math.NaN()
	case n.negative && is(word, "inf", "infinity"):
		n.special = math.Inf(-1)
	case is(word, "inf", "infinity"):
		n.special = math.Inf(1)
	default:
		return false
	}
	return true
}

func (n *Number) scanGroups(c *cursor, mark byte) bool {
	for len(*c) > 0 && (*c)[0] != mark {
		group := c.oneOf(".,' ")
		switch {
		case group != 0:
		case c.accept("\u00a0"), c.accept("\u202f"), c.accept("\u2009"):
			group = '_'
		case c.accept("\u2019"):
			group = '\''
		default:
			return true
		}
		digits := c.digits()
		if len(digits) != 3 || n.Group != 0 && n.Group != group {
			return false
		}
		n.Group = group
		n.push(digits)
	}
	return true
}

func (n *Number) scanExponent(c *cursor) bool {
	if n.Exponent = c.oneOf("eE") != 0; !n.Exponent {
		return true
	}
	sign := c.oneOf("+-")
	digits := c.digits()
	exponent := 0
	for _, digit := range digits {
		exponent = min(exponent*10+int(digit-'0'), 1e8)
	}
	if sign == '-' {
		exponent = -exponent
	}
	n.Scale -= exponent
	n.Code = n.Code || sign == 0 && !n.Marked
	return len(digits) > 0 && n.Group == 0
}

// isAddress tells 192.168.100.200 from a number with points between its thousands.
func (n *Number) isAddress(text []byte) bool {
	if n.Group != '.' || n.Marked || n.negative || bytes.Count(text, []byte{'.'}) != 3 {
		return false
	}
	for part := range bytes.SplitSeq(text, []byte{'.'}) {
		if value, _ := digitRun(part); value > 255 {
			return false
		}
	}
	return true
}

// push appends digits. Zeros wait in power until another digit follows them.
func (n *Number) push(digits []byte) {
	for _, digit := range digits {
		if digit == '0' {
			n.power += min(n.count, 1)
			continue
		}
		for ; n.power > 0; n.power-- {
			n.put('0')
		}
		n.put(digit)
	}
}

func (n *Number) put(digit byte) {
	if n.count < len(n.digits) {
		n.digits[n.count] = digit
	}
	n.count++
}

// Whole returns how many digits the value has before the mark.
func (n *Number) Whole() int {
	if n.count == 0 {
		return 0
	}
	return max(n.count+n.power, 0)
}

// Long returns the value, if it is whole and fits 64 bits.
func (n *Number) Long() (int64, bool) {
	wide, ok := n.Decimal(19, 0)
	value := int64(wide.LowBits())
	return value, ok && wide.HighBits() == value>>63
}

// Decimal returns the value times 10^scale, if that is whole and has at most precision digits.
func (n *Number) Decimal(precision, scale int) (value decimal128.Num, ok bool) {
	if n.Special || n.count == 0 {
		return value, !n.Special
	}
	shift := n.power + scale
	if shift < 0 || n.count+shift > precision {
		return value, false
	}
	for digits := n.digits[:n.count]; len(digits) > 0; {
		part, count := digitRun(digits[:min(len(digits), 18)])
		value = value.IncreaseScaleBy(int32(count)).Add(decimal128.FromU64(part))
		digits = digits[count:]
	}
	if value = value.IncreaseScaleBy(int32(shift)); n.negative {
		value = value.Negate()
	}
	return value, true
}

// Float returns the nearest float of 32 or 64 bits, if printing that gives the number back: with as
// many digits, or with the fewest that tell the float from its neighbours.
func (n *Number) Float(size int) (value float64, ok bool) {
	if n.Special || n.count > len(n.digits) {
		return n.special, n.Special
	}
	if n.count > 0 {
		var buffer, printed [96]byte
		text := n.scientific(buffer[:0])
		value, _ = strconv.ParseFloat(string(text), size) // an overflow prints differently
		sure := size == 64 && n.count <= 15 && n.power > -300 && n.power < 290
		if !sure && !bytes.Equal(text, strconv.AppendFloat(printed[:0], value, 'e', -1, size)) &&
			!bytes.Equal(text, strconv.AppendFloat(printed[:0], value, 'e', n.count-1, size)) {
			return 0, false
		}
	}
	if n.negative {
		value = -value
	}
	return value, true
}

// scientific spells the magnitude as strconv's format 'e' does.
func (n *Number) scientific(text []byte) []byte {
	text = append(text, n.digits[0])
	if n.count > 1 {
		text = append(append(text, '.'), n.digits[1:n.count]...)
	}
	exponent, sign := n.power+n.count-1, byte('+')
	if exponent < 0 {
		exponent, sign = -exponent, '-'
	}
	if text = append(text, 'e', sign); exponent < 10 {
		text = append(text, '0')
	}
	return strconv.AppendInt(text, int64(exponent), 10)
}
