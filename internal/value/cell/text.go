package cell

import (
	"bytes"
	"encoding/hex"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/value/jsonscan"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// Set reads a row's value from text, which it does not keep. But in a column of strings, the text may
// be padded, and NA and its like are null. A nested value is JSON. After a misfit the row holds anything.
func (c *Column) Set(row int, text []byte) *Misfit { return c.SetAs(row, text, Text) }

// SetAs is Set for text of any form. It reads the plainest spelling of each type itself.
func (c *Column) SetAs(row int, text []byte, form Form) *Misfit {
	if c.careful {
		text = Omit(text, c.mapping)
		if settled, misfit := c.screen(row, text, form); settled {
			return misfit
		}
	}
	switch c.kind {
	case kindString:
		c.values = append(c.values, text...)
		c.close(row, len(c.values))
		return nil
	case kindLong:
		if value, ok := literal.QuickLong(text); ok && form != String {
			put(c, row, value)
			return nil
		}
	case kindInt:
		if value, ok := literal.QuickLong(text); ok && form != String && value == int64(int32(value)) {
			put(c, row, int32(value))
			return nil
		}
	case kindDouble:
		if value, ok := literal.QuickDouble(text, c.markOf(form)); ok && form != String {
			put(c, row, value)
			return nil
		}
	case kindDecimal:
		if value, ok := c.quickDecimal(text, form); ok && form != String {
			put(c, row, value)
			return nil
		}
	case kindDate:
		if value, ok := literal.QuickDate(text); ok {
			put(c, row, value)
			return nil
		}
	case kindTimestamp, kindTimestamptz:
		if value, zoned, ok := literal.QuickTimestamp(text); ok && zoned == (c.kind == kindTimestamptz) {
			put(c, row, value)
			return nil
		}
	case kindBoolean:
		if value := string(text) == "true"; (value || string(text) == "false") && form != String {
			put(c, row, value)
			return nil
		}
	}
	return c.setSlowly(row, text, form)
}

// screen deals with null markers, and with values that show a column of strings to be something else.
func (c *Column) screen(row int, text []byte, form Form) (settled bool, misfit *Misfit) {
	if form != JSON && IsMarker(c.rule.Null, text) {
		return true, nil
	}
	if c.kind != kindString || c.rule.Guess == nil {
		return false, nil
	}
	if !c.rule.Guess.Holds(text, form) {
		return true, c.wrongGuess(row, text)
	}
	c.careful = c.needsCare()
	return false, nil
}

// IsMarker reports whether text is one of the user's null markers, padded or not.
func IsMarker(markers []string, text []byte) bool {
	for _, marker := range markers {
		if string(text) == marker || string(literal.Trim(text)) == marker {
			return true
		}
	}
	return false
}

func (c *Column) markOf(form Form) byte {
	if form == Numeral {
		return '.'
	}
	return c.mark
}

func (c *Column) quickDecimal(text []byte, form Form) (decimal128.Num, bool) {
	digits, scale, negative, ok := literal.QuickDecimal(text, c.markOf(form))
	if !ok || scale > c.typ.Scale {
		return decimal128.Num{}, false
	}
	value := decimal128.FromU64(digits)
	if !value.Less(decimal128.GetScaleMultiplier(c.typ.Precision - c.typ.Scale + scale)) {
		return value, false
	}
	if value = value.IncreaseScaleBy(int32(c.typ.Scale - scale)); negative {
		value = value.Negate()
	}
	return value, true
}

func (c *Column) setSlowly(row int, text []byte, form Form) *Misfit {
	trimmed := literal.Trim(text)
	null := literal.IsNull(trimmed) && (c.kind != kindBinary || len(text) > 0)
	if c.rule.Guess != nil && (!null || form == String) && !c.rule.Guess.Holds(text, form) {
		return c.wrongGuess(row, text)
	}
	if c.rule.Strict && null && form == String && len(trimmed) > 0 && c.unit == "" {
		return c.notA(row, text)
	}
	if null {
		return nil
	}
	switch c.kind {
	case kindInt, kindLong, kindFloat, kindDouble, kindDecimal:
		if c.unit != "" {
			return c.setMeasure(row, trimmed, form)
		}
		return c.setNumber(row, trimmed, form)
	case kindDate, kindTimestamp, kindTimestamptz:
		return c.setMoment(row, trimmed)
	case kindTime:
		return c.setClock(row, trimmed)
	case kindStruct, kindList, kindMap:
		return c.setNested(row, trimmed)
	}
	if !c.setOther(row, trimmed) {
		return c.notA(row, trimmed)
	}
	return nil
}

// setOther reads booleans, UUIDs, and binary values in hexadecimal.
func (c *Column) setOther(row int, text []byte) bool {
	switch c.kind {
	case kindBoolean:
		value, ok := literal.Boolean(text)
		if !ok {
			value, ok = literal.Flag(text)
		}
		put(c, row, value)
		return ok
	case kindUUID:
		value, err := uuid.ParseBytes(text)
		put(c, row, value)
		return err == nil && (len(text) != 38 || text[0] == '{' && text[37] == '}')
	}
	if bytes.HasPrefix(text, []byte(`\x`)) || bytes.HasPrefix(text, []byte("0x")) {
		text = text[2:]
	}
	var err error
	c.values, err = hex.AppendDecode(c.values, text)
	c.close(row, len(c.values))
	return err == nil
}

// scan reports whether text is a number that reads one way.
func (c *Column) scan(n *literal.Number, text []byte, form Form) bool {
	return n.Scan(text, c.markOf(form)) && (c.rule.Mark != 0 || n.Group != ',' || n.Marked || n.Whole() > 6)
}

func (c *Column) setNumber(row int, text []byte, form Form) *Misfit {
	var n literal.Number
	if !c.scan(&n, text, form) {
		return c.notANumber(row, text)
	}
	if n.Code && form != Numeral && !c.rule.Declared {
		return c.aCode(row, text)
	}
	var fits bool
	switch c.kind {
	case kindLong:
		value, ok := n.Long()
		fits = ok
		put(c, row, value)
	case kindInt:
		value, ok := n.Long()
		fits = ok && value >= math.MinInt32 && value <= math.MaxInt32
		put(c, row, int32(value))
	case kindDouble:
		value, ok := n.Float(64)
		fits = ok
		put(c, row, value)
	case kindFloat:
		value, ok := n.Float(32)
		fits = ok
		put(c, row, float32(value))
	default:
		value, ok := n.Decimal(c.typ.Precision, c.typ.Scale)
		fits = ok
		put(c, row, value)
	}
	if !fits {
		return c.tooBig(row, text, n)
	}
	return nil
}

func (c *Column) setMoment(row int, text []byte) *Misfit {
	m, ok := c.rule.Dates.Scan(text)
	instant, inRange := m.Instant()
	switch {
	case !ok || !inRange && c.kind != kindDate:
		return c.notAMoment(row, text)
	case m.Zoned && c.kind != kindTimestamptz:
		return c.retype(c.misfit(row, text, "has a time zone, which a %s would lose", c.typ), "timestamptz")
	case !m.Zoned && c.kind == kindTimestamptz && !c.rule.Declared:
		return c.widen(c.misfit(row, text, "has no time zone, which a timestamptz needs"), "string").hint("If such times are UTC, say so with Load.Types %s=timestamptz.", c.path)
	case c.kind == kindDate && (m.Micros != 0 || m.Finer):
		return c.retype(c.misfit(row, text, "has a time of day, which a date would lose"), "timestamp")
	case m.Finer && !c.rule.Truncate:
		return c.tooFine(row, text)
	case c.kind == kindDate:
		put(c, row, m.Days)
	default:
		put(c, row, instant)
	}
	return nil
}

func (c *Column) setClock(row int, text []byte) *Misfit {
	clock, ok := literal.ScanClock(text)
	if !ok {
		return c.notA(row, text)
	}
	if clock.Finer && !c.rule.Truncate {
		return c.tooFine(row, text)
	}
	put(c, row, clock.Micros)
	return nil
}

func (c *Column) setNested(row int, text []byte) *Misfit {
	if text[0] != c.opening() {
		return c.notA(row, text)
	}
	s := jsonscan.Scanner{Data: text}
	misfit := c.setJSON(row, &s)
	if s.Peek(); s.Err != nil || s.Pos < len(text) {
		return c.notA(row, text)
	}
	if misfit != nil {
		// Inference does not look into text, so another look at the input would change nothing.
		misfit.Row, misfit.Cause, misfit.More = row, WrongValue, nil
	}
	return misfit
}
