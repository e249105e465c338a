package trino

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/client"
	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
)

// runningLoad records a second load of a table, whose query runs for as long as nobody fetches its rows.
// It returns the query's id.
func (r *rig) runningLoad(table, loadID string) string {
	mark := "SELECT /*" + r.settings.Schema + "*/"
	rows := must(r.cluster.client.Once().Open(r.t.Context(), mark+" * FROM UNNEST(sequence(1, 9999)), UNNEST(sequence(1, 9999))"))
	r.t.Cleanup(func() { require.NoError(r.t, rows.Close()) })
	id := r.query("SELECT query_id FROM system.runtime.queries WHERE query LIKE '" + mark + "%'")[0]
	r.exec(`INSERT INTO ~._lakeql_loads VALUES ('` + table + `', '', 'load', '', 2, '{"id": "` + loadID + `", "query_id": "` + id + `"}')`)
	return id
}

// look does what only looks at the table t_all, as another process: a command and a load's dry run, and
// in a soak all the rest.
func (r *rig) look(loadID string) {
	s := r.reopen()
	if testenv.Soak() {
		conformance.Look(r.t, conformance.Target{Source: s, Schema: r.settings.Schema}, "t", loadID)
		return
	}
	if _, err := s.Maintain(r.t.Context(), "t_all", lakeql.Maintain{MinAge: new(time.Duration), DryRun: true}); err != nil {
		require.ErrorIs(r.t, err, lakeql.ErrNotFound)
	}
	must(s.Load(r.t.Context(), lakeql.Load{Table: "t_all", ID: loadID, DryRun: true}, r.file("id\n1\n")))
}

func TestNeitherLookingNorAnotherLoadKillsAQuery(t *testing.T) {
	for _, catalog := range variants("iceberg", "hive") {
		t.Run(catalog, func(t *testing.T) {
			r := newRig(t, catalog)
			r.must(lakeql.Load{Table: "t_all"}, "id\n1\n")
			id := r.runningLoad("t_all", "run-10")
			r.look("run-10")
			require.True(t, must(r.cluster.client.Running(t.Context(), id)), "looking killed the query")

			// It is stopped once it has waited for longer than a retry does before it kills.
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var began time.Time
			s := r.reopen()
			s.cluster.client.Intercept = func(statement string, do func() error) error {
				switch {
				case statement != client.AskAfterQuery:
				case began.IsZero():
					began = time.Now()
				case time.Since(began) > 6*time.Second:
					cancel()
				}
				return do()
			}
			_, err := s.Load(ctx, lakeql.Load{Table: "t_all", ID: "run-1"}, r.file("id\n2\n"))
			require.True(t, must(r.cluster.client.Running(t.Context(), id)), "a load of a shorter id killed the query")
			require.Error(t, err)
			require.NotErrorIs(t, err, lakeql.ErrOutcomeUnknown)
			require.Equal(t, []string{"1"}, r.query("SELECT * FROM ~.t_all"))
		})
	}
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
