package endpoint_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const stamped = `, {"name": "at", "type": "DateTime", "options": {"autoFill": "write_timestamp"}}`

func document(version, moreFields, mutation string) string {
	return fmt.Sprintf(`{"version": %q, "catalog": "c", "schema": "s", "tableName": "t",
		"fields": [{"name": "day", "type": "Date"}%s], "mutation": {%s}}`, version, moreFields, mutation)
}

func TestEachVersionHasItsDefaults(t *testing.T) {
	for _, c := range []struct {
		version, mutation, partitioning string
		write                           lakeql.WriteStrategy
	}{
		{"1.0", `"type": "s3", "bucket": "b", "basePath": "x"`, "day(_loaded_at)", ""},
		{"1.0", `"writeMethod": "insert"`, "", lakeql.WriteInsert},
		{"2.0", `"basePath": "x"`, "", ""},
		{"2.0", `"writeMethod": "insert"`, "", lakeql.WriteInsert},
		{"2.0", `"writeMethod": "storage", "partitioning": "day:year/day:month"`, "month(day)", lakeql.WriteStorage},
		{"2.0", `"partitioning": "day", "partitioningFormat": "year"`, "year(day)", ""},
	} {
		load, err := loadOf(t, document(c.version, "", c.mutation))
		require.NoError(t, err, c)
		require.Equal(t, c.partitioning, load.Folders.Spec("_loaded_at").String(), c)
		require.Equal(t, c.write, load.WriteStrategy, c)
	}
	for version, want := range map[string][]string{"1.0": {"day", "at"}, "2.0": {"day", "at", "at_year", "at_month"}} {
		load, err := loadOf(t, document(version, stamped, ""))
		require.NoError(t, err)
		require.Equal(t, want, load.Columns.Names())
		require.Equal(t, []string{"at"}, load.AutoFill)
	}
}

func TestWhatVersion2Refuses(t *testing.T) {
	for want, text := range map[string]string{
		"partitioning: cannot be true":  document("2.0", "", `"partitioning": true`),
		`as in "day:year/day:month"`:    document("2.0", "", `"partitioning": "day"`),
		"basePath: is not for":          document("2.0", "", `"writeMethod": "insert", "basePath": "x"`),
		"partitioning: is not for":      document("2.0", "", `"writeMethod": "insert", "partitioning": "day:year"`),
		`writeMethod: "copy" is not`:    document("2.0", "", `"writeMethod": "copy"`),
		"upsert: needs":                 document("2.0", "", `"loadStrategy": "full_load", "upsert": true`),
		"autoFill: needs the strategy":  document("2.0", stamped, `"loadStrategy": "full_load"`),
		`brings the field "at_year"`:    document("2.0", stamped+`, {"name": "at_year", "type": "Integer"}`, ""),
		"needs a DateTime field in ver": document("2.0", `, {"name": "at", "type": "Date", "options": {"autoFill": "write_timestamp"}}`, ""),
	} {
		_, err := endpoint.Parse([]byte(text))
		require.ErrorIs(t, err, lakeql.ErrConfig, want)
		require.ErrorContains(t, err, want)
	}
}

func TestPullKeepsToWhatLakeQLAccepts(t *testing.T) {
	pull := func(table lakeql.TableInfo, columns string) (text string, load lakeql.Load) {
		parsed, err := schema.ParseType("struct<" + columns + ">")
		require.NoError(t, err)
		table.Catalog, table.Schema, table.Name, table.Columns = "hive", "s", "t", parsed.Fields
		pulled, _, err := endpoint.Pull(t.Context(), described(table), "s.t")
		require.NoError(t, err)
		written, err := json.Marshal(pulled)
		require.NoError(t, err)
		load, err = loadOf(t, string(written))
		require.NoError(t, err)
		return string(written), load
	}
	const head = `{"version": "2.0", "catalog": "hive", "schema": "s", "tableName": "t",`

	text, _ := pull(lakeql.TableInfo{Location: "s3://b/warehouse/stats/all.parquet"},
		"id: long, load_timestamp: timestamp, load_timestamp_year: long, load_timestamp_month: long")
	require.JSONEq(t, head+`"fields": [{"name": "id", "type": "Integer"},
		{"name": "load_timestamp", "type": "DateTime", "options": {"autoFill": "write_timestamp"}}],
		"mutation": {"loadStrategy": "append", "basePath": "warehouse/stats", "partitioning": false}}`, text)

	text, _ = pull(lakeql.TableInfo{}, "seen: timestamptz, seen_year: long, seen_month: long, sold: timestamptz")
	require.JSONEq(t, head+`"fields": [{"name": "seen", "type": "DateTime", "options": {"autoFill": "write_timestamp"}}, {"name": "sold", "type": "DateTime"}],
		"mutation": {"loadStrategy": "append", "basePath": "s/t", "partitioning": false}}`, text)

	text, load := pull(lakeql.TableInfo{Key: []string{"id"}}, "id: long, grid: list<list<long>>")
	require.JSONEq(t, head+`"fields": [{"name": "id", "type": "Integer"}, {"name": "grid", "type": "Array", "items": {"type": "String"}}],
		"mutation": {"loadStrategy": "append", "upsert": true, "key": ["id"], "basePath": "s/t", "partitioning": false}}`, text)
	require.Equal(t, lakeql.Upsert, load.Strategy)
}
