package avrofile

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/google/uuid"
	"github.com/twmb/avro"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/input/records"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
)

// kind is an Avro type as Arrow has it.
type kind struct {
	Type arrow.DataType
	// add takes a value as the library decodes it, and returns about how many bytes it has.
	add func(to array.Builder, value any) int
}

func (k kind) append(to array.Builder, value any) int {
	if value == nil {
		to.AppendNull()
		return 1
	}
	return k.add(to, value)
}

// scalar is the kind whose values are converted one to one.
func scalar[From, To any](t arrow.DataType, convert func(From) To) kind {
	return kind{t, func(to array.Builder, value any) int {
		to.(interface{ Append(To) }).Append(convert(value.(From)))
		return 8
	}}
}

func plain[T any](t arrow.DataType) kind { return scalar(t, func(value T) T { return value }) }

func timestamp(unit arrow.TimeUnit, zone string, count func(time.Time) int64) kind {
	return scalar(&arrow.TimestampType{Unit: unit, TimeZone: zone}, func(t time.Time) arrow.Timestamp { return arrow.Timestamp(count(t)) })
}

// text is the kind of strings, and of all that a table has no type for.
var text = kind{arrow.BinaryTypes.String, func(to array.Builder, value any) int {
	spelled, ok := spell(value).(string)
	if !ok {
		data, err := json.Marshal(spell(value))
		if spelled = string(data); err != nil { // NaN and the infinities
			spelled = fmt.Sprint(value)
		}
	}
	to.(*array.StringBuilder).Append(spelled)
	return len(spelled)
}}

// spell replaces the values that JSON lacks with their text.
func spell(value any) any {
	switch v := value.(type) {
	case []byte:
		return hex.EncodeToString(v)
	case [16]byte:
		return uuid.UUID(v).String()
	case *big.Rat:
		places, _ := v.FloatPrec() // a decimal is exact
		return json.Number(v.FloatString(places))
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case time.Duration:
		return time.Time{}.Add(v).Format("15:04:05.999999")
	case avro.Duration:
		return records.Interval(v.Months, v.Days, v.Milliseconds)
	case []any:
		for i := range v {
			v[i] = spell(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = spell(v[key])
		}
	}
	return value
}

var binary = kind{arrow.BinaryTypes.Binary, func(to array.Builder, value any) int {
	to.(*array.BinaryBuilder).Append(value.([]byte))
	return len(value.([]byte))
}}

var clock = scalar(arrow.FixedWidthTypes.Time64us, func(d time.Duration) arrow.Time64 { return arrow.Time64(d.Microseconds()) })

// scalars has the kinds by their type, or by their type and logical type.
var scalars = map[string]kind{
	"null": {Type: arrow.Null}, "boolean": plain[bool](arrow.FixedWidthTypes.Boolean),
	"int": plain[int32](arrow.PrimitiveTypes.Int32), "long": plain[int64](arrow.PrimitiveTypes.Int64),
	"float": plain[float32](arrow.PrimitiveTypes.Float32), "double": plain[float64](arrow.PrimitiveTypes.Float64),
	"string": text, "enum": text, "bytes": binary, "fixed": binary,
	"int date":        scalar(arrow.FixedWidthTypes.Date32, func(t time.Time) arrow.Date32 { return arrow.Date32(t.Unix() / (24 * 60 * 60)) }),
	"int time-millis": clock, "long time-micros": clock,
	"long timestamp-millis":       timestamp(arrow.Millisecond, "UTC", time.Time.UnixMilli),
	"long timestamp-micros":       timestamp(arrow.Microsecond, "UTC", time.Time.UnixMicro),
	"long timestamp-nanos":        timestamp(arrow.Nanosecond, "UTC", time.Time.UnixNano),
	"long local-timestamp-millis": timestamp(arrow.Millisecond, "", time.Time.UnixMilli),
	"long local-timestamp-micros": timestamp(arrow.Microsecond, "", time.Time.UnixMicro),
	"long local-timestamp-nanos":  timestamp(arrow.Nanosecond, "", time.Time.UnixNano),
	"bytes big-decimal":           text,
}

// types turns a schema into kinds.
type types struct {
	named map[string]*avro.SchemaNode
	// open holds the records that are being turned. Within itself, a record is kept as JSON text.
	open   map[string]bool
	fields int
}

func (t *types) of(node *avro.SchemaNode, namespace string, depth int) (kind, error) {
	if t.fields++; depth > 2*rows.MaxDepth || t.fields > 4*rows.MaxColumns { // a union takes steps too
		return kind{}, fmt.Errorf("it is past the limit of %d columns, or of nesting %d deep", rows.MaxColumns, rows.MaxDepth)
	}
	if node.Name != "" {
		t.named[fullName(node.Name, node.Namespace)] = node
	}
	if k, ok := scalarOf(node); ok {
		return k, nil
	}
	switch node.Type {
	case "record", "error":
		return t.record(node, depth)
	case "array":
		element, err := t.of(node.Items, namespace, depth+1)
		return listOf(element, err)
	case "map":
		value, err := t.of(node.Values, namespace, depth+1)
		return mapOf(value, err)
	case "union":
		return t.union(node, namespace, depth)
	}
	for _, name := range []string{fullName(node.Type, namespace), node.Type} {
		if t.open[name] {
			return text, nil
		}
		if named := t.named[name]; named != nil {
			return t.of(named, namespace, depth)
		}
	}
	return kind{}, fmt.Errorf("its type %s is unknown", errs.Quote(node.Type))
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func scalarOf(node *avro.SchemaNode) (kind, bool) {
	switch {
	case node.LogicalType == "decimal" && node.Precision > literal.MaxPrecision, node.LogicalType == "duration" && node.Size == 12:
		return text, true
	case node.LogicalType == "decimal" && node.Precision > 0:
		return decimalOf(node.Precision, node.Scale), true
	case node.LogicalType == "uuid" && node.Size == 16:
		return scalar(extensions.NewUUIDType(), func(id [16]byte) uuid.UUID { return id }), true
	}
	if k, ok := scalars[node.Type+" "+node.LogicalType]; ok {
		return k, true
	}
	k, ok := scalars[node.Type]
	return k, ok
}

func decimalOf(precision, scale int) kind {
	factor := new(big.Rat).SetInt(decimal128.GetScaleMultiplier(scale).BigInt())
	return scalar(&arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}, func(value *big.Rat) decimal128.Num {
		return decimal128.FromBigInt(value.Mul(value, factor).Num())
	})
}

func (t *types) record(node *avro.SchemaNode, depth int) (kind, error) {
	name := fullName(node.Name, node.Namespace)
	t.open[name] = true
	defer delete(t.open, name)
	kinds, fields := make([]kind, len(node.Fields)), make([]arrow.Field, len(node.Fields))
	for i := range node.Fields {
		var err error
		kinds[i], err = t.of(&node.Fields[i].Type, node.Namespace, depth+1)
		if err != nil {
			return kind{}, err
		}
		fields[i] = arrow.Field{Name: node.Fields[i].Name, Type: kinds[i].Type, Nullable: true}
	}
	return kind{arrow.StructOf(fields...), func(to array.Builder, value any) (size int) {
		record, values := to.(*array.StructBuilder), value.(map[string]any)
		record.Append(true)
		for i, k := range kinds {
			size += k.append(record.FieldBuilder(i), values[fields[i].Name])
		}
		return size
	}}, nil
}

func listOf(element kind, err error) (kind, error) {
	if err != nil {
		return kind{}, err
	}
	return kind{arrow.ListOf(element.Type), func(to array.Builder, value any) (size int) {
		list := to.(*array.ListBuilder)
		list.Append(true)
		for _, v := range value.([]any) {
			size += element.append(list.ValueBuilder(), v)
		}
		return size
	}}, nil
}

func mapOf(item kind, err error) (kind, error) {
	if err != nil {
		return kind{}, err
	}
	return kind{arrow.MapOf(text.Type, item.Type), func(to array.Builder, value any) (size int) {
		entries, values := to.(*array.MapBuilder), value.(map[string]any)
		entries.Append(true)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			size += text.append(entries.KeyBuilder(), key) + item.append(entries.ItemBuilder(), values[key])
		}
		return size
	}}, nil
}

// union returns the kind of its one branch that is not null. Several branches make text.
func (t *types) union(node *avro.SchemaNode, namespace string, depth int) (kind, error) {
	union := scalars["null"]
	for i := range node.Branches {
		branch, err := t.of(&node.Branches[i], namespace, depth+1) // which also notes the names in it
		switch {
		case err != nil:
			return kind{}, err
		case branch.Type == arrow.Null:
		case union.Type == arrow.Null:
			union = branch
		default:
			union = text
		}
	}
	return union, nil
}
