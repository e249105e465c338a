package trino

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/insert"
	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
)

// sharedTable is an Iceberg table that both SQL and a lake write to, each with its own record of the
// loads. Trino reads it. The lake changes it, and the record of the loads by SQL then follows.
type sharedTable struct {
	*insert.Table
	lake  driver.Path
	state driver.State
}

// newSharedTable prefers the positions of the path that the source's streams take.
func newSharedTable(t *insert.Table, lake driver.Path, streamsBySQL bool) *sharedTable {
	state, positions := t.State(), map[string]string{}
	first, second := t.InLake.Checkpoint.Positions, state.Checkpoint.Positions
	if streamsBySQL {
		first, second = second, first
	}
	maps.Copy(positions, second)
	maps.Copy(positions, first)
	state.Checkpoint.Positions, state.Checkpoint.Sequence = positions, max(state.Checkpoint.Sequence, t.InLake.Checkpoint.Sequence)
	state.SortOrder, state.Sortable = t.InLake.SortOrder, t.InLake.Sortable
	return &sharedTable{Table: t, lake: lake, state: state}
}

func (t *sharedTable) State() driver.State { return t.state }

func (t *sharedTable) inLake(ctx context.Context) (driver.Table, error) {
	stored, err := t.lake.Open(ctx, t.state.Name, driver.Hints{})
	if err == nil && !stored.State().Exists {
		err = errs.NoTable(stored.State().Name, stored.State().Location)
	}
	return stored, err
}

// Lineage adds what Trino does not show: the rollbacks by any engine, and the tags and branches.
func (t *sharedTable) Lineage(ctx context.Context) (lineage.Lineage, error) {
	line, err := t.Table.Lineage(ctx)
	if err != nil || !t.InLake.Exists {
		return line, err
	}
	stored, err := t.inLake(ctx)
	if err != nil {
		return line, err
	}
	own, err := stored.Lineage(ctx)
	if len(own.Log) > 0 { // CREATE OR REPLACE starts it afresh
		earlier := slices.DeleteFunc(line.Log, func(m lineage.Move) bool { return !m.Time.Before(own.Log[0].Time) })
		line.Log = append(earlier, own.Log...)
	}
	for _, s := range own.Snapshots {
		if found := line.Find(s.ID); found != nil {
			found.Pinned = s.Pinned
		}
	}
	return line, err
}

// ForRewrite leaves every alteration to the lake, which has the files.
func (*sharedTable) ForRewrite(context.Context, driver.Alteration) (driver.Table, error) {
	return nil, nil
}

func (t *sharedTable) Alter(ctx context.Context, alteration driver.Alteration) (driver.Update, error) {
	stored, err := t.inLake(ctx)
	if err != nil {
		return nil, err
	}
	logged := alteration
	logged.SortBy = nil // The log has no sort order.
	after, _, err := logged.Apply(t.Table.State())
	if err != nil {
		return nil, err
	}
	update, err := stored.(driver.Alterer).Alter(ctx, alteration)
	return followed{update, func(ctx context.Context, _ driver.Entry) error { return t.Renamed(ctx, after) }}, err
}

func (t *sharedTable) Revert(ctx context.Context, snapshot int64) (driver.Update, error) {
	stored, err := t.inLake(ctx)
	if err != nil {
		return nil, err
	}
	update, err := stored.(driver.Versioned).Revert(ctx, snapshot)
	return followed{update, func(ctx context.Context, entry driver.Entry) error { return t.Reverted(ctx, snapshot, entry) }}, err
}

// Upkeep leaves to the lake what Trino has not done.
func (t *sharedTable) Upkeep(ctx context.Context, upkeep driver.Upkeep) iter.Seq2[driver.Update, error] {
	return func(yield func(driver.Update, error) bool) {
		for update, err := range t.Table.Upkeep(ctx, upkeep) {
			if !yield(update, err) {
				return
			}
		}
		if upkeep.ByEngine {
			upkeep.Cutoff = time.Time{}
		}
		stored, err := t.inLake(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		stored.Upkeep(ctx, upkeep)(yield)
	}
}

// followed is an update of the lake's, and what the log has to note once that has committed.
type followed struct {
	driver.Update
	note func(context.Context, driver.Entry) error
}

func (f followed) Begin(ctx context.Context) (driver.Tx, error) {
	tx, err := f.Update.Begin(ctx)
	return &followedTx{Tx: tx, note: f.note}, err
}

type followedTx struct {
	driver.Tx
	note  func(context.Context, driver.Entry) error
	entry driver.Entry
}

func (tx *followedTx) Apply(ctx context.Context, entry driver.Entry) error {
	tx.entry = entry
	return tx.Tx.Apply(ctx, entry)
}

func (tx *followedTx) Commit(ctx context.Context) (driver.Effect, error) {
	effect, err := tx.Tx.Commit(ctx)
	if err != nil {
		return effect, err
	}
	return effect, tx.note(context.WithoutCancel(ctx), tx.entry)
}
