package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func write(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func (s *shop) mirror(command string, flags ...string) []string {
	return append([]string{command, "--from", s.url, "--tables", "public.*", "--schema", "mirror"}, flags...)
}

// replicate runs it and verify, and returns the result and the tables that were copied.
func (s *shop) replicate(flags ...string) (result lakeql.Replicated, copied string) {
	s.Helper()
	require.NoError(s, json.Unmarshal([]byte(s.run(s.mirror("replicate", append(flags, "--json")...)...)), &result))
	var names []string
	for _, table := range result.Tables {
		if table.Copied {
			names = append(names, strings.TrimPrefix(table.From, "public."))
		}
	}
	slices.Sort(names)
	s.run(s.mirror("verify")...)
	return result, strings.Join(names, " ")
}

// after runs statements, and requires the mirror to follow them by copying just these tables.
func (s *shop) after(statements, copies string) {
	s.Helper()
	s.sql(statements)
	_, copied := s.replicate()
	require.Equal(s, copies, copied, statements)
}

const large = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)"

func TestReplicateFollowsEveryChange(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE t (id int PRIMARY KEY, n int, doc text); INSERT INTO t VALUES (1, 1, `+large+`), (2, 2, 'b'), (3, 3, 'c');
		CREATE TABLE log (line text); ALTER TABLE log REPLICA IDENTITY FULL;
		CREATE TABLE parts (id int, day int, PRIMARY KEY (id, day)) PARTITION BY LIST (day);
		CREATE TABLE part1 PARTITION OF parts FOR VALUES IN (1); CREATE TABLE part2 PARTITION OF parts FOR VALUES IN (2)`)
	s.after("SELECT", "log parts t")
	s.after(`INSERT INTO t VALUES (4, 4, ''); UPDATE t SET n = 10 WHERE id IN (1, 2); DELETE FROM t WHERE id = 3;
		INSERT INTO log VALUES ('a'), ('a'); INSERT INTO parts VALUES (1, 1), (2, 1); UPDATE parts SET day = 2 WHERE id = 2`, "")
	doc := s.value(large)
	require.Equal(t, []string{"1,10," + doc, "2,10,b", `4,4,""`}, s.rows("mirror.t"))

	s.after("UPDATE t SET id = 7 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 7; UPDATE t SET n = 0", "")
	require.Equal(t, []string{"1,0,b", "2,0," + doc, `4,0,""`}, s.rows("mirror.t"))
	s.after("INSERT INTO t VALUES (5, 5, "+large+"); UPDATE t SET id = 6, n = 6 WHERE id = 5; DELETE FROM t WHERE id < 6", "")
	require.Equal(t, []string{"6,6," + doc}, s.rows("mirror.t"))

	s.after("DELETE FROM log WHERE ctid = '(0,1)'; TRUNCATE part1", "log parts")
	s.after("TRUNCATE t; INSERT INTO t VALUES (1, 1, 'a'); ALTER TABLE t ADD extra int DEFAULT 5", "t")
	require.Equal(t, []string{"1,1,a,5"}, s.rows("mirror.t"))
	s.after("ALTER TABLE t RENAME n TO m; ALTER TABLE t ALTER extra TYPE text; CREATE TABLE fresh (id int PRIMARY KEY); INSERT INTO fresh VALUES (1)", "fresh t")
	s.after("ALTER TABLE t ADD brief int; INSERT INTO t VALUES (2); ALTER TABLE t DROP brief", "t")
	s.after("CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u VALUES (9); DROP TABLE t; ALTER TABLE u RENAME TO t", "t")
	require.Equal(t, []string{"9,,,5"}, s.rows("mirror.t"))

	s.run("load", "--from", s.url, "--query", "SELECT 9 AS id, 1 AS m UNION SELECT 8, 1", "--table", "mirror.t", "--strategy", "upsert", "--key", "id", "--partial")
	printed := s.fails(exitFailed, s.mirror("verify")...)
	require.Regexp(t, `extra +id=8\n +changed +id=9`, printed)
}

func TestReplicateLeavesNoSilentGap(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE SCHEMA other; CREATE TABLE other.t (id int)")
	s.run(s.mirror("replicate", "--dry-run")...)
	require.Equal(t, "0", s.value("SELECT count(*) FROM pg_publication"))
	result, _ := s.replicate()
	slot := "'" + result.Slot + "'"

	s.after("INSERT INTO t VALUES (1)", "")
	s.run("rollback", "mirror.t")
	s.after("SELECT", "t")
	for i, statement := range []string{
		"SELECT pg_drop_replication_slot(" + slot + ")",
		"SELECT pg_drop_replication_slot(" + slot + "), pg_create_logical_replication_slot(" + slot + ", 'pgoutput')",
		"SELECT pg_replication_slot_advance(" + slot + ", pg_current_wal_lsn())",
		`DO $$ BEGIN EXECUTE (SELECT format('COMMENT ON PUBLICATION %I IS %L', pubname, obj_description(oid, 'pg_publication')::jsonb || '{"system": "1"}')
			FROM pg_publication); END $$`, // as another server would have it
		"ALTER PUBLICATION " + result.Slot + " DROP TABLE t; INSERT INTO t VALUES (-1); ALTER PUBLICATION " + result.Slot + " ADD TABLE t",
		"ALTER PUBLICATION " + result.Slot + " SET (publish = 'update'); INSERT INTO t VALUES (-2)",
	} {
		s.sql(fmt.Sprintf("INSERT INTO t VALUES (%d)", 10+i))
		s.sql("DO $$ BEGIN WHILE EXISTS (SELECT FROM pg_replication_slots WHERE active AND slot_name = " + slot + ") LOOP PERFORM pg_sleep(0.01); END LOOP; END $$")
		s.after(statement, "t")
	}

	s.sql("INSERT INTO other.t SELECT generate_series(1, 10000)")
	end := s.value("pg_current_wal_lsn()")
	s.replicate()
	require.Equal(t, "true", s.value("SELECT confirmed_flush_lsn >= '"+end+"' FROM pg_replication_slots WHERE slot_name = "+slot), "an idle slot advances")

	write(t, s.dir, "shop.yaml", "sources:\n  default: {type: postgres, url: '"+s.url+"'}\n")
	require.Regexp(t, result.Slot+".*holds back", s.run("doctor", "--config", "shop.yaml"))
	another := newShop(t, "CREATE TABLE t (id int PRIMARY KEY)")
	require.Contains(t, s.fails(exitUsage, another.mirror("replicate")...), "another database")

	s.run("replicate", "--from", s.url, "--schema", "mirror", "--remove")
	require.Equal(t, "0", s.value("SELECT count(*) + (SELECT count(*) FROM pg_publication) FROM pg_replication_slots WHERE slot_name = "+slot))
	require.Len(t, s.rows("mirror.t"), 9)
}

func TestReplicateHarmsNeitherSide(t *testing.T) {
	t.Parallel()
	role := testenv.Name(t)
	s := newShop(t, `CREATE TABLE bare (n int); INSERT INTO bare VALUES (1); CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
		CREATE ROLE `+role+` LOGIN REPLICATION PASSWORD 'mirror-secret'; ALTER TABLE t OWNER TO `+role)
	s.sql("GRANT CREATE ON DATABASE " + s.conn.Config().Database + " TO " + role)
	address, _ := url.Parse(s.url)
	address.User = url.UserPassword(role, "mirror-secret")
	s.url = address.String()
	require.Contains(t, s.fails(exitUsage, s.mirror("replicate")...), "replica identity")
	require.Equal(t, "0", s.value("SELECT count(*) FROM pg_publication"))
	s.sql("UPDATE bare SET n = 2; DROP TABLE bare")

	s.run("load", "--from", s.url, "--query", "SELECT 5 AS id", "--table", "mirror.t")
	require.Contains(t, s.fails(exitUsage, s.mirror("replicate")...), "is no mirror")
	s.run("drop", "mirror.t", "--yes")

	s.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 1)")
	require.Contains(t, s.fails(exitFailed, s.mirror("replicate")...), "row-level security")
	s.after("ALTER TABLE t DISABLE ROW LEVEL SECURITY", "t")

	s.sql("ALTER TABLE t DROP CONSTRAINT t_pkey")
	s.fails(exitUsage, s.mirror("replicate")...)
	s.sql("UPDATE t SET id = 3") // which fails while it is published
}

func TestReplicateRefusesBeforeItPublishes(t *testing.T) {
	t.Parallel()
	s, slot := newShop(t, "CREATE TABLE t (id int PRIMARY KEY, n int)"), testenv.Name(t)
	s.sql("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')")
	require.Contains(t, s.fails(exitUsage, s.mirror("replicate", "--slot", slot)...), "not lakeql's")
	require.Contains(t, s.fails(exitUsage, "replicate", "--from", s.url, "--slot", slot, "--remove"), "not lakeql's")
	require.Contains(t, s.fails(exitUsage, s.mirror("replicate", "--exclude", "t.id")...), "part of its key")
	require.Equal(t, "0", s.value("SELECT count(*) FROM pg_publication"))
	require.Equal(t, slot, s.value("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"))
}

func TestReplicateGetsPastARefusedRowThatIsGone(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY, day date)")
	s.replicate()
	s.sql("INSERT INTO t VALUES (1, 'infinity'), (2, NULL)")
	s.fails(exitRefused, s.mirror("replicate")...)
	s.after("DELETE FROM t WHERE id = 1", "t")
}

// everyType has a type, a value, the type of ours, and the value in JSON.
var everyType = [][4]string{
	{"bool", "t", "boolean", "true"}, {"int2", "-32768", "int", "-32768"}, {"int4", "2147483647", "int", "2147483647"},
	{"int8", "-9223372036854775808", "long", "-9223372036854775808"}, {"oid", "4294967295", "long", "4294967295"},
	{"float4", "1.2345678", "float", "1.2345678"}, {"float8", "0.30000000000000004", "double", "0.30000000000000004"},
	{"float8", "NaN", "double", `"NaN"`}, {"float8", "-0", "double", "-0.0"}, {"float4", "-Infinity", "float", `"-Infinity"`},
	{"numeric(38,9)", "-12345678901234567890123456789.5", "decimal(38,9)", "-12345678901234567890123456789.500000000"},
	{"numeric(3,-2)", "12300", "decimal(5,0)", "12300"}, {"numeric(2,4)", "0.0012", "decimal(4,4)", "0.0012"},
	{"numeric", "1.10", "string", `"1.10"`}, {"numeric(50,1)", "1", "string", `"1.0"`}, {"money", "-92233720368547758.08", "decimal(19,2)", "-92233720368547758.08"},
	{"text", "é\t😀", "string", `"é\t😀"`}, {"varchar(3)", "", "string", `""`}, {"char(3)", "a", "string", `"a"`}, {`"char"`, "x", "string", `"x"`}, {"name", "n", "string", `"n"`},
	{"bytea", `\x00ff`, "binary", `"00ff"`}, {"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "uuid", `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`},
	{"date", "1582-10-10", "date", `"1582-10-10"`}, {"date", "0044-03-15 BC", "date", `"-0043-03-15"`}, {"time", "23:59:59.999999", "time", `"23:59:59.999999"`},
	{"timestamp", "10000-01-01 00:00:00.000001", "timestamp", `"10000-01-01T00:00:00.000001"`},
	{"timestamptz", "1969-12-31 23:59:59.5+05:30", "timestamptz", `"1969-12-31T18:29:59.5Z"`},
	{"timetz", "01:02:03+04", "string", `"01:02:03+04"`}, {"interval", "1 mon -2 days 00:00:00.5", "string", `"1 mon -2 days +00:00:00.5"`},
	{"json", `{"a":  1.0}`, "string", `"{\"a\":  1.0}"`}, {"jsonb", `[1.10]`, "string", `"[1.10]"`}, {"jsonpath", "$.a", "string", `"$.\"a\""`}, {"xml", "<a/>", "string", `"<a/>"`},
	{"inet", "10.0.0.1/8", "string", `"10.0.0.1/8"`}, {"cidr", "10.0.0.0/8", "string", `"10.0.0.0/8"`}, {"macaddr", "08:00:2b:01:02:03", "string", `"08:00:2b:01:02:03"`},
	{"macaddr8", "08:00:2b:01:02:03:04:05", "string", `"08:00:2b:01:02:03:04:05"`}, {"bit(3)", "101", "string", `"101"`}, {"varbit", "01", "string", `"01"`},
	{"point", "(0.1,2)", "string", `"(0.1,2)"`}, {"line", "{1,2,3}", "string", `"{1,2,3}"`}, {"lseg", "[(0,0),(1,1)]", "string", `"[(0,0),(1,1)]"`},
	{"box[]", "{(1,1),(0,0);(2,2),(0,0)}", "string", `"{(1,1),(0,0);(2,2),(0,0)}"`}, {"path", "[(0,0),(1,1)]", "string", `"[(0,0),(1,1)]"`},
	{"polygon", "((0,0),(1,1),(1,0))", "string", `"((0,0),(1,1),(1,0))"`}, {"circle", "<(0,0),1>", "string", `"<(0,0),1>"`},
	{"tsvector", "a:1", "string", `"'a':1"`}, {"tsquery", "a & b", "string", `"'a' & 'b'"`}, {"pg_lsn", "1/A", "string", `"1/A"`}, {"xid8", "7", "string", `"7"`}, {"regclass", "pg_class", "string", `"pg_class"`},
	{"tstzrange", "[2025-01-01 01:00+01,)", "string", `"[\"2025-01-01 00:00:00+00\",)"`}, {"int4multirange", "{[1,2)}", "string", `"{[1,2)}"`},
	{"mood", "sad", "string", `"sad"`}, {"price", "1.5", "decimal(6,2)", "1.50"}, {"pair", "(1,)", "string", `"(1,)"`},
	{"text[]", `{"a,b",NULL,"NULL","","\\\""}`, "list<string>", `["a,b",null,"NULL","","\\\""]`}, {"int[]", "{}", "list<int>", "[]"}, {"int[][]", "{{1},{2}}", "string", `"{{1},{2}}"`},
	{"price[]", "{1}", "list<decimal(6,2)>", "[1.00]"}, {"mood[]", "{ok}", "list<string>", `["ok"]`}, {"bytea[]", `{"\\x01"}`, "list<binary>", `["01"]`}, {"bool[]", "{f,t}", "list<boolean>", "[false,true]"},
	{"timestamptz[]", `{"2025-01-01 00:00+01"}`, "list<timestamptz>", `["2024-12-31T23:00:00Z"]`},
	{"uuid[]", "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}", "list<uuid>", `["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]`},
}

func TestEveryPostgresTypeByCopyAndByLog(t *testing.T) {
	t.Parallel()
	var definitions, values, types, want string
	for i, c := range everyType {
		definitions += fmt.Sprintf(", c%d %s", i, c[0])
		values += ", '" + c[1] + "'"
		types += " " + c[2]
		want += fmt.Sprintf(`,"c%d":%s`, i, c[3])
	}
	s := newShop(t, `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN price AS numeric(6,2); CREATE TYPE pair AS (a int, b text);
		CREATE TABLE t (id int PRIMARY KEY`+definitions+`, twice int GENERATED ALWAYS AS (id * 0) STORED); INSERT INTO t VALUES (1`+values+`); INSERT INTO t VALUES (3)`)
	for _, setting := range []string{"datestyle = 'SQL, DMY'", "timezone = 'Asia/Kolkata'", "extra_float_digits = -3", "bytea_output = escape", "intervalstyle = sql_standard"} {
		s.sql("ALTER DATABASE " + s.conn.Config().Database + " SET " + setting)
	}
	s.replicate()
	s.after("INSERT INTO t VALUES (2"+values+"); INSERT INTO t VALUES (4); DELETE FROM t WHERE id = 3", "")
	require.Equal(t, "int"+types+" int", s.types("mirror.t"))
	for _, id := range []string{"1", "2"} {
		require.Equal(t, `{"id":`+id+want+`,"twice":0}`+"\n", s.run("scan", "mirror.t", "--where", "id = "+id, "--output", "jsonl"))
	}
	s.after("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", "t")

	s.sql("CREATE TABLE u (id int PRIMARY KEY, until date)")
	s.replicate()
	s.sql("INSERT INTO u VALUES (1, 'infinity')")
	require.Contains(t, s.fails(exitRefused, s.mirror("replicate")...), "--type 'public.u.until=string'")
	s.replicate("--type", "public.u.until=string")
	s.after("INSERT INTO u VALUES (2, '2025-01-01')", "")
	require.Equal(t, []string{"1,infinity", "2,2025-01-01"}, s.rows("mirror.u"))
}

func TestJobsReplicateWithShapes(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE users ("User ID" int PRIMARY KEY, "Name" text, mail text); INSERT INTO users VALUES (1, 'a', 'a@example.com')`)
	write(t, s.dir, "lakeql.yaml", `
sources:
  default: {type: iceberg, location: lake}
  shop: {type: postgres, url: '`+s.url+`'}
defaults: {from: shop, schema: mirror, strategy: full_load}
jobs:
  count: {query: SELECT count(*) AS n FROM users, table: counts}
  mirror:
    tables: [public.users]
    shapes:
      users: {exclude: [mail], snake_case: true, set: {shop: eu}}
`)
	s.run("run")
	s.sql(`UPDATE users SET "User ID" = 2; INSERT INTO users VALUES (3, 'c', 'c@example.com')`)
	s.run("run")
	require.Equal(t, []string{"2"}, s.rows("mirror.counts"))
	s.after(`UPDATE users SET "Name" = 'b' WHERE "User ID" = 2`, "") // the mirror remembers its shape
	require.Equal(t, []string{"2,b,eu", "3,c,eu"}, s.rows("mirror.users"))
	require.Contains(t, s.fails(exitUsage, s.mirror("replicate", "--exclude", "user.mail")...), "not among the tables")
}
