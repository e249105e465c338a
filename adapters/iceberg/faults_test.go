package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/objstore"
	"github.com/lakeqlgo/lakeql-go/internal/testing/conformance"
	"github.com/lakeqlgo/lakeql-go/internal/testing/faults"
	"github.com/lakeqlgo/lakeql-go/internal/testing/testenv"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

var _ interface {
	conformance.Source
} = (*Lake)(nil)

// intercepted opens a lake whose every storage and catalog call goes through call.
func intercepted(t *testing.T, config Config, call faults.Around) *Lake {
	store, err := objstore.New(config.Storage, config.Location)
	require.NoError(t, err)
	lake, err := open(config, faults.Store(store, call))
	require.NoError(t, err)
	lake.warehouse().catalog = interceptedCatalog{lake.warehouse().catalog, call}
	t.Cleanup(func() { _ = lake.Close() })
	return lake
}

func (r *rig) through(call faults.Around) *rig {
	return &rig{T: r.T, lake: intercepted(r.T, r.config, call), config: r.config, table: r.table}
}

// before returns a rig that lets another writer go first, at its first call of this kind.
func (r *rig) before(op string, other func()) *rig {
	ran := false
	r.Cleanup(func() { require.True(r, ran, "there was no call of %s", op) })
	return r.through(func(name string, do func() error) error {
		if name == op && !ran {
			ran = true
			other()
		}
		return do()
	})
}

type interceptedCatalog struct {
	catalog.Catalog
	call faults.Around
}

func (c interceptedCatalog) Load(ctx context.Context, name driver.Name) (catalog.Version, error) {
	return faults.Answer(c.call, "load", func() (catalog.Version, error) { return c.Catalog.Load(ctx, name) })
}

func (c interceptedCatalog) Commit(ctx context.Context, swap *catalog.Swap) (catalog.Version, error) {
	return faults.Answer(c.call, "commit", func() (catalog.Version, error) { return c.Catalog.Commit(ctx, swap) })
}

func (c interceptedCatalog) Drop(ctx context.Context, name driver.Name) error {
	return c.call("drop", func() error { return c.Catalog.Drop(ctx, name) })
}

// inSoak returns long in the soak, and otherwise short.
func inSoak(long, short int) int {
	if testenv.Soak() {
		return long
	}
	return short
}

func sweep(t *testing.T, config Config, sample int) {
	t.Parallel()
	target := conformance.Target{Source: openRig(t, config, "").lake, Schema: testenv.Name(t)}
	conformance.Sweep(t, target, conformance.SweepConfig{Sample: inSoak(0, sample), Seed: 1,
		Open: func(t *testing.T, injector *faults.Injector) conformance.Source {
			return intercepted(t, config, injector.Call)
		}})
}

func TestSweepOfLoadsInAFolder(t *testing.T) { sweep(t, Config{Location: t.TempDir()}, 6) }

func TestSweepOfLoadsOnMinIOAndPostgres(t *testing.T) { sweep(t, sharedLake(t), 3) }

// TestSweepOfOtherCommands moves a fault through all that commits without being a load. Whatever it
// breaks, the table has the rows from before or after, and the command can be run again.
func TestSweepOfOtherCommands(t *testing.T) {
	pair, full := lakeql.FullLoadAppend, lakeql.FullLoad
	for name, c := range map[string]struct {
		prepare       func(r *rig) (command func(r *rig) error)
		before, after string
	}{
		"stage and publish": {func(r *rig) func(*rig) error {
			r.append("id 1")
			return func(r *rig) error {
				if _, err := r.tryLoad(lakeql.Load{ID: "a", Stage: true}, "id 2"); err != nil {
					return err
				}
				_, err := r.tryPublish("a")
				return err
			}
		}, "id 1", "id 1 2"},
		"publish a pair": {func(r *rig) func(*rig) error {
			r.load(lakeql.Load{Strategy: pair}, "id 1")
			r.stage(lakeql.Load{Strategy: pair, ID: "a"}, "id 2")
			return func(r *rig) error { _, err := r.tryPublish("a"); return err }
		}, "id 1", "id 2"},
		"publish an upsert": {func(r *rig) func(*rig) error {
			r.append("id,v 1,a 2,a")
			r.stage(lakeql.Load{Strategy: lakeql.Upsert, Key: []string{"id"}, ID: "a"}, "id,v 2,b")
			return func(r *rig) error { _, err := r.tryPublish("a"); return err }
		}, "id,v 1,a 2,a", "id,v 1,a 2,b"},
		"roll back a pair": {func(r *rig) func(*rig) error {
			first := r.load(lakeql.Load{Strategy: pair}, "id 1")
			r.load(lakeql.Load{Strategy: pair}, "id 2")
			return func(r *rig) error { return r.tryRollback(first.Tables[0].Snapshot) }
		}, "id 2", "id 1"},
		"maintain": {func(r *rig) func(*rig) error {
			r.append("id 0")
			r.load(lakeql.Load{Strategy: full}, "id 1")
			r.append("id 2")
			return func(r *rig) error { _, err := r.lake.Maintain(r.Context(), r.table, keepNothing); return err }
		}, "id 1 2", "id 1 2"},
	} {
		t.Run(name, func(t *testing.T) {
			lake, points := newRig(t), 0
			try := func(injector *faults.Injector) {
				r := lake.of(fmt.Sprint("t", points))
				command := c.prepare(r)
				faulty := r.through(injector.Call)
				err := command(faulty)
				require.NoError(t, faulty.lake.Close())
				allowed := []string{c.before}
				if err == nil {
					allowed = []string{c.after}
				} else if errors.Is(err, lakeql.ErrOutcomeUnknown) {
					allowed = append(allowed, c.after)
				}
				when := fmt.Sprintf("%s in call %d of %q: %v", injector.Mode, injector.At, injector.Calls(), err)
				require.Contains(t, allowed, r.rows(), when)
				require.NoError(t, command(r), when)
				r.maintain(keepNothing)
				require.Equal(t, c.after, r.rows(), when)
				points++
			}
			counter := &faults.Injector{}
			try(counter)
			modes, calls := []faults.Mode{faults.Fail, faults.LoseReply, faults.Die}, counter.Calls()
			for at, kind := range calls {
				// The sample has the first call of each kind, and every commit.
				sampled := kind == "commit" || slices.Index(calls, kind) == at
				for i, mode := range modes {
					if testenv.Soak() || sampled && (at+i)%len(modes) == 0 {
						try(&faults.Injector{At: at + 1, Mode: mode})
					}
				}
			}
			t.Logf("%d fault points", points-1)
		})
	}
}

func TestALostReplyLoadsTheRowsOnce(t *testing.T) {
	r := newRig(t)
	deaf := r.through(func(op string, do func() error) error {
		if err := do(); op != "commit" {
			return err
		}
		return faults.ErrInjected
	})
	for _, text := range []string{"id 1", "id 2"} {
		require.Equal(t, lakeql.Committed, deaf.load(lakeql.Load{Strategy: lakeql.FullLoadAppend}, text).Status)
	}
	require.Equal(t, "id 1 2", r.of("t_all").rows())
	require.Equal(t, "id 2", r.of("t_latest").rows())
	r.requireNoOrphans()
}

func TestACommitThatArrivesLateFindsItsFiles(t *testing.T) {
	r := newRig(t)
	r.append("id 1")
	var late func() error
	slow := r.through(func(op string, do func() error) error {
		if op != "commit" {
			return do()
		}
		late = do
		return context.DeadlineExceeded
	})
	_, err := slow.tryLoad(lakeql.Load{ID: "x"}, "id 2")
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	require.NoError(t, late())
	require.Equal(t, "id 1 2", r.rows())
	require.Equal(t, lakeql.AlreadyLoaded, r.load(lakeql.Load{ID: "x"}, "id 2").Status)
}

func TestAFailedFirstLoadLeavesNothing(t *testing.T) {
	for _, op := range []string{"close", "put"} {
		r := newRig(t)
		_, err := r.through(func(name string, do func() error) error {
			if err := do(); name != op {
				return err
			}
			return faults.ErrInjected
		}).tryLoad(lakeql.Load{}, "id 1")
		require.ErrorIs(t, err, lakeql.ErrNetwork)
		require.Empty(t, r.stored(""), op)
	}
}
