package partition_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/partition"
)

var orders = map[string]string{
	" ":                                  "",
	"a,b":                                "a, b",
	"a ASC NULLS FIRST, b DESC":          "a, b desc",
	"a nulls last,b desc nulls first":    "a nulls last, b desc nulls first",
	"order date desc, desc":              `"order date" desc, desc`,
	`"a desc", "x,""y" desc`:             `"a desc", "x,""y" desc`,
	"Day(at) desc, bucket(owner.id, 16)": "day(at) desc, bucket(owner.id, 16)",
}

func TestParseOrder(t *testing.T) {
	for text, spelled := range orders {
		order, err := partition.ParseOrder(text)
		require.NoError(t, err, text)
		require.Equal(t, spelled, order.String())
	}
	order, err := partition.ParseOrder("a desc")
	require.NoError(t, err)
	require.Equal(t, partition.Order{{Field: partition.Field{Column: "a", Transform: partition.Identity}, Descending: true, NullsLast: true}}, order)
	for _, text := range []string{"a,", ",a", "day(a) up", `"a" nulls`, "week(a)", "a)", `"a`, "bucket(a)"} {
		_, err := partition.ParseOrder(text)
		require.ErrorContains(t, err, "sort order", text)
	}
}

func FuzzParseOrder(f *testing.F) {
	for text := range orders {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		order, err := partition.ParseOrder(text)
		if err != nil {
			return
		}
		again, err := partition.ParseOrder(order.String())
		require.NoError(t, err)
		require.Equal(t, order, again)
	})
}
