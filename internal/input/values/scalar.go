package values

import (
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/schema"
)

var kinds = map[class]schema.Kind{
	boolean: schema.Boolean, short: schema.Int, long: schema.Long, single: schema.Float, double: schema.Double,
	text: schema.String, binary: schema.Binary, uuid: schema.UUID,
	instant: schema.Timestamptz, wallClock: schema.Timestamp, date: schema.Date, timeOfDay: schema.Time,
}

// next adds a cell of a class, and returns the builder that its value goes to.
func (c *column) next(k class) array.Builder {
	if c.builders[k] == nil {
		dataType := schema.Type{Kind: kinds[k]}.Arrow()
		if k == unsigned {
			dataType = arrow.PrimitiveTypes.Uint64
		}
		c.builders[k] = array.NewBuilder(memory.DefaultAllocator, dataType)
	}
	c.cells = append(c.cells, int8(k))
	c.bytes += 8
	return c.builders[k]
}

func (c *column) addScalar(v reflect.Value, k class) {
	switch k {
	case boolean:
		c.next(k).(*array.BooleanBuilder).Append(v.Bool())
	case short:
		c.next(k).(*array.Int32Builder).Append(int32(integer(v)))
	case long:
		c.sawInteger(integer(v))
		c.next(k).(*array.Int64Builder).Append(integer(v))
	case unsigned:
		c.sawInteger(int64(min(v.Uint(), math.MaxInt64)))
		c.next(k).(*array.Uint64Builder).Append(v.Uint())
	case single:
		c.next(k).(*array.Float32Builder).Append(float32(v.Float()))
	case double:
		c.next(k).(*array.Float64Builder).Append(v.Float())
	case text:
		c.addText(v.String())
	case rawJSON:
		c.addText(string(v.Bytes()))
		k = text
	case number:
		c.addText(v.String())
		k = c.numberClass(v.String())
	case binary:
		c.bytes += int64(v.Len())
		c.next(k).(*array.BinaryBuilder).Append(bytesOf(v))
	case uuid:
		c.next(k).(*extensions.UUIDBuilder).AppendBytes([16]byte(bytesOf(v)))
	default:
		if v.Type() != timeType {
			v = v.Convert(timeType)
		}
		moment, _ := reflect.TypeAssert[time.Time](v)
		c.addTime(moment, k)
	}
	c.see(k)
}

func integer(v reflect.Value) int64 {
	if v.CanInt() {
		return v.Int()
	}
	return int64(v.Uint())
}

func bytesOf(v reflect.Value) []byte {
	if v.Kind() == reflect.Array {
		v = reflect.ValueOf(addressed(v)).Elem()
	}
	return v.Bytes()
}

func (c *column) sawInteger(n int64) {
	if (n > 1<<53 || n < -1<<53) && !c.huge {
		c.huge, c.changed = true, true
	}
}

func (c *column) addText(value string) {
	c.bytes += int64(len(value))
	c.next(text).(*array.StringBuilder).Append(value)
}

// numberClass returns the class that holds a json.Number, which is kept as text to lose no digit.
func (c *column) numberClass(digits string) class {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		c.sawInteger(n)
		return long
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return text
	}
	printed, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	if given, ok := new(big.Rat).SetString(digits); !ok || printed == nil || given.Cmp(printed) != 0 {
		return text
	}
	return double
}

// addTime cuts a time to microseconds. As Go has only the one type, a time.Time also stands for a
// date (at midnight, on its own clock), for a timestamp without a zone (if it is in UTC), and for a
// time of day (if it has no date).
func (c *column) addTime(moment time.Time, k class) {
	const microsPerDay = 24 * int64(time.Hour/time.Microsecond)
	if k == instant {
		switch want := c.want.Kind; {
		case want == schema.Date, want == schema.Timestamp && moment.Location() == time.UTC:
			k = wallClock
		case want == schema.Time && moment.Year() <= 1 && moment.YearDay() == 1:
			k = timeOfDay
		}
	}
	seconds := moment.Unix()
	if k != instant {
		_, offset := moment.Zone()
		seconds += int64(offset)
	}
	if limit := int64(math.MaxInt64 / 1_000_000); seconds >= limit || seconds <= -limit {
		c.addText(moment.Format(time.RFC3339Nano)) // which no time column takes
		return
	}
	micros := seconds*1_000_000 + int64(moment.Nanosecond()/1000)
	switch {
	case k == timeOfDay:
		c.next(k).(*array.Time64Builder).Append(arrow.Time64((micros%microsPerDay + microsPerDay) % microsPerDay))
	case k == date && micros%microsPerDay == 0:
		c.next(k).(*array.Date32Builder).Append(arrow.Date32(micros / microsPerDay))
	case k == date:
		c.next(wallClock).(*array.TimestampBuilder).Append(arrow.Timestamp(micros))
	default:
		c.next(k).(*array.TimestampBuilder).Append(arrow.Timestamp(micros))
	}
}
