package iceberg

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// Upkeep removes rows that are too old, compacts, expires snapshots, and removes what has been abandoned.
// Each step starts from the table as the one before has left it.
func (t *table) Upkeep(ctx context.Context, upkeep driver.Upkeep) iter.Seq2[driver.Update, error] {
	steps := []func(*table, context.Context, driver.Upkeep) (driver.Update, error){(*table).repair}
	if !upkeep.Cutoff.IsZero() {
		steps = append(steps, (*table).deleteOlder)
	}
	steps = append(steps, (*table).compact, (*table).expire)
	if t.collects() {
		steps = append(steps, (*table).emptyTrash, (*table).removeOrphans, (*table).abortUploads)
	}
	now, committed := t, false
	fresh := make([]driver.Step, len(steps))
	for i, step := range steps {
		fresh[i] = func(ctx context.Context, upkeep driver.Upkeep) (next driver.Update, err error) {
			if committed {
				now, err = t.refresh(ctx)
			}
			if err != nil {
				return nil, err
			}
			next, err = step(now, ctx, upkeep)
			_, committed = next.(*update)
			return next, err
		}
	}
	return driver.Steps(ctx, upkeep, fresh...)
}

// unlessIdle spares an update that has nothing to change in its table the requests of a commit. It is for
// one that is quick to propose.
func (u *update) unlessIdle(ctx context.Context) driver.Update {
	if e, err := u.propose(ctx, u.planned); e == nil && err == nil {
		return &driver.Action{}
	}
	return u
}

// repair refuses a table whose folder is not its own alone, or whose records of its loads are damaged.
// If asked to, it lets the table do without those records.
func (t *table) repair(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	if err := t.writable(); err != nil {
		return nil, err
	}
	if t.collects() {
		if _, err := t.survey(ctx); err != nil {
			return nil, err
		}
	}
	return t.newUpdate(func(ctx context.Context, base *table) (*edit, error) {
		damaged, err := base.journal.Damaged(ctx)
		if err != nil {
			return nil, err
		}
		e := &edit{forget: damaged}
		lost := slices.Clone(damaged)
		for key, value := range base.properties() {
			if !strings.HasPrefix(key, stagedPrefix) {
				continue
			}
			s, err := base.staged(ctx, key)
			if err == nil {
				_, _, err = s.locations(ctx, base.manifests)
			}
			if isNotFound(err) {
				e.unset, lost = append(e.unset, key), append(lost, "staged/"+strings.TrimPrefix(value, begunMark))
			} else if err != nil {
				return nil, err
			}
		}
		if len(lost) > 0 && !upkeep.ForgetDamaged {
			// A missing file makes the commit look again if another has replaced it meanwhile.
			return nil, base.named(journal.Damage(strings.Join(lost, ", _lakeql/"), fs.ErrNotExist))
		}
		if len(lost) == 0 {
			return nil, nil
		}
		for _, name := range lost {
			e.effect.Notices = append(e.effect.Notices, fmt.Sprintf("Table %s forgets what was in %s, which is missing or damaged.", t.name, journal.Shown(name)))
		}
		return e, nil
	}).unlessIdle(ctx), nil
}

// graceOf returns how long files outlast the snapshots that had them.
func graceOf(upkeep driver.Upkeep) time.Duration {
	if upkeep.KeepFor == nil {
		return readerGrace
	}
	return min(readerGrace, *upkeep.KeepFor)
}

func (t *table) expire(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	if !t.collects() {
		notice := fmt.Sprintf("No snapshot of %s was expired and no file removed, as its gc.enabled is false.", t.name)
		return &driver.Action{Effect: driver.Effect{Notices: []string{notice}}}, nil
	}
	retention := t.retention()
	if upkeep.KeepSnapshots > 0 || upkeep.KeepFor != nil {
		retention = Retention{KeepSnapshots: upkeep.KeepSnapshots, KeepFor: valueOf(upkeep.KeepFor), MaxSnapshots: noLimit}
	}
	u := t.newUpdate(func(_ context.Context, base *table) (*edit, error) {
		x := base.expiry(retention, 0, graceOf(upkeep))
		if x == nil {
			return nil, nil
		}
		return &edit{expiry: x, effect: driver.Effect{SnapshotsExpired: int64(len(x.snapshots))}}, nil
	})
	u.plan = func(ctx context.Context, base *table) (driver.Effect, error) {
		return base.expiry(retention, 0, graceOf(upkeep)).plan(ctx, base)
	}
	return u.unlessIdle(ctx), nil
}

// plan counts what an expiry, which may be nil, would remove.
func (x *expiry) plan(ctx context.Context, t *table) (effect driver.Effect, err error) {
	if x == nil {
		return effect, nil
	}
	expired := x.ids()
	kept := slices.DeleteFunc(t.meta.Snapshots(), func(s itable.Snapshot) bool { return slices.Contains(expired, s.SnapshotID) })
	var files []string
	if !x.recent(t, kept) {
		files, err = x.unused(ctx, t, kept)
	}
	return driver.Effect{SnapshotsExpired: int64(len(expired)), FilesRemoved: int64(len(files))}, err
}

func (t *table) emptyTrash(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	lists, files, err := t.trash(ctx, graceOf(upkeep), noLimit)
	return &driver.Action{Effect: driver.Effect{FilesRemoved: int64(len(files))}, Do: func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
		return t.deleteTrash(ctx, lists, files)
	}}, err
}

func (t *table) removeOrphans(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	orphans, notice, err := t.orphans(ctx, upkeep.Abandoned(), upkeep.StagedBy)
	action := &driver.Action{Effect: driver.Effect{FilesRemoved: int64(len(orphans))}}
	if notice != "" {
		action.Effect.Notices = []string{notice}
	}
	if len(orphans) > 0 {
		action.Do = func(ctx context.Context, _ driver.Entry, _ *driver.Effect) error {
			return t.lake.store.Delete(ctx, orphans...)
		}
	}
	return action, err
}

func (t *table) abortUploads(ctx context.Context, upkeep driver.Upkeep) (driver.Update, error) {
	return driver.AbortUploads(t.lake.store.Uploads(ctx, t.location()), t.marked, upkeep.Abandoned())
}
