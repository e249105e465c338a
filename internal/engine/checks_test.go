package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

func TestOptionsThatDisagreeAreRefused(t *testing.T) {
	l := newLake(t)
	for word, load := range map[string]lakeql.Load{
		"full_load_append":   {Strategy: "merge"},
		"Load.Key":           {Strategy: lakeql.Upsert},
		`column "m"`:         {Strategy: lakeql.Upsert, Key: []string{"m"}},
		"Load.PartitionBy":   {Strategy: lakeql.ReplacePartitions},
		"Load.ResetSchema":   {ResetSchema: true},
		"Load.OnBadRow skip": {MaxBadRows: new(int64(1))},
		`column "nn"`:        {Types: types(t, "nn=long")},
		"not a table name":   {Table: "a..b"},
	} {
		l.refuses(lakeql.ErrConfig, load, "n\n1\n", word)
	}
	l.refuses(lakeql.ErrUnsupported, lakeql.Load{WriteStrategy: lakeql.WriteInsert}, "n\n1\n", "insert")
}

func TestTheTableRules(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"ID"}}, "id,note\n1,a\n")
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "id,note,extra\n2,b,c\n", `"extra"`, "Load.NewColumns")
	l.refuses(lakeql.ErrValidation, lakeql.Load{MissingColumns: lakeql.Fail}, "id\n2\n", `"note"`)
	l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: lakeql.Upsert}, "id\n2\n", `"note"`, "whole rows")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: lakeql.Upsert}, "id,note\n,b\n", "in.csv:2", "key cannot be null")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Types: types(t, "id=double")}, "id,note\n2,b\n", "Source.Alter t")
	l.refuses(lakeql.ErrConfig, lakeql.Load{PartitionBy: partition.Spec{{Column: "note", Transform: partition.Identity}}},
		"id,note\n2,b\n", "partitioned by nothing")

	// A delete by another column leaves the remembered key alone.
	require.EqualValues(t, 1, l.load(lakeql.Load{Strategy: lakeql.Delete, Key: []string{"note"}}, "note,other\na,x\n").RowsDeleted)
	l.load(lakeql.Load{Strategy: lakeql.Upsert}, "note,id\nb,2\nb,3\nc,2\n")
	require.Equal(t, []string{`{"id":3,"note":"b"}`, `{"id":2,"note":"c"}`}, l.rows("t"))
}

func TestATableKeepsGettingItsLoadTime(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{}, "n\n1\n")
	l.load(lakeql.Load{LoadedAtColumn: "seen"}, "n\n2\n")
	l.load(lakeql.Load{}, "n\n3\n")
	rows := l.rows("t")
	require.Equal(t, `{"n":1,"seen":null}`, rows[0])
	require.Regexp(t, `^\{"n":3,"seen":"2.*Z"\}$`, rows[2])
	l.refuses(lakeql.ErrValidation, lakeql.Load{}, "n,seen\n4,2020-01-01T00:00:00Z\n", "time of the load")
}

func TestGuardsRefuseASuspiciousLoad(t *testing.T) {
	for _, strategy := range []lakeql.Strategy{lakeql.FullLoad, lakeql.FullLoadAppend} {
		l := newLake(t)
		l.load(lakeql.Load{Strategy: strategy}, "n\n1\n2\n3\n4\n")
		l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: strategy, MinRows: new(int64(2))}, "n\n1\n", "has 1 row,", "at least 2")
		l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: strategy, MaxRows: new(int64(1))}, "n\n1\n2\n", "at most 1")
		l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: strategy, MaxShrinkPercent: new(25.0)}, "n\n1\n2\n", "50%", "from 4 rows to 2")
		l.load(lakeql.Load{Strategy: strategy, MaxShrinkPercent: new(25.0)}, "n\n1\n2\n3\n")
	}
	l := newLake(t)
	l.load(lakeql.Load{}, "n\n1\n2\n")
	remove := lakeql.Load{Strategy: lakeql.Delete, Key: []string{"n"}, MaxShrinkPercent: new(10.0)}
	l.refuses(lakeql.ErrValidation, remove, "n\n1\n", "50%")
	remove.DryRun = true
	l.refuses(lakeql.ErrValidation, remove, "n\n1\n", "50%")
}

func TestADryRunChangesNothing(t *testing.T) {
	l := newLake(t)
	result := l.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, DryRun: true}, "n\n1\n1.5\n")
	require.Equal(t, lakeql.Planned, result.Status)
	require.Equal(t, "double", result.Plan.Columns[0].Type.String())
	require.Contains(t, result.Plan.Steps, "add 2 rows to default.t_latest")
	require.Empty(t, l.dataFiles())
}

func TestRejectsComeInOrderWithTheirRecords(t *testing.T) {
	var csv strings.Builder
	csv.WriteString("n,amount,padding\n")
	for n := range 400_000 { // several chunks
		amount := "1.5"
		if n%100_000 == 7 {
			amount = "Hello Gabi"
		}
		fmt.Fprintf(&csv, "%d,%s,%090d\n", n, amount, n)
	}
	l := newLake(t)
	var rejects bytes.Buffer
	load := lakeql.Load{Types: types(t, "amount=double")}
	l.refuses(lakeql.ErrValidation, load, csv.String(), `in.csv:9: column "amount": "Hello Gabi" is not a double`)
	load.OnBadRow, load.MaxBadRows = lakeql.Skip, new(int64(3))
	l.refuses(lakeql.ErrValidation, load, csv.String(), "more than 3 bad rows")

	load.Rejects, load.MaxBadRows = &rejects, new(int64(4))
	result := l.load(load, csv.String())
	require.EqualValues(t, 399_996, result.RowsWritten)
	require.EqualValues(t, 4, result.RowsRejected)
	decoder := json.NewDecoder(&rejects)
	for n := 7; n < 400_000; n += 100_000 {
		var line struct {
			lakeql.BadRow
			Record map[string]string
		}
		require.NoError(t, decoder.Decode(&line))
		require.EqualValues(t, n+2, line.Line)
		require.Equal(t, "Hello Gabi", line.Value)
		require.Equal(t, fmt.Sprint(n), line.Record["n"])
	}
	require.False(t, decoder.More())
}

func TestAnEndpointsOptionsHold(t *testing.T) {
	e, err := endpoint.Parse([]byte(`{"version": "1.0", "catalog": "c", "schema": "s", "tableName": "e", "fields": [
	  {"name": "id", "type": "Integer", "options": {"required": true, "validations": [{"type": "min", "value": 1}, {"type": "max", "value": 9007199254740992}]}},
	  {"name": "ts", "type": "DateTime"},
	  {"name": "code", "type": "String", "options": {"validations": [{"type": "max", "value": 2}, {"type": "regex", "pattern": "^\\pL+$"}]}},
	  {"name": "owners", "type": "Array", "options": {"validations": [{"type": "min", "value": 1}]}, "items": {"type": "Object", "fields": [
	    {"name": "mail", "type": "String", "options": {"required": true, "validations": [{"type": "email"}]}}]}},
	  {"name": "links", "type": "Array", "items": {"type": "String"}, "options": {"validations": [{"type": "url"}]}},
	  {"name": "guid", "type": "String", "options": {"validations": [{"type": "uuid"}]}},
	  {"name": "score", "type": "Float", "options": {"readOnly": true}},
	  {"name": "at", "type": "DateTime", "options": {"autoFill": "write_timestamp"}},
	  {"name": "at_year", "type": "Integer"}
	], "mutation": {"partitioning": "ts"}}`))
	require.NoError(t, err)
	load, err := e.Load()
	require.NoError(t, err)
	l := newLake(t)
	const ts = `"ts": "2025-01-01 10:00:00"`
	for members, reason := range map[string]string{
		`"id": null, ` + ts:                                         `"id": a value is required`,
		`"id": 0, ` + ts:                                            "less than 1",
		`"id": 9007199254740993, ` + ts:                             "more than 9007199254740992",
		`"id": 1, "ts": null`:                                       `"ts": the partition field is missing or null`,
		`"id": 1, "code": "abc", ` + ts:                             "longer than 2 characters",
		`"id": 1, "code": "a1", ` + ts:                              "does not match",
		`"id": 1, "owners": [], ` + ts:                              "shorter than 1 items",
		`"id": 1, "owners": [{"mail": "a@b.c"}, {}], ` + ts:         `"owners.mail": a value is required`,
		`"id": 1, "owners": [{"mail": "Ann <a@b.c>"}], ` + ts:       "not an email address",
		`"id": 1, "links": ["https://a.example", "nowhere"], ` + ts: `"nowhere" is not a URL`,
		`"id": 1, "guid": "123", ` + ts:                             "not a UUID",
		`"id": 1, "score": 1, ` + ts:                                "read-only",
		`"id": 1, "other": 1, ` + ts:                                "the endpoint does not have",
	} {
		l.refuses(lakeql.ErrValidation, load, "{"+members+"}\n", reason)
	}

	filled := `{"id": 1, "code": "éß", "at_year": 3, ` + ts + "}\n"
	l.refuses(lakeql.ErrValidation, load, filled, "autoFill", "Load.NewColumns ignore")
	load.NewColumns = lakeql.Ignore
	l.load(load, filled)
	var row struct {
		Ts, At string
		Year   int `json:"at_year"`
	}
	require.NoError(t, json.Unmarshal([]byte(l.rows("s.e")[0]), &row))
	require.Equal(t, "2025-01-01T10:00:00Z", row.Ts)
	require.Equal(t, row.At[:4], fmt.Sprint(row.Year))
}

func TestAnEndpointsDefaultPartitioningYieldsToTheTable(t *testing.T) {
	loadOf := func(mutation string) lakeql.Load {
		e, err := endpoint.Parse([]byte(`{"version": "1.0", "catalog": "c", "schema": "s", "tableName": "e",
		  "fields": [{"name": "day", "type": "Date"}], "mutation": {` + mutation + `}}`))
		require.NoError(t, err)
		load, err := e.Load()
		require.NoError(t, err)
		return load
	}
	const content = "day\n2025-01-01\n"
	l := newLake(t)
	l.load(loadOf(`"loadStrategy": "full_load"`), content)
	require.Contains(t, strings.Join(l.load(loadOf(""), content).Notices, ""), "keeps its partitioning (none)")
	require.Equal(t, []string{`{"day":"2025-01-01"}`, `{"day":"2025-01-01"}`}, l.rows("s.e"))
	l.refuses(lakeql.ErrConfig, loadOf(`"partitioning": "day"`), content, "partitioned by nothing")
	l.refuses(lakeql.ErrConfig, loadOf(`"partitioningFormat": "year"`), content, "partitioned by nothing")

	l = newLake(t)
	l.load(loadOf(""), content)
	require.Empty(t, l.load(loadOf(""), content).Notices)
}

func TestAPartitioningThatDoesNotFitTheColumnsIsAWrongSetting(t *testing.T) {
	l := newLake(t)
	for _, column := range []string{"missing", "v"} {
		_, err := l.try(lakeql.Load{PartitionBy: partition.Spec{{Column: column, Transform: partition.Day}}}, l.text("id,v\n1,a\n"))
		require.ErrorIs(t, err, lakeql.ErrConfig, column)
	}
}

func TestAnInputThatWouldOnlyDestroyRows(t *testing.T) {
	l := newLake(t)
	l.load(lakeql.Load{PartitionBy: partition.Spec{{Column: "day", Transform: partition.Identity}}}, "id,day\n1,1\n")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: lakeql.FullLoad}, "{}\n", "no columns")
	l.refuses(lakeql.ErrValidation, lakeql.Load{Strategy: lakeql.ReplacePartitions}, "id\n2\n", `no column "day"`)
	l.refuses(lakeql.ErrValidation, lakeql.Load{Writer: "w", NewColumns: lakeql.Ignore}, `{"error":"rate limit"}`, "shares no column")
	l.load(lakeql.Load{Table: "o_latest"}, "id\n1\n")
	l.refuses(lakeql.ErrConfig, lakeql.Load{Table: "o", Strategy: lakeql.FullLoadAppend}, "id\n2\n", "table of its own")
}
