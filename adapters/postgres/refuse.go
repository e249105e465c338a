package postgres

import (
	"bytes"
	"math"
	"math/big"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// PostgreSQL's calendar, in days since 1970: from 4714 BC to the year 5,874,897.
const (
	firstDay = -2_440_588
	lastDay  = 2_145_042_905
)

const holdsNUL = "PostgreSQL cannot store NUL in text"

func (dialect) Refuse(column arrow.Array, report func(row int, reason string)) {
	const outOfRange = "the date is outside PostgreSQL's calendar"
	switch c := column.(type) {
	case *array.String:
		if bytes.IndexByte(c.ValueBytes(), 0) >= 0 {
			txload.Each(c, report, func(row int) string { return jsonbRefusal(c, row) })
		}
	case *array.Date32:
		for row, day := range c.Date32Values() {
			if (day < firstDay || day > lastDay) && day != math.MinInt32 && day != math.MaxInt32 && c.IsValid(row) {
				report(row, outOfRange)
			}
		}
	case *array.Timestamp:
		for row, micros := range c.TimestampValues() {
			if micros < firstDay*86400e6 && micros != math.MinInt64 && c.IsValid(row) {
				report(row, outOfRange)
			}
		}
	case *array.Struct, *array.List, *array.Map:
		txload.Each(c, report, func(row int) string { return jsonbRefusal(c, row) })
	}
}

// jsonbRefusal says what jsonb would lose of a value, or returns "".
func jsonbRefusal(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return ""
	}
	switch c := column.(type) {
	case *array.String:
		if strings.IndexByte(c.Value(row), 0) >= 0 {
			return holdsNUL
		}
	case *array.Float32:
		return negativeZero(float64(c.Value(row)))
	case *array.Float64:
		return negativeZero(c.Value(row))
	case *array.Struct:
		for i := range c.NumField() {
			if reason := jsonbRefusal(c.Field(i), row); reason != "" {
				return reason
			}
		}
	case *array.List:
		start, end := c.ValueOffsets(row)
		return firstRefusal(c.ListValues(), start, end)
	case *array.Map:
		start, end := c.ValueOffsets(row)
		seen := make(map[string]bool, end-start)
		for i := start; i < end; i++ {
			seen[string(render.Text(nil, c.Keys(), int(i)))] = true
		}
		if len(seen) < int(end-start) {
			return "PostgreSQL's jsonb cannot store a map that has a key twice"
		}
		return firstRefusal(c.ListValues(), start, end)
	}
	return ""
}

func firstRefusal(values arrow.Array, start, end int64) string {
	for i := start; i < end; i++ {
		if reason := jsonbRefusal(values, int(i)); reason != "" {
			return reason
		}
	}
	return ""
}

func negativeZero(value float64) string {
	if value == 0 && math.Signbit(value) {
		return "PostgreSQL's jsonb would store -0 as 0"
	}
	return ""
}

var amount = regexp.MustCompile(`((?:\d*\.\d+|\d+)(?:e[-+]?\d{1,3})?)\s*([a-z]*)`)

// intervalUnits has the start of each unit's names, and how many of the parts that the server keeps are in
// it: microseconds, or in a year and more, months. The first that fits counts.
var intervalUnits = []struct {
	start string
	parts int64
}{
	{"us", 1}, {"mic", 1}, {"ms", 1e3}, {"millis", 1e3}, {"mil", 12000}, {"mon", 30 * 864e8}, {"m", 6e7},
	{"h", 36e8}, {"dec", 120}, {"d", 864e8}, {"w", 7 * 864e8}, {"y", 12}, {"c", 1200},
}

// wholeMicros reports whether the server keeps every fraction in the text of an interval, or of a time.
func wholeMicros(text string, hasUnits bool) bool {
	const longest = 1024 // more than the server parses
	for _, found := range amount.FindAllStringSubmatch(strings.ToLower(text[:min(len(text), longest)]), -1) {
		parts := int64(1e6)
		for _, unit := range intervalUnits {
			if hasUnits && strings.HasPrefix(found[2], unit.start) {
				parts = unit.parts
				break
			}
		}
		if number, ok := new(big.Rat).SetString(found[1]); ok && !number.Mul(number, big.NewRat(parts, 1)).IsInt() {
			return false
		}
	}
	return true
}
