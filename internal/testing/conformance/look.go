package conformance

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Look does all that only looks at the table NAME_all, which has a column id: the commands that read,
// the dry runs, and a first load of the table NAME with this id, which looks for a pair of that name.
// The table may be missing for the moment.
func Look(t *testing.T, target Target, name, loadID string) {
	ctx, table := t.Context(), target.name(name+"_all")
	passes := func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, lakeql.ErrNotFound) && !errors.Is(err, lakeql.ErrUnsupported) {
			require.NoError(t, err)
		}
	}
	passes(target.Source.Describe(ctx, table))
	passes(target.Source.History(ctx, table))
	passes(target.Source.Position(ctx, table, writer))
	reader, err := target.Source.Scan(ctx, table, lakeql.Scan{})
	if err == nil {
		reader.Release()
	}
	passes(nil, err)
	passes(target.Source.Alter(ctx, table, lakeql.Alter{Renames: map[string]string{"id": "code"}, DryRun: true}))
	passes(target.Source.Rollback(ctx, table, lakeql.Rollback{DryRun: true}))
	passes(target.Source.Maintain(ctx, table, lakeql.Maintain{MinAge: new(time.Duration), DryRun: true}))
	passes(target.Source.Drop(ctx, table, lakeql.Drop{DryRun: true}))
	target.answers(t, lakeql.Planned, lakeql.Load{Table: name + "_all", ID: loadID, DryRun: true}, "id\n1\n")
	target.answers(t, lakeql.Committed, lakeql.Load{Table: name, ID: loadID}, "id\n1\n")
}

// besideALoad looks at a table while a load has written its rows, and has yet to commit.
func (target Target) besideALoad(t *testing.T) {
	const name = "busy"
	before := target.follow(t, name+"_all", model{}, step{strategy: lakeql.Append, rows: first})
	running := step{strategy: lakeql.Append, rows: second, id: "running", skip: true}
	load, in := target.prepare(t, name+"_all", running)
	looked := false
	load.Rejects = beforeCommit(func() error {
		Look(t, target, name, running.id)
		looked = true
		return nil
	})
	_, err := target.Source.Load(t.Context(), load, in)
	require.NoError(t, err)
	require.True(t, looked, "the load did not wait before its commit")
	after, _ := before.after(running)
	target.expect(t, name+"_all", running.strategy, after, "after the load")
}
