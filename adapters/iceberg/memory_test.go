package iceberg

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	itable "github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/input"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// foreign commits updates as another engine would, with no thought for lakeql's journal.
func (r *rig) foreign(updates ...itable.Update) {
	r.Helper()
	t := r.handle()
	_, err := r.lake.warehouse().catalog.Commit(r.Context(), &catalog.Swap{Name: t.name, Base: t.version(), Updates: updates})
	require.NoError(r, err)
}

func (r *rig) foreignRollback(to lakeql.Result) {
	r.foreign(makeCurrent(r.handle().meta, to.Tables[0].Snapshot))
}

// foreignExpiry leaves the current snapshot only.
func (r *rig) foreignExpiry() {
	r.foreign(itable.NewRemoveSnapshotsUpdate(r.handle().expiry(Retention{}, 0, 0).ids(), false))
}

func (r *rig) remembers(id string) bool {
	r.Helper()
	commitRecord, err := r.handle().Find(r.Context(), id)
	require.NoError(r, err)
	return commitRecord != nil
}

func (r *rig) position(writer string) string {
	r.Helper()
	position, err := r.lake.Position(r.Context(), r.table, writer)
	require.NoError(r, err)
	return position
}

func TestAnIDIsFreeWhileItsSnapshotIsRolledBack(t *testing.T) {
	r := newRig(t)
	a := r.load(lakeql.Load{ID: "a"}, "id 1")
	b := r.load(lakeql.Load{ID: "b"}, "id 2")
	r.foreignRollback(a)
	require.False(t, r.remembers("b"))
	r.load(lakeql.Load{ID: "c"}, "id 3")
	require.False(t, r.remembers("b"))
	r.foreignRollback(b)
	r.foreignExpiry()
	require.Equal(t, []bool{true, true, false}, []bool{r.remembers("a"), r.remembers("b"), r.remembers("c")})
	r.append("id 4")
	r.foreignExpiry()
	require.Equal(t, lakeql.Committed, r.load(lakeql.Load{ID: "c"}, "id 5").Status)
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "b"}, "id 2").Status)
	require.Equal(t, "id 1 2 4 5", r.rows())
}

func TestARollbackIsSeenAfterAnotherEngineHasCoveredItsTracks(t *testing.T) {
	r := newRig(t)
	a := r.load(lakeql.Load{ID: "a"}, "id 1")
	r.load(lakeql.Load{ID: "b"}, "id 2")
	r.foreignRollback(a)
	r.pyiceberg(`t.append(pa.table({"id": [3]}))`)
	r.foreignExpiry()
	require.Equal(t, []bool{true, false}, []bool{r.remembers("a"), r.remembers("b")})
	require.Equal(t, "id 1 3", r.rows())
}

func TestPositionsGoBackWithTheRows(t *testing.T) {
	r := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 50}}, "t")
	require.Empty(t, r.position("w"))
	r.load(lakeql.Load{Writer: "quiet", Position: "q"}, "id 0")
	var results []lakeql.Result
	for n := range 80 {
		results = append(results, r.load(lakeql.Load{Writer: "w", Position: fmt.Sprint(n)}, "id 1"))
	}
	require.Equal(t, "79", r.position("w"))
	r.rollback(0)
	require.Equal(t, "78", r.position("w"))
	r.foreignRollback(results[45])
	r.foreignExpiry()
	for range 2 {
		require.Equal(t, []string{"45", "q"}, []string{r.position("w"), r.position("quiet")})
		r.append("id 2")
	}
}

func TestTheLedgerOutlivesExpiryAndFollowsARollback(t *testing.T) {
	r, folder := openRig(t, Config{Location: t.TempDir(), Retention: Retention{MaxSnapshots: 3}}, "t"), t.TempDir()
	run := func() int64 {
		result, err := r.lake.Load(t.Context(), lakeql.Load{Table: "t", NewFilesOnly: true}, input.Files(folder))
		require.NoError(t, err)
		return result.RowsWritten
	}
	for n := range 20 {
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".csv")), fmt.Appendf(nil, "id\n%d\n", n), 0o600))
		require.EqualValues(t, 1, run())
	}
	r.rollback(0)
	require.EqualValues(t, 1, run())
	r.maintain(keepNothing)
	require.Zero(t, run())
	require.EqualValues(t, 20, r.describe().Rows)
	require.Less(t, len(r.stored("ledger-")), 12)
	require.NotContains(t, fmt.Sprint(r.handle().properties()), ".csv")
}

func TestALostJournalFileStopsLoadsUntilItIsMended(t *testing.T) {
	r := newRig(t)
	for n := range 34 {
		r.load(lakeql.Load{ID: fmt.Sprint(n)}, "id 1")
	}
	require.NoError(t, os.Remove(r.stored("loads-")[0]))
	_, err := r.tryLoad(lakeql.Load{ID: "0"}, "id 1")
	require.ErrorContains(t, err, "Maintain.ForgetDamaged")
	_, err = r.lake.Maintain(t.Context(), "t", keepNothing)
	require.ErrorContains(t, err, "_lakeql/loads-")
	_, err = r.tryLoad(lakeql.Load{ID: "0"}, "id 1")
	require.Error(t, err)
	require.Len(t, r.maintain(lakeql.Maintain{ForgetDamaged: true}).Notices, 1)
	require.True(t, r.remembers("33"))
	require.Equal(t, lakeql.Committed, r.load(lakeql.Load{ID: "new"}, "id 1").Status)
}

func TestRollbackUndoesOneChangeOfRowsAtATime(t *testing.T) {
	r := newRig(t)
	first := r.load(lakeql.Load{ID: "a"}, "id 1")
	second := r.load(lakeql.Load{ID: "b"}, "id 2")
	r.maintain(lakeql.Maintain{})
	_, err := r.lake.Rollback(t.Context(), "t", lakeql.Rollback{DryRun: true})
	require.NoError(t, err)
	require.Equal(t, "id 1 2", r.rows())
	r.rollback(0)
	require.Equal(t, "id 1", r.rows())
	var seen []string
	for _, e := range r.history() {
		seen = append(seen, fmt.Sprintln(e.Operation, e.LoadID, e.RowsAdded, e.Current, e.RolledBack))
	}
	require.Equal(t, []string{"load a 1 true false\n", "load b 1 false true\n", "maintain  0 false true\n", "rollback  0 false false\n"}, seen)
	require.Equal(t, first.Tables[0].Snapshot, r.describe().Snapshot)
	require.ErrorIs(t, r.tryRollback(0), lakeql.ErrNotFound)
	require.ErrorIs(t, r.tryRollback(42), lakeql.ErrNotFound)
	r.rollback(second.Tables[0].Snapshot)
	require.Equal(t, "id 1 2", r.rows())
}

func TestRollbackBringsBackTheColumnsThatTheRowsNeed(t *testing.T) {
	r := newRig(t)
	r.load(r.partitionedBy("p"), "id,p 1,a")
	reset := r.partitionedBy("q")
	reset.Strategy, reset.ResetSchema = lakeql.FullLoad, true
	r.load(reset, "q,id,p 7,x,a")
	require.Equal(t, "q,id,p 7,x,a", r.rows())
	r.rollback(0)
	r.append("id,p 2,b")
	require.Equal(t, "id,p,q 1,a, 2,b,", r.rows())
	require.Equal(t, "p", r.describe().Partitioning.String())
}

func TestRollbackOfAPair(t *testing.T) {
	r := newRig(t)
	var loads []lakeql.Result
	for n := range 3 {
		loads = append(loads, r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: fmt.Sprint(n)}, fmt.Sprint("id ", n)))
	}
	both := func() string { return r.of("t_all").rows() + ", " + r.of("t_latest").rows() }
	r.rollback(0)
	require.Equal(t, "id 0 1, id 1", both())
	r.rollback(loads[0].Tables[1].Snapshot)
	require.Equal(t, "id 0, id 0", both())
	r.rollback(loads[2].Tables[0].Snapshot)
	require.Equal(t, "id 0 1 2, id 2", both())

	// A load that is rolled back between its two commits does not reach t_latest.
	commits := 0
	r.through(func(op string, do func() error) error {
		if op == "commit" {
			if commits++; commits == 2 {
				r.rollback(0)
			}
		}
		return do()
	}).load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "3"}, "id 3")
	require.Equal(t, "id 0 1 2, id 2", both())
	r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "3"}, "id 4")
	require.Equal(t, "id 0 1 2 4, id 4", both())
}

func TestIDsHoldWhenARollbackIsUndoneAfterExpiry(t *testing.T) {
	r := newRig(t)
	var snapshots []int64
	for n := range 4 {
		snapshots = append(snapshots, r.load(lakeql.Load{ID: fmt.Sprint(n)}, fmt.Sprint("id ", n)).Tables[0].Snapshot)
	}
	require.NoError(t, r.tryRollback(snapshots[0]))
	r.maintain(lakeql.Maintain{KeepSnapshots: 2})
	require.NoError(t, r.tryRollback(snapshots[3]))
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "1"}, "id 1").Status)
	require.Equal(t, "id 0 1 2 3", r.rows())
}

func TestTheKeyAndTheLoadTimeFollowTheirColumns(t *testing.T) {
	r, upsert := newRig(t), lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, LoadedAt: true}
	remembered := func() []string {
		state := r.handle().state
		return append(state.Checkpoint.Key, state.LoadedAtColumn())
	}
	r.load(upsert, "id,code 1,7")
	upsert.ID = "a"
	r.stage(upsert, "id,code 2,7")
	require.NoError(t, r.alter("id>row_id", "code>id", "_loaded_at>_at"))
	r.publish("a")
	require.Equal(t, []string{"row_id", "_at"}, remembered(), "after a publish")

	require.NoError(t, r.alter("row_id>n", "_at>_time", "id=string"))
	require.NoError(t, r.tryRollback(r.history()[1].Snapshot))
	require.Equal(t, []string{"row_id", "_at"}, remembered(), "after a rollback")
}
