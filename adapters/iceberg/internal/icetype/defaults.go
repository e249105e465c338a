package icetype

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// InitialDefaults returns, by field id, the value that a field has in the files from before it was
// added. Each is an array of one.
func InitialDefaults(meta table.Metadata) map[int]arrow.Array {
	values := map[int]arrow.Array{}
	for _, s := range append(meta.Schemas(), meta.CurrentSchema()) {
		for _, f := range Flat(s) {
			// Columns refuses a schema with a default that cannot be read.
			if value, _ := Default(f, f.InitialDefault); value != nil {
				values[f.ID] = value
			}
		}
	}
	return values
}

// Default returns one of a field's defaults as an array of one, or nil for none.
func Default(f ice.NestedField, stored any) (arrow.Array, error) {
	if stored == nil {
		return nil, nil
	}
	t, err := typeOf(f.Type)
	if err != nil {
		return nil, err
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t.Arrow())
	if err := appendDefault(builder, f.Type, stored); err != nil {
		return nil, errs.Unsupported("lakeql cannot read its default %s as a %s", errs.Quote(fmt.Sprint(stored)), t)
	}
	return builder.NewArray(), nil
}

// appendDefault appends a value in the specification's JSON form.
func appendDefault(builder array.Builder, t ice.Type, stored any) error {
	switch v := stored.(type) {
	case nil:
		builder.AppendNull()
		return nil
	case []any, map[string]any:
		return appendNested(builder, t, v)
	case string:
		return appendText(builder, v)
	}
	text, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	if _, whole := t.(ice.Int64Type); whole {
		return builder.AppendValueFromString(string(text))
	}
	// Some writers give a date or a time as its number.
	return builder.UnmarshalJSON([]byte("[" + string(text) + "]"))
}

func appendText(builder array.Builder, text string) error {
	switch b := builder.(type) {
	case *array.StringBuilder:
		b.Append(text)
		return nil
	case *array.BinaryBuilder:
		value, err := hex.DecodeString(text)
		b.Append(value)
		return err
	}
	return builder.AppendValueFromString(text)
}

func appendNested(builder array.Builder, t ice.Type, stored any) error {
	object, isObject := stored.(map[string]any)
	list, isList := stored.([]any)
	keys, _ := object["keys"].([]any)
	values, _ := object["values"].([]any)
	switch b := builder.(type) {
	case *array.StructBuilder:
		b.Append(true)
		for i, f := range t.(*ice.StructType).FieldList {
			value, given := object[strconv.Itoa(f.ID)]
			if !given {
				value = f.InitialDefault
			}
			if err := appendDefault(b.FieldBuilder(i), f.Type, value); err != nil {
				return err
			}
		}
		return sound(isObject)
	case *array.ListBuilder:
		b.Append(true)
		if err := appendAll(b.ValueBuilder(), t.(*ice.ListType).Element, list); err != nil {
			return err
		}
		return sound(isList)
	case *array.MapBuilder:
		b.Append(true)
		if err := appendAll(b.KeyBuilder(), t.(*ice.MapType).KeyType, keys); err != nil {
			return err
		}
		if err := appendAll(b.ItemBuilder(), t.(*ice.MapType).ValueType, values); err != nil {
			return err
		}
		return sound(isObject && len(keys) == len(values) && b.KeyBuilder().NullN() == 0)
	}
	return sound(false)
}

func sound(ok bool) error {
	if !ok {
		return strconv.ErrSyntax
	}
	return nil
}

func appendAll(builder array.Builder, t ice.Type, values []any) error {
	for _, value := range values {
		if err := appendDefault(builder, t, value); err != nil {
			return err
		}
	}
	return nil
}

// convertDefault returns one of a field's defaults as that of a field with another type.
func convertDefault(from ice.NestedField, stored any, to ice.Type) (any, error) {
	if stored == nil || from.Type.Equals(to) {
		return stored, nil
	}
	both, err := columns([]ice.NestedField{from, {Name: from.Name, Type: to}})
	if err != nil {
		return nil, err
	}
	if both[0].Type.Nested() || both[1].Type.Nested() {
		return nil, errs.Unsupported("lakeql cannot convert a nested default")
	}
	value, err := Default(from, stored)
	if err != nil {
		return nil, err
	}
	record, err := convert.Exactly(array.NewRecordBatch(both[:1].Arrow(), []arrow.Array{value}, 1), both[:1], both[1:])
	if err != nil {
		return nil, err
	}
	return storedForm(record.Column(0), both[1].Type), nil
}

// storedForm returns the one value of an array in the specification's JSON form.
func storedForm(value arrow.Array, t schema.Type) any {
	const local = "2006-01-02T15:04:05.999999"
	text := string(render.Text(nil, value, 0))
	switch t.Kind {
	case schema.Boolean:
		return value.(*array.Boolean).Value(0)
	case schema.Int, schema.Long:
		return json.Number(text)
	case schema.Float, schema.Double:
		if !strings.ContainsAny(text, ".eE") {
			text += ".0" // Java takes no whole number for a float.
		}
		return json.Number(text)
	case schema.Binary:
		return hex.EncodeToString(value.(*array.Binary).Value(0))
	case schema.Timestamp:
		return value.(*array.Timestamp).Value(0).ToTime(arrow.Microsecond).Format(local)
	case schema.Timestamptz:
		return value.(*array.Timestamp).Value(0).ToTime(arrow.Microsecond).Format(local) + "+00:00"
	}
	return text
}
