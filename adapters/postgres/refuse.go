package postgres

import (
	"bytes"
	"math"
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
