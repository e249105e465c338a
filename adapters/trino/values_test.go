package trino

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/testing/sample"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// canonical orders the entries of maps, which have no order in Trino.
func canonical(t *testing.T, lines []string) []string {
	for i, line := range lines {
		var row any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&row))
		lines[i] = string(must(json.Marshal(row)))
	}
	slices.Sort(lines)
	return lines
}

func TestEveryTypeComesBackUnchanged(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *rig{
		"iceberg by insert": func(t *testing.T) *rig { return newRig(t, "iceberg") },
		"hive by insert":    func(t *testing.T) *rig { return newRig(t, "hive") },
		"hive by files":     func(t *testing.T) *rig { return newRig(t, "hive", withFiles) },
	} {
		t.Run(name, func(t *testing.T) {
			r, columns := open(t), sample.Columns()
			record := sample.Record(rand.New(rand.NewPCG(1, 2)), columns, 60)
			_, err := r.Load(t.Context(), lakeql.Load{Table: "t", Columns: columns}, input.Arrow(must(array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record}))))
			require.NoError(t, err)
			if r.cluster.store != nil { // which reads the files, and writes them anew
				must(r.Alter(t.Context(), "t", lakeql.Alter{Renames: map[string]string{columns[0].Name: "renamed"}}))
				columns[0].Name = "renamed"
				record = array.NewRecordBatch(columns.Arrow(), record.Columns(), record.NumRows())
			}
			reader := must(r.Scan(t.Context(), "t", lakeql.Scan{}))
			require.True(t, columns.Arrow().Equal(reader.Schema()), reader.Schema().String())
			require.Equal(t, canonical(t, spell(record)), canonical(t, drain(t, reader)))
		})
	}
}

func TestAwkwardValuesAsTrinoReadsThem(t *testing.T) {
	r := newRig(t, "iceberg")
	types := map[string]schema.Type{}
	for name, text := range map[string]string{"d": "double", "n": "decimal(38,18)", "day": "date", "at": "timestamptz"} {
		types[name] = must(schema.ParseType(text))
	}
	r.must(lakeql.Load{Types: types}, `{"It's": "a'); --\u0000\\ \"😀", "d": "NaN", "n": "-99999999999999999999.999999999999999999", "day": "0001-01-01", "at": "9999-12-31T23:59:59.999999Z", "o": {"Mail": null, "l": []}}
{"It's": "", "d": -0.0, "n": 0, "day": "1582-10-10", "at": "1969-12-31T23:59:59.000001+05:30", "o": null}
{"It's": null, "d": 5e-324, "o": {"Mail": "x", "l": [1, null]}}`)
	require.Equal(t, []string{
		"<nil>|1|<nil>|<nil>|<nil>|false|x|2",
		"a'); --\x00\\ \"😀|9221120237041090560|-99999999999999999999.999999999999999999|0001-01-01|9999-12-31 23:59:59.999999 UTC|false|<nil>|0",
		"|-9223372036854775808|0.000000000000000000|1582-10-10|1969-12-31 18:29:59.000001 UTC|true|<nil>|<nil>",
	}, r.query(`SELECT "it's", from_big_endian_64(to_ieee754_64(d)), n, CAST(day AS varchar), CAST(at AS varchar), o IS NULL, o.mail, cardinality(o.l) FROM ~.t`))
	require.Equal(t, "It's", r.describe("t").Columns[0].Name)
}

func TestQueryGivesExactValues(t *testing.T) {
	r := newRig(t, "iceberg")
	reader, err := r.Query(t.Context(), `SELECT DATE '+12345-06-07' AS far, TIMESTAMP '-0044-03-15 12:00:00.000001' AS old,
		TIMESTAMP '2024-07-01 12:00:00.5 Europe/Berlin' AS zoned, TIMESTAMP '2024-07-01 12:00:00.123456789012' AS fine,
		REAL '7.038531e-26' AS r, -infinity() AS inf, X'00ff' AS b, TINYINT '1' AS tiny, INTERVAL '1' DAY AS i, JSON '{"a":1}' AS j,
		CAST(ROW(ARRAY[nan()], MAP(ARRAY[X'01'], ARRAY[DATE '2020-01-02'])) AS ROW("a b" array(double), "M" map(varbinary, date))) AS o,
		ROW(1, NULL) AS bare;`)
	require.NoError(t, err)
	require.Equal(t, []string{`{"far":"12345-06-07","old":"-0044-03-15T12:00:00.000001","zoned":"2024-07-01T10:00:00.5Z",` +
		`"fine":"2024-07-01 12:00:00.123456789012","r":7.038531e-26,"inf":"-Infinity","b":"00ff","tiny":1,"i":"1 00:00:00.000","j":"{\"a\":1}",` +
		`"o":{"a b":["NaN"],"M":{"01":"2020-01-02"}},"bare":{"field0":1,"field1":null}}`}, drain(t, reader))

	require.Empty(t, drain(t, must(r.Query(t.Context(), r.expand("CREATE SCHEMA ~")))))
	require.Len(t, drain(t, must(r.Query(t.Context(), "SELECT * FROM UNNEST(sequence(1, 9000))"))), 9000)
	_, err = r.Query(t.Context(), "SELECT nothing")
	require.ErrorIs(t, err, lakeql.ErrQuery)
}
