package postgres

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestDryRunAndDoctorLeaveNothing(t *testing.T) {
	f := newFixture(t)
	upsert := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"k"}, DryRun: true}
	require.Contains(t, f.load(upsert, "k", "1").Plan.SQL, `CREATE INDEX ON "`+f.config.Schema+`"."t" ("k")`)
	checks := f.Doctor(t.Context())
	require.Len(t, checks, 2)
	require.True(t, checks[0].OK && checks[1].OK, checks)
	schemas, err := f.Schemas(t.Context())
	require.NoError(t, err)
	require.NotContains(t, schemas, f.config.Schema)
	require.NotContains(t, schemas, "pg_catalog")

	upsert.DryRun = false
	f.load(upsert, "k", "1")
	require.Equal(t, []string{"false"}, f.column("SELECT indisunique FROM pg_index WHERE indrelid = 't'::regclass"))
	require.Equal(t, []string{"p"}, f.column("SELECT relpersistence::text FROM pg_class WHERE oid = 't'::regclass"))
}

func TestPairCommands(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	pair := lakeql.Load{Table: "stats", Strategy: lakeql.FullLoadAppend, ID: "1"}
	f.load(pair, "campaign,clicks", "a,1000", "b,800")
	pair.ID = "2"
	f.load(pair, "campaign,clicks", "a,1", "a,1050")

	_, err := f.DedupeView(ctx, "stats", lakeql.DedupeView{Key: []string{"Campaign"}, View: "newest"})
	require.NoError(t, err)
	require.Equal(t, []string{"1050", "800"}, f.column("SELECT clicks FROM newest"))
	require.Len(t, f.read(f.Scan(ctx, "newest", lakeql.Scan{Limit: 1})), 1)
	f.refuses(lakeql.ErrConfig, "is a view", lakeql.Load{Table: "newest"}, "campaign,clicks", "a,1")

	tables, err := f.Tables(ctx, f.config.Schema)
	require.NoError(t, err)
	require.Equal(t, []string{f.config.Schema + ".stats_all", f.config.Schema + ".stats_latest"}, tables)
	views, err := f.Views(ctx, "")
	require.NoError(t, err)
	require.Contains(t, views, f.config.Schema+".newest")

	info, err := f.Describe(ctx, "stats")
	require.NoError(t, err)
	require.Equal(t, []any{"stats_latest", int64(2), "_loaded_at"}, []any{info.Name, info.Rows, info.LoadedAtColumn})
	require.Positive(t, info.Bytes)
	history, err := f.History(ctx, "stats")
	require.NoError(t, err)
	require.Len(t, history, 2)
	require.Equal(t, []any{"2", int64(2), true}, []any{history[1].LoadID, history[1].RowsAdded, history[1].Current})

	_, err = f.Drop(ctx, "stats", lakeql.Drop{})
	require.ErrorContains(t, err, "newest depends on")
	for _, name := range []string{"newest", "stats"} {
		_, err = f.Drop(ctx, name, lakeql.Drop{})
		require.NoError(t, err)
	}
	require.Equal(t, []string{"_lakeql_loads"}, f.allTables())
	require.Empty(t, f.rows("_lakeql_loads"))
	_, err = f.Describe(ctx, "stats")
	require.ErrorIs(t, err, lakeql.ErrNotFound)
}

func TestTheViewOfAPair(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.FullLoadAppend}, "id,v", "1,old", "2,old")
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.FullLoadAppend}, "id,v", "1,new")
	_, err := f.DedupeView(t.Context(), "t", lakeql.DedupeView{Key: []string{"id"}})
	require.NoError(t, err)
	require.Equal(t, []string{"new", "old"}, f.column("SELECT v FROM t_unique ORDER BY id"))
	_, err = f.Drop(t.Context(), "t", lakeql.Drop{})
	require.ErrorContains(t, err, "Drop the view")
}

func TestAlterIsExactOrRefused(t *testing.T) {
	f := newFixture(t)
	upsert := lakeql.Load{Table: "t", Strategy: lakeql.Upsert, Key: []string{"k"}}
	f.load(upsert, `{"k":1,"n":12,"big":9007199254740993,"x":0.30000000000000004,"code":"007","o":{"age":7}}`)
	alter := func(alter lakeql.Alter) error {
		_, err := f.Alter(t.Context(), "t", alter)
		return err
	}
	before := f.scan("t")
	for _, pair := range [][]string{{"big", "double"}, {"big", "int"}, {"x", "long"}, {"x", "decimal(38,16)"}, {"code", "long"}, {"o.age", "date"}} {
		require.ErrorIs(t, alter(lakeql.Alter{Types: types(t, pair...)}), lakeql.ErrValidation, pair)
	}
	require.ErrorIs(t, alter(lakeql.Alter{Renames: map[string]string{"o.age": "years"}}), lakeql.ErrUnsupported)
	require.NoError(t, alter(lakeql.Alter{Types: types(t, "n", "string"), DryRun: true}))
	require.Equal(t, before, f.scan("t"))

	require.NoError(t, alter(lakeql.Alter{
		Types:   types(t, "n", "decimal(10,2)", "x", "decimal(38,17)", "big", "string", "o.age", "double"),
		Renames: map[string]string{"k": "code", "code": "k", "o": "owner"},
	}))
	upsert.Key = nil
	f.load(upsert, `{"code":2,"n":12.50,"big":"a","x":1,"k":"b","owner":{"age":7.5}}`)
	require.Equal(t, []string{
		`{"code":1,"n":12.00,"big":"9007199254740993","x":0.30000000000000004,"k":"007","owner":{"age":7.0}}`,
		`{"code":2,"n":12.50,"big":"a","x":1.00000000000000000,"k":"b","owner":{"age":7.5}}`,
	}, f.scan("t"))
}

func TestMaintain(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", LoadedAt: true}, "n", "1", "2")
	running := "_lakeql_pending_" + time.Now().UTC().Format("20060102150405") + "_x"
	f.exec("UPDATE t SET _loaded_at = now() - interval '49 hours' WHERE n = 1; CREATE TABLE _lakeql_pending_20200101000000_x (); CREATE TABLE " + running + " ()")
	for _, dryRun := range []bool{true, false} {
		result, err := f.Maintain(t.Context(), "t", lakeql.Maintain{DeleteOlderThan: 48 * time.Hour, DryRun: dryRun})
		require.NoError(t, err)
		require.Equal(t, []int64{1, 1}, []int64{result.RowsDeleted, result.PendingDropped})
	}
	require.Equal(t, []string{"2"}, f.column("SELECT n FROM t"))
	require.Equal(t, []string{"_lakeql_loads", running, "t"}, f.allTables())
}

func TestQuery(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	require.Equal(t, []string{`{"n":1,"d":1.50,"free":"1.5","i":"1 day","j":"{}","t":"2025-01-01T00:00:00Z","none":null}`},
		f.read(f.Query(ctx, `SELECT 1::smallint n, 1.5::numeric(5,2) d, 1.5 free, interval '1 day' i, '{}'::jsonb j, timestamptz '2025-01-01 00:00Z' t, NULL::int AS none`)))
	require.Len(t, f.read(f.Query(ctx, "SELECT generate_series(1, 10000)")), 10000)

	require.Empty(t, f.read(f.Query(ctx, "SET default_transaction_read_only = on")))
	f.load(lakeql.Load{Table: "t"}, "n", "1")

	endless, err := f.Query(ctx, "SELECT generate_series(1, 1e15::bigint)")
	require.NoError(t, err)
	endless.Release()

	_, err = f.Query(ctx, "SELEKT")
	require.ErrorIs(t, err, lakeql.ErrQuery)
	_, err = f.Query(ctx, "SELECT timestamp '294276-01-01'")
	require.ErrorContains(t, err, "cannot be read as timestamp")
}

func TestReadOnlyServer(t *testing.T) {
	f := newFixture(t)
	f.config.URL += "&default_transaction_read_only=on"
	f = f.through(func(_ string, do func() error) error { return do() })
	capabilities, err := f.Capabilities(t.Context())
	require.NoError(t, err)
	require.True(t, capabilities.ReadOnly)
	require.Empty(t, capabilities.Paths)
	f.refuses(lakeql.ErrUnsupported, "read-only", lakeql.Load{Table: "t"}, "n", "1")
}

func TestConnectionErrorsAreTypedAndHoldNoSecret(t *testing.T) {
	const secret = "s3cr3t/p@ss"
	address, err := url.Parse(testenv.Env(t, "POSTGRES_URL"))
	require.NoError(t, err)
	address.User = url.UserPassword(address.User.Username(), secret)
	for text, kind := range map[string]error{
		address.String(): lakeql.ErrAuth,
		fmt.Sprintf("host=127.0.0.1 port=%d password=%s", testenv.FreePort(t), secret): lakeql.ErrNetwork,
		"postgres://user:" + secret + "@127.0.0.1:port/db":                             lakeql.ErrConfig,
	} {
		db, err := Open(t.Context(), Config{URL: text})
		if err == nil {
			require.NotContains(t, fmt.Sprint(db.Doctor(t.Context())), "s3cr3t")
			_, err = db.Schemas(t.Context())
			require.NoError(t, db.Close())
		}
		require.ErrorIs(t, err, kind)
		require.False(t, strings.Contains(err.Error(), "s3cr3t"), err)
	}
}
