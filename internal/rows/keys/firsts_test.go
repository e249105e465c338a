package keys

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestFirstsAreTheValuesThatWentIn(t *testing.T) {
	for kind, want := range map[schema.Kind][]string{
		schema.Long:   {"-9223372036854775808", "0", "7"},
		schema.String: {"", "a", "é'"},
		schema.UUID:   {"00000000-0000-0000-0000-000000000000", "00ff0000-ff00-00ff-ff00-000000000100"},
	} {
		field := schema.Field{Type: schema.Type{Kind: kind}}
		values, _, err := array.FromJSON(memory.DefaultAllocator, field.Type.Arrow(), strings.NewReader(`["`+strings.Join(want, `","`)+`"]`))
		require.NoError(t, err)
		set := NewSet(schema.Schema{field, field}, 1<<20)
		require.NoError(t, set.Add([]arrow.Array{values, values}))
		require.Equal(t, want, set.Firsts(3))
		require.Nil(t, set.Firsts(1))
	}
}
