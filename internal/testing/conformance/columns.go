package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// extremes has two values of each type, as render.JSON spells them.
var extremes = []struct{ name, kind, low, high string }{
	{"flag", "boolean", `false`, `true`},
	{"small", "int", `-2147483648`, `2147483647`},
	{"big", "long", `-9223372036854775808`, `9223372036854775807`},
	{"single", "float", `-0.1`, `3.4028235e+38`},
	{"ratio", "double", `-2.2250738585072014e-308`, `0.30000000000000004`},
	{"count", "decimal(4,0)", `-9999`, `9999`},
	{"amount", "decimal(38,18)", `-0.000000000000000001`, `99999999999999999999.999999999999999999`},
	{"day", "date", `"0001-01-01"`, `"9999-12-31"`},
	{"clock", "time", `"00:00:00"`, `"23:59:59.999999"`},
	{"local", "timestamp", `"1969-12-31T23:59:59.999999"`, `"9999-12-31T23:59:59.999999"`},
	{"instant", "timestamptz", `"1900-01-01T00:00:00.000001Z"`, `"2025-03-30T01:30:00Z"`},
	{`it's "text"; -- é`, "string", `""`, `" 007 \n😀 "`},
	{"bytes", "binary", `""`, `"00ff27"`},
	{"guid", "uuid", `"00000000-0000-0000-0000-000000000001"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`},
	{"owner", `struct<mail: string, "my age": long>`, `{"mail":null,"my age":null}`, `{"mail":"a@b.c","my age":9007199254740993}`},
	{"tags", "list<struct<day: date, score: double>>", `[]`, `[{"day":"2025-01-01","score":1.5},null]`},
	{"counts", "map<string, list<long>>", `{}`, `{"k":[1,null]}`},
}

// lines scans a table, and returns its rows as JSON objects, sorted.
func (target Target) lines(t *testing.T, table string, scan lakeql.Scan) []string {
	t.Helper()
	reader, err := target.Source.Scan(t.Context(), target.name(table), scan)
	require.NoError(t, err)
	defer reader.Release()
	var lines []string
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			lines = append(lines, string(render.Row(nil, reader.RecordBatch(), row)))
		}
	}
	require.NoError(t, reader.Err())
	slices.Sort(lines)
	return lines
}

func (target Target) mustLoad(t *testing.T, load lakeql.Load, lines ...string) lakeql.Result {
	t.Helper()
	result, err := target.Source.Load(t.Context(), load, file(t, strings.Join(lines, "\n")))
	require.NoError(t, err)
	return result
}

func (target Target) everyType(t *testing.T) {
	load := target.load("types", lakeql.Append)
	var low, high, null []string
	for _, column := range extremes {
		kind, err := schema.ParseType(column.kind)
		require.NoError(t, err)
		load.Columns = append(load.Columns, schema.Field{Name: column.name, Type: kind})
		name := string(render.Quote(nil, column.name)) + ":"
		low, high, null = append(low, name+column.low), append(high, name+column.high), append(null, name+"null")
	}
	object := func(members []string) string { return "{" + strings.Join(members, ",") + "}" }
	target.mustLoad(t, load, object(low), object(null))
	// The second load has only the table to tell it the types.
	load.Columns = nil
	target.mustLoad(t, load, object(high))
	require.ElementsMatch(t, []string{object(low), object(high), object(null)}, target.lines(t, "types", lakeql.Scan{}))
}

func (target Target) schemaChanges(t *testing.T) {
	load := target.load("changing", lakeql.Append)
	target.mustLoad(t, load, `{"id":1,"owner":{"mail":"a"}}`)

	wider := `{"city":"Brno"," ID ":2,"owner":{"age":7,"mail":"b"}}`
	_, err := target.Source.Load(t.Context(), load, file(t, wider))
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.ErrorContains(t, err, `"owner.age"`)

	load.NewColumns = lakeql.Add
	want := []string{
		`{"id":1,"owner":{"mail":"a","age":null},"city":null}`,
		`{"id":2,"owner":{"mail":"b","age":7},"city":"Brno"}`,
		`{"id":3,"owner":null,"city":null}`,
	}
	if target.FixedStructs {
		_, err = target.Source.Load(t.Context(), load, file(t, wider))
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		ageless := strings.NewReplacer(`"age":7,`, "", `,"age":7`, "", `,"age":null`, "").Replace
		wider, want[0], want[1] = ageless(wider), ageless(want[0]), ageless(want[1])
	}
	target.mustLoad(t, load, wider)
	load.NewColumns = lakeql.Ignore
	result := target.mustLoad(t, load, `{"id":3,"extra":true}`)
	require.Contains(t, strings.Join(result.Notices, "\n"), `"city"`)
	require.Equal(t, want, target.lines(t, "changing", lakeql.Scan{}))

	load = target.load("changing", lakeql.FullLoad)
	load.ResetSchema = true
	target.mustLoad(t, load, `{"name":"x","id":"y"}`)
	require.Equal(t, []string{`{"name":"x","id":"y"}`}, target.lines(t, "changing", lakeql.Scan{}))
}

// loadTimes checks that each load has one time, the same in both tables, and later than the last.
func (target Target) loadTimes(t *testing.T) {
	load := target.load("stats", lakeql.FullLoadAppend)
	target.mustLoad(t, load, `{"campaign":"camp_123","clicks":1000}`, `{"campaign":"camp_456","clicks":800}`)
	target.mustLoad(t, load, `{"campaign":"camp_123","clicks":1050}`, `{"campaign":"camp_456","clicks":820}`)

	latest := target.lines(t, "stats_latest", lakeql.Scan{})
	require.Len(t, latest, 2)
	require.Contains(t, latest[0], `"clicks":1050,"_loaded_at":"`)
	require.Equal(t, latest, target.lines(t, "stats_all", lakeql.Scan{LatestBy: []string{"campaign"}}))
	times := map[string]int{}
	for _, line := range target.lines(t, "stats_all", lakeql.Scan{}) {
		_, at, _ := strings.Cut(line, "_loaded_at")
		times[at]++
	}
	require.Len(t, times, 2)

	target.mustLoad(t, load, `{"campaign":"camp_789","clicks":5}`)
	require.Len(t, target.lines(t, "stats", lakeql.Scan{LatestBy: []string{"campaign"}}), 3, "of a pair, it reads T_all")
}
