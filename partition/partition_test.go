package partition_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func ExampleParse() {
	spec, err := partition.Parse(`DAY(occurred_at), Sales Region, bucket("user id", 16)`)
	fmt.Println(spec, err)
	// Output: day(occurred_at), "Sales Region", bucket("user id", 16) <nil>
}

func TestParse(t *testing.T) {
	for text, want := range map[string]partition.Spec{
		" ":                        nil,
		"day":                      {{Column: "day", Transform: partition.Identity}},
		"my-col , größe":           {{Column: "my-col", Transform: partition.Identity}, {Column: "größe", Transform: partition.Identity}},
		`"a,""b"" (c)"`:            {{Column: `a,"b" (c)`, Transform: partition.Identity}},
		`Truncate ( "x" , 3 ),y`:   {{Column: "x", Transform: partition.Truncate, N: 3}, {Column: "y", Transform: partition.Identity}},
		"year(a),month(b),hour(c)": {{Column: "a", Transform: partition.Year}, {Column: "b", Transform: partition.Month}, {Column: "c", Transform: partition.Hour}},
	} {
		spec, err := partition.Parse(text)
		require.NoError(t, err, text)
		require.Equal(t, want, spec)
		again, err := partition.Parse(spec.String())
		require.NoError(t, err)
		require.Equal(t, spec, again)
		asJSON, err := json.Marshal(spec)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(asJSON, &again))
		require.Equal(t, spec, again)
	}
	for text, want := range map[string]string{
		"a,": "write a column", "day(": "write a column", "day()": "write a column", "day(a, 1)": "write a column",
		`"a`: "write a column", `""`: "write a column", "day(a) b": `unexpected "b"`, "week(a)": `no transform "week"`,
		"bucket(a)": "N from 1", "bucket(a, 0)": "N from 1", "bucket(16, a)": "N from 1", "truncate(a, 2147483648)": "N from 1",
	} {
		_, err := partition.Parse(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestCheck(t *testing.T) {
	row, err := schema.ParseType("struct<Day: date, at: timestamp, x: double, tags: list<string>>")
	require.NoError(t, err)
	for text, want := range map[string]string{
		"day, month(DAY), hour(at), bucket(at, 2), x": "",
		"nope":              `no column "nope" among ["Day" "at" "x" "tags"]`,
		"hour(day)":         "has type date, and hour takes only timestamp, timestamptz",
		"bucket(x, 2)":      "has type double",
		"tags":              "is a list",
		"x, X":              "x is there already",
		"year(at), day(at)": "year(at) is there already",
	} {
		spec, err := partition.Parse(text)
		require.NoError(t, err)
		if err := spec.Check(row.Fields); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

// The hashes and most truncations are the examples of the Iceberg specification.
func TestKnownValues(t *testing.T) {
	hashed := func(hash int32) string { return fmt.Sprintf("[%d]", hash&math.MaxInt32) }
	const hash = "bucket(c, 2147483647)"
	for _, c := range []struct{ field, typeName, values, want string }{
		{hash, "int", `[34]`, hashed(2017239379)},
		{hash, "long", `[34]`, hashed(2017239379)},
		{hash, "decimal(9,2)", `["14.20"]`, hashed(-500754589)},
		{hash, "date", `["2017-11-16"]`, hashed(-653330422)},
		{hash, "time", `["22:31:08"]`, hashed(-662762989)},
		{hash, "timestamp", `["2017-11-16T22:31:08"]`, hashed(-2047944441)},
		{hash, "timestamptz", `["2017-11-16T14:31:08.000001-08:00"]`, hashed(-1207196810)},
		{hash, "string", `["iceberg"]`, hashed(1210000089)},
		{hash, "uuid", `["f79c3e09-677c-4bbd-a479-3f349cb785e7"]`, hashed(1488055340)},
		{hash, "binary", `["AAECAw=="]`, hashed(-188683207)},
		{"truncate(c, 10)", "int", `[1, -1, null, -10]`, `[0, -10, null, -10]`},
		{"truncate(c, 2147483647)", "int", `[2147483646, 5]`, `[0, 0]`},
		{"truncate(c, 50)", "decimal(9,2)", `["10.65", "-0.01"]`, `["10.50", "-0.50"]`},
		{"truncate(c, 3)", "string", `["iceberg", "é🧊ßx", "", null]`, `["ice", "é🧊ß", "", null]`},
		{"truncate(c, 3)", "binary", `["AQIDBAU="]`, `["AQID"]`},
		{"year(c)", "date", `["1969-12-31", "1970-01-01", "0001-01-01"]`, `[-1, 0, -1969]`},
		{"month(c)", "timestamp", `["1969-12-31T23:59:59.999999", "1971-02-01T00:00:00"]`, `[-1, 13]`},
		{"day(c)", "timestamptz", `["1969-12-31T23:59:59Z", "1969-12-31T00:00:00Z"]`, `["1969-12-31", "1969-12-31"]`},
		{"hour(c)", "timestamp", `["1969-12-31T23:00:00", "1969-12-31T22:59:59", "1970-01-01T00:59:59"]`, `[-1, -2, 0]`},
	} {
		var field partition.Field
		require.NoError(t, field.UnmarshalText([]byte(c.field)))
		source, err := schema.ParseType(c.typeName)
		require.NoError(t, err)
		values, _, err := array.FromJSON(memory.DefaultAllocator, source.Arrow(), strings.NewReader(c.values))
		require.NoError(t, err)
		want, _, err := array.FromJSON(memory.DefaultAllocator, resultType(field, source).Arrow(), strings.NewReader(c.want))
		require.NoError(t, err)
		got, err := field.Apply(values)
		require.NoError(t, err)
		require.True(t, array.Equal(want, got), "%s of %s: %s", c.field, c.values, got)
	}
}

func literal(column arrow.Array, row int) iceberg.Optional[iceberg.Literal] {
	if column.IsNull(row) {
		return iceberg.Optional[iceberg.Literal]{}
	}
	var value iceberg.Literal
	switch c := column.(type) {
	case *array.Int32:
		value = iceberg.Int32Literal(c.Value(row))
	case *array.Int64:
		value = iceberg.Int64Literal(c.Value(row))
	case *array.Date32:
		value = iceberg.DateLiteral(c.Value(row))
	case *array.Time64:
		value = iceberg.TimeLiteral(c.Value(row))
	case *array.Timestamp:
		value = iceberg.TimestampLiteral(c.Value(row))
	case *array.Decimal128:
		value = iceberg.DecimalLiteral{Val: c.Value(row), Scale: int(c.DataType().(*arrow.Decimal128Type).Scale)}
	case *array.String:
		value = iceberg.StringLiteral(c.Value(row))
	case *array.Binary:
		value = iceberg.BinaryLiteral(c.Value(row))
	case *extensions.UUIDArray:
		value = iceberg.UUIDLiteral(c.Value(row))
	}
	return iceberg.Optional[iceberg.Literal]{Val: value, Valid: true}
}

func TestTransformsAgreeWithIcebergGo(t *testing.T) {
	columns, random := sample.Columns(), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		record := sample.Record(random, columns, 100)
		for field, theirs := range map[partition.Field]iceberg.Transform{
			{Transform: partition.Year}: iceberg.YearTransform{}, {Transform: partition.Month}: iceberg.MonthTransform{},
			{Transform: partition.Day}: iceberg.DayTransform{}, {Transform: partition.Hour}: iceberg.HourTransform{},
			{Transform: partition.Bucket, N: 97}:  iceberg.BucketTransform{NumBuckets: 97},
			{Transform: partition.Truncate, N: 7}: iceberg.TruncateTransform{Width: 7},
		} {
			for i, column := range columns {
				field.Column = column.Name
				got, err := field.Apply(record.Column(i))
				if (partition.Spec{field}).Check(columns) != nil || len(field.Overflows(record.Column(i))) > 0 {
					require.Error(t, err, field)
					continue
				}
				require.NoError(t, err)
				require.True(t, arrow.TypeEqual(resultType(field, column.Type).Arrow(), got.DataType()))
				for row := range got.Len() {
					want, have := theirs.Apply(literal(record.Column(i), row)), literal(got, row)
					if days, ok := want.Val.(iceberg.Int32Literal); ok && field.Transform == partition.Day {
						want.Val = iceberg.DateLiteral(days)
					}
					require.True(t, want.Valid == have.Valid && (!want.Valid || want.Val.Equals(have.Val)),
						"%s of %s: %v, not %v", field, record.Column(i).ValueStr(row), have.Val, want.Val)
				}
			}
		}
	}
}

func resultType(f partition.Field, source schema.Type) schema.Type {
	switch f.Transform {
	case partition.Day:
		return schema.Type{Kind: schema.Date}
	case partition.Year, partition.Month, partition.Hour, partition.Bucket:
		return schema.Type{Kind: schema.Int}
	}
	return source
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"day(occurred_at),country", `bucket("a,""b", 16), truncate(c, 3)`, "hour(", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := partition.Parse(text)
		if err != nil {
			return
		}
		again, err := partition.Parse(spec.String())
		require.NoError(t, err)
		require.Equal(t, spec, again)
	})
}
