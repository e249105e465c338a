package postgres

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func types(t *testing.T, pairs ...string) map[string]schema.Type {
	parsed := map[string]schema.Type{}
	for pair := range slices.Chunk(pairs, 2) {
		var err error
		parsed[pair[0]], err = schema.ParseType(pair[1])
		require.NoError(t, err)
	}
	return parsed
}

func TestTheServerReadsEveryType(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", Types: types(t, "i", "int", "f", "float", "d", "double", "day", "date", "at", "time",
		"ts", "timestamp", "tz", "timestamptz", "bin", "binary", "id", "uuid", "m", "map<long, double>")},
		`{"b":true,"i":-7,"l":9007199254740993,"f":0.1,"d":"NaN","day":"1969-12-31","at":"23:59:59.000001","ts":"0001-01-01T00:00:00",`+
			`"tz":"2025-03-30T03:30:00+02:00","s":"é","bin":"00ff","id":"f79c3e09-677c-4bbd-a479-3f349cb785e7","m":{"2":"Infinity"}}`)
	require.Equal(t, []string{`(t,-7,9007199254740993,0.1,NaN,1969-12-31,23:59:59.000001,"0001-01-01 00:00:00",` +
		`"2025-03-30 01:30:00+00",é,"\\x00ff",f79c3e09-677c-4bbd-a479-3f349cb785e7,"{""2"": ""Infinity""}")`}, f.rows("t"))
	require.Contains(t, f.scan("t")[0], `"m":{"2":"Infinity"}`)
}

func TestDecimalsOfEveryScaleAndSize(t *testing.T) {
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, scale := range []int{0, 1, 2, 3, 4, 5, 18, 37, 38} {
		var want []string
		for digits := range 39 {
			text := "0"
			for range digits {
				text += string("0099123457"[random.IntN(10)])
			}
			unscaled, _ := new(big.Int).SetString([]string{"", "-"}[digits%2]+text, 10)
			want = append(want, new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale))
		}
		var lines []string
		for _, number := range want {
			lines = append(lines, `{"n":`+number+`}`)
		}
		table := fmt.Sprint("t", scale)
		f.load(lakeql.Load{Table: table, Types: types(t, "n", fmt.Sprintf("decimal(38,%d)", scale))}, lines...)
		require.ElementsMatch(t, want, f.column("SELECT n::text FROM "+table))
		require.ElementsMatch(t, lines, f.scan(table))
	}
}

func TestWhatPostgresCannotHoldIsRefused(t *testing.T) {
	f := newFixture(t)
	load := lakeql.Load{Table: "t"}
	f.refuses(lakeql.ErrValidation, `rows.jsonl:2: column "s": "a\x00": PostgreSQL cannot store NUL`, load, `{"s":"a"}`, `{"s":"a\u0000"}`)
	f.refuses(lakeql.ErrValidation, "NUL", load, `{"o":{"l":["\u0000"]}}`)
	f.refuses(lakeql.ErrValidation, "-0", load, `{"o":[-0.0]}`)
	f.refuses(lakeql.ErrValidation, "allows 63", load, strings.Repeat("é", 32), "1")
	f.refuses(lakeql.ErrValidation, "system columns", load, "xmin", "1")
	f.refuses(lakeql.ErrConfig, "allows 63", lakeql.Load{Table: strings.Repeat("t", 57), Strategy: lakeql.FullLoadAppend}, "n", "1")
	f.refuses(lakeql.ErrConfig, "lakeql's own", lakeql.Load{Table: "_lakeql_loads"}, "n", "1")
	require.Empty(t, f.column("SELECT nspname FROM pg_namespace WHERE nspname = '"+f.config.Schema+"'"))
}

func TestNarrowColumnsOfOtherPeoplesTables(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TYPE mood AS ENUM ('ok')", "CREATE DOMAIN code AS varchar(2)")
	for i, c := range []struct{ kind, fits, stored, altered string }{
		{"varchar(3)", `"ééé"`, "ééé", `"abc "`},
		{"code", `"ab"`, "ab", `"abc"`},
		{"char(3)", `"a"`, "a", `"a "`},
		{"smallint", `32767`, "32767", `32768`},
		{"numeric(4,2)", `12.5`, "12.50", `1.234`},
		{"numeric(50,1)", `"1.5"`, "1.5", `"1.55"`},
		{"numeric", `"1.2345678901234567890123456789012345678901"`, "1.2345678901234567890123456789012345678901", `"x"`},
		{"timestamp(3)", `"2025-01-01T00:00:00.123"`, "2025-01-01 00:00:00.123", `"2025-01-01T00:00:00.1234"`},
		{"time(0)", `"10:00:01"`, "10:00:01", `"10:00:01.5"`},
		{"interval", `"1.5 years 0.1234567 days 0.001 ms"`, "1 year 6 mons 02:57:46.658881", `"1.0000005 seconds"`},
		{"interval", `"PT0.0000010S"`, "00:00:00.000001", `"1.05 years"`},
		{"timetz", `"10:00:00.123456+01"`, "10:00:00.123456+01", `"10:00:00.1234567+01"`},
		{"mood", `"ok"`, "ok", `"sad"`},
		{"bit(2)", `"10"`, "10", `"101"`},
		{"name", `"a"`, "a", `"` + strings.Repeat("a", 64) + `"`},
		{"smallint[]", `[1,null]`, "{1,NULL}", `[40000]`},
		{"varchar(2)[]", `["ab"]`, "{ab}", `["abc"]`},
		{"jsonb", `{"a":[1]}`, `{"a": [1]}`, `"{"`},
		{"jsonb", `"{\"a\":{\"a\":1}}"`, `{"a": {"a": 1}}`, `"{\"a\":1,\"a\":2}"`},
		{"int NOT NULL CHECK (v > 0)", `1`, "1", `0`},
	} {
		table := fmt.Sprint("t", i)
		f.exec("CREATE TABLE " + table + " (v " + c.kind + ")")
		f.load(lakeql.Load{Table: table}, `{"v":`+c.fits+`}`)
		_, err := f.try(lakeql.Load{Table: table}, `{"v":`+c.altered+`}`)
		require.ErrorIs(t, err, lakeql.ErrValidation, c.kind)
		require.Equal(t, []string{c.stored}, f.column("SELECT v::text FROM "+table), c.kind)
		require.Len(t, f.scan(table), 1, c.kind)
	}
	require.EqualValues(t, 1, f.load(lakeql.Load{Table: "t0", OnBadRow: lakeql.Skip}, "v", "long", "ok").RowsRejected)
}

func TestResetSchemaReplacesNarrowColumns(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (id bigint, code varchar(3), at timestamp(0))", "CREATE VIEW v AS SELECT id FROM t")
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.FullLoad, ResetSchema: true}, "id,code,at", "1,abcdef,2025-01-01 12:00:00.6")
	require.Equal(t, []string{`(1,abcdef,"2025-01-01 12:00:00.6")`}, f.rows("t"))
	require.Equal(t, []string{"1"}, f.column("SELECT id FROM v"))
}

func TestColumnsThatTheServerFills(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int, tag text NOT NULL DEFAULT '?', twice int GENERATED ALWAYS AS (2 * n) STORED)")
	f.load(lakeql.Load{Table: "t"}, "n", "5", "6")
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,n,tag", "2,7,x")
	require.Equal(t, []string{`{"id":1,"n":5,"tag":"?","twice":10}`, `{"id":2,"n":7,"tag":"x","twice":14}`}, f.scan("t"))
	f.refuses(lakeql.ErrValidation, "computes", lakeql.Load{Table: "t", NewColumns: lakeql.Add}, "n,twice", "1,2")
}

func TestForeignKeysAreNotSetOff(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE parent (id int PRIMARY KEY, s text)", "CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE, s text)",
		"INSERT INTO parent VALUES (1, 'old')", "INSERT INTO child VALUES (1, 'a'), (1, 'b')")
	upsert := lakeql.Load{Table: "parent", Strategy: lakeql.Upsert, Key: []string{"id"}}
	require.EqualValues(t, 1, f.load(upsert, "id,s", "1,new", "2,more").RowsDeleted)
	f.refuses(lakeql.ErrUnsupported, "other tables", lakeql.Load{Table: "parent", Strategy: lakeql.FullLoad}, "id,s", "1,x")
	require.Equal(t, []string{"(1,new)", "(2,more)"}, f.rows("parent"))
	require.Len(t, f.rows("child"), 2)

	upsert.Table = "child"
	require.EqualValues(t, 2, f.load(upsert, "id,s", "1,c").RowsDeleted)
	require.Equal(t, []string{"(1,c)"}, f.rows("child"))
}

func TestReplacePartitionsByTransform(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct{ spec, gone, stays, replacing string }{
		{"day(v)", "1969-12-31T00:00:00Z", "1970-01-01T00:00:00Z", "1970-01-01T05:29:59+05:30"},
		{"month(v)", "2025-01-01", "2024-01-31", "2025-01-31"},
		{"hour(v)", "2025-01-01T10:00:00", "2025-01-02T10:00:00", "2025-01-01T10:59:59"},
		{"truncate(v, 10)", "-10", "0", "-1"},
		{"truncate(v, 2)", "éab", "ébb", "éa"},
	} {
		spec, err := partition.Parse(c.spec)
		require.NoError(t, err)
		table := fmt.Sprint("t", i)
		f.load(lakeql.Load{Table: table, PartitionBy: spec}, "n,v", "1,"+c.gone, "2,"+c.stays, "3,")
		f.load(lakeql.Load{Table: table, Strategy: lakeql.ReplacePartitions}, "n,v", "4,"+c.replacing)
		require.Equal(t, []string{"2", "3", "4"}, f.column("SELECT n FROM "+table), c.spec)
	}

	f.exec("CREATE TABLE theirs (n int, v varchar(5)); INSERT INTO theirs VALUES (1, 'a'), (2, 'b')")
	replace := lakeql.Load{Table: "theirs", Strategy: lakeql.ReplacePartitions}
	f.refuses(lakeql.ErrConfig, "Load.PartitionBy", replace, "n,v", "3,a")
	replace.PartitionBy = partition.Spec{{Column: "v", Transform: partition.Bucket, N: 4}}
	f.refuses(lakeql.ErrUnsupported, "bucket(v, 4)", replace, "n,v", "3,a")
	replace.PartitionBy = partition.Spec{{Column: "v", Transform: partition.Identity}}
	f.load(replace, "n,v", "3,a")
	require.Equal(t, []string{"(2,b)", "(3,a)"}, f.rows("theirs"))
}
