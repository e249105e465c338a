// Package sample makes random columns of every type, for tests. Its values have the shapes that
// encoders tell apart: constant, few, in runs, rising, and anything that the type can hold.
package sample

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Record returns count random rows. Its arrays are slices of longer ones, and a struct's fields have
// values under its nulls.
func Record(random *rand.Rand, columns schema.Schema, count int) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(columns))
	for i, column := range columns {
		builder := array.NewBuilder(memory.DefaultAllocator, column.Type.Arrow())
		add, lead := appender(random, column, builder), random.IntN(3)*random.IntN(9)
		for range lead + count {
			add()
		}
		arrays[i] = array.NewSlice(builder.NewArray(), int64(lead), int64(lead+count))
	}
	return array.NewRecordBatch(columns.Arrow(), arrays, int64(count))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// appender returns a function that appends one value or null to builder.
func appender(random *rand.Rand, field schema.Field, builder array.Builder) func() {
	nulls := pick(random, 0, 0, 0, 0.001, 0.3, 0.3, 0.97, 1)
	if field.Required {
		nulls = 0
	}
	null, value := builder.AppendNull, func() {}
	switch b := builder.(type) {
	case *array.StructBuilder:
		var fields []func()
		for i, f := range field.Type.Fields {
			fields = append(fields, appender(random, f, b.FieldBuilder(i)))
		}
		add := func(valid bool) {
			b.AppendValues([]bool{valid})
			for _, f := range fields {
				f()
			}
		}
		null, value = func() { add(false) }, func() { add(true) }
	case *array.ListBuilder:
		element := appender(random, field.Type.Fields[0], b.ValueBuilder())
		value = func() {
			b.Append(true)
			for range pick(random, 0, 1, 2, 5) {
				element()
			}
		}
	case *array.MapBuilder:
		item := appender(random, field.Type.Fields[1], b.ItemBuilder())
		value = func() {
			b.Append(true)
			for i := range pick(random, 0, 1, 3) {
				appendLeaf(b.KeyBuilder(), field.Type.Fields[0].Type, uint64(100+i))
				item()
			}
		}
	default:
		next := seeds(random)
		value = func() { appendLeaf(builder, field.Type, next()) }
	}
	return func() {
		if random.Float64() < nulls {
			null()
		} else {
			value()
		}
	}
}

// seeds returns a series of numbers, from which appendLeaf makes values.
func seeds(random *rand.Rand) func() uint64 {
	last := random.Uint64()
	return pick(random,
		func() uint64 { return last },
		func() uint64 { return random.Uint64N(12) },
		func() uint64 { return random.Uint64N(300) * 0x9e3779b97f4a7c15 },
		func() uint64 { last += random.Uint64N(100) / 99 * random.Uint64(); return last },
		func() uint64 { last += random.Uint64N(4); return last },
		func() uint64 { return random.Uint64() >> random.IntN(64) },
		random.Uint64,
	)
}

var (
	oddLongs  = []int64{0, -1, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32}
	oddFloats = []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat32, math.NaN()}
	oddTexts  = []string{"", "null", "\x00", strings.Repeat("\U0010FFFF", 70), strings.Repeat("é\ud7ff", 40), strings.Repeat("z", 5000)}
)

func odd[T any](values []T, seed uint64, otherwise T) T {
	if seed < uint64(len(values)) {
		return values[seed]
	}
	return otherwise
}

func appendLeaf(builder array.Builder, t schema.Type, seed uint64) {
	const day, days = 86_400_000_000, 700_000 // either side of 1970, within the years 1 to 9999
	long := odd(oddLongs, seed, int64(seed))
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(seed%2 == 0)
	case *array.Int32Builder:
		b.Append(int32(long))
	case *array.Int64Builder:
		b.Append(long)
	case *array.Float32Builder:
		b.Append(float32(odd(oddFloats, seed, float64(long)/7)))
	case *array.Float64Builder:
		b.Append(odd(oddFloats, seed, float64(long)/7))
	case *array.Decimal128Builder:
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Precision)), nil)
		value := new(big.Int).Exp(big.NewInt(long), big.NewInt(3), nil)
		b.Append(decimal128.FromBigInt(value.Rem(value, limit)))
	case *array.Date32Builder:
		b.Append(arrow.Date32(long % days))
	case *array.Time64Builder:
		b.Append(arrow.Time64(seed % day))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(long % (days * day)))
	case *array.StringBuilder:
		b.Append(odd(oddTexts, seed, "https://example.org/ü/"[:seed>>63*23]+big.NewInt(long).Text(36)))
	case *array.BinaryBuilder:
		b.Append(odd([][]byte{{}, {0}, []byte(strings.Repeat("\xff", 70))}, seed, []byte(strings.Repeat(string(big.NewInt(long).Bytes()), int(seed%4)))))
	case *extensions.UUIDBuilder:
		b.AppendBytes([16]byte(append(big.NewInt(long).FillBytes(make([]byte, 8)), 1, 2, 3, 4, 5, 6, 7, byte(seed))))
	}
}

// Columns returns a column of every type, nested ones and required ones among them, with field ids.
func Columns() schema.Schema {
	var columns schema.Schema
	for i, text := range []string{
		"boolean", "int", "long", "float", "double", "decimal(4,0)", "decimal(18,3)", "decimal(19,2)", "decimal(38,18)",
		"date", "time", "timestamp", "timestamptz", "string", "binary", "uuid", "long", "string",
		"list<long>", "list<list<string>>", "map<string, double>", "struct<a: int, b: struct<c: string, d: boolean>>",
		"list<struct<a: decimal(30,2), b: map<long, list<date>>>>", "struct<a: long, b: list<int>>",
	} {
		t, err := schema.ParseType(text)
		if err != nil {
			panic(err)
		}
		columns = append(columns, schema.Field{Name: string(t.Kind) + "_" + string(rune('a'+i)), Type: t, Required: i == 16 || i == 17})
	}
	last := &columns[len(columns)-1]
	last.Type.Fields[0].Required, last.Type.Fields[1].Required, last.Type.Fields[1].Type.Fields[0].Required = true, true, true
	number(columns, 1)
	return columns
}

func number(fields schema.Schema, next int) int {
	for i := range fields {
		fields[i].ID, next = next, next+1
	}
	for _, field := range fields {
		next = number(field.Type.Fields, next)
	}
	return next
}
