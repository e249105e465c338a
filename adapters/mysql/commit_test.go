package mysql

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/sqlfault"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// The server is as the usual one, but for the settings that make lakeql go about it otherwise.
func TestConformanceWithoutLoadDataAndWithKeys(t *testing.T) {
	conformance.Run(t, newFixture(t).through(nil, func(s *server) { s.localFiles, s.needsKeys = false, true }).target())
}

func (f fixture) injected(injector *faults.Injector) fixture {
	return f.through(func(statement string, do func() error) error {
		return injector.Call(strings.ReplaceAll(statement, "`", `"`), do)
	})
}

func (f fixture) sweepConfig() conformance.SweepConfig {
	config := conformance.SweepConfig{Open: func(_ *testing.T, injector *faults.Injector) conformance.Source { return f.injected(injector).Database }}
	if !testenv.Soak() {
		config.Sample = 3
	}
	return config
}

func TestSweep(t *testing.T) {
	f := newFixture(t)
	conformance.Sweep(t, f.target(), f.sweepConfig())
}

func TestSweepDeletes(t *testing.T) {
	f := newFixture(t)
	conformance.SweepDeletes(t, f.target(), f.sweepConfig(), false, func(string) {})
}

// sweep moves a fault through the calls of a change, from its COMMIT on, and in a soak through its reads
// too. After each, check gets the table, which setUp has made, and the change's error.
func (f fixture) sweep(setUp func(table string), change func(f fixture, table string) error, check func(table string, err error)) {
	counter := &faults.Injector{}
	setUp("counted")
	require.NoError(f.t, change(f.injected(counter), "counted"))
	committed := false
	for i, call := range counter.Calls() {
		committed = committed || call == "COMMIT"
		for n, mode := range []faults.Mode{faults.Fail, faults.LoseReply, faults.Die} {
			reads := strings.HasPrefix(call, "SELECT") || strings.HasPrefix(call, "SHOW")
			if !committed || reads && (n > 0 || !testenv.Soak()) {
				continue
			}
			table := fmt.Sprintf("t%d_%d", i, n)
			setUp(table)
			broken := f.injected(&faults.Injector{At: i + 1, Mode: mode})
			err := change(broken, table)
			require.NoError(f.t, broken.Close())
			check(table, err)
		}
	}
	require.True(f.t, committed)
}

func TestFaultsInAResetOfTheColumns(t *testing.T) {
	f := newFixture(t)
	first := func(table string) lakeql.Result { return f.load(lakeql.Load{Table: table, ID: "first"}, "n", "1") }
	reset := func(f fixture, table string) (lakeql.Result, error) {
		return f.try(lakeql.Load{Table: table, ID: "reset", Strategy: lakeql.FullLoad, ResetSchema: true}, "s,n", "x,y")
	}
	f.sweep(func(table string) { first(table) },
		func(f fixture, table string) error { _, err := reset(f, table); return err },
		func(table string, err error) {
			done := fmt.Sprint(f.all(table)) == "[x,y]"
			if !done {
				require.Error(t, err)
				require.Equal(t, []string{"1"}, f.all(table))
			} else if err != nil {
				require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
			}
			again, err := reset(f, table)
			require.NoError(t, err)
			require.Equal(t, done, again.Status == lakeql.AlreadyLoaded)
			require.Equal(t, lakeql.AlreadyLoaded, first(table).Status)
			require.Equal(t, []string{"x,y"}, f.all(table))
		})
}

func TestFaultsInAnAlter(t *testing.T) {
	f := newFixture(t)
	alter := lakeql.Alter{Renames: map[string]string{"id": "code"}, Types: map[string]schema.Type{"id": {Kind: schema.String}}}
	f.sweep(func(table string) {
		f.load(lakeql.Load{Table: table, ID: "first", Strategy: lakeql.Upsert, Key: []string{"n"}}, "n,id", "1,2")
	}, func(f fixture, table string) error {
		_, err := f.Alter(t.Context(), table, alter)
		return err
	}, func(table string, err error) {
		if rows := f.scan(table); rows[0] != `{"n":1,"code":"2"}` {
			require.Error(t, err)
			require.Equal(t, []string{`{"n":1,"id":2}`}, rows)
		} else if err != nil {
			require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
		}
		history, err := f.History(t.Context(), table)
		require.NoError(t, err)
		require.Len(t, history, 1)
	})
}

func TestFaultsWhenOnlyOneTableOfAPairIsNew(t *testing.T) {
	f := newFixture(t)
	load := func(f fixture, table, id string) error {
		_, err := f.try(lakeql.Load{Table: table, ID: id, Strategy: lakeql.FullLoadAppend}, "n", id)
		return err
	}
	f.sweep(func(table string) {
		require.NoError(t, load(f, table, "1"))
		f.exec("DROP TABLE " + table + "_latest")
	}, func(f fixture, table string) error { return load(f, table, "2") }, func(table string, err error) {
		if err != nil {
			require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
			require.NoError(t, load(f, table, "2"))
		}
		require.Equal(t, []string{"1", "2"}, f.rows("SELECT n FROM "+table+"_all"))
		require.Equal(t, []string{"2"}, f.rows("SELECT n FROM "+table+"_latest"))
	})
}

func TestWritersRaceFromNothing(t *testing.T) {
	f := newFixture(t)
	race := func(load lakeql.Load, header string, row func(writer int) string) (committed int) {
		results := make([]lakeql.Result, 8)
		var group errgroup.Group
		for i := range results {
			writer, in := f.through(nil), f.file(header, row(i))
			group.Go(func() (err error) {
				defer func() { _ = writer.Close() }()
				results[i], err = writer.Load(t.Context(), load, in)
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, result := range results {
			if result.Status == lakeql.Committed {
				committed++
			}
		}
		return committed
	}
	number := func(i int) string { return fmt.Sprint(i) }
	require.Equal(t, 8, race(lakeql.Load{Table: "pair", Strategy: lakeql.FullLoadAppend}, "n", number))
	require.Len(t, f.rows("SELECT DISTINCT n FROM pair_all"), 8)
	require.Len(t, f.all("pair_latest"), 1)

	require.Equal(t, 1, race(lakeql.Load{Table: "once", ID: "same"}, "n", func(int) string { return "1" }))
	require.Equal(t, 8, race(lakeql.Load{Table: "once", NewColumns: lakeql.Add}, "n,more", func(int) string { return "1,2" }))
	require.Len(t, f.all("once"), 9)

	race(lakeql.Load{Table: "keyed", Strategy: lakeql.Upsert, Key: []string{"k"}}, "k,n", func(i int) string { return fmt.Sprint(i%2, ",", i) })
	require.Equal(t, []string{"0", "1"}, f.rows("SELECT k FROM keyed"))
	require.Equal(t, []string{"_lakeql_loads", "keyed", "once", "pair_all", "pair_latest"}, f.rows("SHOW TABLES"))
}

func TestACancelledStatementIsEnded(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE t (n int)", "CREATE TRIGGER endless BEFORE INSERT ON t FOR EACH ROW WHILE NEW.n = 1 DO SET @slept = SLEEP(0.05); END WHILE")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := f.through(func(statement string, do func() error) error {
		if strings.HasPrefix(statement, "INSERT") {
			time.AfterFunc(200*time.Millisecond, cancel)
		}
		return do()
	}).Load(ctx, lakeql.Load{Table: "t"}, f.file("n", "1"))
	require.ErrorIs(t, err, lakeql.ErrCancelled)
	require.Equal(t, []string{"_lakeql_loads", "t"}, f.rows("SHOW TABLES"))
	f.load(lakeql.Load{Table: "t"}, "n", "2")
	require.Equal(t, []string{"2"}, f.all("t"))
}

func TestPlainAppendsNeedNoPendingTable(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t"}, "n", "0")
	lines := []string{"n"}
	for n := range 1000 {
		lines = append(lines, fmt.Sprint(n))
	}
	// With little room, the first batches are held, and then all go to a pending table.
	for _, room := range []int64{1 << 20, 2000} {
		settings, err := f.config.settings()
		require.NoError(t, err)
		d, pending := settings.Dialect.(dialect), false
		require.NoError(t, d.learn(t.Context(), settings.DB))
		d.server.Load().localFiles, d.server.Load().maxPacket, settings.MostHeld = false, 1<<10, room
		settings.DB = sqlfault.Wrap(settings.DB, func(statement string, do func() error) error {
			pending = pending || strings.HasPrefix(statement, "CREATE TABLE")
			return do()
		})
		source := open(settings)
		_, err = source.Load(t.Context(), lakeql.Load{Table: "t", Strategy: lakeql.FullLoad}, f.file(lines...))
		require.NoError(t, errors.Join(err, source.Close()))
		require.Equal(t, room == 2000, pending)
		require.Equal(t, []string{"1000,499500"}, f.rows("SELECT count(*), sum(n) FROM t"))
	}

	// LOAD DATA LOCAL only warns of a row that it leaves out.
	f.exec("ALTER TABLE t ADD CHECK (n >= 0)")
	f.refuses(lakeql.ErrValidation, "", lakeql.Load{Table: "t", Strategy: lakeql.FullLoad}, "n", "1", "-1")
	f.exec("ALTER TABLE t ADD COLUMN hidden bigint INVISIBLE")
	f.load(lakeql.Load{Table: "t"}, "n,hidden", "1,2")
	require.Equal(t, []string{"1001,2"}, f.rows("SELECT count(*), sum(hidden) FROM t"))
}

func TestASchemaThatAnEarlierVersionWrote(t *testing.T) {
	f := newFixture(t)
	dump, err := os.ReadFile("testdata/schema-1.sql")
	require.NoError(t, err)
	f.exec(strings.Split(strings.TrimSuffix(string(dump), ";\n"), ";\n")...)
	require.Equal(t, lakeql.AlreadyLoaded, f.load(lakeql.Load{Table: "t", ID: "first", Strategy: lakeql.Upsert}, `{"id":1,"o":{"a":1}}`).Status)
	f.load(lakeql.Load{Table: "t", Strategy: lakeql.Upsert}, `{"id":1,"o":{"a":2}}`)
	require.Equal(t, []string{`{"id":1,"o":{"a":2}}`}, f.scan("t"))
}

func TestLoadIDsBelongToOneTable(t *testing.T) {
	f := newFixture(t)
	status := func(table string) lakeql.Status {
		return f.load(lakeql.Load{Table: table, ID: "day 1"}, "n", "1").Status
	}
	status("ours")
	f.exec("ALTER TABLE ours COMMENT 'mine', ADD INDEX (n), FORCE")
	require.Equal(t, lakeql.AlreadyLoaded, status("ours"))
	// As an online schema change does it.
	f.exec("CREATE TABLE ghost LIKE ours", "INSERT INTO ghost SELECT * FROM ours", "RENAME TABLE ours TO gone, ghost TO ours")
	require.Equal(t, lakeql.AlreadyLoaded, status("ours"))
	f.exec("DROP TABLE ours", "CREATE TABLE ours (n int)")
	require.Equal(t, lakeql.Committed, status("ours"))

	f.exec("CREATE TABLE theirs (n int)")
	status("theirs")
	f.exec("UPDATE _lakeql_loads SET written_at = written_at - INTERVAL 1 HOUR", "ALTER TABLE theirs FORCE")
	require.Equal(t, lakeql.AlreadyLoaded, status("theirs"))
	f.exec("DROP TABLE theirs", "CREATE TABLE theirs (n int)")
	require.Equal(t, lakeql.Committed, status("theirs"))
	require.Equal(t, lakeql.AlreadyLoaded, status("theirs"))
	require.Equal(t, []string{"1"}, f.all("theirs"))
}
