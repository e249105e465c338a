package sqlload

import (
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func TestAppendIsExactOrFails(t *testing.T) {
	india := time.FixedZone("", 19800)
	for _, c := range []struct {
		kind  string
		value any
		want  string // empty for an error
	}{
		{"int", int64(-7), "-7"},
		{"int", int64(1 << 31), ""},
		{"long", "(null)", ""},
		{"decimal(5,2)", []byte("-1.5"), "-1.50"},
		{"decimal(5,2)", "1.234", ""},
		{"decimal(5,2)", "1000", ""},
		{"decimal(5,2)", "NaN", `"NaN"`},
		{"date", time.Date(1969, 12, 31, 1, 0, 0, 0, india), `"1969-12-31"`},
		{"timestamp", time.Date(2025, 1, 1, 0, 0, 0, 0, india), `"2025-01-01T00:00:00"`},
		{"timestamptz", time.Date(2025, 1, 1, 0, 0, 0, 0, india), `"2024-12-31T18:30:00Z"`},
		{"timestamp", time.Date(2025, 1, 1, 0, 0, 0, 100, time.UTC), ""},
		{"time", time.Date(1, 1, 1, 23, 0, 0, 1000, time.UTC), `"23:00:00.000001"`},
		{"list<date>", `["-0044-03-15", "12000-02-29", null]`, `["-0044-03-15","12000-02-29",null]`},
		{"map<long, struct<a: float, b: binary>>", `{"2": {"b": "00ff"}, "1": {"a": "NaN"}}`, `{"2":{"a":null,"b":"00ff"},"1":{"a":"NaN","b":null}}`},
		{"struct<a: long>", `{"a": 1, "unknown": 2}`, ""},
		{"struct<a: long>", `{"a": 1.5}`, ""},
		{"struct<a: long>", `[1]`, ""},
	} {
		kind, err := schema.ParseType(c.kind)
		require.NoError(t, err)
		builder := array.NewBuilder(memory.DefaultAllocator, kind.Arrow())
		if err := Append(builder, kind, c.value); c.want == "" {
			require.Error(t, err, "%v", c)
		} else {
			require.NoError(t, err)
			require.Equal(t, c.want, string(render.JSON(nil, builder.NewArray(), 0)))
		}
	}
}
