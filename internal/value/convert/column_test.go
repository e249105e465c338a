package convert_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var (
	int8s, int32s, int64s = arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64
	doubles, texts        = arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	nanos                 = &arrow.TimestampType{Unit: arrow.Nanosecond}
	zoned                 = &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Kolkata"}
)

func parse(t *testing.T, dataType arrow.DataType, json string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(json))
	require.NoError(t, err)
	return column
}

// raw returns an array of a fixed-width type from the numbers that it stores.
func raw[T arrow.FixedWidthType](dataType arrow.DataType, values ...T) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.MakeFromData(array.NewData(dataType, len(values), buffers, nil, 0, 0))
}

func field(name string, dataType arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: dataType, Nullable: true}
}

// converted spells a conversion's cells as JSON, and a bad one as BAD.
func converted(t *testing.T, from arrow.Array, to string, options convert.Options) []string {
	target, err := schema.ParseType(to)
	require.NoError(t, err)
	bad := map[int]bool{}
	column, err := convert.Column(from, target, options, func(b rows.Bad) { bad[b.Row] = true })
	require.NoError(t, err)
	defer column.Release()
	require.True(t, arrow.TypeEqual(target.Arrow(), column.DataType()), "%s", column.DataType())
	cells := make([]string, column.Len())
	for i := range cells {
		if cells[i] = "BAD"; !bad[i] {
			cells[i] = string(render.JSON(nil, column, i))
		}
	}
	return cells
}

func TestValuesArriveExactlyOrAreBad(t *testing.T) {
	decimal := func(precision, scale int32) arrow.DataType {
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}
	}
	pair := arrow.StructOf(field("a", int64s), field("B", texts))
	either := arrow.DenseUnionOf([]arrow.Field{field("n", int64s), field("s", texts)}, []arrow.UnionTypeCode{3, 7})
	invalid := array.NewStringBuilder(memory.DefaultAllocator)
	invalid.AppendValues([]string{"é", "\xc3", "\xa9", "ok"}, nil) // the bytes are UTF-8 end to end
	declared, truncate := convert.Options{Declared: true}, convert.Options{TruncateTimestamps: true}

	for _, c := range []struct {
		from     arrow.Array
		to, want string
		options  convert.Options
	}{
		{from: parse(t, int8s, `[-128, null, 127]`), to: "int", want: `-128 null 127`},
		{from: raw[int64](int64s, 1<<31-1, 1<<31, -1<<31), to: "int", want: `2147483647 BAD -2147483648`},
		{from: raw[uint64](arrow.PrimitiveTypes.Uint64, 1<<63-1, 1<<63), to: "long", want: `9223372036854775807 BAD`},
		{from: raw[uint64](arrow.PrimitiveTypes.Uint64, 1, math.MaxUint64), to: "decimal(20,0)", want: `1 18446744073709551615`},
		{from: raw[int64](int64s, 1<<53, 1<<53+1, math.MaxInt64), to: "double", want: `9.007199254740992e+15 BAD BAD`},
		{from: raw[int64](int64s, 1<<24, 1<<24+1), to: "float", want: `16777216.0 BAD`},
		{from: raw[int64](int64s, 999, -999, 1000), to: "decimal(5,2)", want: `999.00 -999.00 BAD`},
		{from: raw[int64](int64s, 0, 1), to: "decimal(2,2)", want: `0.00 BAD`},
		{from: raw[int64](int64s, 0, 1, 2, -1), to: "boolean", want: `false true BAD BAD`},
		{from: raw(doubles, 3, 3.5, 0x1p63, math.NaN()), to: "long", want: `3 BAD BAD BAD`},
		{from: raw(doubles, 3, 0x1p31), to: "int", want: `3 BAD`},
		{from: raw(doubles, 0.1, 0.123456789012, 1e300, math.Inf(1), math.NaN()), to: "float", want: `0.1 BAD BAD "Infinity" "NaN"`},
		{from: raw(doubles, 0.1, 0.125, 1e9, math.Inf(1)), to: "decimal(10,2)", want: `0.10 BAD BAD BAD`},
		{from: raw[uint16](arrow.FixedWidthTypes.Float16, 0x3e00, 0x0001, 0xfc00), to: "float", want: `1.5 5.9604645e-08 "-Infinity"`},
		{from: parse(t, decimal(38, 18), `["12.5", "0.123456789012345678"]`), to: "double", want: `12.5 BAD`},
		{from: parse(t, decimal(6, 3), `["1.250", "1.255", "-2.000"]`), to: "decimal(4,2)", want: `1.25 BAD -2.00`},
		{from: parse(t, decimal(6, 3), `["1.250", "-2.000"]`), to: "int", want: `BAD -2`},
		{from: parse(t, decimal(6, 0), `["999", "1000"]`), to: "decimal(3,0)", want: `999 BAD`},
		{from: raw[int32](&arrow.Decimal32Type{Precision: 3, Scale: -2}, 123, -1), to: "long", want: `12300 -100`},
		{from: parse(t, &arrow.Decimal256Type{Precision: 50, Scale: 1}, `["1.5", "1e45"]`), to: "decimal(38,1)", want: `1.5 BAD`},
		{from: parse(t, arrow.FixedWidthTypes.Boolean, `[true, null]`), to: "long", want: `BAD null`},

		{from: raw[int64](nanos, 1000, 1001, -1), to: "timestamp", want: `"1970-01-01T00:00:00.000001" BAD BAD`},
		{from: raw[int64](nanos, 1999, -1), to: "timestamp", options: truncate, want: `"1970-01-01T00:00:00.000001" "1969-12-31T23:59:59.999999"`},
		{from: raw[int64](nanos, 0, 1), to: "string", want: `"1970-01-01T00:00:00" "1970-01-01T00:00:00.000000001"`},
		{from: raw[int64](nanos, 0, 0), to: "timestamptz", want: `BAD BAD`},
		{from: raw[int64](nanos, 0), to: "timestamptz", options: declared, want: `"1970-01-01T00:00:00Z"`},
		{from: raw[int64](nanos, -86400e9, 1e9), to: "date", want: `"1969-12-31" BAD`},
		{from: raw[int64](zoned, 1, math.MaxInt64/1000), to: "timestamptz", want: `"1970-01-01T00:00:01Z" BAD`},
		{from: raw[int64](zoned, 1), to: "timestamp", options: declared, want: `BAD`},
		{from: raw[int64](arrow.FixedWidthTypes.Date64, 86400e3, 1), to: "date", want: `"1970-01-02" BAD`},
		{from: raw[int32](arrow.FixedWidthTypes.Date32, 1, math.MaxInt32), to: "timestamp", want: `"1970-01-02T00:00:00" BAD`},
		{from: raw[int32](arrow.FixedWidthTypes.Time32s, 86399, 86400, -1), to: "time", want: `"23:59:59" BAD BAD`},
		{from: raw[int64](arrow.FixedWidthTypes.Time64us, 1, 86400e6), to: "time", want: `"00:00:00.000001" BAD`},

		{from: invalid.NewArray(), to: "string", want: `"é" BAD BAD "ok"`},
		{from: parse(t, arrow.BinaryTypes.Binary, `["aGk=", "/w=="]`), to: "string", want: `"hi" BAD`},
		{from: parse(t, arrow.BinaryTypes.LargeString, `["hi", "", null]`), to: "binary", want: `"6869" "" null`},
		{from: parse(t, arrow.BinaryTypes.StringView, `["short", "longer than twelve bytes"]`), to: "string", want: `"short" "longer than twelve bytes"`},
		{from: parse(t, texts, `["12", "1.5", "007", null]`), to: "long", want: `12 BAD BAD null`},
		{from: parse(t, texts, `["[1]", "{}"]`), to: "list<int>", want: `[1] BAD`},
		{from: parse(t, extensions.NewUUIDType(), `[null, "123e4567-e89b-12d3-a456-426614174000"]`), to: "uuid", want: `null "123e4567-e89b-12d3-a456-426614174000"`},
		{from: parse(t, extensions.NewUUIDType(), `["123e4567-e89b-12d3-a456-426614174000"]`), to: "string", want: `"123e4567-e89b-12d3-a456-426614174000"`},
		{from: parse(t, arrow.BinaryTypes.Binary, `["AAAAAAAAAAAAAAAAAAAAAQ==", "AA=="]`), to: "uuid", want: `"00000000-0000-0000-0000-000000000001" BAD`},
		{from: raw[int8](extensions.NewBool8Type(), 0, 7), to: "boolean", want: `false true`},
		{from: array.NewNull(2), to: "map<uuid, list<struct<a: date>>>", want: `null null`},

		{from: parse(t, &arrow.DictionaryType{IndexType: int8s, ValueType: texts}, `["1", "x", null, "1"]`), to: "int", want: `1 BAD null 1`},
		{from: parse(t, arrow.RunEndEncodedOf(int32s, int64s), `[5, 5, null, 6, 6]`), to: "long", want: `5 5 null 6 6`},
		{from: parse(t, either, `[[3, 1], [7, "2"], [7, "x"], [3, null], [3, 4]]`), to: "long", want: `1 2 BAD null 4`},
		{from: parse(t, arrow.ListOf(either), `[[[3, 1], [7, "x"]]]`), to: "string", want: `"[1,\"x\"]"`},
		{from: parse(t, pair, `[{"a": 1, "B": "x"}, null, {"a": 3000000000}]`), to: "struct<b: string, c: date, A: int>", want: `{"b":"x","c":null,"A":1} null BAD`},
		{from: parse(t, pair, `[{"a": 1}, null]`), to: "long", want: `BAD null`},
		{from: parse(t, arrow.LargeListOf(int64s), `[[1], [], null, [2, 3000000000], [null]]`), to: "list<int>", want: `[1] [] null BAD [null]`},
		{from: parse(t, arrow.ListViewOf(int8s), `[[1, 2], null, [3]]`), to: "list<long>", want: `[1,2] null [3]`},
		{from: parse(t, arrow.FixedSizeListOf(2, int8s), `[[1, 2], null, [3, 4]]`), to: "list<int>", want: `[1,2] null [3,4]`},
		{from: parse(t, arrow.MapOf(texts, int8s), `[[{"key": "1", "value": 2}], [{"key": "NA", "value": 2}], []]`), to: "map<int, long>", want: `{"1":2} BAD {}`},
		{from: parse(t, arrow.MapOf(int8s, int8s), `[[{"key": 1, "value": 2}]]`), to: "string", want: `"{\"1\":2}"`},
	} {
		t.Run(c.from.DataType().String()+" to "+c.to, func(t *testing.T) {
			whole := converted(t, c.from, c.to, c.options)
			require.Equal(t, c.want, strings.Join(whole, " "))
			for start := 1; start <= c.from.Len(); start++ {
				require.Equal(t, whole[start:], converted(t, array.NewSlice(c.from, int64(start), int64(c.from.Len())), c.to, c.options))
			}
		})
	}
}

func TestWhatLiesUnderANullIsNotJudged(t *testing.T) {
	hidden, err := array.NewStructArrayWithNulls([]arrow.Array{raw[int64](int64s, 1<<40, 1)}, []string{"a"}, memory.NewBufferBytes([]byte{0b10}), 1, 0)
	require.NoError(t, err)
	require.Equal(t, []string{"null", `{"a":1}`}, converted(t, hidden, "struct<a: int>", convert.Options{}))
}

func TestAColumnOfTheRightTypeIsNotCopied(t *testing.T) {
	from := parse(t, texts, `["a", null, "é"]`)
	column, err := convert.Column(from, schema.Type{Kind: schema.String}, convert.Options{}, nil)
	require.NoError(t, err)
	require.Same(t, from.Data().Buffers()[2], column.Data().Buffers()[2])
}

func TestABadValueNamesItsPathAndTheRemedy(t *testing.T) {
	from := parse(t, arrow.ListOf(arrow.StructOf(field("price", doubles))), `[[], [{"price": 1}, {"price": 12.5}]]`)
	to, err := schema.ParseType("list<struct<price: long>>")
	require.NoError(t, err)
	var reports []rows.Bad
	_, err = convert.Column(from, to, convert.Options{Name: "items", Table: "shop.sales"}, func(bad rows.Bad) { reports = append(reports, bad) })
	require.NoError(t, err)
	require.Equal(t, []rows.Bad{{
		Row: 1, Column: "items.price", Value: "12.5", Reason: `"12.5" does not fit type long exactly`,
		Hint:  "To keep such values, run `Source.Alter shop.sales with Alter.Types 'items.price=double'`.",
		Wider: &schema.Field{Name: "items.element.price", Type: schema.Type{Kind: schema.Double}},
	}}, reports)
}

func TestSchemaHoldsEveryValue(t *testing.T) {
	for want, types := range map[string][]arrow.DataType{
		"int":             {int8s, arrow.PrimitiveTypes.Uint16},
		"long":            {arrow.PrimitiveTypes.Uint32, arrow.FixedWidthTypes.Duration_ms, arrow.RunEndEncodedOf(int32s, int64s)},
		"decimal(20,0)":   {arrow.PrimitiveTypes.Uint64, &arrow.Decimal64Type{Precision: 18, Scale: -2}},
		"decimal(5,5)":    {&arrow.Decimal256Type{Precision: 2, Scale: 5}},
		"timestamptz":     {zoned},
		"string":          {arrow.Null, arrow.StructOf(), &arrow.Decimal256Type{Precision: 39}, arrow.FixedWidthTypes.MonthInterval},
		"list<timestamp>": {arrow.FixedSizeListOf(3, nanos)},
		"struct<Body: int, body_2: uuid, column_3: int>": {
			arrow.StructOf(field("Body", int8s), field("body", extensions.NewUUIDType()), field("", int8s)),
		},
	} {
		for _, dataType := range types {
			columns, err := convert.Columns(arrow.NewSchema([]arrow.Field{field("a", dataType)}, nil), func(string) {})
			require.NoError(t, err)
			require.Equal(t, want, columns[0].Type.String(), dataType)
		}
	}
}

func TestSchemaKeepsTheLimits(t *testing.T) {
	deep := int8s
	for range rows.MaxDepth + 1 {
		deep = arrow.ListOf(deep)
	}
	_, err := convert.Columns(arrow.NewSchema([]arrow.Field{field("a", deep)}, nil), func(string) {})
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, "limit of 64")

	_, err = convert.Columns(arrow.NewSchema(slices.Repeat([]arrow.Field{field("a", int8s)}, rows.MaxColumns+1), nil), func(string) {})
	require.ErrorContains(t, err, "limit is 10000")
}
