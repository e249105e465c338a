package convert

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// integers reads an array of a type whose every value an int64 holds. For any other it is nil, as
// are floats, decimals and exact below.
func integers(from arrow.Array) func(int) int64 {
	switch a := from.(type) {
	case *array.Int8:
		return widened(a.Values())
	case *array.Int16:
		return widened(a.Values())
	case *array.Int32:
		return widened(a.Values())
	case *array.Int64:
		return widened(a.Values())
	case *array.Uint8:
		return widened(a.Values())
	case *array.Uint16:
		return widened(a.Values())
	case *array.Uint32:
		return widened(a.Values())
	case *array.Duration:
		return widened(a.Values())
	}
	return nil
}

func widened[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](values []T) func(int) int64 {
	return func(i int) int64 { return int64(values[i]) }
}

func floats(from arrow.Array) (value func(int) float64, bits int) {
	switch a := from.(type) {
	case *array.Float16:
		return func(i int) float64 { return halfFloat(a.Value(i).Uint16()) }, 32
	case *array.Float32:
		return func(i int) float64 { return float64(a.Value(i)) }, 32
	case *array.Float64:
		return a.Value, 64
	}
	return nil, 0
}

// halfFloat decodes IEEE 754 binary16, subnormal numbers included.
func halfFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		size = math.Inf(1)
	case exponent == 0x1f:
		return math.NaN()
	}
	return math.Copysign(size, float64(int16(bits)))
}

// decimals reads integers and decimals of up to 128 bits as digits and a scale.
func decimals(from arrow.Array) (value func(int) decimal128.Num, scale int) {
	if t, ok := from.DataType().(arrow.DecimalType); ok {
		scale = int(t.GetScale())
	}
	whole := integers(from)
	switch a := from.(type) {
	case *array.Uint64:
		return func(i int) decimal128.Num { return decimal128.FromU64(a.Value(i)) }, 0
	case *array.Decimal128:
		return a.Value, scale
	case *array.Decimal32:
		whole = widened(a.Values())
	case *array.Decimal64:
		whole = widened(a.Values())
	}
	if whole == nil {
		return nil, scale
	}
	return func(i int) decimal128.Num { return decimal128.FromI64(whole(i)) }, scale
}

// exact reads any number as a fraction, which is nil for NaN and the infinities. A float with a
// fraction counts as the shortest decimal that prints it: 0.1 is a tenth.
func exact(from arrow.Array) func(int) *big.Rat {
	if value, bits := floats(from); value != nil {
		return func(i int) *big.Rat {
			if f := value(i); f == math.Trunc(f) {
				return new(big.Rat).SetFloat64(f)
			}
			return fraction(strconv.FormatFloat(value(i), 'g', -1, bits))
		}
	}
	value, scale := decimals(from)
	unit := fraction("1e" + strconv.Itoa(-scale))
	times := func(digits *big.Int) *big.Rat { r := new(big.Rat).SetInt(digits); return r.Mul(r, unit) }
	if wide, ok := from.(*array.Decimal256); ok {
		return func(i int) *big.Rat { return times(wide.Value(i).BigInt()) }
	}
	if value == nil {
		return nil
	}
	return func(i int) *big.Rat { return times(value(i).BigInt()) }
}

func fraction(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func (c *conversion) toNumber() arrow.ArrayData {
	number := exact(c.from)
	if number == nil || c.own.Kind == schema.Boolean {
		return c.mismatch()
	}
	why := c.misfit("does not fit type %s exactly", c.to)
	switch c.to.Kind {
	case schema.Int:
		return toInteger[int32](c, number, why)
	case schema.Long:
		return toInteger[int64](c, number, why)
	case schema.Float:
		return toFloat[float32](c, number, 32, why)
	case schema.Double:
		return toFloat[float64](c, number, 64, why)
	}
	return c.toDecimal(number, why)
}

// unless returns value, with why if it is not ok.
func unless[T any](ok bool, value T, why *fault) (T, *fault) {
	if ok {
		why = nil
	}
	return value, why
}

func toInteger[T int32 | int64](c *conversion, number func(int) *big.Rat, why *fault) arrow.ArrayData {
	if whole := integers(c.from); whole != nil {
		return fill(c, func(i int) (T, *fault) { v := whole(i); return unless(int64(T(v)) == v, T(v), why) })
	}
	float, _ := floats(c.from)
	return fill(c, func(i int) (T, *fault) {
		if float != nil {
			f := float(i)
			return unless(f >= -0x1p63 && f < 0x1p63 && float64(T(int64(f))) == f, T(int64(f)), why)
		}
		r := number(i)
		v := r.Num().Int64()
		return unless(r.IsInt() && r.Num().IsInt64() && int64(T(v)) == v, T(v), why)
	})
}

// toFloat accepts a number that the float holds to the bit, or gives back when it is printed.
func toFloat[T float32 | float64](c *conversion, number func(int) *big.Rat, bits int, why *fault) arrow.ArrayData {
	whole := integers(c.from)
	float, _ := floats(c.from)
	return fill(c, func(i int) (T, *fault) {
		if float != nil {
			if f := float(i); float64(T(f)) == f || math.IsNaN(f) {
				return T(f), nil
			} else if c.Strict && !c.Declared {
				return 0, why
			}
		} else if whole != nil {
			if v := whole(i); -1<<53 < v && v < 1<<53 && int64(T(v)) == v {
				return T(v), nil
			}
		}
		r := number(i)
		f, same := r.Float64()
		if bits == 32 {
			var short float32
			short, same = r.Float32()
			f = float64(short)
		}
		if same || math.IsInf(f, 0) {
			return unless(same, T(f), why)
		}
		return unless(fraction(strconv.FormatFloat(f, 'g', -1, bits)).Cmp(r) == 0, T(f), why)
	})
}

func (c *conversion) toDecimal(number func(int) *big.Rat, why *fault) arrow.ArrayData {
	value, scale := decimals(c.from)
	if zeros := c.to.Scale - scale; value != nil && zeros >= 0 && zeros < c.to.Precision {
		factor, fits := decimal128.GetScaleMultiplier(zeros), fitsIn(c.to.Precision-zeros)
		return fill(c, func(i int) (decimal128.Num, *fault) { v := value(i); return unless(fits(v), v.Mul(factor), why) })
	}
	factor, limit := fraction("1e"+strconv.Itoa(c.to.Scale)), decimal128.GetScaleMultiplier(c.to.Precision).BigInt()
	return fill(c, func(i int) (decimal128.Num, *fault) {
		r := number(i)
		if r == nil || !r.Mul(r, factor).IsInt() || r.Num().CmpAbs(limit) >= 0 {
			return decimal128.Num{}, why
		}
		return decimal128.FromBigInt(r.Num()), nil
	})
}

func fitsIn(digits int) func(decimal128.Num) bool {
	above := decimal128.GetScaleMultiplier(digits)
	below := above.Negate()
	return func(v decimal128.Num) bool { return v.Less(above) && below.Less(v) }
}

func allFit(values []decimal128.Num, digits int) bool {
	fits := fitsIn(digits)
	return !slices.ContainsFunc(values, func(v decimal128.Num) bool { return !fits(v) })
}

// toBoolean also takes the integers 0 and 1, which is how many databases store a boolean.
func (c *conversion) toBoolean() arrow.ArrayData {
	whole := integers(c.from)
	booleans, ok := c.from.(*array.Boolean)
	if !ok && whole == nil {
		return c.mismatch()
	}
	bits, why := make([]byte, bitutil.BytesForBits(int64(c.n))), c.misfit("is not a boolean")
	for i := range c.n {
		switch position := c.at(i); {
		case position < 0:
		case ok:
			bitutil.SetBitTo(bits, i, booleans.Value(position))
		case c.own.Kind != schema.Boolean && uint64(whole(position)) > 1:
			c.reject(i, why)
		default:
			bitutil.SetBitTo(bits, i, whole(position) != 0)
		}
	}
	return c.flat(bits)
}
