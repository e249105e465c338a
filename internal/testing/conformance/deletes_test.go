package conformance

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/trino"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
	"github.com/lakeqlgo/lakeql-go/source"
)

func TestDeletes(t *testing.T) {
	for _, path := range paths {
		if path.name == "trino-storage" && !testenv.Soak() { // its deletes are the lake's
			continue
		}
		t.Run(path.name, func(t *testing.T) { Deletes(t, path.open(t)) })
	}
	if testenv.Soak() {
		t.Run("trino-insert-lake", func(t *testing.T) {
			Deletes(t, throughTrino(t, trino.Config{Catalog: "iceberg", Lake: sharedLake(t)}, lakeql.WriteInsert))
		})
	}
}

func TestRandomDeletes(t *testing.T) {
	for _, path := range paths {
		if path.name == "hive" || path.rounds == 0 || !testenv.Soak() && slices.Contains([]string{"lake", "bucket", "trino-insert"}, path.name) {
			continue
		}
		t.Run(path.name, func(t *testing.T) { RandomDeletes(t, path.open(t), 1, path.rounds) })
	}
}

const typedRows = `
{"k":0,"n":1,"i":1,"d":1.50,"f":0.1,"x":1,"s":"a","day":"2025-01-31","at":"2025-01-31T23:00:00Z","ts":"2025-01-31T23:00:00.000001","t":"12:00:00","ok":true,"raw":"00ff","u":"00000000-0000-0000-0000-0000000000ff","user":{"Name":"O'Neil\\","age":9,"home":{"x":"NaN"}}}
{"k":1,"n":9007199254740993,"i":-2,"d":-0.01,"f":2,"x":2.5,"s":"B","day":"2025-02-01","at":"2025-02-01T00:00:00Z","ok":false,"raw":"00","u":"ff000000-0000-0000-0000-000000000000","user":{"age":10},"tags":["a"]}
{"k":2,"n":2,"i":2,"d":2,"f":0,"x":0,"s":"a ","day":"1969-12-31","user":{"Name":"é","home":{"x":1}}}
{"k":3,"s":"😀"}
{"k":4,"s":"�"}
{"k":5}
`

// meeting gives each condition the rows that meet it. The first few run on every path in every run.
var meeting = [][2]string{
	{"s = 'a' OR s > '\uff00' OR user.name = 'O''Neil\\'", "034"},
	{"n = 9007199254740993 AND d < -0.001 AND day >= '2025-02-01' AND at = '2025-02-01 01:00+01:00' AND NOT ok AND raw = x'00' AND tags IS NOT NULL", "1"},
	{"f = 0.1 AND ts > '2025-01-31 23:00' AND t = '12:00' AND u < '80000000-0000-0000-0000-000000000000' AND user.home.x > 1e300 AND x = i", "0"},
	{"s NOT IN ('a', 'b', 'a ') AND NOT n < 2", "1"},
	{"s < 'a'", "1"}, {"s >= 'a '", "234"}, {"s > '\ufffd'", "3"}, {"s IN ('A', 'b', 'a')", "0"}, {"s <> 'a'", "1234"}, {"s NOT IN ('a', NULL)", ""},
	{"n = 9007199254740992", ""}, {"n < 1.5", "0"}, {"i < 1e30", "012"}, {"n IN (2, 3)", "2"}, {"n IS NULL", "345"}, {"NOT n = NULL", ""},
	{"d = 1.5", "0"}, {"d = i", "2"}, {"d > i", "01"}, {"f < x", "01"}, {"f IN (0.1, 2)", "01"}, {"x = -0.0", "2"}, {"x >= d", "1"},
	{"day < '1970-01-01'", "2"}, {"day = '2025-01-31'", "0"}, {"day > '2025-01-31 12:00'", "1"}, {"at < '2025-02-01'", "0"}, {"at >= '2025-01-31 23:30'", "1"},
	{"ok", "0"}, {"ok < true", "1"}, {"raw > x'00'", "0"}, {"u = 'FF000000-0000-0000-0000-000000000000'", "1"}, {"u > '7f000000-0000-0000-0000-000000000000'", "1"},
	{"user IS NULL", "345"}, {"user.name IS NULL", "1345"}, {"user.home IS NOT NULL", "02"}, {"user.age < 10", "0"}, {"user.name > 'Z'", "2"},
	{"user.home.x = 'NaN'", "0"}, {"NOT user.home.x >= 2", "2"}, {"s < user.name", "2"}, {"TRUE", "012345"}, {"FALSE", ""},
}

func TestConditionsMeanTheSameOnEveryPath(t *testing.T) {
	row, err := schema.ParseType(`struct<k: int, n: long, i: int, d: decimal(5,2), f: float, x: double, s: string, day: date, at: timestamptz, ts: timestamp,
		t: time, ok: boolean, raw: binary, u: uuid, user: struct<Name: string, age: long, home: struct<x: double>>, tags: list<string>>`)
	require.NoError(t, err)
	check := func(t *testing.T, target Target, partitioning string, conditions [][2]string) {
		load := target.load("typed", lakeql.Append)
		load.Columns = row.Fields
		load.PartitionBy, err = partition.Parse(partitioning)
		require.NoError(t, err)
		_, err := target.Source.Load(t.Context(), load, file(t, typedRows))
		require.NoError(t, err)
		for _, c := range conditions {
			var got []string
			for record, err := range source.ScanRecords[struct{ K int }](t.Context(), target.Source, load.Table, lakeql.Scan{Where: c[0]}) {
				assert.NoError(t, err, c[0])
				got = append(got, strconv.Itoa(record.K))
			}
			slices.Sort(got)
			assert.Equal(t, c[1], strings.Join(got, ""), c[0])
		}
	}
	for _, path := range paths {
		conditions := meeting
		if slices.Contains([]string{"lake", "bucket", "trino-storage"}, path.name) {
			continue
		}
		if (path.name == "trino-insert" || path.name == "hive") && !testenv.Soak() {
			conditions = meeting[:4]
		}
		t.Run(path.name, func(t *testing.T) { check(t, path.open(t), "", conditions) })
	}
	// With a file for each row, its bounds and its partition values decide.
	for _, partitioning := range []string{"k", "s, n, d, day, at, ts, t, ok, raw, u, x", "bucket(s, 4), bucket(n, 3), truncate(i, 2), month(day), hour(at), truncate(d, 100)"} {
		t.Run("files", func(t *testing.T) { check(t, localLake(t, t.TempDir()), partitioning, meeting) })
	}
}

func TestPyIcebergReadsDeletesAndCopies(t *testing.T) {
	testenv.Program(t, "python")
	folder := t.TempDir()
	target, want := localLake(t, folder), map[string]int{}
	for _, table := range []string{"listed", "copied", "erased"} {
		m := target.follow(t, table, model{}, step{strategy: lakeql.Upsert, rows: first})
		if table == "copied" {
			require.NoError(t, target.alter(t, table, lakeql.Alter{TableProperties: map[string]string{"write.merge.mode": "copy-on-write", "write.delete.mode": "copy-on-write"}}))
		}
		m = target.follow(t, table, m, step{strategy: lakeql.Upsert, rows: second})
		want[table] = len(target.followCut(t, table, lakeql.Upsert, m, cuts[0], lakeql.DeleteRows{Erase: table == "erased"}).tables[""])
	}
	var read map[string][]struct{ ID int64 }
	require.NoError(t, json.Unmarshal(testenv.Python(t, "testdata/read_lake.py", folder, target.Schema), &read))
	for table, count := range want {
		require.Len(t, read[table], count, table)
		require.NotContains(t, read[table], struct{ ID int64 }{2}, table)
	}
}
