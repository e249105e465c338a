package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg"
	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// at returns a source with the same schema at another URL.
func (f fixture) at(address string) fixture {
	f.config.URL = address
	return f.through(func(_ string, do func() error) error { return do() })
}

// asUser returns a source that signs in as a new role, which has the schema's name, and is no superuser.
func (f fixture) asUser() fixture {
	role := f.config.Schema
	f.exec("CREATE ROLE " + role + " LOGIN PASSWORD 'a password'; GRANT ALL ON SCHEMA " + role + " TO " + role +
		"; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA " + role + " TO " + role)
	f.t.Cleanup(func() {
		_, err := f.db.ExecContext(context.Background(), "DROP OWNED BY "+role+" CASCADE; DROP ROLE "+role)
		require.NoError(f.t, err)
	})
	address, err := url.Parse(f.config.URL)
	require.NoError(f.t, err)
	address.User = url.UserPassword(role, "a password")
	return f.at(address.String())
}

// inNewDatabase returns a fixture in a database that no other test sees.
func (f fixture) inNewDatabase() fixture {
	name, admin := testenv.Name(f.t), f.db
	f.exec("CREATE DATABASE " + name)
	address, err := url.Parse(f.config.URL)
	require.NoError(f.t, err)
	address.Path = name
	f.db, err = sql.Open("pgx", address.String()+"&timezone=UTC&search_path="+f.config.Schema)
	require.NoError(f.t, err)
	f.t.Cleanup(func() {
		require.NoError(f.t, f.db.Close())
		_, err := admin.ExecContext(context.Background(), "DROP DATABASE "+name+" (FORCE)")
		require.NoError(f.t, err)
	})
	return f.at(address.String())
}

func TestBehindPgBouncer(t *testing.T) {
	f := newFixture(t)
	f = f.at(testenv.PgBouncer(t, f.config.URL))
	var group errgroup.Group
	for client := range 9 {
		group.Go(func() error {
			for n := range 20 {
				name := fmt.Sprintf("c%d_%d", client, n)
				got := f.read(f.Query(t.Context(), fmt.Sprintf("SELECT %d AS %s", n, name)))
				if len(got) != 1 || got[0] != fmt.Sprintf(`{"%s":%d}`, name, n) {
					return fmt.Errorf("the query for %s gave %s", name, got)
				}
			}
			_, err := f.try(lakeql.Load{Table: "shared"}, "n", fmt.Sprint(client))
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Len(t, f.rows("shared"), 9)

	f.read(f.Query(t.Context(), "SET default_transaction_read_only = on"))
	f.read(f.Query(t.Context(), "VACUUM "+f.config.Schema+".shared"))
	for _, check := range f.Doctor(t.Context()) {
		require.True(t, check.OK, check.Detail)
	}
	conformance.Commands(t, f.target())
}

func TestALakesCatalogBehindPgBouncer(t *testing.T) {
	t.Parallel()
	config := iceberg.Config{Location: t.TempDir(), Catalog: testenv.PgBouncer(t, testenv.Env(t, "CATALOG_URL")), CatalogName: testenv.Name(t)}
	for want := range int64(4) {
		lake, err := iceberg.Open(t.Context(), config)
		require.NoError(t, err)
		_, err = lake.Load(t.Context(), lakeql.Load{Table: "t"}, fixture{t: t}.file("n", "1"))
		require.NoError(t, err)
		info, err := lake.Describe(t.Context(), "t")
		require.NoError(t, err)
		require.Equal(t, want+1, info.Rows)
		require.NoError(t, lake.Close())
	}
}

func TestQueryCommitsAndReportsAFailedCommit(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (n int UNIQUE INITIALLY DEFERRED)")
	insert := "INSERT INTO " + f.config.Schema + ".t VALUES (1) RETURNING n"
	require.Equal(t, []string{`{"n":1}`}, f.read(f.Query(t.Context(), insert)))
	_, err := f.Query(t.Context(), insert)
	require.ErrorContains(t, err, "duplicate key")
	require.Equal(t, []string{"(1)"}, f.rows("t"))
}

func TestRowLevelSecurity(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (id int, amount float8, day date)", "INSERT INTO t VALUES (1, 1, '2000-01-01'), (2, 2.5, '2000-01-01')",
		"ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "CREATE POLICY odd ON t USING (id % 2 = 1) WITH CHECK (true)")
	user := f.asUser()
	f.exec("ALTER TABLE t OWNER TO " + f.config.Schema)
	before := f.rows("t")

	const refusal = "row-level security"
	byID := partition.Spec{{Column: "id", Transform: partition.Identity}}
	upsert := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id"}}
	for _, load := range []lakeql.Load{
		upsert,
		{Table: "t", Strategy: lakeql.Delete, Key: []string{"id"}},
		{Table: "t", Strategy: lakeql.FullLoad},
		{Table: "t", Strategy: lakeql.FullLoad, DryRun: true},
		{Table: "t", Strategy: lakeql.ReplacePartitions, PartitionBy: byID},
	} {
		user.refuses(lakeql.ErrUnsupported, refusal, load, "id,amount,day", "2,9,")
	}
	_, err := user.Alter(t.Context(), "t", lakeql.Alter{Types: map[string]schema.Type{"amount": {Kind: schema.Long}}})
	require.ErrorContains(t, err, refusal)
	_, err = user.Maintain(t.Context(), "t", lakeql.Maintain{DeleteOlderThan: time.Hour, TimeColumn: "day"})
	require.ErrorContains(t, err, refusal)
	_, err = user.DeleteRows(t.Context(), "t", lakeql.DeleteRows{Where: "id = 2"})
	require.ErrorContains(t, err, refusal)
	require.Equal(t, before, f.rows("t"))

	user.load(lakeql.Load{Table: "t"}, "id,amount", "3,3")
	f.exec("CREATE POLICY loader ON t TO " + f.config.Schema + " USING (true)")
	user.load(upsert, "id,amount,day", "2,9,")
	require.Equal(t, []string{"(1,1,2000-01-01)", "(2,9,)", "(3,3,)"}, f.rows("t"))
	f.exec("CREATE POLICY small ON t AS RESTRICTIVE USING (id < 2)")
	user.refuses(lakeql.ErrUnsupported, refusal, upsert, "id,amount,day", "2,9,")
}

func TestForeignKeysToPartsOfATable(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE parted (id int, part text, s text) PARTITION BY LIST (part)",
		"CREATE TABLE parted_a PARTITION OF parted (UNIQUE (id)) FOR VALUES IN ('a')", "CREATE TABLE parted_b PARTITION OF parted DEFAULT",
		"CREATE TABLE parent (LIKE parted)", "CREATE TABLE child (UNIQUE (id)) INHERITS (parent)",
		"CREATE TABLE refers (a int REFERENCES parted_a (id) ON DELETE CASCADE, b int REFERENCES child (id) ON DELETE CASCADE)",
		"INSERT INTO parted VALUES (1, 'a', 'old')", "INSERT INTO child VALUES (1, 'a', 'old')", "INSERT INTO refers VALUES (1, 1)")
	for _, table := range []string{"parent", "parted"} {
		result := f.load(lakeql.Load{Table: table, Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,part,s", "1,a,new")
		require.EqualValues(t, 1, result.RowsDeleted)
		f.refuses(lakeql.ErrUnsupported, "other tables", lakeql.Load{Table: table, Strategy: lakeql.FullLoad}, "id,part,s", "1,a,x")
		require.Equal(t, []string{"(1,a,new)"}, f.rows(table))
	}
	f.refuses(lakeql.ErrUnsupported, "out of a partition", lakeql.Load{Table: "parted", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id,part,s", "1,b,moved")
	require.Equal(t, []string{"(1,1)"}, f.rows("refers"))
}

func TestRowsKeepWhatTheServerGaveThem(t *testing.T) {
	for _, kind := range []string{"ALWAYS", "BY DEFAULT"} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t)
			f.create("CREATE TABLE t (id int GENERATED "+kind+" AS IDENTITY, code text, tag text NOT NULL DEFAULT 'new', n int)",
				"INSERT INTO t (code, tag, n) VALUES ('a', 'own', 1), ('b', 'own', 1)", "CREATE TABLE bare (id int GENERATED "+kind+" AS IDENTITY)")
			user := f.asUser() // who has no grant on the sequence
			upsert := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"code"}}
			user.load(upsert, "id,code,tag,n", ",a,,2", "2,b,given,2", ",c,,2", "50,d,,2")
			require.Equal(t, []string{"(1,a,own,2)", "(2,b,given,2)", "(3,c,new,2)", "(50,d,new,2)"}, f.rows("t"))

			if kind == "ALWAYS" {
				user.refuses(lakeql.ErrValidation, "other numbers", upsert, "id,code,tag,n", "9,a,,")
			}
			user.load(lakeql.Load{Table: "bare"}, `{"id":null}`)
			user.load(lakeql.Load{Table: "bare", Strategy: lakeql.Upsert, Key: []string{"id"}}, "id", "1", "7")
			require.Equal(t, []string{"(1)", "(7)"}, f.rows("bare"))
		})
	}
}

func TestASubscriberFollowsEveryStrategy(t *testing.T) {
	base := newFixture(t)
	f, subscriber := base.inNewDatabase(), base.inNewDatabase()
	tables, slot := []string{"t", "pair_all", "pair_latest"}, f.config.Schema
	// Definitions are not replicated, so the subscriber has them beforehand.
	subscriber.create("CREATE TABLE t (id bigint, part text)", "CREATE TABLE pair_all (LIKE t, _loaded_at timestamptz)", "CREATE TABLE pair_latest (LIKE pair_all)",
		"CREATE TABLE _lakeql_loads (table_name text, table_id regclass, kind text, entry_key text, entry_number bigint, body text)")
	f.exec("CREATE PUBLICATION everything FOR ALL TABLES")
	f.exec("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')")
	subscriber.exec("CREATE SUBSCRIPTION " + slot + " CONNECTION '" + f.config.URL + "' PUBLICATION everything WITH (create_slot = false, disable_on_error)")
	t.Cleanup(func() {
		_, err := subscriber.db.ExecContext(context.Background(), "DROP SUBSCRIPTION "+slot)
		require.NoError(t, err)
	})

	byPart := partition.Spec{{Column: "part", Transform: partition.Identity}}
	f.load(lakeql.Load{Table: "t", PartitionBy: byPart}, "id,part", "1,a")
	f.load(lakeql.Load{Table: "pair", Strategy: lakeql.FullLoadAppend}, "id,part", "1,a")
	subscriber.exec("ALTER SUBSCRIPTION " + slot + " REFRESH PUBLICATION")
	follows := func(when string) {
		for _, table := range tables {
			require.Eventually(t, func() bool { return fmt.Sprint(f.rows(table)) == fmt.Sprint(subscriber.rows(table)) },
				time.Minute, 20*time.Millisecond, "%s after %s", table, when)
		}
	}
	follows("the first loads")
	require.Eventually(t, func() bool {
		return len(subscriber.column("SELECT srrelid FROM pg_subscription_rel WHERE srsubstate <> 'r'")) == 0
	},
		time.Minute, 20*time.Millisecond, "the first copies did not end")
	for i, load := range []lakeql.Load{
		{Table: "t"},
		{Table: "t", Strategy: lakeql.FullLoad},
		{Table: "t", Strategy: lakeql.Upsert, Key: []string{"id"}},
		{Table: "t", Strategy: lakeql.Delete, Key: []string{"id"}},
		{Table: "t", Strategy: lakeql.ReplacePartitions},
		{Table: "pair", Strategy: lakeql.FullLoadAppend},
	} {
		f.load(load, "id,part", fmt.Sprint(i, ",a"), fmt.Sprint(i+1, ",b"))
		follows(string(load.Strategy))
	}
	require.Equal(t, []string{"true"}, subscriber.column("SELECT subenabled FROM pg_subscription WHERE subname = '"+slot+"'"))
}

func TestScanAndQueryPrintEveryValueAlike(t *testing.T) {
	f := newFixture(t)
	f.create()
	coarse := f.at(f.config.URL + "&extra_float_digits=0")
	for i, c := range []struct{ kind, value, want string }{
		{"date", "infinity", `"infinity"`},
		{"date", "5000000-01-01", `"5000000-01-01"`},
		{"timestamp", "-infinity", `"-infinity"`},
		{"timestamptz", "infinity", `"infinity"`},
		{"numeric(5,2)", "NaN", `"NaN"`},
		{"numeric", "-Infinity", `"-Infinity"`},
		{"time", "24:00:00", `"24:00:00"`},
		{"money", "-1234.5", `"-1234.50"`},
		{"float8", "0.30000000000000004", `0.30000000000000004`},
		{"point", "(0.30000000000000004,1)", `"(0.30000000000000004,1)"`},
		{"float8[]", "{0.30000000000000004,NaN,1}", `[0.30000000000000004,"NaN",1.0]`},
		{"int[]", "{}", `[]`},
		{"int[]", "{{1,2},{3,NULL}}", `[[1,2],[3,null]]`},
		{"int[]", "[0:1]={1,2}", `"[0:1]={1,2}"`},
		{"bool[]", "{t,f}", `[true,false]`},
		{"varchar(9)[]", `{"a,\"b","NULL",NULL}`, `["a,\"b","NULL",null]`},
		{"timestamptz[]", `{"2025-01-01 01:00+01",infinity}`, `["2025-01-01T00:00:00Z","infinity"]`},
		{"uuid[]", "{f79c3e09-677c-4bbd-a479-3f349cb785e7}", `["f79c3e09-677c-4bbd-a479-3f349cb785e7"]`},
		{"numeric[]", "{1.50}", `"{1.50}"`},
	} {
		table := fmt.Sprint("t", i)
		f.exec("CREATE TABLE " + table + " (v " + c.kind + "); INSERT INTO " + table + " VALUES ($$" + c.value + "$$), (NULL)")
		want := []string{`{"v":` + c.want + `}`, `{"v":null}`}
		require.ElementsMatch(t, want, coarse.scan(table), "scan of %s", c.kind)
		require.ElementsMatch(t, want, f.read(coarse.Query(t.Context(), "TABLE "+f.config.Schema+"."+table)), "query of %s", c.kind)
	}

	_, err := coarse.Alter(t.Context(), "t8", lakeql.Alter{Types: map[string]schema.Type{"v": {Kind: schema.String}}})
	require.NoError(t, err)
	require.Equal(t, []string{"()", "(0.30000000000000004)"}, f.rows("t8"))
}
