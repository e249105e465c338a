package sqlload

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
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
	_, offset := value.Zone()
	wall := value.UnixMicro() + int64(offset)*1e6
	const day = 86400e6
	clock := (wall%day + day) % day
	switch t.Kind {
	case schema.Date:
		return add(builder, arrow.Date32((wall-clock)/day))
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
	switch t.Kind {
	case schema.String:
		return add(builder, text)
	case schema.Binary:
		data, err := hex.DecodeString(text)
		return err == nil && add(builder, data)
	case schema.Decimal:
		number, ok := parseDecimal(text, t)
		return ok && add(builder, number)
	case schema.Float:
		number, err := strconv.ParseFloat(text, 32)
		return err == nil && add(builder, float32(number))
	case schema.Date, schema.Time, schema.Timestamp, schema.Timestamptz:
		moment, ok := parseTime(text, t.Kind)
		return ok && appendTime(builder, t, moment)
	case schema.Struct, schema.List, schema.Map:
		return appendJSON(builder, t, []byte(text))
	}
	// Arrow's own parser is exact for the rest, but takes this one text for null.
	return text != array.NullValueStr && builder.AppendValueFromString(text) == nil
}

func parseDecimal(text string, t schema.Type) (decimal128.Num, bool) {
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return decimal128.Num{}, false
	}
	number.Mul(number, new(big.Rat).SetInt(decimal128.GetScaleMultiplier(t.Scale).BigInt()))
	if !number.IsInt() || number.Num().BitLen() > 127 {
		return decimal128.Num{}, false
	}
	unscaled := decimal128.FromBigInt(number.Num())
	return unscaled, unscaled.FitsInPrecision(int32(t.Precision))
}

// isoTime allows any year, which time.Parse does not.
var isoTime = regexp.MustCompile(`^([-+]?\d{4,})(-\d\d-\d\d)(?:[T ]([\d:.]+)(Z| UTC|[-+]\d\d:\d\d)?)?$`)

func parseTime(text string, kind schema.Kind) (time.Time, bool) {
	if kind == schema.Time {
		text = "1970-01-01T" + text
	}
	match := isoTime.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, false
	}
	year, err := strconv.Atoi(match[1])
	if err != nil || year < math.MinInt32 || year > math.MaxInt32 {
		return time.Time{}, false
	}
	clock, zone := match[3], match[4]
	if clock == "" {
		clock = "00:00:00"
	}
	if zone == "" || zone == " UTC" {
		zone = "Z"
	}
	const leapYear = 2000
	moment, err := time.Parse(time.RFC3339Nano, strconv.Itoa(leapYear)+match[2]+"T"+clock+zone)
	return moment.AddDate(year-leapYear, 0, 0), err == nil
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
