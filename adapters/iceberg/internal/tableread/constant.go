package tableread

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// constants returns a file's identity partition values by the ids of their columns. Files that were
// taken over from a Hive table do not hold those columns themselves. Any other field that a file
// lacks has its initial default, as an array of one.
func (r *Reader) constants(entry ice.DataFile) map[int]any {
	spec, values, constants := r.Specs[int(entry.SpecID())], entry.Partition(), map[int]any{}
	for id, value := range r.Defaults {
		constants[id] = value
	}
	for _, field := range spec.Fields() {
		if _, identity := field.Transform.(ice.IdentityTransform); identity {
			constants[field.SourceID()] = values[field.FieldID]
		}
	}
	return constants
}

// repeat returns a column with a constant, or null, in each of n rows.
func repeat(value any, t schema.Type, n int) (arrow.Array, error) {
	if one, isDefault := value.(arrow.Array); isDefault {
		one, err := projection{field: schema.Field{Type: t}, dataType: t.Arrow()}.promote(one)
		if err != nil {
			return nil, err
		}
		return batch.Repeat(one, n)
	}
	builder := array.NewBuilder(memory.DefaultAllocator, t.Arrow())
	if value == nil {
		builder.AppendNulls(n)
		return builder.NewArray(), nil
	}
	for range n {
		if !appendValue(builder, value) {
			return nil, fmt.Errorf("the partition value %v is no %s", value, t)
		}
	}
	return builder.NewArray(), nil
}

func appendValue(builder array.Builder, value any) bool {
	switch v := value.(type) {
	case ice.Decimal:
		return appendAs(builder, v.Val)
	case ice.DecimalLiteral:
		return appendAs(builder, v.Val)
	case uuid.UUID:
		return appendAs(builder, v)
	case string:
		return appendAs(builder, v)
	case []byte:
		return appendAs(builder, v)
	case bool:
		return appendAs(builder, v)
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		n := v.Int()
		return appendAs(builder, n) || appendAs(builder, int32(n)) || appendAs(builder, arrow.Date32(n)) ||
			appendAs(builder, arrow.Time64(n)) || appendAs(builder, arrow.Timestamp(n))
	case v.CanFloat():
		return appendAs(builder, v.Float()) || appendAs(builder, float32(v.Float()))
	}
	return false
}

// appendAs appends value if the builder takes values of its type.
func appendAs[T any](builder array.Builder, value T) bool {
	typed, fits := builder.(interface{ Append(T) })
	if fits {
		typed.Append(value)
	}
	return fits
}
