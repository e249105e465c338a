package trino

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// dieAfter returns a source whose process dies once a statement with this text in it has run.
func (r *rig) dieAfter(text string) *Source {
	s, dead := r.reopen(), false
	s.cluster.client.Intercept = func(statement string, do func() error) error {
		if dead {
			return faults.ErrInjected
		}
		if err := do(); !strings.Contains(statement, text) {
			return err
		}
		dead = true
		return faults.ErrInjected
	}
	return s
}

func idsFollowTheSnapshots(t *testing.T) {
	r := newRig(t, "iceberg")
	status := func(id string, strategy lakeql.Strategy) lakeql.Status {
		return r.must(lakeql.Load{ID: id, Strategy: strategy}, "id\n"+id+"\n").Status
	}
	require.Equal(t, lakeql.Committed, status("1", lakeql.Append))
	require.Equal(t, lakeql.Committed, status("2", lakeql.FullLoad))
	require.Equal(t, lakeql.AlreadyLoaded, status("1", lakeql.Append), "CREATE OR REPLACE does not end the history")

	history := must(r.History(t.Context(), "t"))
	require.Equal(t, []string{`{"id":1}`}, r.scan("t", lakeql.Scan{Snapshot: history[0].Snapshot}))
	must(r.Rollback(t.Context(), "t", lakeql.Rollback{}))
	require.Equal(t, []string{"1"}, r.query("SELECT * FROM ~.t"))
	require.Equal(t, lakeql.Committed, status("2", lakeql.Append), "an id that was rolled back is free")

	r.exec("DROP TABLE ~.t", "CREATE TABLE ~.t (id bigint)")
	require.Equal(t, lakeql.Planned, r.must(lakeql.Load{ID: "1", DryRun: true}, "id\n1\n").Status, "a new table has no ids")
}

func idsOutliveExpiry(t *testing.T) {
	r := newRig(t, "iceberg")
	expiring := r.cluster.client.WithSession("iceberg.expire_snapshots_min_retention", "0s")
	r.must(lakeql.Load{ID: "closed"}, "id\n1\n")
	r.cluster.outbox.Flush(t.Context())
	r.must(lakeql.Load{ID: "killed"}, "id\n1\n")
	r.exec("INSERT INTO ~.t VALUES 2")
	must(expiring.Announce(t.Context(), r.expand("ALTER TABLE ~.t EXECUTE expire_snapshots(retention_threshold => '0s')"), nil))
	require.Equal(t, lakeql.AlreadyLoaded, r.must(lakeql.Load{ID: "closed"}, "id\n1\n").Status)
	_, err := r.try(lakeql.Load{ID: "killed"}, "id\n1\n")
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
}

func aDeleteOfNothingKeepsItsID(t *testing.T) {
	r := newRig(t, "iceberg")
	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.t AS SELECT BIGINT '1' AS id")
	remove := lakeql.Load{ID: "delete", Strategy: lakeql.Delete, Key: []string{"id"}}
	r.must(remove, "id\n2\n")
	r.exec("INSERT INTO ~.t VALUES 2")
	require.Equal(t, lakeql.AlreadyLoaded, r.must(remove, "id\n2\n").Status)
}

func rollbackOfAPair(t *testing.T) {
	r := newRig(t, "iceberg")
	for _, id := range []string{"1", "2"} {
		r.must(lakeql.Load{ID: id, Strategy: lakeql.FullLoadAppend}, "id\n"+id+"\n")
	}
	must(r.Rollback(t.Context(), "t", lakeql.Rollback{}))
	const both = "SELECT 'all', id FROM ~.t_all UNION ALL SELECT 'latest', id FROM ~.t_latest"
	require.Equal(t, []string{"all|1", "latest|1"}, r.query(both))
	r.must(lakeql.Load{ID: "2", Strategy: lakeql.FullLoadAppend}, "id\n3\n")
	require.Equal(t, []string{"all|1", "all|3", "latest|3"}, r.query(both))

	r.cluster.client.Intercept = func(statement string, do func() error) error {
		if strings.Contains(statement, "rollback_to_snapshot") && strings.Contains(statement, "t_latest") {
			return faults.ErrInjected
		}
		return do()
	}
	_, err := r.Rollback(t.Context(), "t", lakeql.Rollback{})
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown, "one that is half done says so")
}

func TestTheNextRunRepairsACutOffSwap(t *testing.T) {
	r := newRig(t, "hive")
	r.exec("CREATE SCHEMA ~", "CREATE TABLE ~.t_all COMMENT 'mine' WITH (partitioned_by = ARRAY['part']) AS SELECT BIGINT '1' AS id, VARCHAR 'a' AS part")
	before := r.query("SHOW CREATE TABLE ~.t_all")
	load := lakeql.Load{Table: "t_all", ID: "swap", Strategy: lakeql.FullLoad}
	_, err := r.dieAfter(`"t_all" RENAME TO`).Load(t.Context(), load, r.file("id,part\n2,b\n"))
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)

	// To the one who looks, a load that stands still is the same as one that was cut off.
	const others = "SHOW TABLES FROM ~ LIKE '__%'"
	tables := r.query(others)
	require.NotContains(t, tables, "t_all")
	r.look(load.ID)
	require.Equal(t, tables, r.query(others))

	_, err = r.try(lakeql.Load{Table: "t_all"}, `{"id": 3, "part": ""}`)
	require.ErrorContains(t, err, "cannot hold")
	require.Equal(t, []string{"1|a"}, r.query("SELECT * FROM ~.t_all"), "even a load that is refused puts the table back")
	require.Equal(t, lakeql.Committed, r.must(load, "id,part\n2,b\n").Status)
	require.Equal(t, lakeql.AlreadyLoaded, r.must(load, "id,part\n2,b\n").Status)
	require.Equal(t, []string{"2|b"}, r.query("SELECT * FROM ~.t_all"))
	require.Equal(t, before, r.query("SHOW CREATE TABLE ~.t_all"))
	require.Equal(t, []string{"_lakeql_loads"}, r.ownTables())
}

func TestCancellationStopsTheQuery(t *testing.T) {
	r := newRig(t, "iceberg")
	ctx, cancel := context.WithCancel(t.Context())
	mark := "WHERE query LIKE 'SELECT /*" + r.settings.Schema + "%'"
	done := make(chan error)
	go func() {
		_, err := r.Query(ctx, "SELECT /*"+r.settings.Schema+"*/ sum(a + b + c) FROM UNNEST(sequence(1, 9999)) x(a), UNNEST(sequence(1, 9999)) y(b), UNNEST(sequence(1, 9999)) z(c)")
		done <- err
	}()
	for len(r.query("SELECT state FROM system.runtime.queries "+mark)) == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	cancel()
	require.ErrorIs(t, <-done, lakeql.ErrCancelled)
	id := r.query("SELECT query_id FROM system.runtime.queries " + mark)[0]
	require.NoError(t, r.cluster.client.Await(t.Context(), id))
	require.Equal(t, []string{"USER_CANCELED"}, r.query("SELECT error_code FROM system.runtime.queries "+mark))
}

func TestAStatementWaitsForItsAnnouncement(t *testing.T) {
	r := newRig(t, "iceberg")
	_, err := r.cluster.client.Announce(t.Context(), "CREATE SCHEMA "+dialect.SQL.Quote(r.settings.Schema), func(queryID string) error {
		require.Empty(t, r.query("SELECT state FROM system.runtime.queries WHERE query_id = '"+queryID+"'"))
		return faults.ErrInjected
	})
	require.ErrorIs(t, err, faults.ErrInjected)
	require.NotContains(t, must(r.Schemas(t.Context())), r.settings.Schema)
}

func insertRemembersFilesPositionsAndKeys(t *testing.T) {
	r := newRig(t, "iceberg", withLake, byInsert)
	load, in := lakeql.Load{Table: "t", NewFilesOnly: true, Strategy: lakeql.Upsert, Key: []string{"id"}}, r.file("id\n1\n")
	require.Equal(t, lakeql.Committed, must(r.Load(t.Context(), load, in)).Status)
	require.Equal(t, lakeql.NothingToDo, must(r.Load(t.Context(), load, in)).Status)

	must(r.Alter(t.Context(), "t", lakeql.Alter{Renames: map[string]string{"id": "Code"}}))
	r.must(lakeql.Load{Strategy: lakeql.Upsert, Writer: "w", Position: "7"}, "code\n1\n2\n")
	require.Equal(t, "7", must(r.Position(t.Context(), "t", "w")))
	require.Equal(t, []string{"1", "2"}, r.query("SELECT code FROM ~.t"))
}

func theIDsOfADroppedTableStayFree(t *testing.T) {
	r := newRig(t, "iceberg", withLake)
	byInsert := lakeql.Load{ID: "x", WriteStrategy: lakeql.WriteInsert}
	r.must(byInsert, "id\n1\n")
	require.NoError(t, r.Close())
	r.Source = r.reopen()
	must(r.Drop(t.Context(), "t", lakeql.Drop{}))
	r.must(lakeql.Load{}, "id\n2\n")
	r.must(lakeql.Load{}, "id\n3\n")
	must(r.settings.Lake.Maintain(t.Context(), r.settings.Schema+".t", lakeql.Maintain{KeepSnapshots: 1}))
	byInsert.DryRun = true
	require.Equal(t, lakeql.Planned, r.must(byInsert, "id\n1\n").Status)
}
