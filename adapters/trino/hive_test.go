package trino

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/endpoint"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

func (r *rig) endpoint(mutation string) lakeql.Load {
	return must(must(endpoint.Parse(fmt.Appendf(nil, `{"version": "1.0", "catalog": "hive", "schema": %q, "tableName": "t", "fields": [
		{"name": "day", "type": "Date", "options": {"required": true}}, {"name": "at", "type": "DateTime"},
		{"name": "owner", "type": "Object", "fields": [{"name": "mail", "type": "String"}]}], "mutation": %s}`, r.settings.Schema, mutation))).Load())
}

func statsRow(day string) string {
	return `{"day": "2026-08-` + day + `", "at": "2026-08-` + day + `T10:00:00.123456+02:00", "owner": {"mail": "a@b.c"}}`
}

func folders(files []string) []string {
	for i, file := range files {
		files[i] = path.Dir(file)
	}
	return files
}

func TestHiveLayout(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	load := r.endpoint(`{"loadStrategy": "full_load_append", "basePath": "warehouse/stats", "partitioning": "day"}`)
	r.must(load, statsRow("01"))
	r.must(load, statsRow("29"))
	found := folders(r.objects("warehouse/stats"))
	require.Equal(t, []string{"all.parquet/year=2026/month=08/day=01", "all.parquet/year=2026/month=08/day=29"}, found[:2])
	require.Len(t, found, 4, "the replaced folder stays for running queries")
	require.Equal(t, []string{"2026|08|01", "2026|08|29"}, r.query("SELECT year, month, day_partition FROM ~.t_all"))
	require.Equal(t, []string{r.settings.Schema + ".t_latest"}, must(r.Views(t.Context(), r.settings.Schema)))
	require.Contains(t, r.scan("t", lakeql.Scan{})[0], `"at":"2026-08-29T08:00:00.123456Z"`)

	require.Zero(t, must(r.Maintain(t.Context(), "t", lakeql.Maintain{})).FilesRemoved)
	require.EqualValues(t, 1, must(r.Maintain(t.Context(), "t", lakeql.Maintain{MinAge: new(time.Duration)})).FilesRemoved)
	require.Len(t, r.ownTables(), 1)
	require.Len(t, must(r.History(t.Context(), "t")), 2)

	_, err := r.try(lakeql.Load{Table: "t_all", Strategy: lakeql.Upsert, Key: []string{"day"}}, statsRow("01"))
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	for _, check := range r.Doctor(t.Context()) {
		require.True(t, check.OK, check)
	}
	must(r.Drop(t.Context(), "t", lakeql.Drop{}))
	require.Empty(t, r.objects("warehouse"))
	require.Empty(t, r.objects("_lakeql"))
	require.Empty(t, r.query("SHOW TABLES FROM ~"))
}

// asLakeQL creates the table t as LakeQL would, with one row: a Date is text, and the folders are not registered.
func (r *rig) asLakeQL(moreColumns string) {
	seed := r.settings.Location + "/seed"
	r.must(lakeql.Load{Table: "seed", BasePath: "seed", Types: map[string]schema.Type{"day": {Kind: schema.String}}}, statsRow("01"))
	body := must(r.cluster.store.Get(r.t.Context(), seed+"/"+r.objects("seed")[0]))
	require.NoError(r.t, r.cluster.store.Put(r.t.Context(), r.settings.Location+"/stats/all.parquet/year=2026/month=08/day=01/old.parquet", must(io.ReadAll(body))))
	require.NoError(r.t, body.Close())
	r.exec("CREATE TABLE ~.t (day varchar, at timestamp(6), owner row(mail varchar)" + moreColumns + ") " +
		"WITH (format = 'PARQUET', external_location = '" + r.settings.Location + "/stats/all.parquet/')")
}

const (
	writeTimeColumns = ", load_timestamp timestamp(6), load_timestamp_year bigint, load_timestamp_month bigint"
	// stamped counts the rows that have all three.
	stamped = "SELECT count_if(load_timestamp_year = year(load_timestamp) AND load_timestamp_month = month(load_timestamp)) FROM "
)

func TestHiveTableThatLakeQLMade(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.cluster.grace = 0
	r.asLakeQL(writeTimeColumns)
	before := r.query("SHOW CREATE TABLE ~.t")

	r.must(r.endpoint(`{"loadStrategy": "append", "basePath": "stats"}`), statsRow("02"))
	require.Equal(t, []string{"1"}, r.query(stamped+"~.t"))
	byDay := r.endpoint(`{"loadStrategy": "append", "basePath": "stats", "partitioning": "day"}`)
	r.must(byDay, statsRow("03"))
	_, err := r.try(byDay, `{"day": "soon"}`)
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.Equal(t, before, r.query("SHOW CREATE TABLE ~.t"))
	require.Subset(t, folders(r.objects("stats")), []string{time.Now().UTC().Format("all.parquet/year=2006/month=01/day=02"), "all.parquet/year=2026/month=08/day=03"})

	pulled, _, err := endpoint.Pull(t.Context(), r, "t")
	require.NoError(t, err)
	r.must(must(pulled.Load()), statsRow("04"))
	require.Equal(t, []string{"2"}, r.query(stamped+"~.t"))

	copied := "iceberg." + r.settings.Schema
	r.exec("CREATE SCHEMA " + copied)
	drain(t, must(r.Query(t.Context(), r.expand("CREATE TABLE "+copied+".t AS SELECT day, with_timezone(at, 'UTC') AS at, owner FROM ~.t"))))
	require.Equal(t, []string{
		`{"day":"2026-08-01","at":"2026-08-01T08:00:00.123456Z","owner":{"mail":"a@b.c"}}`,
		`{"day":"2026-08-02","at":"2026-08-02T08:00:00.123456Z","owner":{"mail":"a@b.c"}}`,
	}, r.scan(copied+".t", lakeql.Scan{})[:2])

	result := r.must(r.endpoint(`{"loadStrategy": "full_load", "basePath": "stats"}`), statsRow("05"))
	require.Contains(t, strings.Join(result.Notices, "\n"), "becomes a view")
	require.Equal(t, []string{"2026-08-05"}, r.query("SELECT day FROM ~.t"))
	require.Len(t, r.objects("stats"), 1)
}

func TestARewriteKeepsATableThatLakeQLMade(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.cluster.grace = 0
	r.asLakeQL("")
	r.refusesAlter("t", retype("day", "date", false), "Alter.Rewrite")
	must(r.Alter(t.Context(), "t", retype("day", "date", true)))
	kept := r.query("SHOW TABLES FROM ~ LIKE 't_before%'")
	require.Equal(t, []string{"date", "varchar"}, r.query("SELECT typeof(day) FROM ~.t UNION ALL SELECT typeof(day) FROM ~."+kept[0]))
}

func TestANewHiveTableHasLakeQLsWriteTime(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.must(r.endpoint(`{"loadStrategy": "append", "basePath": "stats"}`), statsRow("01"))
	require.Equal(t, []string{"1"}, r.query(stamped+"~.t"))
}

func TestHivePartitionWithAFolderOfItsOwn(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.must(lakeql.Load{Table: "seed"}, "id\n1\n")
	require.NoError(t, r.cluster.store.Put(t.Context(), r.settings.Location+"/theirs/_empty", nil))
	r.exec("CREATE TABLE ~.t (id bigint, m varchar) WITH (format = 'PARQUET', partitioned_by = ARRAY['m'], external_location = '"+r.settings.Location+"/theirs')",
		fmt.Sprintf("CALL hive.system.register_partition('%s', 't', ARRAY['m'], ARRAY['a'], '%s')", r.settings.Schema, r.describe("seed").Location))

	_, err := r.try(lakeql.Load{}, "id,m\n2,a\n")
	require.ErrorIs(t, err, lakeql.ErrUnsupported)
	r.must(lakeql.Load{}, "id,m\n3,b\n")
	require.Equal(t, []string{"1|a", "3|b"}, r.query("SELECT * FROM ~.t"))
}

func TestHivePartitionValues(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	values := []any{"a/", "a?", "é", "x%3Ay", "", nil, "null", "__HIVE_DEFAULT_PARTITION__", "__EMPTY__", "../..", "it's a+b ", "\n\x00", strings.Repeat("😀", 400)}
	var lines []string
	for _, value := range values {
		lines = append(lines, string(must(json.Marshal(map[string]any{"_p": value}))))
	}
	load := lakeql.Load{PartitionBy: must(partition.Parse("_p"))}
	r.must(load, strings.Join(lines[:6], "\n"))
	r.must(load, strings.Join(lines[5:], "\n"))
	require.Equal(t, canonical(t, append(lines, lines[5])), canonical(t, r.scan("t", lakeql.Scan{})))
	require.Equal(t, []string{"a/", "x%3Ay", "é"}, r.query("SELECT _p FROM ~.t WHERE _p_partition IN ('a/', 'é', 'x%3Ay')"))
}

func hiveSchemaChanges(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.must(lakeql.Load{Table: "Odd name!", Strategy: lakeql.FullLoad, AllowEmpty: true, Types: map[string]schema.Type{"Id": {Kind: schema.Long}}}, "Id\n")
	r.must(lakeql.Load{Table: "odd name!", NewColumns: lakeql.Add}, "id,At\n1,2026-01-02T03:04:05Z\n")
	must(r.Alter(t.Context(), "odd name!", lakeql.Alter{Types: map[string]schema.Type{"id": {Kind: schema.Double}}, Renames: map[string]string{"at": "Seen"}}))
	r.must(lakeql.Load{Table: "odd name!"}, "id,seen\n12.5,\n")
	require.Equal(t, []string{`{"Id":1.0,"Seen":"2026-01-02T03:04:05Z"}`, `{"Id":12.5,"Seen":null}`}, r.scan("odd name!", lakeql.Scan{}))
}

func TestHiveTableThatWasDroppedForgets(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	r.must(lakeql.Load{ID: "1"}, "id\n1\n")
	r.exec("DROP TABLE ~.t")
	r.must(lakeql.Load{ID: "1"}, "id\n2\n")
	require.Equal(t, []string{"2"}, r.query("SELECT * FROM ~.t"))
	require.Len(t, r.objects(r.settings.Schema), 2, "the old table's file is neither adopted nor deleted")
}

// Trino would create these tables, and then fail to read them.
func TestNamesThatHiveCannotHold(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	for _, row := range []string{`{"$path": 1}`, `{"a,b": 1}`, `{"l": [{"e-mail": 1}]}`} {
		_, err := r.try(lakeql.Load{}, row)
		require.ErrorIs(t, err, lakeql.ErrValidation, row)
	}
	_, err := r.try(lakeql.Load{Table: `"../t"`}, "id\n1\n")
	require.ErrorIs(t, err, lakeql.ErrConfig)

	const odd = `{"a.b":1,"É \"x":2,"a:b;😀":3,"o":{"É.x":4,"a $b":5}}`
	r.must(lakeql.Load{}, odd)
	require.Equal(t, []string{odd}, r.scan("t", lakeql.Scan{}))
}
