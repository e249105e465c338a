package iceberg

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (r *rig) stage(request lakeql.Load, text string) {
	r.Helper()
	request.Stage = true
	require.Equal(r, lakeql.Staged, r.load(request, text).Status)
}

func (r *rig) tryPublish(ids ...string) (lakeql.Result, error) {
	return r.lake.Publish(r.Context(), r.table, lakeql.Publish{IDs: ids})
}

func (r *rig) publish(ids ...string) lakeql.Result {
	r.Helper()
	result, err := r.tryPublish(ids...)
	require.NoError(r, err)
	return result
}

func (r *rig) discard(id string) error {
	_, err := r.lake.Discard(r.Context(), r.table, lakeql.Discard{ID: id})
	return err
}

func TestPartsOfAFullLoadArePublishedAtOnce(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.stage(lakeql.Load{Strategy: lakeql.FullLoad, ID: "a"}, "id 2")
	r.stage(lakeql.Load{Strategy: lakeql.FullLoad, ID: "b"}, "id 3 4")
	r.stage(lakeql.Load{Strategy: lakeql.FullLoad, ID: "b"}, "id 3 4")
	_, err := r.tryLoad(lakeql.Load{Strategy: lakeql.FullLoad, ID: "b", Stage: true}, "id 9")
	require.ErrorIs(t, err, lakeql.ErrValidation)
	r.append("id 5")
	r.maintain(keepNothing)
	require.Equal(t, "id 1 5", r.rows())
	require.Equal(t, "id 3 4", r.scan(lakeql.Scan{Staged: "b"}))
	history := r.history()
	require.Len(t, history, 3)
	require.True(t, history[2].Staged)
	require.Equal(t, "b", history[2].LoadID)

	planned, err := r.lake.Publish(t.Context(), "t", lakeql.Publish{IDs: []string{"a", "b"}, DryRun: true})
	require.NoError(t, err)
	require.Equal(t, lakeql.Planned, planned.Status)
	_, err = r.tryPublish("a", "missing")
	require.ErrorIs(t, err, lakeql.ErrNotFound)

	files := r.stored(".parquet")
	result := r.publish("a", "b")
	require.Equal(t, []any{lakeql.Committed, int64(3), int64(2)}, []any{result.Status, result.RowsWritten, result.RowsDeleted})
	require.Equal(t, "id 2 3 4", r.rows())
	require.Equal(t, files, r.stored(".parquet"))
	require.Empty(t, r.stored("staged"))
	require.Equal(t, lakeql.AlreadyLoaded, r.publish("a", "b").Status)
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{Strategy: lakeql.FullLoad, ID: "a"}, "id 2").Status)

	r.stage(lakeql.Load{Strategy: lakeql.FullLoad, ID: "late"}, "id 6")
	_, err = r.tryPublish("a", "b", "late")
	require.ErrorIs(t, err, lakeql.ErrConflict)
	require.Equal(t, "id 2 3 4", r.rows())
}

func TestAPublishFollowsTheTablesColumns(t *testing.T) {
	r, add := newRig(t), lakeql.Add
	r.append("id,v 1,a")
	r.stage(lakeql.Load{ID: "plain"}, "id,v 2,b")
	r.stage(lakeql.Load{ID: "x", NewColumns: add}, "id,v,x 3,c,30")
	r.stage(lakeql.Load{ID: "y", NewColumns: add}, "id,v,y 4,d,40")
	r.load(lakeql.Load{NewColumns: add}, "id,v,y 5,e,50")
	require.NoError(t, r.alter("v>w"))
	r.publish("plain")
	r.publish("plain", "x", "y")
	require.Equal(t, "id,w,y,x 1,a,, 5,e,50, 2,b,, 3,c,,30 4,d,40,", r.rows())
	r.requireNoOrphans()

	r.stage(lakeql.Load{ID: "z", NewColumns: add}, "id,z 6,text")
	r.load(lakeql.Load{NewColumns: add}, "id,z 7,1")
	_, err := r.tryPublish("z")
	require.ErrorIs(t, err, lakeql.ErrConflict)

	r.stage(lakeql.Load{ID: "reset", Strategy: lakeql.FullLoad, ResetSchema: true}, "name,id n,x")
	r.publish("reset")
	require.Equal(t, "name,id n,x", r.rows())
}

func TestKeysAreMatchedAtPublish(t *testing.T) {
	r, key := newRig(t), []string{"id"}
	r.load(r.partitionedBy("v"), "id,v 1,a 2,a")
	r.stage(lakeql.Load{ID: "first", Strategy: lakeql.Upsert, Key: key}, "id,v 2,b 3,b")
	r.stage(lakeql.Load{ID: "second", Strategy: lakeql.Upsert, Key: key}, "id,v 3,c 4,c")
	r.stage(lakeql.Load{ID: "gone", Strategy: lakeql.Delete, Key: key}, "id 1 5")
	r.append("id,v 4,a 5,a")
	_, err := r.tryPublish("first", "gone")
	require.ErrorIs(t, err, lakeql.ErrConfig)
	result := r.publish("first", "second")
	require.Equal(t, []int64{3, 2}, []int64{result.RowsWritten, result.RowsDeleted})
	require.EqualValues(t, 2, r.publish("gone").RowsDeleted)
	require.Equal(t, []string{"2,b", "3,c", "4,c"}, r.sorted())
	r.requireNoOrphans()
}

func TestAStagedPairSurvivesUpkeep(t *testing.T) {
	r, request := newRig(t), lakeql.Load{Strategy: lakeql.FullLoadAppend}
	r.load(request, "id 1")
	request.ID = "a"
	r.stage(request, "id 2")
	r.of("t_latest").maintain(keepNothing)
	r.maintain(keepNothing)
	r.publish("a")
	require.Equal(t, "id 1 2", r.of("t_all").rows())
	require.Equal(t, "id 2", r.rows())
	require.Empty(t, r.stored("staged"))
}

func TestOfARacingPublishAndDiscardOneWins(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.stage(lakeql.Load{ID: "a"}, "id 2")
	_, err := r.before("commit", func() { require.NoError(t, r.discard("a")) }).tryPublish("a")
	require.ErrorIs(t, err, lakeql.ErrNotFound)
	r.requireNoOrphans()

	r.stage(lakeql.Load{ID: "a"}, "id 3")
	require.ErrorIs(t, r.before("commit", func() { r.publish("a") }).discard("a"), lakeql.ErrNotFound)
	r.stage(lakeql.Load{ID: "b"}, "id 4")
	require.Equal(t, lakeql.AlreadyLoaded, r.before("commit", func() { r.publish("b") }).publish("b").Status)
	require.Equal(t, "id 1 3 4", r.rows())
	r.requireNoOrphans()
}

func TestAStagedLoadWhoseFilesWereRemovedIsNotPublished(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	r.stage(lakeql.Load{ID: "a"}, "id 2")
	require.NoError(t, os.Remove(r.stored(".parquet")[1]))
	_, err := r.tryPublish("a")
	require.ErrorContains(t, err, "a staged file is gone")
	require.NoError(t, r.discard("a"))

	r.stage(lakeql.Load{ID: "b"}, "id 3")
	for _, file := range r.stored("staged") {
		require.NoError(t, os.Remove(file))
	}
	_, err = r.lake.Maintain(t.Context(), "t", keepNothing)
	require.ErrorContains(t, err, "Maintain.ForgetDamaged")
	require.Len(t, r.maintain(lakeql.Maintain{ForgetDamaged: true}).Notices, 1)
	require.Len(t, r.history(), 1)
	require.Equal(t, "id 1", r.rows())
}

func TestUpkeepBesideAPublishSparesThePairsFiles(t *testing.T) {
	for at, reached := 1, true; reached; at++ {
		r, calls := newRig(t), 0
		r.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, "id 1")
		r.stage(lakeql.Load{Strategy: lakeql.FullLoadAppend, ID: "a"}, "id 2")
		reached = false
		latest := r.of("t_latest").through(func(op string, do func() error) error {
			if op == "load" {
				if calls++; calls == at {
					reached = r.publish("a").Status == lakeql.Committed
				}
			}
			return do()
		})
		orphans, _, err := latest.handle().orphans(t.Context(), 0, []driver.Name{{Schema: "default", Table: "t_all"}})
		require.NoError(t, err)
		require.NotContains(t, strings.Join(orphans, " "), ".parquet")
	}
}

// halfDone runs a command whose process dies once it has committed to the first table of a pair.
func (r *rig) halfDone(command func(dying *rig) error) {
	r.Helper()
	dead := false
	require.ErrorIs(r, command(r.through(func(op string, do func() error) error {
		if dead {
			return faults.ErrInjected
		}
		err := do()
		dead = op == "commit"
		return err
	})), lakeql.ErrOutcomeUnknown)
}

func TestAHalfDonePublishIsFinishedWhole(t *testing.T) {
	r, pair := newRig(t), lakeql.FullLoadAppend
	r.load(lakeql.Load{Strategy: pair}, "id 1")
	r.stage(lakeql.Load{Strategy: pair, ID: "a"}, "id 2")
	r.stage(lakeql.Load{Strategy: pair, ID: "b"}, "id 3")
	r.halfDone(func(r *rig) error { _, err := r.tryPublish("a", "b"); return err })
	r.maintain(keepNothing)
	_, err := r.tryPublish("a")
	require.ErrorContains(t, err, `"b" is part of the same half-done publish`)
	r.publish("a", "b")
	require.Equal(t, "id 1 2 3", r.of("t_all").rows())
	require.Equal(t, "id 2 3", r.rows())
}

func TestAPublishLeavesAHalfDoneLoadToItself(t *testing.T) {
	r, request := newRig(t), lakeql.Load{Strategy: lakeql.FullLoadAppend}
	r.load(request, "id 1")
	request.ID = "a"
	r.stage(request, "id 2")
	r.halfDone(func(r *rig) error { _, err := r.tryLoad(request, "id 2"); return err })
	_, err := r.tryPublish("a")
	require.ErrorContains(t, err, "also ran without Load.Stage")
	r.load(request, "id 2")
	require.Equal(t, lakeql.AlreadyLoaded, r.publish("a").Status)
	require.Equal(t, "id 1 2", r.of("t_all").rows())
	require.Equal(t, "id 2", r.rows())
}

func TestAStagedUpsertDoesNotEmptyANewColumn(t *testing.T) {
	r := newRig(t)
	r.upsert("id,v 1,a")
	r.stage(lakeql.Load{Strategy: lakeql.Upsert, ID: "a"}, "id,v 1,b")
	r.load(lakeql.Load{Strategy: lakeql.Upsert, NewColumns: lakeql.Add}, "id,v,w 1,a,kept")
	_, err := r.tryPublish("a")
	require.ErrorIs(t, err, lakeql.ErrConflict)
	require.Equal(t, "id,v,w 1,a,kept", r.rows())
}
