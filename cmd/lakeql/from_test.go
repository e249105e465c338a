package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/sql/mysqlurl"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// shop is a database of one test, and a folder with a lake.
type shop struct {
	*testing.T
	url, dir string
	sql      func(statement string)
	conn     *pgx.Conn
}

func connect(t *testing.T, address string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func newShop(t *testing.T, statements string) *shop {
	address, err := url.Parse(testenv.Env(t, "POSTGRES_URL"))
	require.NoError(t, err)
	admin, name := connect(t, address.String()), testenv.Name(t)
	_, err = admin.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = admin.Exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)") }) // and with it, its slots
	address.Path = "/" + name
	return shopAt(t, address.String(), statements)
}

func shopAt(t *testing.T, address, statements string) *shop {
	s := &shop{T: t, url: address, dir: t.TempDir(), conn: connect(t, address)}
	s.sql = func(statement string) {
		t.Helper()
		_, err := s.conn.Exec(t.Context(), statement)
		require.NoError(t, err, statement)
	}
	s.sql(statements)
	return s
}

func newMySQLShop(t *testing.T, statements string) *shop {
	address, err := url.Parse(testenv.Env(t, "MYSQL_URL"))
	require.NoError(t, err)
	config, err := mysqlurl.Parse(address.String())
	require.NoError(t, err)
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	db, name := sql.OpenDB(connector), testenv.Name(t)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	address.Path = "/" + name
	s := &shop{T: t, url: address.String(), dir: t.TempDir()}
	s.sql = func(statement string) {
		t.Helper()
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
	s.sql("CREATE DATABASE " + name + "; USE " + name + "; SET sql_mode = '', time_zone = '+02:00'; " + statements)
	return s
}

func (s *shop) value(query string) (text string) {
	s.Helper()
	require.NoError(s, s.conn.QueryRow(s.Context(), "SELECT ("+query+")::text").Scan(&text))
	return text
}

func (s *shop) run(args ...string) string {
	s.Helper()
	return output(s.T, s.dir, args...)
}

func (s *shop) fails(code int, args ...string) string {
	s.Helper()
	p := command(s.T, s.dir, args...)
	require.Error(s, p.Run(), "%s", &p.stdout)
	require.Equal(s, code, p.ProcessState.ExitCode(), "%s", &p.stderr)
	return p.stdout.String() + p.stderr.String()
}

func (s *shop) from(table string, flags ...string) []string {
	return append([]string{"load", "--from", s.url, "--from-table", table, "--table", table}, flags...)
}

func (s *shop) load(table string, flags ...string) (result lakeql.Result) {
	s.Helper()
	require.NoError(s, json.Unmarshal([]byte(s.run(append(s.from(table, flags...), "--json")...)), &result))
	return result
}

// rows returns a table's lines of CSV, sorted.
func (s *shop) rows(table string) []string {
	s.Helper()
	lines := strings.Split(strings.TrimSpace(s.run("scan", table, "--output", "csv")), "\n")[1:]
	slices.Sort(lines)
	return lines
}

func (s *shop) types(table string) string {
	s.Helper()
	var info lakeql.TableInfo
	require.NoError(s, json.Unmarshal([]byte(s.run("describe", table, "--json")), &info))
	var types []string
	for _, column := range info.Columns {
		types = append(types, column.Type.String())
	}
	return strings.Join(types, " ")
}

func TestFromPostgresNeedsOnlySelect(t *testing.T) {
	t.Parallel()
	role := testenv.Name(t)
	s := newShop(t, `CREATE TABLE orders (id int, "Shop ID" int, total numeric(12,2), secret text, PRIMARY KEY ("Shop ID", id) INCLUDE (total));
		CREATE UNIQUE INDEX ON orders (total);
		INSERT INTO orders VALUES (1, 1, 9.99, 'a'), (2, 1, -0.10, 'b'), (2, 2, 5, 'c');
		CREATE SEQUENCE n; CREATE ROLE `+role+` LOGIN PASSWORD 'reader-secret'; GRANT SELECT (id, "Shop ID", total) ON orders TO `+role)
	owner := s.url
	address, _ := url.Parse(s.url)
	address.User = url.UserPassword(role, "reader-secret")
	s.url = address.String()

	require.Contains(t, s.fails(exitFailed, s.from("orders")...), "permission denied")
	s.load("orders", "--strategy", "upsert", "--exclude", "secret", "--snake-case")
	s.sql("UPDATE orders SET total = 7 WHERE id = 1; ALTER TABLE orders ALTER total DROP NOT NULL")
	require.EqualValues(t, 1, s.load("orders", "--strategy", "upsert", "--exclude", "secret", "--where", "id = 1").RowsWritten)
	require.Equal(t, []string{"1,1,7.00", "2,1,-0.10", "2,2,5.00"}, s.rows("orders"))

	s.run("load", "--from", owner, "--query", "SELECT sum(total) AS total, count(*) AS n FROM orders; ", "--table", "report")
	require.Equal(t, "string long", s.types("report"))
	require.Equal(t, []string{"11.90,3"}, s.rows("report"))
	for _, query := range []string{"DELETE FROM orders RETURNING id", "SELECT nextval('n')", "DROP TABLE orders"} {
		s.fails(exitUsage, "load", "--from", owner, "--query", query, "--table", "never")
	}
	require.Equal(t, "3", s.value("SELECT count(*) FROM orders"))
	require.NotContains(t, s.fails(exitFailed, s.from("absent")...), "reader-secret")
}

func TestFromPostgresValuesThatNoTypeHolds(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE t (id int, at timestamptz, day date, clock time, n numeric(5,1), grid int[]);
		INSERT INTO t (id, at) VALUES (1, 'infinity'); INSERT INTO t (id, day) VALUES (2, '-infinity'); INSERT INTO t (id, clock) VALUES (3, '24:00');
		INSERT INTO t (id, n) VALUES (4, 'NaN'); INSERT INTO t (id, grid) VALUES (5, '{{1},{2}}'), (6, '[0:1]={1,2}'), (7, '{1,NULL}')`)
	require.Contains(t, s.fails(exitRefused, s.from("t")...), "--type 'at=string'")
	require.EqualValues(t, 1, s.load("t", "--where", "id = 7", "--dry-run").RowsWritten)
	require.EqualValues(t, 6, s.load("t", "--on-bad-row", "skip", "--dry-run").RowsRejected)
	s.load("t", "--type", "at=string,day=string,clock=string,n=string,grid=string")
	require.Equal(t, []string{"1,infinity,,,,", "2,,-infinity,,,", "3,,,24:00:00,,", "4,,,,NaN,", `5,,,,,"{{1},{2}}"`, `6,,,,,"[0:1]={1,2}"`, `7,,,,,"{1,NULL}"`}, s.rows("t"))
}

func TestFromPostgresInRanges(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE t (id int PRIMARY KEY, pad text) PARTITION BY HASH (id);
		CREATE TABLE a PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0) WITH (fillfactor = 10);
		CREATE TABLE b PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO t SELECT i, repeat('x', 300) FROM generate_series(1, 20000) i`)
	require.Equal(t, "true", s.value("SELECT pg_relation_size('a') > 4096 * 8192"))
	s.load("t", "--select", "id")
	require.Len(t, slices.Compact(s.rows("t")), 20000)
	require.Len(t, s.rows("t"), 20000)
}

func TestCursorMissesNothingAndDoublesNothing(t *testing.T) {
	for _, strategy := range []string{"append", "upsert"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, `CREATE TABLE t (id int PRIMARY KEY, "Changed At" timestamptz);
				INSERT INTO t VALUES (1, '2025-01-01'), (2, '2025-01-02'), (3, NULL), (4, '2999-01-01')`)
			flags := []string{"--strategy", strategy, "--cursor", "changed at", "--snake-case"}
			written := func() int64 { return s.load("t", flags...).RowsWritten }
			require.EqualValues(t, 4, written())
			require.Equal(t, lakeql.NothingToDo, s.load("t", flags...).Status)

			s.sql("INSERT INTO t VALUES (5, '2025-01-02'), (6, NULL), (7, '2025-01-03')")
			require.EqualValues(t, 3, written(), "a tie, a null and a later row")

			late, err := connect(t, s.url).Begin(t.Context())
			require.NoError(t, err)
			_, err = late.Exec(t.Context(), "INSERT INTO t VALUES (8, '2025-01-04')")
			require.NoError(t, err)
			for _, row := range []string{"(9, '2025-02-01')", "(10, '2025-03-01')"} {
				s.sql("INSERT INTO t VALUES " + row)
				require.EqualValues(t, 1, written())
			}
			require.NoError(t, late.Commit(t.Context()))
			require.EqualValues(t, 1, written(), "the row that was committed late")

			s.sql("INSERT INTO t VALUES (11, '2025-04-01')")
			racers := []*process{command(t, s.dir, s.from("t", flags...)...), command(t, s.dir, s.from("t", flags...)...)}
			for _, p := range racers {
				require.NoError(t, p.Start())
			}
			for _, p := range racers {
				require.NoError(t, p.Wait(), "%s", &p.stderr)
			}
			require.Len(t, s.rows("t"), 11)

			s.sql("INSERT INTO t VALUES (12, '2025-05-01')")
			require.EqualValues(t, 1, written())
			s.run("rollback", "t")
			require.EqualValues(t, 1, written(), "after a rollback")
			s.sql("INSERT INTO t VALUES (13, '2024-01-01')")
			require.Zero(t, written(), "the cursor has moved on")
			s.fails(exitUsage, s.from("t", "--strategy", "full_load", "--cursor", "id")...)
		})
	}
}

func TestCursorKeepsEqualRowsApart(t *testing.T) {
	t.Parallel()
	// More rows are read again than the hashes of one pass hold in 64 MiB.
	s := newShop(t, "CREATE TABLE t (n int, v int); INSERT INTO t SELECT 1, i / 2 FROM generate_series(0, 299999) i")
	require.EqualValues(t, 300000, s.load("t", "--cursor", "n").RowsWritten)
	s.sql("INSERT INTO t SELECT 1, i FROM generate_series(149995, 150004) i")
	require.EqualValues(t, 10, s.load("t", "--cursor", "n", "--memory", "64MiB").RowsWritten)
}

func TestFromAnotherLake(t *testing.T) {
	t.Parallel()
	s := &shop{T: t, dir: t.TempDir(), url: "other"}
	write(t, s.dir, "lakeql.yaml", "sources:\n  default: {type: iceberg, location: lake}\n  other: {type: iceberg, location: other}\n")
	put := func(rows string) {
		write(t, s.dir, "in.csv", "id,v,price\n"+rows)
		s.run("load", "in.csv", "--source", "other", "--table", "t", "--strategy", "upsert", "--key", "id", "--type", "price=decimal(9,2)")
	}
	put("1,100,1.10\n2,50000,2.20\n")
	s.load("t", "--strategy", "upsert", "--cursor", "v")
	put("1,50001,1.15\n3,45000,3.30\n")
	require.EqualValues(t, 2, s.load("t", "--strategy", "upsert", "--cursor", "v").RowsWritten)
	require.Equal(t, []string{"1,50001,1.15", "2,50000,2.20", "3,45000,3.30"}, s.rows("t"))
	require.Equal(t, "long long decimal(9,2)", s.types("t"))
	require.Contains(t, s.run("verify", "--from", "other", "--tables", "t"), "3 rows")
}

func TestFromMySQLEveryType(t *testing.T) {
	t.Parallel()
	columns := [][4]string{ // its type, a value, our type, and the value in JSON
		{"tinyint", "-128", "int", "-128"}, {"tinyint unsigned", "255", "int", "255"}, {"boolean", "2", "int", "2"},
		{"smallint unsigned", "65535", "int", "65535"}, {"mediumint", "-8388608", "int", "-8388608"},
		{"int unsigned", "4294967295", "long", "4294967295"}, {"int(5) zerofill", "42", "long", "42"},
		{"bigint", "-9223372036854775808", "long", "-9223372036854775808"},
		{"bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"decimal(38,10)", "-1234567890123456789012345678.0123456789", "decimal(38,10)", "-1234567890123456789012345678.0123456789"},
		{"decimal(5,2) unsigned", "999.99", "decimal(5,2)", "999.99"}, {"decimal(65,30)", "0.5", "string", `"0.500000000000000000000000000000"`},
		{"float", "16777215", "float", "16777215.0"}, {"double", "0.1e0 + 0.2e0", "double", "0.30000000000000004"},
		{"bit(1)", "1", "boolean", "true"}, {"bit(9)", "257", "long", "257"}, {"bit(64)", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"date", "'1000-01-01'", "date", `"1000-01-01"`}, {"datetime(6)", "'9999-12-31 23:59:59.999999'", "timestamp", `"9999-12-31T23:59:59.999999"`},
		{"timestamp(3) null", "'2025-01-01 01:00:00.5'", "timestamptz", `"2024-12-31T23:00:00.5Z"`}, {"time(6)", "'23:59:59.000001'", "time", `"23:59:59.000001"`},
		{"year", "2155", "int", "2155"}, {"char(3)", "'é'", "string", `"é"`}, {"varchar(9) charset latin1", "'€ '", "string", `"€ "`},
		{"tinytext", "''", "string", `""`}, {"longtext", "'😀'", "string", `"😀"`}, {"enum('a','b')", "'b'", "string", `"b"`}, {"set('a','b')", "'a,b'", "string", `"a,b"`},
		{"json", `'{"a": 1.10}'`, "string", `"{\"a\": 1.1}"`}, {"binary(2)", "x'ff'", "binary", `"ff00"`}, {"varbinary(2)", "x'00'", "binary", `"00"`},
		{"blob", "x'80'", "binary", `"80"`}, {"point", "point(0, 0)", "binary", `"000000000101000000` + strings.Repeat("0", 32) + `"`},
		{"vector(1)", "string_to_vector('[1]')", "binary", `"0000803f"`}, {"int invisible", "7", "int", "7"},
	}
	var definitions, names, values, types, want []string
	for i, c := range columns {
		name := "c" + strings.Repeat("x", i)
		definitions, names, values = append(definitions, name+" "+c[0]), append(names, name), append(values, c[1])
		types, want = append(types, c[2]), append(want, `"`+name+`":`+c[3])
	}
	s := newMySQLShop(t, "CREATE TABLE t ("+strings.Join(definitions, ",")+"); INSERT INTO t ("+strings.Join(names, ",")+") VALUES ("+strings.Join(values, ",")+")")
	s.load("t")
	require.Equal(t, strings.Join(types, " "), s.types("t"))
	require.Equal(t, "{"+strings.Join(want, ",")+"}\n", s.run("scan", "t", "--output", "jsonl"))
	s.run("load", "--from", s.url, "--query", "SELECT "+strings.Join(names[:14], ",")+" FROM t", "--table", "q")
	require.Equal(t, "{"+strings.Join(want[:14], ",")+"}\n", s.run("scan", "q", "--output", "jsonl"))
	s.run("verify", "--from", s.url, "--tables", "t")
}

func TestFromMySQLWithACursor(t *testing.T) {
	t.Parallel()
	s := newMySQLShop(t, `CREATE TABLE t (id bigint unsigned PRIMARY KEY, at datetime, name varchar(9), took time);
		INSERT INTO t VALUES (1, '2025-01-01 12:00', 'a', '1:00'), (2, '0000-00-00', 'A', NULL), (3, '2025-02-00', 'b', NULL), (4, NULL, 'c', '25:00')`)
	require.Contains(t, s.fails(exitRefused, s.from("t")...), "0000-00-00")
	require.EqualValues(t, 1, s.load("t", "--where", "name = 'a'", "--dry-run").RowsWritten)
	require.EqualValues(t, 3, s.load("t", "--on-bad-row", "skip", "--dry-run").RowsRejected)
	s.sql("DELETE FROM t WHERE id > 1")
	s.load("t", "--strategy", "upsert", "--cursor", "at")
	s.sql("INSERT INTO t (id, at) VALUES (5, '2025-01-01 11:01'), (6, '2025-01-01 10:59')")
	require.EqualValues(t, 1, s.load("t", "--strategy", "upsert", "--cursor", "at").RowsWritten, "it looks back by an hour")
	s.fails(exitFailed, "load", "--from", s.url, "--query", "DROP TABLE t", "--table", "never")
	s.sql("SELECT 1 FROM t")
}

// into returns a load from one shop's table s into another's table d.
func (s *shop) into(other *shop, kind string, flags ...string) []string {
	write(s.T, s.dir, "other.yaml", "sources:\n  default: {type: "+kind+", url: '"+other.url+"'}\n")
	return append([]string{"load", "--config", "other.yaml", "--from", s.url, "--from-table", "s", "--table", "d"}, flags...)
}

func TestCursorAppendsNoRowAgainForANewColumn(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int, day date); INSERT INTO t VALUES (1, '2025-01-01'), (2, NULL)")
	written := func(statement string, flags ...string) int64 {
		s.sql(statement)
		return s.load("t", append(flags, "--cursor", "day", "--evolve", "--look-back", "9d")...).RowsWritten
	}
	require.EqualValues(t, 2, written("SELECT"))
	require.EqualValues(t, 1, written("ALTER TABLE t ADD a int DEFAULT 0; INSERT INTO t VALUES (3, '2025-01-01')"))
	require.EqualValues(t, 1, written("ALTER TABLE t ADD b int DEFAULT 0; INSERT INTO t VALUES (4, '2025-01-02', NULL, NULL)"))
	require.Zero(t, written("SELECT"))
	require.Zero(t, written("SELECT", "--where", "id > 0"), "by another cursor")
	require.EqualValues(t, 1, written("UPDATE t SET b = 7 WHERE id = 4"), "a row that was loaded with the column")
}

func TestCursorAppendsNoRowAgainForAnotherType(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (day date, at timestamptz); INSERT INTO t VALUES ('2025-01-01', now()), ('2025-01-02', now())")
	flags := []string{"--cursor", "day", "--look-back", "1h", "--type", "day=timestamp"}
	s.load("t", flags...)
	s.run("alter", "t", "--type", "at=string")
	s.sql("INSERT INTO t VALUES ('2025-01-03', 'infinity')")
	require.EqualValues(t, 1, s.load("t", flags...).RowsWritten)
	require.Zero(t, s.load("t", flags...).RowsWritten)
}

func TestCursorUpsertsAChangeInANewColumn(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
	flags := []string{"--cursor", "n", "--evolve", "--strategy", "upsert"}
	s.load("t", flags...)
	s.sql("ALTER TABLE t ADD c text; UPDATE t SET c = 'new'")
	s.load("t", flags...)
	require.Equal(t, []string{"1,1,new"}, s.rows("t"))
}

func TestCursorAppendsOnlyWhatItWouldRecognise(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE s (id int PRIMARY KEY, j json, c text); INSERT INTO s VALUES (1, '{"a": 1}', 'a');
		CREATE TABLE d (id int, j jsonb, c text NOT NULL DEFAULT 'x', n serial)`)
	load := s.into(s, "postgres", "--cursor", "id", "--evolve")
	s.run(load...)
	s.run(load...)
	for _, row := range []string{`(2, '{"a":1}', 'a')`, "(2, '1', NULL)"} {
		s.sql("DELETE FROM s WHERE id = 2; INSERT INTO s VALUES " + row)
		require.Contains(t, s.fails(exitRefused, load...), "--strategy upsert")
	}
	require.Equal(t, "1", s.value("SELECT count(*) FROM d"))
	s.run(append(load, "--strategy", "upsert", "--partial")...)
	require.Equal(t, "2", s.value("SELECT count(*) FROM d"))
}

func TestFromPostgresComparesTextAsScanDoes(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE s (c char(3), list char(3)[], b text COLLATE "POSIX"); CREATE TABLE d (LIKE s);
		INSERT INTO s VALUES ('US', '{a}', 'é''\'), ('USA', '{}', 'b'), ('D', NULL, 'b')`)
	require.EqualValues(t, 2, s.load("s", "--where", "c IN ('US', 'USA')").RowsWritten)
	require.EqualValues(t, 1, s.load("s", "--where", `b = 'é''\'`).RowsWritten)
	s.run(s.into(s, "postgres")...)
	require.Equal(t, "3", s.value("SELECT count(*) FROM (TABLE s INTERSECT TABLE d) AS same"))
}

func TestFromPostgresComputesInTheDatabasesZone(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE t AS SELECT at, ARRAY[at] AS list FROM (VALUES (timestamptz '2020-01-01 23:00Z')) AS one (at);
		CREATE VIEW v AS SELECT at::date AS day, tstzrange(date_trunc('day', at), NULL) AS since, list FROM t, generate_series(1, 2)`)
	s.sql("ALTER DATABASE " + s.conn.Config().Database + " SET timezone = 'Asia/Tokyo'")
	s.load("t", "--type", "at=string")
	require.Equal(t, []string{`2020-01-01 23:00:00+00,"[""2020-01-01T23:00:00Z""]"`}, s.rows("t"))
	s.load("v")
	s.run("load", "--from", s.url, "--query", "SELECT * FROM v", "--table", "v")
	require.Equal(t, []string{`2020-01-02,"[""2020-01-01 15:00:00+00"",)","[""2020-01-01T23:00:00Z""]"`}, slices.Compact(s.rows("v")))
}

func TestFromMySQLCutsNoValue(t *testing.T) {
	t.Parallel()
	s := newMySQLShop(t, "CREATE TABLE t (v text); INSERT INTO t VALUES (repeat('x', 900)), (repeat('x', 900))")
	s.run("load", "--from", s.url, "--query", "SELECT group_concat(v) AS g FROM t", "--table", "t")
	require.Equal(t, 1800, strings.Count(s.rows("t")[0], "x"))
	for _, query := range []string{"/*+ SET_VAR(group_concat_max_len = 9) */ group_concat(v)", "repeat(v, 9e6)"} {
		require.Contains(t, s.fails(exitRefused, "load", "--from", s.url, "--query", "SELECT "+query+" AS g FROM t", "--table", "t"), "Raise")
	}
}

func TestFromMySQLNeedsOnlySomeColumns(t *testing.T) {
	t.Parallel()
	user := testenv.Name(t)
	user = user[max(len(user)-32, 0):]
	s := newMySQLShop(t, "CREATE TABLE t (id int PRIMARY KEY, n int, secret int); INSERT INTO t VALUES (1, 2, 3);"+
		"CREATE USER `"+user+"` IDENTIFIED BY 'reader-secret'; GRANT SELECT (id, n) ON t TO `"+user+"`")
	address, _ := url.Parse(s.url)
	address.User = url.UserPassword(user, "reader-secret")
	s.url = address.String()
	s.load("t", "--select", "id,n", "--strategy", "upsert")
	require.Equal(t, []string{"1,2"}, s.rows("t"))
	s.sql("DROP USER `" + user + "`")
}
