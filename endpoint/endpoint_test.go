package endpoint_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

const stats = `{
  "version": "1.0", "catalog": "hive", "schema": "ads", "tableName": "campaign_stats",
  "fields": [
    {"name": "day", "type": "Date", "options": {"required": true}},
    {"name": "ts", "type": "DateTime"},
    {"name": "country", "type": "String", "options": {"validations": [{"type": "regex", "pattern": "^[A-Z]+$"}]}},
    {"name": "owner", "type": "Object", "fields": [{"name": "mail", "type": "String", "options": {"validations": [{"type": "email"}]}}]},
    {"name": "tags", "type": "Array", "items": {"type": "Object", "fields": [{"name": "rank", "type": "Integer"}]}}
  ],
  "mutation": {"loadStrategy": "full_load_append", "basePath": "warehouse/ads"}
}`

func Example() {
	e, err := endpoint.Parse([]byte(stats))
	if err != nil {
		panic(err)
	}
	load, err := e.Load()
	if err != nil {
		panic(err)
	}
	load.ID = "2025-01-16" // and then: source.Load(ctx, load, input.Files("stats.csv"))
	fmt.Println(load.Table, load.Strategy, load.Columns.Names())
	// Output: hive.ads.campaign_stats full_load_append [day ts country owner tags]
}

func loadOf(t *testing.T, text string) (lakeql.Load, error) {
	t.Helper()
	e, err := endpoint.Parse([]byte(text))
	require.NoError(t, err)
	return e.Load()
}

func TestFieldsBecomeColumnsAndValidations(t *testing.T) {
	load, err := loadOf(t, "\ufeff"+stats)
	require.NoError(t, err)
	require.True(t, load.Columns[0].Required)
	require.Equal(t, "timestamptz", load.Columns[1].Type.String())
	require.Equal(t, "list<struct<rank: long>>", load.Columns[4].Type.String())
	require.Equal(t, []lakeql.Validation{
		{Field: "country", Rule: lakeql.RuleRegex, Pattern: "^[A-Z]+$"}, {Field: "owner.mail", Rule: lakeql.RuleEmail},
	}, load.Validations)
}

func TestEachFormOfPartitioning(t *testing.T) {
	for form, want := range map[string]string{
		`"partitioning": true`: "day(_loaded_at)", `"partitioningFormat": "year"`: "year(_loaded_at)",
		`"partitioning": false`: "", `"partitioning": "country"`: "country",
		`"partitioning": "day", "partitioningFormat": "year/month"`: "month(day)",
		`"partitioning": "ts:year/country/ts:minute"`:               "hour(ts), country",
	} {
		load, err := loadOf(t, strings.Replace(stats, `"basePath"`, form+`, "basePath"`, 1))
		require.NoError(t, err)
		require.Equal(t, want, load.Folders.Spec("_loaded_at").String(), form)
	}
}

func TestReadOnlyEndpointNamesMutation(t *testing.T) {
	before, _, _ := strings.Cut(stats, `"mutation"`)
	for _, rest := range []string{`"mutation": false}`, `"dataSource": "x"}`} {
		_, err := loadOf(t, before+rest)
		require.ErrorIs(t, err, lakeql.ErrUnsupported)
		require.ErrorContains(t, err, "mutation")
	}
}

func TestEveryMistakeHasItsPath(t *testing.T) {
	_, err := endpoint.Parse([]byte(`{
	  "version": "3.0", "catalog": "my-hive", "schema": 3, "tabelName": "t",
	  "fields": [
	    {"name": "a", "type": "Text"},
	    {"name": "A", "type": "Object"},
	    {"name": "c", "type": "Array", "items": {"type": "Object", "fields": [{"name": "1x", "type": "Date"}]}},
	    {"name": "d", "type": "Integer", "options": {"required": "yes", "autoFill": "write_timestamp",
	      "validations": [{"type": "min"}, {"type": "regex", "pattern": "("}]}}
	  ],
	  "mutation": {"loadStrategy": "merge", "partitioning": "d:year", "key": ["c"], "basePath": "../x"}
	}`))
	require.ErrorIs(t, err, lakeql.ErrConfig)
	var paths []string
	for _, line := range strings.Split(err.Error(), "\n")[1:] {
		path, _, _ := strings.Cut(strings.TrimPrefix(line, "  $."), ":")
		paths = append(paths, path)
	}
	require.ElementsMatch(t, []string{
		"tabelName", "version", "catalog", "schema", "tableName", "fields[0].type", "fields[1].name", "fields[1].fields",
		"fields[2].items.fields[0].name", "fields[3].options.required", "fields[3].options.autoFill",
		"fields[3].options.validations[0].value", "fields[3].options.validations[1].pattern", "fields[3].options.validations[1].type",
		"mutation.loadStrategy", "mutation.basePath", "mutation.key[0]", "mutation.partitioning",
	}, paths)

	_, err = endpoint.Parse([]byte("{\n\"version\": \"1.0\",\n}"))
	require.ErrorContains(t, err, "line 3")
}

// described is a source with one table.
type described lakeql.TableInfo

func (d described) Describe(context.Context, string) (lakeql.TableInfo, error) {
	return lakeql.TableInfo(d), nil
}

func TestPulledEndpointGivesTheTableBack(t *testing.T) {
	original, err := loadOf(t, stats)
	require.NoError(t, err)
	table := lakeql.TableInfo{
		Schema: "ads", Name: "stats", LoadedAtColumn: "_loaded_at",
		Columns: append(original.Columns.Clone(), schema.Field{Name: "_loaded_at", Type: schema.Type{Kind: schema.Timestamptz}}),
	}
	for text, expressible := range map[string]bool{
		"": true, "day(_loaded_at)": true, "month(ts)": true, "hour(ts), country": true, "day": false, "bucket(country, 4)": false,
	} {
		table.Partitioning, err = partition.Parse(text)
		require.NoError(t, err)
		pulled, notices, err := endpoint.Pull(t.Context(), described(table), "ads.stats")
		require.NoError(t, err)
		written, err := json.Marshal(pulled)
		require.NoError(t, err)
		load, err := loadOf(t, string(written))
		require.NoError(t, err)
		require.Equal(t, "2.0", pulled.Version)
		require.Equal(t, original.Columns, load.Columns[:len(original.Columns)])
		if expressible {
			require.Empty(t, notices)
			require.Equal(t, text, load.Folders.Spec("_loaded_at").String())
		} else {
			require.Len(t, notices, 1)
			require.Empty(t, load.Folders)
		}
	}

	table.Columns[0].Name = "first day"
	_, _, err = endpoint.Pull(t.Context(), described(table), "ads.stats")
	require.ErrorContains(t, err, `"first day"`)
}
