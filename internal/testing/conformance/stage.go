package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func (target Target) stage(t *testing.T, table string, s step) error {
	load, in := target.prepare(t, table, s)
	load.Stage = true
	result, err := target.Source.Load(t.Context(), load, in)
	if err == nil {
		require.Equal(t, lakeql.Staged, result.Status)
	}
	return err
}

func (target Target) stages(t *testing.T) {
	if target.path(t).Stage {
		target.publishes(t, "staged", lakeql.Append)
		target.publishes(t, "staged_pair", lakeql.FullLoadAppend)
		return
	}
	const table = "unstaged"
	target.follow(t, table, model{}, step{strategy: lakeql.Append, rows: first})
	require.ErrorIs(t, target.stage(t, table, step{strategy: lakeql.Append, rows: second, id: "1"}), lakeql.ErrUnsupported)

	want := lakeql.ErrUnsupported
	if slices.ContainsFunc(target.can(t).Paths, func(p lakeql.Path) bool { return p.Stage }) {
		want = lakeql.ErrNotFound
	}
	_, err := target.Source.Publish(t.Context(), target.name(table), lakeql.Publish{IDs: []string{"1"}})
	require.ErrorIs(t, err, want)
	_, err = target.Source.Discard(t.Context(), target.name(table), lakeql.Discard{ID: "1"})
	require.ErrorIs(t, err, want)
}

// publishes stages two loads, of which it discards one and publishes the other.
func (target Target) publishes(t *testing.T, table string, strategy lakeql.Strategy) {
	before := target.follow(t, table, model{}, step{strategy: strategy, rows: first})
	kept, unwanted := step{strategy: strategy, rows: second, id: "kept"}, step{strategy: strategy, rows: awkward, id: "unwanted"}
	require.NoError(t, target.stage(t, table, unwanted))
	require.NoError(t, target.stage(t, table, kept))
	target.expectScan(t, table, lakeql.Scan{Staged: kept.id}, sorted(second))

	for _, dryRun := range []bool{true, false} {
		_, err := target.Source.Discard(t.Context(), target.name(table), lakeql.Discard{ID: unwanted.id, DryRun: dryRun})
		require.NoError(t, err)
	}
	_, err := target.Source.Publish(t.Context(), target.name(table), lakeql.Publish{IDs: []string{unwanted.id}})
	require.ErrorIs(t, err, lakeql.ErrNotFound)
	// On a REST catalog a discard makes an empty snapshot, so that it cannot pass a racing publish.
	history := slices.DeleteFunc(target.history(t, table), func(e lakeql.HistoryEntry) bool { return e.Operation == "discard" })
	require.Len(t, history, 2)
	require.True(t, history[1].Staged && history[1].LoadID == kept.id, "%+v", history)

	publish := func(dryRun bool, want lakeql.Status) {
		result, err := target.Source.Publish(t.Context(), target.name(table), lakeql.Publish{IDs: []string{kept.id}, DryRun: dryRun})
		require.NoError(t, err)
		require.Equal(t, want, result.Status)
	}
	publish(true, lakeql.Planned)
	target.expect(t, table, strategy, before, "before the publish")
	publish(false, lakeql.Committed)
	publish(false, lakeql.AlreadyLoaded)
	after, _ := before.after(kept)
	target.follow(t, table, after, kept)
}
