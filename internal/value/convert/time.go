package convert

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/schema"
)

const (
	day          = 24 * time.Hour
	microsPerDay = int64(day / time.Microsecond)
)

// ticks reads a date, a time or a timestamp as a count of some unit. It is nil for other arrays.
func ticks(from arrow.Array) (count func(int) int64, unit time.Duration) {
	if t, ok := from.DataType().(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit().Multiplier()
	}
	switch a := from.(type) {
	case *array.Date32:
		return widened(a.Values()), day
	case *array.Date64:
		return widened(a.Values()), time.Millisecond
	case *array.Time32:
		return widened(a.Values()), unit
	case *array.Time64:
		return widened(a.Values()), unit
	case *array.Timestamp:
		return widened(a.Values()), unit
	}
	return nil, 0
}

func (c *conversion) toTime() arrow.ArrayData {
	count, unit := ticks(c.from)
	if count == nil || (c.own.Kind == schema.Time) != (c.to.Kind == schema.Time) {
		return c.mismatch()
	}
	if why := c.zoneFault(); why != nil {
		return c.rejectAll(why)
	}
	outside := &fault{reason: "is outside the range of type " + string(c.to.Kind)}
	if c.to.Kind == schema.Date {
		perDay, notWhole := int64(day/unit), c.misfit("is not a date: it has a time of day")
		return fill(c, func(i int) (int32, *fault) {
			if count(i)%perDay != 0 {
				return 0, notWhole
			}
			days := count(i) / perDay
			return unless(int64(int32(days)) == days, int32(days), outside)
		})
	}
	tooFine := &fault{reason: "has digits below a microsecond", hint: "Load.TruncateTimestamps drops them."}
	factor := int64(unit / time.Microsecond)
	return fill(c, func(i int) (micros int64, why *fault) {
		if v := count(i); factor > 0 {
			micros, why = unless(v*factor/factor == v, v*factor, outside)
		} else {
			micros, why = unless(v%1000 == 0 || c.TruncateTimestamps, floorDiv(v, 1000), tooFine)
		}
		if c.to.Kind == schema.Time && (micros < 0 || micros >= microsPerDay) {
			why = outside
		}
		return micros, why
	})
}

// zoneFault keeps instants and wall-clock times apart, unless the user says that the clock is UTC.
func (c *conversion) zoneFault() *fault {
	zoned := c.own.Kind == schema.Timestamptz
	switch {
	case zoned == (c.to.Kind == schema.Timestamptz), c.Declared && !zoned:
		return nil
	case zoned:
		return c.misfit("has a time zone, which a %s would lose", c.to)
	}
	return &fault{
		reason: "has no time zone, which a timestamptz needs", wider: c.own,
		hint: "If such times are UTC, say so with Load.Types '" + c.Name + "=timestamptz'.",
	}
}

// floorDiv rounds down, so that cutting digits off a time before 1970 leaves the others as they read.
func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func allWithinDay(values []arrow.Time64) bool {
	return !slices.ContainsFunc(values, func(v arrow.Time64) bool { return v < 0 || int64(v) >= microsPerDay })
}
