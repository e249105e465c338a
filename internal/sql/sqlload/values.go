package sqlload

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Append adds a value of a driver to a builder of t.Arrow(), exactly or not at all. It takes nil,
// Go's own types, and for every type the text that package render writes.
func Append(builder array.Builder, t schema.Type, value any) error {
	if value == nil {
		builder.AppendNull()
		return nil
	}
	if appendNative(builder, t, value) {
		return nil
	}
	if text := Text(value); !appendText(builder, t, text) {
		return errs.Unsupported("the value %s cannot be read as %s", errs.Quote(text), t)
	}
	return nil
}

// Text spells a value of a driver.
func Text(value any) string {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

func appendNative(builder array.Builder, t schema.Type, value any) bool {
	switch v := value.(type) {
	case string:
		return add[string](builder, v)
	case bool:
		return add[bool](builder, v)
	case int64:
		return add[int64](builder, v)
	case float64:
		return add[float64](builder, v) || add[float32](builder, float32(v))
	case []byte:
		return t.Kind == schema.Binary && add[[]byte](builder, v)
	case time.Time:
		return appendTime(builder, t, v)
	}
	return false
}

// add appends a value if the builder is one for its type.
func add[T any](builder array.Builder, value T) bool {
	typed, ok := builder.(interface{ Append(T) })
	if ok {
		typed.Append(value)
	}
	return ok
}

func appendTime(builder array.Builder, t schema.Type, value time.Time) bool {
	if value.Nanosecond()%1000 != 0 {
		return false
	}
	if t.Kind == schema.Date {
		midnight := time.Date(value.Year(), value.Month(), value.Day(), 0, 0, 0, 0, time.UTC)
		return add(builder, arrow.Date32(midnight.Unix()/86400))
	}
	if !time.UnixMicro(value.UnixMicro()).Equal(value) { // too far away for 64 bits
		return false
	}
	_, offset := value.Zone()
	wall := value.UnixMicro() + int64(offset)*1e6
	const day = 86400e6
	clock := (wall%day + day) % day
	switch t.Kind {
	case schema.Time:
		return add(builder, arrow.Time64(clock))
	case schema.Timestamp:
		return add(builder, arrow.Timestamp(wall))
	case schema.Timestamptz:
		return add(builder, arrow.Timestamp(value.UnixMicro()))
	}
	return false
}

func appendText(builder array.Builder, t schema.Type, text string) bool {
	if appendSpecial(builder, t, text) {
		return true
	}
	switch t.Kind {
	case schema.String:
		return add(builder, text)
	case schema.Binary:
		data, err := hex.DecodeString(text)
		return err == nil && add(builder, data)
	case schema.Decimal:
		var number literal.Number
		if !number.Scan([]byte(text), '.') || number.Special || number.Group != 0 {
			return false
		}
		unscaled, ok := number.Decimal(t.Precision, t.Scale)
		return ok && add(builder, unscaled)
	case schema.Float:
		number, err := strconv.ParseFloat(text, 32)
		return err == nil && add(builder, float32(number))
	case schema.Time:
		clock, ok := literal.ScanClock([]byte(text))
		return ok && !clock.Finer && add(builder, arrow.Time64(clock.Micros))
	case schema.Date, schema.Timestamp, schema.Timestamptz:
		return appendMoment(builder, t, text)
	case schema.Struct, schema.List, schema.Map:
		return appendJSON(builder, t, []byte(text))
	}
	// Arrow's own parser is exact for the rest, but takes this one text for null.
	return text != array.NullValueStr && builder.AppendValueFromString(text) == nil
}

// appendSpecial adds what stands for one of PostgreSQL's values beyond the range of a type.
func appendSpecial(builder array.Builder, t schema.Type, text string) bool {
	switch text {
	case "infinity":
		return add[arrow.Date32](builder, math.MaxInt32) || add[arrow.Timestamp](builder, math.MaxInt64)
	case "-infinity":
		return add[arrow.Date32](builder, math.MinInt32) || add[arrow.Timestamp](builder, math.MinInt64)
	case "24:00:00":
		return add(builder, render.EndOfDay)
	case "NaN":
		return t.Kind == schema.Decimal && add(builder, render.NaN)
	}
	return false
}

func appendMoment(builder array.Builder, t schema.Type, text string) bool {
	moment, ok := literal.Dates{}.Scan([]byte(text))
	if !ok || moment.Finer || moment.Zoned && t.Kind != schema.Timestamptz {
		return false
	}
	if t.Kind == schema.Date {
		return moment.Micros == 0 && add(builder, arrow.Date32(moment.Days))
	}
	instant, fits := moment.Instant()
	return fits && add(builder, arrow.Timestamp(instant))
}

// appendJSON reads a value as render.JSON writes it.
func appendJSON(builder array.Builder, t schema.Type, raw json.RawMessage) bool {
	raw = bytes.TrimSpace(raw)
	if len(raw) == 0 || string(raw) == "null" {
		builder.AppendNull()
		return true
	}
	switch b := builder.(type) {
	case *array.MapBuilder:
		b.Append(true)
		return eachMember(raw, func(name string, value json.RawMessage) bool {
			return appendText(b.KeyBuilder(), t.Fields[0].Type, name) && appendJSON(b.ItemBuilder(), t.Fields[1].Type, value)
		})
	case *array.ListBuilder:
		var elements []json.RawMessage
		ok := json.Unmarshal(raw, &elements) == nil
		b.Append(true)
		for _, element := range elements {
			ok = ok && appendJSON(b.ValueBuilder(), t.Fields[0].Type, element)
		}
		return ok
	case *array.StructBuilder:
		values := make([]json.RawMessage, len(t.Fields))
		ok := eachMember(raw, func(name string, value json.RawMessage) bool {
			i := t.Fields.Index(name)
			if i >= 0 {
				values[i] = value
			}
			return i >= 0
		})
		b.Append(true)
		for i, value := range values {
			ok = ok && appendJSON(b.FieldBuilder(i), t.Fields[i].Type, value)
		}
		return ok
	}
	text := string(raw)
	return (raw[0] != '"' || json.Unmarshal(raw, &text) == nil) && appendText(builder, t, text)
}

// eachMember visits the members of an object in order, for as long as visit says so.
func eachMember(object []byte, visit func(name string, value json.RawMessage) bool) bool {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return false
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil || !visit(name.(string), value) {
			return false
		}
	}
	return true
}
