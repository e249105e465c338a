package partition_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestValuesWhosePartitionIsOutOfRange(t *testing.T) {
	for _, c := range []struct {
		field, typeName, values string
		want                    []int
	}{
		{"truncate(c, 10)", "int", `[-2147483648, -2147483641, -2147483640, null, 2147483647]`, []int{0, 1}},
		{"truncate(c, 16)", "int", `[-2147483648]`, nil},
		{"truncate(c, 10)", "long", `["-9223372036854775800", "-9223372036854775801", "-9223372036854775808"]`, []int{1, 2}},
		{"truncate(c, 100)", "decimal(3,2)", `["-9.00", "-9.01", "9.99"]`, []int{1}},
		{"truncate(c, 1000)", "decimal(3,2)", `["0", "-0.01", null]`, []int{1}},
		{"truncate(c, 9)", "decimal(3,2)", `["-9.99"]`, nil},
		{"hour(c)", "timestamp", `[0, 9000000000000000000]`, []int{1}},
		{"bucket(c, 10)", "int", `[-2147483648]`, nil},
	} {
		spec, err := partition.Parse(c.field)
		require.NoError(t, err)
		columnType, err := schema.ParseType(c.typeName)
		require.NoError(t, err)
		column, _, err := array.FromJSON(memory.DefaultAllocator, columnType.Arrow(), strings.NewReader(c.values))
		require.NoError(t, err)
		require.Equal(t, c.want, spec[0].Overflows(column), c)
		_, err = spec[0].Apply(column)
		require.Equal(t, c.want != nil, err != nil, c)
	}
}
