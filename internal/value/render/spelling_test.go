package render

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ kind, value, want string }{
		{"long", `null`, `null`},
		{"double", `3`, `3.0`},
		{"double", `1e15`, `1e+15`},
		{"double", `"-Inf"`, `"-Infinity"`},
		{"float", `0.1`, `0.1`},
		{"decimal(5,3)", `"-0.005"`, `-0.005`},
		{"date", `"1969-12-31"`, `"1969-12-31"`},
		{"timestamp", `"1969-12-31T23:59:59.000001"`, `"1969-12-31T23:59:59.000001"`},
		{"timestamptz", `"2025-01-16T06:00:00+01:00"`, `"2025-01-16T05:00:00Z"`},
		{"binary", `"AP8="`, `"00ff"`},
		{"struct<a: list<int>>", `{"a": [1, null]}`, `{"a":[1,null]}`},
		{"map<int, string>", `[{"key": 7, "value": "x"}]`, `{"7":"x"}`},
	} {
		kind, err := schema.ParseType(c.kind)
		require.NoError(t, err)
		column, _, err := array.FromJSON(memory.DefaultAllocator, kind.Arrow(), strings.NewReader("["+c.value+"]"))
		require.NoError(t, err, c.kind)
		require.Equal(t, c.want, string(JSON(nil, column, 0)), c.kind)
	}
}

func TestQuotedTextComesBackAndHoldsNoControl(t *testing.T) {
	const text = "\"\\\n\t\x00\x1b[2J\x7f\u009b é😀"
	quoted := Quote(nil, text)
	require.False(t, strings.ContainsAny(string(quoted), "\n\t\x00\x1b\x7f\u009b"))
	var back string
	require.NoError(t, json.Unmarshal(quoted, &back))
	require.Equal(t, text, back)
}
