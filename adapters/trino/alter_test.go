package trino

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// asAnalyst is the user whom testenv/templates/access-rules.json shows no row with the id 2 in a table
// "filtered", the note *** in a table "masked", and both in a table "guarded". The rig's own connection sees all.
func asAnalyst(_ *testing.T, config *Config) { config.User = "analyst" }

const twoRows = " AS SELECT * FROM (VALUES (1, VARCHAR 'a', VARCHAR 'new'), (2, 'b', 'new')) AS v(id, v, note)"

func retype(column, to string, rewrite bool) lakeql.Alter {
	return lakeql.Alter{Types: map[string]schema.Type{column: must(schema.ParseType(to))}, Rewrite: rewrite}
}

func (r *rig) refusesAlter(table string, alter lakeql.Alter, words string) {
	r.t.Helper()
	_, err := r.Alter(r.t.Context(), table, alter)
	require.ErrorContains(r.t, err, words)
}

func TestAlterOfIcebergUnderAccessRules(t *testing.T) {
	r := newRig(t, "iceberg_guarded", asAnalyst)
	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.guarded"+twoRows, "CREATE TABLE ~.masked"+twoRows)
	require.Equal(t, []string{`{"id":1,"v":"a","note":"***"}`}, r.scan("guarded", lakeql.Scan{}))

	r.refusesAlter("guarded", retype("id", "double", false), "Alter.Rewrite")
	r.refusesAlter("guarded", retype("id", "double", true), "1 of the 2 rows")
	r.refusesAlter("masked", retype("id", "double", true), "column mask")
	alter := retype("id", "long", false)
	alter.Renames = map[string]string{"v": "w"}
	must(r.Alter(t.Context(), "guarded", alter))
	require.Equal(t, []string{"bigint|1|a|new", "bigint|2|b|new"}, r.query("SELECT typeof(id), id, w, note FROM ~.guarded"))
}

func TestADeleteThatWouldMissHiddenRowsIsRefused(t *testing.T) {
	r := newRig(t, "iceberg_guarded", asAnalyst)
	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.filtered (id bigint NOT NULL)")
	_, err := r.try(lakeql.Load{Table: "filtered", Strategy: lakeql.FullLoad, AllowEmpty: true}, "id\n")
	require.ErrorContains(t, err, "row filter")
	_, err = r.DeleteRows(t.Context(), "filtered", lakeql.DeleteRows{Where: "id > 0"})
	require.ErrorContains(t, err, "row filter")
}

func TestAlterOfHiveUnderAccessRules(t *testing.T) {
	r := newRig(t, "hive_guarded", asAnalyst)
	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.guarded"+twoRows, "COMMENT ON COLUMN ~.guarded.id IS 'the key'",
		"CREATE TABLE ~.filtered WITH (partitioned_by = ARRAY['id']) AS SELECT * FROM (VALUES (7, 1), (8, 2)) AS v(n, id)")
	r.refusesAlter("guarded", retype("id", "long", false), "Alter.Rewrite")
	r.refusesAlter("guarded", retype("id", "long", true), "row filter")
	r.refusesAlter("filtered", retype("n", "long", true), "1 of the partitions")
	must(r.Alter(t.Context(), "guarded", lakeql.Alter{Renames: map[string]string{"v": "w"}}))
	require.Equal(t, []string{"1|a|new", "2|b|new"}, r.query("SELECT id, w, note FROM ~.guarded"))

	r.settings.User = "owner"
	report := must(r.reopen().Alter(t.Context(), "guarded", retype("id", "string", true)))
	kept := r.query("SHOW TABLES FROM ~ LIKE 'guarded_before%'")
	require.Len(t, kept, 1)
	require.Contains(t, strings.Join(report.Steps, "\n"), kept[0])
	require.Equal(t, []string{"1|a|new", "1|a|new", "2|b|new", "2|b|new"},
		r.query("SELECT * FROM ~.guarded UNION ALL SELECT CAST(id AS varchar), w, note FROM ~."+kept[0]))
	require.Contains(t, r.query("SHOW CREATE TABLE ~.guarded")[0], "id varchar COMMENT 'the key'")
}

// The catalog shows milliseconds, and a view shows those whatever the session asks for.
func TestHiveFilesAtTheDefaultPrecision(t *testing.T) {
	r := newRig(t, "hive_guarded", withFiles, asAnalyst)
	r.must(lakeql.Load{Table: "guarded", Strategy: lakeql.FullLoad}, "id,at,note\n1,2026-01-02T03:04:05.123456Z,new\n2,2026-12-31T23:59:59.999999Z,new\n")
	require.Equal(t, []string{"123"}, r.query("SELECT rtrim(format_datetime(at, 'SSSSSS'), '0') FROM ~.guarded WHERE id = 1"))
	require.Contains(t, r.scan("guarded", lakeql.Scan{})[0], "05.123456Z")

	must(r.Alter(t.Context(), "guarded", retype("id", "double", false)))
	backing := must(must(r.cluster.catalog(t.Context(), "")).Show(t.Context(), r.name("guarded"))).Backing(r.name("guarded"))
	exact := must(sql.Open("trino", fmt.Sprintf("http://test@127.0.0.1:%d?session_properties=hive_guarded.timestamp_precision:MICROSECONDS", r.settings.Port)))
	defer func() { require.NoError(t, exact.Close()) }()
	r.db = exact
	require.Equal(t, []string{"double|2026-01-02 03:04:05.123456|new", "double|2026-12-31 23:59:59.999999|new"},
		r.query("SELECT typeof(id), CAST(at AS varchar), note FROM ~."+backing.Table))

	var failed []string
	for _, check := range r.Doctor(t.Context()) {
		if !check.OK {
			failed = append(failed, fmt.Sprint(check))
		}
	}
	require.Len(t, failed, 1)
	require.Contains(t, failed[0], "hive.timestamp-precision=MICROSECONDS")
}

func TestAlterWithNoLake(t *testing.T) {
	r := newRig(t, "iceberg")
	r.must(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, Types: map[string]schema.Type{"price": must(schema.ParseType("decimal(9,2)"))}},
		`{"id": 1, "amount": 9007199254740993, "price": 0.25, "o": {"a": 1, "b": "x"}}`)
	inPlace := retype("price", "decimal(30,2)", false)
	inPlace.Renames = map[string]string{"id": "Key", "o.a": "b", "o.b": "a"}
	must(r.Alter(t.Context(), "t", inPlace))
	before := r.describe("t")
	require.Equal(t, []string{"Key"}, before.Key)

	_, err := r.Alter(t.Context(), "t", retype("amount", "double", true))
	require.ErrorIs(t, err, lakeql.ErrValidation)
	must(r.Alter(t.Context(), "t", retype("amount", "decimal(20,2)", true)))
	require.Equal(t, []string{"1|9007199254740993.00|0.25|x|1", "1|9007199254740993|0.25|x|1"}, r.query(fmt.Sprint(
		"SELECT key, CAST(amount AS varchar), price, o.a, o.b FROM ~.t UNION ALL ",
		"SELECT 1, CAST(amount AS varchar), price, o.b, o.a FROM ~.t FOR VERSION AS OF ", before.Snapshot)))
}
