package iceberg

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// engineRig is a rig on MinIO and PostgreSQL, whose table Trino and PyIceberg see too.
type engineRig struct {
	*rig
	trino *sql.DB
}

func newEngineRig(t *testing.T) engineRig {
	t.Helper()
	settings, location := testenv.S3(t)
	config := Config{Location: location, Storage: settings, Catalog: testenv.Env(t, "CATALOG_URL")}
	return engineRig{openRig(t, config, testenv.Name(t)+".t"), testenv.Trino(t)}
}

// exec runs a statement in Trino, with the table's name for %s.
func (r engineRig) exec(statement string) {
	r.Helper()
	_, err := r.trino.ExecContext(r.Context(), fmt.Sprintf(statement, r.table))
	require.NoError(r, err)
}

// query returns the rows that Trino reads from the table, with clause after its name.
func (r engineRig) query(clause string) (lines []string) {
	r.Helper()
	rows, err := r.trino.QueryContext(r.Context(), "SELECT * FROM "+r.table+" "+clause)
	require.NoError(r, err)
	defer func() { require.NoError(r, rows.Close()) }()
	names, err := rows.Columns()
	require.NoError(r, err)
	for rows.Next() {
		values, cells := make([]any, len(names)), make([]string, len(names))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		require.NoError(r, rows.Scan(values...))
		for i, value := range values {
			cells[i] = value.(*sql.NullString).String
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	require.NoError(r, rows.Err())
	return lines
}

// requireRows checks what lakeql, Trino and PyIceberg read at a snapshot, or now for 0.
func (r engineRig) requireRows(snapshot int64, rows string) {
	r.Helper()
	want, clause := strings.Fields(rows), ""
	require.ElementsMatch(r, want, strings.Fields(r.scan(lakeql.Scan{Snapshot: snapshot}))[1:], "lakeql")
	if snapshot != 0 {
		clause = fmt.Sprint("FOR VERSION AS OF ", snapshot)
	}
	require.ElementsMatch(r, want, r.query(clause), "Trino")
	tables, err := r.lake.lookup(r.Context(), r.table)
	require.NoError(r, err)
	s3 := r.config.Storage
	printed := testenv.Python(r, "testdata/read_snapshot.py", tables[0].pointer, s3.Endpoint, s3.AccessKeyID, s3.SecretAccessKey, fmt.Sprint(snapshot))
	require.ElementsMatch(r, want, strings.Fields(string(printed)), "PyIceberg")
}

func TestEnginesShareDeletesBothWays(t *testing.T) {
	r := newEngineRig(t)
	r.load(r.partitionedBy("p"), "id,p,v 1,a,old 2,a,old 3,a,old 4,a,old 5,,old 6,,old")
	r.exec("DELETE FROM %s WHERE id = 2")
	r.exec("UPDATE %s SET v = 'trino' WHERE id = 3")
	require.EqualValues(t, 3, r.upsert("id,p,v 1,b,new 2,a,new 3,a,new 5,a,new"))
	const rows = "1,b,new 2,a,new 3,a,new 4,a,old 5,a,new 6,,old"
	r.requireRows(0, rows)

	r.maintain(lakeql.Maintain{KeepSnapshots: 1, KeepFor: new(time.Duration)})
	r.requireFiles(3, 0)
	r.requireRows(0, rows)
	r.exec("DELETE FROM %s WHERE id = 4")
	require.EqualValues(t, 1, r.delete("id 4 5"))
	require.ElementsMatch(t, []string{"2,a,new", "3,a,new"}, r.query("WHERE p = 'a'"))
}

func TestEnginesReadAnAlteredTableAndItsPast(t *testing.T) {
	r := newEngineRig(t)
	r.load(r.partitionedBy("p"), "id,p,amount 1,a,10 2,a,20 3,b,30")
	before := r.load(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,p,amount 2,b,21").Tables[0].Snapshot
	require.NoError(t, r.alter("amount=decimal(9,2)", "p>part"))
	r.append("id,part,amount 4,a,12.50")
	r.requireRows(0, "1,a,10.00 2,b,21.00 3,b,30.00 4,a,12.50")
	r.requireRows(before, "1,a,10 2,b,21 3,b,30")
	require.Equal(t, []string{"2,b,21.00"}, r.query("WHERE part = 'b' AND amount < 25"))
}

func TestEnginesReadATableWhosePartitionColumnsWerePromoted(t *testing.T) {
	r := newEngineRig(t)
	load := r.partitionedBy("p, bucket(id, 4)")
	load.Types = r.alterOf("p=int", "id=int").Types
	r.load(load, "id,p 1,10 1,10 2,20 3,")
	r.load(lakeql.Load{}, "id,p 4,20")
	require.ErrorIs(t, r.alter("p=string"), lakeql.ErrUnsupported)
	require.NoError(t, r.alter("p=long", "id=long"))
	require.EqualValues(t, 2, r.upsert("id,p 1,5000000000"))
	r.exec("DELETE FROM %s WHERE id = 4")
	r.requireRows(0, "1,5000000000 2,20 3,")
	require.Equal(t, []string{"2,20"}, r.query("WHERE p = 20 AND id = 2"))
}

func TestEveryTypeThatTrinoWroteSurvivesCompaction(t *testing.T) {
	r := newEngineRig(t)
	_, err := r.trino.ExecContext(t.Context(), "CREATE SCHEMA "+strings.TrimSuffix(r.table, ".t"))
	require.NoError(t, err)
	const values = `true b, REAL '0.1' f, 1e300 d, DECIMAL '-1.5' small, DECIMAL '12345678901234567890.12' wide, DATE '0001-01-01' day,
		TIME '01:02:03.000004' clock, TIMESTAMP '9999-12-31 23:59:59.999999' ts, TIMESTAMP '1969-12-31 23:59:59.000001 UTC' tz, X'00ff' bin,
		UUID 'ff000000-0000-4000-8000-000000000001' u, ARRAY[1, NULL] l, MAP(ARRAY['k'], ARRAY[CAST(ROW(1, 'x') AS ROW(a bigint, s varchar))]) m`
	r.exec("CREATE TABLE %s WITH (partitioning = ARRAY['small', 'day', 'hour(tz)', 'u']) AS SELECT id, " + values + " FROM UNNEST(ARRAY[1, 2, 3]) t(id)")
	r.exec("INSERT INTO %s SELECT 4, " + values)
	require.EqualValues(t, 1, r.delete("id 2"))
	require.EqualValues(t, 2, r.maintain(lakeql.Maintain{}).FilesCompacted)
	r.requireFiles(1, 0)
	var count int
	require.NoError(t, r.trino.QueryRowContext(t.Context(),
		"SELECT count(*) FROM (SELECT * FROM "+r.table+" INTERSECT SELECT id, "+values+" FROM UNNEST(ARRAY[1, 2, 3, 4]) t(id))").Scan(&count))
	require.Equal(t, 3, count)
}
