package values_test

import (
	"database/sql"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/lakeqlgo/lakeql-go/internal/input/values"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/testing/recordstest"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
)

func connect(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func query(t *testing.T, db *sql.DB, statement string) rows.Source {
	result, err := db.Query(statement)
	require.NoError(t, err)
	t.Cleanup(func() { _ = result.Close() })
	return values.SQL(result)
}

func TestPostgreSQLRows(t *testing.T) {
	result := read(t, query(t, connect(t, "pgx", testenv.Env(t, "POSTGRES_URL")), `SELECT 1::int2 a, 1.5::float8 a, 12.5::numeric(12,2) c,
		0.10::numeric d, true e, date '2025-01-02' f, time '10:00:00.5' g, timestamp '2025-01-02 03:04:05' h, timestamptz '2025-01-02 05:30+05:30' i,
		'00000000-0000-0000-0000-000000000001'::uuid j, '\xff'::bytea k, '{"a": 1}'::jsonb l, NULL::int8 m, '007' n`), "")
	require.Equal(t, "struct<a: long, a_2: double, c: decimal(12,2), d: string, e: boolean, f: date, g: time, h: timestamp, i: timestamptz, "+
		"j: uuid, k: binary, l: string, m: long, n: string>", result.Types())
	require.Equal(t, []string{`{"a":1,"a_2":1.5,"c":12.50,"d":"0.10","e":true,"f":"2025-01-02","g":"10:00:00.5","h":"2025-01-02T03:04:05",` +
		`"i":"2025-01-02T00:00:00Z","j":"00000000-0000-0000-0000-000000000001","k":"ff","l":"{\"a\": 1}","m":null,"n":"007"}`}, result.Rows)
	require.Len(t, result.Notices, 1)
}

func TestAQueryThatFailsHalfWayFailsTheRead(t *testing.T) {
	db := connect(t, "pgx", testenv.Env(t, "POSTGRES_URL"))
	_, err := recordstest.Read(t.Context(), query(t, db, `SELECT 1 / (9000 - n) FROM generate_series(1, 9000) n`), rows.Options{})
	require.ErrorContains(t, err, "division by zero")
}

func TestSQLiteRows(t *testing.T) {
	db := connect(t, "sqlite", ":memory:")
	_, err := db.Exec(`CREATE TABLE t (n INTEGER, at DATETIME, name VARCHAR(9));
		INSERT INTO t VALUES (9007199254740993, '2025-01-02 03:04:05', 'x'), ('many', NULL, NULL)`)
	require.NoError(t, err)
	result := read(t, query(t, db, `SELECT *, 0.5 * rowid AS half FROM t`), "")
	require.Equal(t, []string{`{"n":9007199254740993,"at":"2025-01-02T03:04:05","name":"x","half":0.5}`}, result.Rows)
	require.Equal(t, []string{`input:2: n: "many" is not a long`}, result.Bad)
}
