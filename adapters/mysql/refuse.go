package mysql

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/sql/txload"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

// MySQL's calendar, in days since 1970: the years 1 to 9999.
const (
	firstDay = -719_162
	lastDay  = 2_932_896
)

func (d dialect) Refuse(column arrow.Array, report func(row int, reason string)) {
	// A larger value could be loaded in bulk, but not read.
	most := d.server.Load().maxPacket - 1<<9
	tooLarge := func(size int) string {
		if size > most {
			return "the value is larger than the server's max_allowed_packet"
		}
		return ""
	}
	reason := unstorable(column)
	switch c := column.(type) {
	case array.BinaryLike:
		if len(c.ValueBytes()) > most {
			reason = func(row int) string { return tooLarge(c.ValueLen(row)) }
		}
	case *array.Struct, *array.List, *array.Map:
		var text []byte
		reason = func(row int) string {
			text = render.JSON(text[:0], c, row)
			return tooLarge(len(text))
		}
	}
	if reason != nil {
		txload.Each(column, report, reason)
	}
}

// unstorable returns what says why no column of its type can hold a value, or nil if one can hold all.
func unstorable(column arrow.Array) func(row int) string {
	switch c := column.(type) {
	case *array.Float32:
		return func(row int) string { return refuseFloat(float64(c.Value(row))) }
	case *array.Float64:
		return func(row int) string { return refuseFloat(c.Value(row)) }
	case *array.Date32:
		return func(row int) string { return refuseDay(int64(c.Value(row)), 1) }
	case *array.Timestamp:
		return func(row int) string { return refuseDay(int64(c.Value(row)), 86400e6) }
	}
	return nil
}

func refuseFloat(value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) || value == 0 && math.Signbit(value) {
		return "MySQL cannot store the number " + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return ""
}

func refuseDay(value, perDay int64) string {
	if value < firstDay*perDay || value >= (lastDay+1)*perDay {
		return "MySQL cannot store a date outside the years 1 to 9999"
	}
	return ""
}
