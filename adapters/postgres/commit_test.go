package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestConformance(t *testing.T) { conformance.Run(t, newFixture(t).target()) }

func TestSweep(t *testing.T) {
	f, sample := newFixture(t), 6
	if testenv.Soak() {
		sample = 0
	}
	conformance.Sweep(t, f.target(), conformance.SweepConfig{Sample: sample, Open: func(_ *testing.T, injector *faults.Injector) conformance.Source {
		return f.through(func(statement string, do func() error) error {
			return injector.Call(strings.Fields(statement)[0], do)
		}).Database
	}})
}

func TestSixteenWritersRaceFromNothing(t *testing.T) {
	f := newFixture(t)
	race := func(load func(writer int) (lakeql.Load, lakeql.Input)) map[lakeql.Status]int {
		results := make([]lakeql.Result, 16)
		var group errgroup.Group
		for i := range results {
			writer := f.through(func(_ string, do func() error) error { return do() })
			request, in := load(i)
			group.Go(func() (err error) {
				defer func() { _ = writer.Close() }()
				results[i], err = writer.Load(t.Context(), request, in)
				return err
			})
		}
		require.NoError(t, group.Wait())
		statuses := map[lakeql.Status]int{}
		for _, result := range results {
			statuses[result.Status]++
		}
		return statuses
	}

	// A stream cannot be read twice, so the losers of the race to create must commit what they have.
	require.Equal(t, map[lakeql.Status]int{lakeql.Committed: 16}, race(func(i int) (lakeql.Load, lakeql.Input) {
		return lakeql.Load{Table: "pair", Strategy: lakeql.FullLoadAppend}, input.Stream(strings.NewReader(fmt.Sprintf("{\"n\":%d}\n", i)))
	}))
	require.Len(t, f.column("SELECT DISTINCT n FROM pair_all"), 16)
	require.Equal(t, f.column("SELECT n FROM pair_all ORDER BY ctid DESC LIMIT 1"), f.column("SELECT n FROM pair_latest"))

	require.Equal(t, map[lakeql.Status]int{lakeql.Committed: 1, lakeql.AlreadyLoaded: 15}, race(func(int) (lakeql.Load, lakeql.Input) {
		return lakeql.Load{Table: "once", ID: "same"}, f.file("n", "1")
	}))
	require.Equal(t, []string{"(1)"}, f.rows("once"))

	race(func(i int) (lakeql.Load, lakeql.Input) {
		return lakeql.Load{Table: "keyed", Strategy: lakeql.Upsert, Key: []string{"k"}}, f.file("k,n", fmt.Sprintf("%d,%d", i%2, i))
	})
	require.Equal(t, []string{"0", "1"}, f.column("SELECT k FROM keyed"))
	require.Equal(t, []string{"_lakeql_loads", "keyed", "once", "pair_all", "pair_latest"}, f.allTables())
}

func TestFullLoadKeepsGrantsViewsAndOldSnapshots(t *testing.T) {
	f := newFixture(t)
	full := lakeql.Load{Table: "t", Strategy: lakeql.FullLoad}
	f.load(full, "n,s", "1,a")
	f.exec("GRANT SELECT ON t TO PUBLIC; CREATE VIEW v AS SELECT n FROM t")
	old, err := f.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	require.NoError(t, err)
	var n int
	require.NoError(t, old.QueryRow("SELECT 0").Scan(&n))

	require.EqualValues(t, 1, f.load(full, "n,s", "2,b").RowsDeleted)
	require.NoError(t, old.QueryRow("SELECT n FROM t").Scan(&n))
	require.Equal(t, 1, n)
	require.NoError(t, old.Rollback())

	full.ResetSchema = true
	f.load(full, "n,s,more", "3,4,x")
	require.Equal(t, []string{"(3)"}, f.rows("v"))
	require.Equal(t, []string{"true"}, f.column("SELECT has_table_privilege('public', 't', 'SELECT')"))
	f.refuses(lakeql.ErrQuery, "view "+f.config.Schema+".v depends on column n", full, "n", "text")
	require.Equal(t, []string{"(3,4,x)"}, f.rows("t"))
}

func TestLoadIDsBelongToOneTable(t *testing.T) {
	f := newFixture(t)
	once := lakeql.Load{Table: "t", ID: "day 1"}
	f.load(once, `{"o":{"a":1}}`)

	dump := filepath.Join(t.TempDir(), "dump.sql")
	run := func(program string, args ...string) {
		out, err := exec.CommandContext(t.Context(), testenv.Program(t, program), append(args, f.config.URL)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	run("pg_dump", "--schema", f.config.Schema, "--file", dump)
	f.exec("DROP SCHEMA " + f.config.Schema + " CASCADE")
	run("psql", "-X", "--file", dump)
	require.Equal(t, lakeql.AlreadyLoaded, f.load(once, `{"o":{"a":1}}`).Status)
	require.Equal(t, []string{`{"o":{"a":1}}`}, f.scan("t"))

	f.exec("DROP TABLE t; CREATE TABLE t (n int)")
	require.Equal(t, lakeql.Committed, f.load(once, "n", "1").Status)
	require.Equal(t, []string{"load", "state"}, f.column("SELECT kind FROM _lakeql_loads"))
}

func TestOnlyGeneratedIDsAgeOut(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t", ID: "first"}, "n", "1")
	f.load(lakeql.Load{Table: "t"}, "n", "1")
	// As if there had been 1,097 loads more of each kind.
	f.exec(`INSERT INTO _lakeql_loads SELECT table_name, table_id, kind, n, n, body FROM _lakeql_loads, generate_series(3, 1099) n WHERE kind <> 'state';
		UPDATE _lakeql_loads SET body = body::jsonb || '{"number": 1099, "loads": 1099}' WHERE kind = 'state'`)
	for position := range 5 {
		f.load(lakeql.Load{Table: "t", Writer: "w", Position: fmt.Sprint(position)}, "n", "1")
	}
	f.load(lakeql.Load{Table: "t"}, "n", "1")
	require.Equal(t, lakeql.AlreadyLoaded, f.load(lakeql.Load{Table: "t", ID: "first"}, "n", "1").Status)
	require.Equal(t, []string{"batch 1", "generated 1000", "load 1098", "state 1"}, f.column("SELECT kind || ' ' || count(*) FROM _lakeql_loads GROUP BY kind"))
	position, err := f.Position(t.Context(), "t", "w")
	require.NoError(t, err)
	require.Equal(t, "4", position)
}

func TestNewFilesOnly(t *testing.T) {
	f := newFixture(t)
	folder := t.TempDir()
	for i, want := range []int64{1, 1, 0} {
		if want > 0 {
			require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("it's %d.csv", i)), fmt.Appendf(nil, "n\n%d\n", i), 0o600))
		}
		result, err := f.Load(t.Context(), lakeql.Load{Table: "t", NewFilesOnly: true}, input.Files(folder))
		require.NoError(t, err)
		require.Equal(t, want, result.RowsWritten)
	}
	require.Equal(t, []string{"(0)", "(1)"}, f.rows("t"))
}

// The server empties an unlogged table when it restarts after a crash.
func TestRowsLostFromThePendingTableFailTheLoad(t *testing.T) {
	f := newFixture(t)
	full := lakeql.Load{Table: "t", Strategy: lakeql.FullLoad}
	f.load(full, "n", "1")
	f.through(func(statement string, do func() error) error {
		err := do()
		if words := strings.Fields(statement); words[0] == "COPY" {
			f.exec("TRUNCATE " + words[1])
		}
		return err
	}).refuses(lakeql.ErrQuery, "has 0 rows of the 1", full, "n", "2")
	require.Equal(t, []string{"(1)"}, f.rows("t"))
}

// The client gives up on a COMMIT that the server is still working on, and that then succeeds.
func TestSlowCommitIsWaitedFor(t *testing.T) {
	f := newFixture(t)
	f.create("CREATE TABLE t (n int)",
		// It outlasts both requests to cancel: one when the context ends, and one when the connection is cut.
		`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
			FOR i IN 1..3 LOOP
				BEGIN PERFORM pg_sleep(3); EXCEPTION WHEN query_canceled THEN NULL; END;
			END LOOP;
			RETURN NULL; END'`,
		"CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slow()")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := f.through(func(statement string, do func() error) error {
		if strings.HasPrefix(statement, "COMMIT") {
			time.AfterFunc(time.Second, cancel)
		}
		return do()
	}).Load(ctx, lakeql.Load{Table: "t"}, f.file("n", "1"))
	require.NoError(t, err)
	require.Equal(t, lakeql.Committed, result.Status)
	require.Equal(t, []string{"(1)"}, f.rows("t"))
}

func TestWaitingForTheLockEnds(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t"}, "n", "1")
	holder, err := f.db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = holder.Exec("SELECT " + lock(driver.Name{Schema: f.config.Schema, Table: "t"}))
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = f.through(func(statement string, do func() error) error {
		if strings.HasPrefix(statement, "BEGIN") {
			time.AfterFunc(100*time.Millisecond, cancel)
		}
		return do()
	}).Load(ctx, lakeql.Load{Table: "t"}, f.file("n", "2"))
	require.ErrorIs(t, err, lakeql.ErrCancelled)

	f.config.Timeout = 2 * time.Second
	f.through(func(_ string, do func() error) error { return do() }).refuses(lakeql.ErrTimeout, "2s", lakeql.Load{Table: "t"}, "n", "2")
	require.NoError(t, holder.Rollback())
	require.Equal(t, []string{"(1)"}, f.rows("t"))
	require.Equal(t, []string{"_lakeql_loads", "t"}, f.allTables())
}

func TestMaxShrinkRollsTheDeleteBack(t *testing.T) {
	f := newFixture(t)
	f.load(lakeql.Load{Table: "t"}, "n", "1", "2", "3", "4")
	remove := lakeql.Load{Table: "t", Strategy: lakeql.Delete, Key: []string{"n"}, MaxShrinkPercent: new(50.0)}
	f.refuses(lakeql.ErrValidation, "from 4 rows to 1", remove, "n", "1", "2", "3")
	require.EqualValues(t, 2, f.load(remove, "n", "1", "2").RowsDeleted)
}
