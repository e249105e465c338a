package trino

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// runningLoad records a second load of a table, whose query runs until the test ends. It returns a
// function that tells whether it still does.
func (r *rig) runningLoad(table, loadID string) (running func() bool) {
	mark := "SELECT /*" + r.settings.Schema + "*/"
	rows := must(r.cluster.client.Open(r.t.Context(), mark+" * FROM UNNEST(sequence(1, 9999)), UNNEST(sequence(1, 9999))"))
	r.t.Cleanup(func() { require.NoError(r.t, rows.Close()) })
	id := r.query("SELECT query_id FROM system.runtime.queries WHERE query LIKE '" + mark + "%'")[0]
	r.exec(`INSERT INTO ~._lakeql_loads VALUES ('` + table + `', '', 'load', '', 2, '{"id": "` + loadID + `", "query_id": "` + id + `"}')`)
	return func() bool { return must(r.cluster.client.Running(r.t.Context(), id)) }
}

// look does all that only looks at the table t_all, as another process.
func (r *rig) look(loadID string) {
	conformance.Look(r.t, conformance.Target{Source: r.reopen(), Schema: r.settings.Schema}, "t", loadID)
}

func TestALoadLeavesTheQueryOfALongerIDAlone(t *testing.T) {
	for _, catalog := range []string{"iceberg", "hive"} {
		t.Run(catalog, func(t *testing.T) {
			r := newRig(t, catalog)
			r.must(lakeql.Load{}, "id\n1\n")
			running := r.runningLoad("t", "run-10")

			// It is stopped once it has waited for longer than a retry does before it kills.
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var began time.Time
			s := r.reopen()
			s.cluster.client.Intercept = func(statement string, do func() error) error {
				switch {
				case !strings.Contains(statement, "system.runtime.tasks"):
				case began.IsZero():
					began = time.Now()
				case time.Since(began) > 6*time.Second:
					cancel()
				}
				return do()
			}
			_, err := s.Load(ctx, lakeql.Load{Table: "t", ID: "run-1"}, r.file("id\n2\n"))
			require.True(t, running(), "the query of run-10 was killed")
			require.Error(t, err)
			require.NotErrorIs(t, err, lakeql.ErrOutcomeUnknown)
			require.Equal(t, []string{"1"}, r.query("SELECT * FROM ~.t"))
		})
	}
}

func TestLookingKillsNoQuery(t *testing.T) {
	r := newRig(t, "iceberg")
	r.must(lakeql.Load{Table: "t_all"}, "id\n1\n")
	running := r.runningLoad("t_all", "daily")
	r.look("daily")
	require.True(t, running(), "the query was killed")
}

// To the one who looks, a load that stands still is the same as one that was cut off.
func TestLookingRenamesNoTable(t *testing.T) {
	r := newRig(t, "hive")
	r.must(lakeql.Load{Table: "t_all"}, "id\n1\n")
	load := lakeql.Load{Table: "t_all", ID: "swap", Strategy: lakeql.FullLoad}
	_, err := r.dieAfter(`"t_all" RENAME TO`).Load(t.Context(), load, r.file("id\n2\n"))
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)

	const others = "SHOW TABLES FROM ~ LIKE '__%'"
	before := r.query(others)
	require.NotContains(t, before, "t_all")
	r.look(load.ID)
	require.Equal(t, before, r.query(others))
}

func TestLookingDeletesNoFile(t *testing.T) {
	r := newRig(t, "hive", withFiles)
	load := lakeql.Load{Table: "t_all", PartitionBy: must(partition.Parse("id"))}
	r.must(load, "id\n1\n")
	folder := r.settings.Schema + "/t_all"

	// Of the append's two files, only one gets there.
	injector := &faults.Injector{Kind: "close", At: 1, Mode: faults.Die}
	s := r.reopen()
	var inTurn sync.Mutex
	s.cluster.store = faults.Store(s.cluster.store, func(op string, do func() error) error {
		inTurn.Lock()
		defer inTurn.Unlock()
		return injector.Call(op, do)
	})
	load.ID = "cut"
	_, err := s.Load(t.Context(), load, r.file("id\n2\n3\n"))
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	before := r.objects(folder)
	require.Len(t, before, 2)

	r.look(load.ID)
	require.Equal(t, before, r.objects(folder))
	r.must(load, "id\n2\n3\n")
	require.Equal(t, []string{"1", "2", "3"}, r.query("SELECT id FROM ~.t_all"))
}
