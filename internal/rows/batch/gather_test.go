package batch

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestGatherGivesWhatSlicesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for text, values := range map[string]string{
		"boolean":      `[true, null, false, true]`,
		"int":          `[1, null, 3, -4]`,
		"decimal(9,2)": `["1.50", null, "-3.00", "0.01"]`,
		"uuid":         `["f79c3e09-677c-4bbd-a479-3f349cb785e7", null, "00000000-0000-0000-0000-000000000001", null]`,
		"string":       `["a", null, "", "long"]`,
		"struct<a: list<string>, b: struct<c: long>>": `[{"a": ["x"], "b": null}, null, {"a": [], "b": {"c": 1}}, {"a": [null, "y"], "b": {"c": null}}]`,
		"map<string, list<long>>":                     `[[{"key": "k", "value": [1]}], null, [], [{"key": "a", "value": null}, {"key": "b", "value": [2, 3]}]]`,
	} {
		kind, err := schema.ParseType(text)
		require.NoError(t, err)
		whole, _, err := array.FromJSON(memory.DefaultAllocator, kind.Arrow(), strings.NewReader(values))
		require.NoError(t, err)
		sources := []arrow.Array{whole, array.NewSlice(whole, 1, 4), Masked(array.NewSlice(whole, 1, 4), func(row int) bool { return row == 1 }), nil}
		require.Equal(t, []bool{true, true}, []bool{sources[2].IsNull(0), sources[2].IsNull(1)})
		picks := []Pick{Null}
		for range 30 {
			picks = append(picks, Pick{random.Int32N(3), random.Int32N(3)})
		}
		got := Gather(kind.Arrow(), sources, picks)
		require.True(t, got.IsNull(0))
		for i, pick := range picks[1:] {
			require.True(t, array.SliceEqual(got, int64(i+1), int64(i+2), sources[pick.Source], int64(pick.Row), int64(pick.Row+1)), "%s: %v", text, pick)
		}
	}
}
