package values

import (
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
)

var goTypes = map[arrow.Type]reflect.Type{
	arrow.BOOL: reflect.TypeFor[bool](), arrow.INT32: reflect.TypeFor[int32](), arrow.INT64: reflect.TypeFor[int64](),
	arrow.FLOAT32: reflect.TypeFor[float32](), arrow.FLOAT64: reflect.TypeFor[float64](), arrow.BINARY: reflect.TypeFor[[]byte](),
	arrow.DATE32: timeType, arrow.TIME64: timeType, arrow.TIMESTAMP: timeType,
	arrow.STRUCT: reflect.TypeFor[map[string]any](), arrow.MAP: reflect.TypeFor[map[string]any](), arrow.LIST: reflect.TypeFor[[]any](),
}

// goTypeOf returns the type that a value has in an interface.
func goTypeOf(t arrow.DataType) reflect.Type {
	if own, ok := goTypes[t.ID()]; ok {
		return own
	}
	return reflect.TypeFor[string]()
}

// sqlValue returns a value as a database's driver would.
func sqlValue(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	switch c := column.(type) {
	case *array.Boolean:
		return c.Value(row)
	case *array.Int32:
		return int64(c.Value(row))
	case *array.Int64:
		return c.Value(row)
	case *array.Float32:
		return float64(c.Value(row))
	case *array.Float64:
		return c.Value(row)
	case *array.Binary:
		return append([]byte{}, c.Value(row)...)
	case *array.Date32:
		return time.Unix(int64(c.Value(row))*86400, 0).UTC()
	case *array.Time64:
		return time.Time{}.Add(time.Duration(c.Value(row)) * time.Microsecond)
	case *array.Timestamp:
		return time.UnixMicro(int64(c.Value(row))).UTC()
	}
	return textOf(column, row)
}

func textOf(column arrow.Array, row int) string {
	switch c := column.(type) {
	case *array.String:
		return strings.Clone(c.Value(row))
	case *array.Binary:
		return string(c.Value(row))
	}
	return string(render.Text(nil, column, row))
}

// fillScalar returns nil if the column's values are not of the Go type's sort.
func fillScalar(p *plan, column arrow.Array) Filler {
	id := column.DataType().ID()
	_, unmarshals := reflect.New(p.goType).Interface().(encoding.TextUnmarshaler)
	ids, isUUID := column.(*extensions.UUIDArray)
	switch k := p.class; {
	case k == boolean && id == arrow.BOOL, k == instant && goTypes[id] == timeType:
		return func(v reflect.Value, row int) error {
			v.Set(reflect.ValueOf(sqlValue(column, row)).Convert(p.goType))
			return nil
		}
	case k == text, k == number:
		return func(v reflect.Value, row int) error {
			v.SetString(textOf(column, row))
			return nil
		}
	case (k == uuid || k == binary) && isUUID:
		return func(v reflect.Value, row int) error {
			return setBytes(v, ids.Storage().(*array.FixedSizeBinary).Value(row))
		}
	case k == rawJSON && id != arrow.STRING:
		return func(v reflect.Value, row int) error { return setBytes(v, render.JSON(nil, column, row)) }
	case k == rawJSON, k == binary && (id == arrow.BINARY || id == arrow.STRING):
		return func(v reflect.Value, row int) error { return setBytes(v, []byte(textOf(column, row))) }
	case unmarshals && k != instant:
		return func(v reflect.Value, row int) error {
			return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(textOf(column, row)))
		}
	case k >= short && k <= double && (arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.DECIMAL128):
		return func(v reflect.Value, row int) error {
			if !setNumber(v, sqlValue(column, row)) {
				return fmt.Errorf("%s does not fit Go's %s", textOf(column, row), p.goType)
			}
			return nil
		}
	}
	return nil
}

func setBytes(v reflect.Value, data []byte) error {
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(data), len(data)))
	}
	if v.Len() != len(data) {
		return fmt.Errorf("its %d bytes do not fit Go's %s", len(data), v.Type())
	}
	copy(v.Bytes(), data)
	return nil
}

// setNumber reports whether v holds the number. A float holds the numbers that it prints as.
func setNumber(v reflect.Value, number any) bool {
	if n, ok := number.(int64); ok && v.CanInt() {
		v.SetInt(n)
		return v.Int() == n
	}
	f, isFloat := number.(float64)
	if isFloat && v.CanFloat() {
		v.SetFloat(f)
		if v.Float() == f || math.IsNaN(f) {
			return true
		}
	}
	exact, ok := new(big.Rat).SetString(fmt.Sprint(number))
	switch {
	case !ok:
		return false
	case v.CanFloat():
		nearest, _ := exact.Float64()
		v.SetFloat(nearest)
		printed, ok := new(big.Rat).SetString(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
		return ok && printed.Cmp(exact) == 0
	case v.CanInt():
		v.SetInt(exact.Num().Int64())
		return exact.IsInt() && big.NewInt(v.Int()).Cmp(exact.Num()) == 0
	}
	v.SetUint(exact.Num().Uint64())
	return exact.IsInt() && new(big.Int).SetUint64(v.Uint()).Cmp(exact.Num()) == 0
}
