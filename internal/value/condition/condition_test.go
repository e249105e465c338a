package condition_test

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func table(t testing.TB) (schema.Schema, arrow.RecordBatch) {
	row, err := schema.ParseType(`struct<n: long, i: int, d: decimal(5,2), f: float, s: string, date: date, at: timestamptz, local: timestamp,
		ok: boolean, raw: binary, id: uuid, "a.b": time, user: struct<Name: string>, tags: list<string>>`)
	require.NoError(t, err)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, row.Fields.Arrow(), strings.NewReader(`[
		{"n": 1, "i": 1, "d": "1.50", "f": 0.1, "s": "a", "date": "2025-01-31", "at": "2025-01-31T23:00:00Z", "ok": true, "raw": "AP8=", "user": {"Name": "O'Neil"}},
		{"n": 9007199254740993, "i": -2, "d": "-0.01", "f": "NaN", "s": "B", "date": "2025-02-01", "ok": false, "a.b": "12:00:00", "user": {}, "tags": []},
		{"n": 2, "i": 2, "d": "2.00", "f": -0.0, "s": "a ", "id": "123e4567-e89b-12d3-a456-426614174000"},
		{}]`))
	require.NoError(t, err)
	return row.Fields, record
}

// meant gives each condition the rows of the table that meet it.
var meant = map[string]string{
	"n = 1": "0", "N != 1": "12", "not n = 1": "12", "NOT NOT (n = 1)": "0", "1 < n": "12", "n = '2'": "2",
	"n = 9007199254740992": "", "n = 9007199254740993": "1", "n < 1.5": "0", "n >= 1.5": "12", "n = 1.5": "", "n <> 1.5": "012",
	"i < 1e30": "012", "i > -1e30": "012", "i <= -1e30": "", "i > -2.5": "012", "i BETWEEN 1 AND 2": "02", "i NOT BETWEEN 1 AND 2": "1",
	"d = 1.5": "0", "d < -0.001": "1", "d > 1.499": "02", "d < 1000": "012", "d = i": "2", "d > i": "01", "f < i": "02", "i <= f": "1",
	"f = 0.1": "0", "f = 0": "2", "f > 1e300": "1", "f = 'NaN'": "1", "NOT f < 1": "1", "f < 'Infinity'": "02",
	"s = 'a'": "0", "s < 'a'": "1", "s IN ('a', 'b', 'B')": "01", "s NOT IN ('a', 'b')": "12", "s IN ('a', NULL)": "0", "s NOT IN ('a', NULL)": "",
	"n IN (1.5)": "", "n NOT IN (1.5)": "012", "n IN (i, 7)": "02", "1 IN (n, i)": "0",
	"n = NULL": "", "NOT n = NULL": "", "n = NULL OR n = 1": "0", "NOT (n = NULL AND n = 1)": "12", "n IS NULL": "3", "NOT n IS NOT NULL": "3",
	"n = 1 OR n = 2 AND s = 'x'": "0", "(n = 1 OR n = 2) AND s = 'a '": "2", "NOT (n = 1 OR n = 2)": "1",
	"date = '2025-01-31'": "0", "date >= DATE '2025-02-01'": "1", "date < TIMESTAMP '2025-01-31 00:00:01'": "0",
	"at = '2025-02-01 00:00:00+01:00'": "0", "at >= '2025-01-31 23:00:00.0000001'": "", "at < '2025-02-01'": "0",
	"ok": "0", "NOT ok": "1", "ok = false": "1", "raw = x'00FF'": "0", "id = '123E4567-e89b-12d3-a456-426614174000'": "2",
	`"a.b" = TIME '12:00'`: "1", "user.name = 'O''Neil'": "0", `"user"."name" IS NULL`: "123", "user IS NULL": "23", "tags IS NOT NULL": "1",
	"TRUE": "0123", "1 = 1": "0123", "2 < 1": "", "NULL": "", "NULL IS NULL": "0123",
}

func bind(text string, columns schema.Schema) (*condition.Bound, error) {
	parsed, err := condition.Parse(text)
	if err != nil {
		return nil, err
	}
	return parsed.Bind(columns)
}

func TestRowsMeetConditionsAsInSQL(t *testing.T) {
	columns, record := table(t)
	for text, want := range meant {
		bound, err := bind(text, columns)
		if !assert.NoError(t, err, text) {
			continue
		}
		var got []byte
		for row := range record.NumRows() { // slices, so that offsets count
			passed, err := bound.Test(record.NewSlice(row, record.NumRows()))
			require.NoError(t, err)
			if passed[0] {
				got = append(got, '0'+byte(row))
			}
		}
		assert.Equal(t, want, string(got), text)
	}
}

func TestWrongConditionsSayWhatIsWrong(t *testing.T) {
	columns, _ := table(t)
	for text, want := range map[string]string{
		" ": "is empty", "n =": "ends too soon", "(n = 1": "ends too soon", "n NOT": "ends too soon", "n IS": "ends too soon",
		"n = 1; DROP TABLE t": `character 6 on: "; DROP TABLE t"`, "n = 1 -- x": "character 7", "n == 1": "character 4",
		"s = 'a": "quote that is not closed", "s LIKE 'a'": `"LIKE 'a'"`, "lower(s) = 'a'": "character 6", "n IN ()": "character 7",
		"s 'a'": "no comparison", "n = AND": "AND where a column", "s = '\xff'": "not text",
		`s = "a"`: "Text goes in single quotes", "a.b IS NULL": "whole name in double quotes", "user.age = 1": `"user.age"`, "tags.element = 'a'": "list<string>",
		"s = 1": "'text', in single quotes", "n = 'x'": `the string "x"`, "n": "of type long", "tags = 'a'": "IS NULL", "s = n": "of type long",
		"date = '01/02/2025'": "'2025-01-31'", "local = '2025-01-31 00:00:00Z'": "no zone", "raw = '00'": "X'00ff'", "'n' = 1": "double quotes",
		strings.Repeat("(", 100) + "ok" + strings.Repeat(")", 100): "64 deep", strings.Repeat("n", 1<<20+1): "may have",
	} {
		_, err := bind(text, columns)
		if assert.ErrorIs(t, err, lakeql.ErrConfig, text) {
			assert.Contains(t, err.Error(), want)
		}
	}
}

func TestSpellingDoesNotChangeTheText(t *testing.T) {
	parsed, err := condition.Parse(`not(op!='D') and "User".id in(1,null) or op is null`)
	require.NoError(t, err)
	assert.Equal(t, `(("OP" = 'D' AND "USER"."ID" IN (1, NULL)) OR "OP" IS NULL)`, parsed.String())
	assert.Equal(t, []string{"op", "User"}, parsed.Columns())
}

func TestSummariesRuleOutOnlyWhatCannotMatch(t *testing.T) {
	columns, _ := table(t)
	summaries := map[string]condition.Summary{
		"n": {Lower: binary.LittleEndian.AppendUint32(nil, 10), Upper: binary.LittleEndian.AppendUint64(nil, 20), NoNulls: true},
		"d": {Lower: []byte{0xff, 0x00}, Upper: []byte{0x01}},
		"f": {Lower: binary.LittleEndian.AppendUint32(nil, math.Float32bits(1)), Upper: binary.LittleEndian.AppendUint32(nil, math.Float32bits(1))},
		"s": {Lower: []byte("b"), Upper: []byte("b")}, "ok": {OnlyNulls: true},
	}
	for text, want := range map[string]bool{
		"n = 9": false, "n = 10": true, "n > 20": false, "n >= 20": true, "n < 10": false, "n IN (1, 30)": false, "n IN (1, 15, 30)": true, "n IS NULL": false,
		"d < -2.56": false, "d <= -2.56": true, "d > 0.01": false, "f > 2": true, "f < 1": false, "f <> 1": true, "s <> 'b'": false, "s IS NULL": true,
		"ok": false, "ok IS NULL": true, "i = 1": true, "n = 9 OR i = 1": true, "n = 9 AND i = 1": false,
	} {
		bound, err := bind(text, columns)
		require.NoError(t, err)
		assert.Equal(t, want, bound.Possible(func(f condition.Field) condition.Summary { return summaries[f.Name] }), text)
	}
}

// FuzzCondition checks that a condition's text reads back as itself, and that no row meets its opposite too.
func FuzzCondition(f *testing.F) {
	columns, record := table(f)
	for text := range meant {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := condition.Parse(text)
		if err != nil || strings.Count(text, "(") > 20 {
			return
		}
		again, err := condition.Parse(parsed.String())
		require.NoError(t, err)
		require.Equal(t, parsed.String(), again.String())
		if _, err := parsed.Bind(columns); err != nil {
			return
		}
		both, err := bind("("+text+") AND NOT ("+text+")", columns)
		require.NoError(t, err)
		passed, err := both.Test(record)
		require.NoError(t, err)
		require.NotContains(t, passed, true)
	})
}
