package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/stream"
)

var evolving = lakeql.Load{Evolve: true}

func (l lake) typeOf(table, column string) string {
	info, err := l.Describe(l.t.Context(), table)
	require.NoError(l.t, err)
	return info.Columns[info.Columns.Index(column)].Type.String()
}

func valuesAsRows(values ...string) (rows []string) {
	for _, value := range values {
		rows = append(rows, `{"v":`+value+`}`)
	}
	return rows
}

func TestEvolveFindsTheNarrowestTypeThatLosesNothing(t *testing.T) {
	for _, c := range []struct{ old, next, kind, want string }{
		{`1`, `1.5`, "double", `1.0 1.5`},
		{`1`, `1.234`, "double", `1.0 1.234`},
		{`9007199254740993`, `1.5`, "decimal(38,9)", `9007199254740993.000000000 1.500000000`},
		{`1`, `1.5 9007199254740993`, "decimal(38,9)", `1.000000000 1.500000000 9007199254740993.000000000`},
		{`1`, `99999999999999999999`, "decimal(38,0)", `1 99999999999999999999`},
		{`1`, `1.5 "x"`, "string", `"1" "1.5" "x"`},
		{`1`, `"007"`, "string", `"1" "007"`},
		{`true`, `0`, "string", `"true" "0"`},
		{`1`, `""`, "long", `1 null`},
		{`1`, `"N/A"`, "string", `"1" "N/A"`},
		{`true`, `2`, "string", `"true" "2"`},
		{`"2025-01-01"`, `"2025-01-02T03:04:05"`, "timestamp", `"2025-01-01T00:00:00" "2025-01-02T03:04:05"`},
		{`"2025-01-01T00:00:00"`, `"2025-01-02T03:04:05Z"`, "string", `"2025-01-01T00:00:00" "2025-01-02T03:04:05Z"`},
		{`null`, `{"a":[1]}`, "struct<a: list<long>>", `null {"a":[1]}`},
		{`{}`, `{"a":1}`, "struct<a: long>", `{"a":null} {"a":1}`},
		{`[]`, `[1.5]`, "list<double>", `[] [1.5]`},
		{`{"a":null,"b":1}`, `{"a":true,"b":0.5,"c":"x"}`, "struct<a: boolean, b: double, c: string>", `{"a":null,"b":1.0,"c":null} {"a":true,"b":0.5,"c":"x"}`},
		{`[{"a":1}]`, `[{"a":"x"}]`, "list<struct<a: string>>", `[{"a":"1"}] [{"a":"x"}]`},
		{`{"a":1}`, `{"a":1.5} 7`, "string", `"{\"a\":1}" "{\"a\":1.5}" "7"`},
		{`"x"`, `5`, "string", `"x" "5"`},
	} {
		t.Run(c.old+" then "+c.next, func(t *testing.T) {
			l := newLake(t)
			l.load(lakeql.Load{}, valuesAsRows(c.old)[0])
			l.loadFrom(evolving, input.Stream(strings.NewReader(strings.Join(valuesAsRows(strings.Fields(c.next)...), "\n"))))
			require.Equal(t, c.kind, l.typeOf("t", "v"))
			require.Equal(t, valuesAsRows(strings.Fields(c.want)...), l.rows("t"))
		})
	}
}

func TestEvolveLooksPastTheSampleAndTheTablesFirstRows(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, strings.Repeat(`{"n":1,"late":null,"sparse":null,"o":{"x":null,"y":1}}`+"\n", 2000)+`{"sparse":"text"}`)
	l.load(evolving, strings.Repeat(`{"n":1,"o":{"y":1},"sparse":7}`+"\n", 20_000)+`{"n":0.5,"late":{"a":1},"o":{"x":2}}`)
	rows := l.rows("t")
	require.Equal(t, `{"n":1.0,"late":null,"sparse":"7","o":{"x":null,"y":1}}`, rows[2001])
	require.Equal(t, `{"n":0.5,"late":{"a":1},"sparse":null,"o":{"x":2,"y":null}}`, rows[len(rows)-1])
}

func TestEvolveChangesNothingForALoadThatFails(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{Units: pairs{"cost": "$"}}, "n,cost\n1,$1\n")
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "n,cost\n1.5,$1\n", "Load.Evolve")
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "n,cost,more\n1,$1,2\n", "Load.Evolve")
	l.refuses(lakeql.ErrValidation, evolving, "n,cost\n1.5,$1\n2,€1\n", "€1")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Evolve: true, MinRows: new(int64(2))}, "n,cost\n1.5,$1\n", "at least 2")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Evolve: true, Types: types(t, "n=long")}, "n,cost\n1.5,$1\n", "1.5")
	l.refuses(lakeql.ErrUnsupported, lakeql.Load{Evolve: true, Stage: true}, "n,cost\n1.5,$1\n", "n=double")
	plan := l.load(lakeql.Load{Evolve: true, DryRun: true}, "n,cost\n1.5,$1\n").Plan
	require.Contains(t, plan.Steps[0], "from long to double")
	l.load(lakeql.Load{Evolve: true, Where: "cost > 5"}, "n,cost\nx,$1\n2,$6\n")
	require.Equal(t, "long", l.typeOf("t", "n"))
}

func TestEvolveKeepsKeysApart(t *testing.T) {
	l := newLake(t)
	upsert := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Evolve: true}
	l.load(upsert, "id,n\n1,1\n")
	l.load(upsert, "id,n\n1,2\n2.1,3\n2.10,4\n")
	require.ElementsMatch(t, []string{`{"id":"1","n":2}`, `{"id":"2.1","n":3}`, `{"id":"2.10","n":4}`}, l.rows("t"))
}

func TestEvolveMakesNoTextOfAKeyThatHasSeveralSpellings(t *testing.T) {
	l := newLake(t)
	upsert := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"day"}, Evolve: true}
	l.load(upsert, "day,n\n13/01/2025,1\n")
	l.refuses(lakeql.ErrValidation, upsert, "day,n\n13/01/2025,2\nunknown,3\n", "is not a date")
	require.Equal(t, []string{`{"day":"2025-01-13","n":1}`}, l.rows("t"))
}

func TestEvolveLoadsTheRowsThatAnEarlierRunSkipped(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, "n\n1\n")
	load := lakeql.Load{Strategy: lakeql.FullLoad, Once: true, OnBadRow: lakeql.Skip}
	l.load(load, "n\n2\nx\n")
	load.Evolve = true
	l.answers(lakeql.Committed, load, "n\n2\nx\n")
	l.answers(lakeql.AlreadyLoaded, load, "n\n2\nx\n")
	require.Equal(t, []string{`{"n":"2"}`, `{"n":"x"}`}, l.rows("t"))
}

func TestEvolveKeepsAStatedString(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{Types: types(t, "version=string")}, "id,version,other\n1,,\n")
	l.mustAlter(lakeql.Alter{Renames: pairs{"version": "release"}})
	l.load(evolving, "id,version,other\n2,1.10,1.10\n")
	require.Equal(t, `{"id":2,"release":"1.10","other":1.1}`, l.rows("t")[1])
}

func TestEvolveRoundsNoDoubleIntoAFloat(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{Types: types(t, "v=float")}, `{"v":0.5}`)
	_, file := typedInputs(t, "v: double", `{"v":19.99}`)
	l.loadFrom(evolving, file)
	require.Equal(t, "double", l.typeOf("t", "v"))
	require.Equal(t, valuesAsRows("0.5", "19.99"), l.rows("t"))
}

func TestEvolveWithKeysAndPairs(t *testing.T) {
	l := newLake(t)
	upsert := lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Evolve: true}
	l.load(upsert, "id,n\n1,1\n2,2\n")
	l.load(upsert, "id,n\n2,2.5\nx,3\n")
	require.ElementsMatch(t, []string{`{"id":"1","n":1.0}`, `{"id":"2","n":2.5}`, `{"id":"x","n":3.0}`}, l.rows("t"))

	pair := lakeql.Load{Table: "p", Strategy: lakeql.FullLoadAppend, Evolve: true}
	l.load(pair, "n\n1\n")
	l.load(pair, "n\n1.5\n")
	require.Equal(t, []string{"double", "double"}, []string{l.typeOf("p_all", "n"), l.typeOf("p_latest", "n")})
	require.Len(t, l.rows("p_all"), 2)
	require.Len(t, l.rows("p_latest"), 1)
}

func TestEvolveFollowsTypedInputs(t *testing.T) {
	const row = `{"n":1.5,"small":5000000000,"o":{"a":1}}`
	reader, parquet := typedInputs(t, "n: double, small: long, o: struct<a: long>", row)
	record := map[string]any{"n": 1.5, "small": int64(5000000000), "o": map[string]any{"a": int64(1)}}
	records := []map[string]any{record}
	for name, in := range map[string]lakeql.Input{"arrow": reader, "parquet": parquet, "slice": input.Slice(records), "seq": input.Seq(slices.Values(records))} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			l.load(lakeql.Load{Types: types(t, "small=int")}, `{"n":1,"small":2,"o":null}`)
			l.loadFrom(evolving, in)
			require.Equal(t, []string{`{"n":1.0,"small":2,"o":null}`, row}, l.rows("t"))
		})
	}
}

func TestAStreamEvolves(t *testing.T) {
	l := newLake(t)
	writer, err := stream.NewWriter[map[string]any](t.Context(), l, lakeql.Load{Table: "t", Evolve: true}, stream.Options{})
	require.NoError(t, err)
	for _, record := range []map[string]any{{"n": 1, "o": nil}, {"n": 1.5}, {"n": 2, "o": map[string]any{"a": true}, "z": "x"}} {
		require.NoError(t, writer.Write(t.Context(), "", record))
		require.NoError(t, writer.Flush(t.Context()))
	}
	require.NoError(t, writer.Close(t.Context()))
	require.Equal(t, []string{`{"n":1.0,"o":null,"z":null}`, `{"n":1.5,"o":null,"z":null}`, `{"n":2.0,"o":{"a":true},"z":"x"}`}, l.rows("t"))
}

func TestDayByDayGivesTheValuesOfOneLoad(t *testing.T) {
	stories := [][]string{
		{`null`, `1`, `2.5`}, {`null`, `{}`, `{"a":1}`, `{"a":0.5,"b":null}`, `{"a":1,"b":[true]}`}, {`[]`, `[null]`, `[{"k":1}]`, `[{"k":1.5,"l":"x"}]`},
		{`1`, `"x"`, `2`}, {`null`, `"2025-01-01"`, `"2025-01-01T10:00:00"`}, {`null`, `"x"`, `{"a":1}`},
	}
	for seed := range uint64(5) {
		random, l, folder := rand.New(rand.NewPCG(seed, 0)), newLake(t), t.TempDir()
		stage := make([]int, len(stories))
		for day := range 8 {
			var lines []string
			for range 3 {
				line := fmt.Sprintf(`{"day":%d`, day)
				for i, story := range stories {
					stage[i] = min(stage[i]+random.IntN(5)/4, len(story)-1)
					line += fmt.Sprintf(`,"c%d":%s`, i, story[stage[i]])
				}
				lines = append(lines, line+"}\n")
			}
			write(t, folder, fmt.Sprintf("%d.jsonl", day), strings.Join(lines, ""))
			l.loadFrom(lakeql.Load{NewFilesOnly: true, Evolve: true}, input.Files(folder))
		}
		l.loadFrom(lakeql.Load{Table: "whole"}, input.Files(folder))
		require.Equal(t, l.rows("whole"), l.rows("t"), "seed %d", seed)
	}
}
