package check

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Generated is the part of the load's time that a column gets.
type Generated int

// The parts.
const (
	Instant Generated = iota
	Year
	Month
)

// Fits reports whether a column of type t can hold the part.
func (s Generated) Fits(t schema.Type) bool {
	if s == Instant {
		return t.Kind == schema.Timestamptz || t.Kind == schema.Timestamp || t.Kind == schema.Date || t.Kind == schema.String
	}
	return t.Kind == schema.Int || t.Kind == schema.Long || t.Kind == schema.Double || t.Kind == schema.String
}

func (s Generated) column(t schema.Type, at time.Time, length int) arrow.Array {
	number := at.Year()
	if s == Month {
		number = int(at.Month())
	}
	text := fmt.Sprintf("%02d", number)
	if s == Instant {
		text = at.Format(time.RFC3339Nano)
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t.Arrow())
	for range length {
		switch b := builder.(type) {
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(at.UnixMicro()))
		case *array.Date32Builder:
			b.Append(arrow.Date32FromTime(at))
		case *array.Int32Builder:
			b.Append(int32(number))
		case *array.Int64Builder:
			b.Append(int64(number))
		case *array.Float64Builder:
			b.Append(float64(number))
		case *array.StringBuilder:
			b.Append(text)
		}
	}
	return builder.NewArray()
}
