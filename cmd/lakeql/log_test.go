package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// streamEarly makes a few hundred rows a transaction that the server sends before its end.
func (s *shop) streamEarly() {
	s.sql("ALTER DATABASE " + s.conn.Config().Database + " SET logical_decoding_work_mem = '64kB'")
}

func TestReplicateTakesLargeTransactionsWhole(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY, doc text); INSERT INTO t VALUES (0, "+large+")")
	s.streamEarly()
	s.replicate()
	open := shopAt(t, s.url, `BEGIN; INSERT INTO t SELECT generate_series(1, 2000);
		SAVEPOINT a; SAVEPOINT b; INSERT INTO t SELECT generate_series(2001, 4000); RELEASE b; DELETE FROM t; ROLLBACK TO a;
		SAVEPOINT c; UPDATE t SET id = -1 WHERE id = 0; RELEASE c`)
	s.sql("BEGIN; INSERT INTO t SELECT generate_series(5001, 7000); ROLLBACK")
	s.after("INSERT INTO t VALUES (9000)", "")
	require.Len(t, s.rows("mirror.t"), 2)
	open.sql("UPDATE t SET doc = 'x' WHERE id BETWEEN 1 AND 9000; COMMIT")
	s.after("DELETE FROM t WHERE id = 1", "")
	require.Len(t, s.rows("mirror.t"), 2001)
}

func TestReplicateSpills(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no TMPDIR")
	}
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY, doc text)")
	s.replicate()
	s.sql("INSERT INTO t SELECT i, repeat(md5(i::text), 2500) FROM generate_series(1, 1000) i") // 80 MB
	p := command(t, s.dir, s.mirror("replicate", "--memory", "64MiB")...)
	p.Env = append(p.Env, "TMPDIR="+filepath.Join(s.dir, "absent"))
	require.Error(t, p.Run())
	require.Contains(t, p.stderr.String(), "temporary folder")
	result, copied := s.replicate("--memory", "64MiB")
	require.Empty(t, copied)
	require.EqualValues(t, 1000, result.Tables[0].RowsWritten)
}

func TestReplicateSeesWhatWasUndoneBetweenRuns(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE home PARTITION OF parts FOR VALUES IN (1, 2);
		CREATE TABLE guest (id int PRIMARY KEY);
		CREATE TABLE t (id int PRIMARY KEY, code int NOT NULL CONSTRAINT code UNIQUE); INSERT INTO t VALUES (1, 1);
		CREATE TABLE whole (id int PRIMARY KEY, n int); ALTER TABLE whole REPLICA IDENTITY FULL; INSERT INTO whole VALUES (1, 1);
		CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE moods AS RANGE (subtype = mood); CREATE TYPE pair AS (a int, b moods);
		CREATE TABLE typed (id int PRIMARY KEY, v pair[]); INSERT INTO typed VALUES (1, ARRAY[(1, '[sad,)')::pair])`)
	s.replicate()
	s.after(`ALTER TABLE parts ATTACH PARTITION guest FOR VALUES IN (3); INSERT INTO parts VALUES (1), (3); ALTER TABLE parts DETACH PARTITION guest;
		ALTER TABLE t REPLICA IDENTITY USING INDEX code; UPDATE t SET id = 2; ALTER TABLE t REPLICA IDENTITY DEFAULT;
		ALTER TYPE pair ADD ATTRIBUTE c int`, "guest parts t typed")
	s.after(`ALTER TABLE parts DETACH PARTITION home; INSERT INTO home VALUES (2); ALTER TABLE parts ATTACH PARTITION home FOR VALUES IN (1, 2);
		ALTER TABLE whole DROP CONSTRAINT whole_pkey; INSERT INTO whole VALUES (1, 2); DELETE FROM whole WHERE n = 2; ALTER TABLE whole ADD PRIMARY KEY (id);
		ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'; INSERT INTO guest VALUES (4)`, "parts typed whole")
}

func TestANewPartitionWithNoIdentityCanBeUpdated(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE log (day int, line text) PARTITION BY LIST (day);
		CREATE TABLE day1 PARTITION OF log FOR VALUES IN (1); ALTER TABLE day1 REPLICA IDENTITY FULL`)
	s.replicate()
	s.after("INSERT INTO log VALUES (1, 'a')", "")
	s.sql("CREATE TABLE day2 PARTITION OF log FOR VALUES IN (2); INSERT INTO log VALUES (2, 'b'); UPDATE log SET line = 'c' WHERE day = 2")
	s.sql("CREATE TABLE bare (n int)")
	require.Regexp(t, "day2 has no replica identity(?s).*bare has no replica identity", s.fails(exitUsage, s.mirror("replicate")...))
	s.after("ALTER TABLE day2 REPLICA IDENTITY FULL; DROP TABLE bare", "log")
	s.after("INSERT INTO log VALUES (1, 'd'), (2, 'e')", "")
}

func TestTheSlotWaitsForEveryTable(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
	s.replicate()
	s.sql("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
	obstacle := filepath.Join(s.dir, "lake", "mirror", "b", "data")
	require.NoError(t, os.RemoveAll(obstacle))
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	require.Error(t, command(t, s.dir, s.mirror("replicate")...).Run())
	require.Len(t, s.rows("mirror.a"), 1)
	require.NoError(t, os.Remove(obstacle))
	s.after("SELECT", "")
}

func TestAFollowedSlotAdvancesWhileTheTablesAreIdle(t *testing.T) {
	t.Parallel()
	s := newShop(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE SCHEMA other; CREATE TABLE other.t (id int)")
	p := command(t, s.dir, s.mirror("replicate", "--follow", "--commit-every", "100ms", "--json")...)
	lines, reader := lineChannel(t, p)
	require.NoError(t, p.Start())
	defer func() { _ = p.Process.Kill(); reader.Wait(); _ = p.Wait() }()
	require.Contains(t, <-lines, `"copied":true`)

	s.sql("INSERT INTO t VALUES (1)")
	var step lakeql.Replicated
	for len(step.Tables) == 0 {
		require.NoError(t, json.Unmarshal([]byte(<-lines), &step))
	}
	require.Positive(t, step.LagSeconds)

	s.sql("INSERT INTO other.t SELECT generate_series(1, 1000)")
	query := "SELECT confirmed_flush_lsn >= '" + s.value("pg_current_wal_lsn()") + "' FROM pg_replication_slots WHERE slot_name = '" + step.Slot + "'"
	for deadline := time.Now().Add(time.Minute); s.value(query) != "true"; time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the slot stands still")
	}
}

func TestFromBehindPgBouncer(t *testing.T) {
	t.Parallel()
	s := newShop(t, `CREATE TABLE t (id int PRIMARY KEY, at timestamptz DEFAULT now(), pad text) WITH (fillfactor = 10);
		INSERT INTO t (id, pad) SELECT i, repeat('x', 500) FROM generate_series(1, 4200) i`)
	require.Equal(t, "true", s.value("SELECT pg_relation_size('t') > 4096 * 8192"), "more ranges than the pool has connections")
	s.url = testenv.PgBouncer(t, s.url)
	p := command(t, s.dir, s.from("t", "--strategy", "upsert", "--cursor", "at")...)
	p.Env = append(p.Env, "GOMAXPROCS=4")
	require.NoError(t, p.Run(), "%s", &p.stderr)
	s.sql("INSERT INTO t VALUES (0)")
	require.EqualValues(t, 1, s.load("t", "--strategy", "upsert", "--cursor", "at").RowsWritten)
	require.Contains(t, s.run("verify", "--from", s.url, "--tables", "t"), "4,201 rows")

	// A load that fails cancels its reading, which the pooler must survive.
	s.sql("UPDATE t SET at = 'infinity' WHERE id = 1; ALTER TABLE t RENAME TO u")
	s.fails(exitRefused, s.from("u")...)
	s.sql("DELETE FROM u; ALTER TABLE u RENAME TO t")

	// An older PgBouncer refuses a sender. Either way the pool is left as it was.
	p = command(t, s.dir, s.mirror("replicate")...)
	if p.Run() != nil {
		require.Contains(t, p.stderr.String(), "replication")
	}
	const changed = "SELECT count(*) AS n FROM pg_settings WHERE source = 'session' AND name IN ('lock_timeout', 'synchronous_commit')"
	write(t, s.dir, "pool.yaml", "sources:\n  default: {type: postgres, url: '"+s.url+"'}\n")
	for range 3 {
		require.Equal(t, []string{"n", "0"}, strings.Fields(s.run("query", changed, "--config", "pool.yaml", "--output", "csv")))
	}
	require.Equal(t, "0", s.value(`SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND datname = current_database() AND backend_type = 'client backend'`))
}
