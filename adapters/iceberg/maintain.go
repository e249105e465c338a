package iceberg

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	itable "github.com/apache/iceberg-go/table"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/journal"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// Maintain keeps a table healthy, and is safe beside running loads. In this order it removes rows
// that are too old, compacts, expires snapshots, and removes what has been abandoned.
func (l *Lake) Maintain(ctx context.Context, table string, maintain lakeql.Maintain) (lakeql.MaintainResult, error) {
	if err := load.NoEngine(maintain.Engine); err != nil {
		return lakeql.MaintainResult{}, err
	}
	result, err := load.Maintain(maintain, func(result *lakeql.MaintainResult) error {
		given, err := load.Resolve(destination{l}, table)
		if err != nil {
			return err
		}
		tables, err := l.lookup(ctx, table)
		if err != nil {
			return err
		}
		for _, t := range tables {
			options := maintain
			if !load.Ages(given, t.name) {
				options.DeleteOlderThan = 0
			}
			result.Tables = append(result.Tables, t.name.String())
			if err := l.maintain(ctx, t, options, result); err != nil {
				return err
			}
		}
		return nil
	})
	return result, l.public(err)
}

func (l *Lake) maintain(ctx context.Context, t *table, options lakeql.Maintain, result *lakeql.MaintainResult) error {
	if err := t.writable(); err != nil {
		return err
	}
	if t.collects() {
		if _, err := t.survey(ctx); err != nil {
			return err
		}
	}
	steps := []func(context.Context, *table, lakeql.Maintain, *lakeql.MaintainResult) error{l.mend}
	if options.DeleteOlderThan > 0 {
		steps = append(steps, l.deleteOlder)
	}
	if steps = append(steps, l.compact); t.collects() {
		steps = append(steps, l.expire, l.removeAbandoned)
	} else {
		result.Notices = append(result.Notices, fmt.Sprintf("No snapshot of %s was expired and no file removed, as its gc.enabled is false.", t.name))
	}
	for _, step := range steps {
		now, err := t.reload(ctx)
		if err != nil {
			return err
		}
		if !now.is(t) {
			return errs.NoTable(t.name, t.state.Location)
		}
		if err := step(ctx, now, options, result); err != nil {
			return err
		}
	}
	return nil
}

// mend refuses a table whose records of its loads are damaged, or if asked to, lets it do without them.
func (l *Lake) mend(ctx context.Context, t *table, options lakeql.Maintain, result *lakeql.MaintainResult) error {
	var lost []string
	_, err := l.commit(ctx, t, func(ctx context.Context, base *table) (*edit, error) {
		damaged, err := base.journal.Damaged(ctx)
		if err != nil {
			return nil, err
		}
		e := &edit{forget: damaged}
		lost = slices.Clone(damaged)
		for key, value := range base.properties() {
			if !strings.HasPrefix(key, stagedPrefix) {
				continue
			}
			s, err := base.staged(ctx, key)
			if err == nil {
				_, _, err = s.locations(ctx, base.manifests)
			}
			if outlived(err) {
				e.unset, lost = append(e.unset, key), append(lost, "staged/"+strings.TrimPrefix(value, begunMark))
			} else if err != nil {
				return nil, err
			}
		}
		if len(lost) > 0 && !options.ForgetDamaged {
			// A missing file makes the commit look again if another has replaced it meanwhile.
			return nil, base.named(journal.Damage(strings.Join(lost, ", _lakeql/"), fs.ErrNotExist))
		}
		if len(lost) == 0 || options.DryRun {
			return nil, nil
		}
		return e, nil
	})
	if err != nil {
		return err
	}
	for _, name := range lost {
		result.Notices = append(result.Notices, fmt.Sprintf("Table %s forgets what was in _lakeql/%s, which is missing or damaged.", t.name, name))
	}
	return nil
}

func (l *Lake) expire(ctx context.Context, t *table, options lakeql.Maintain, result *lakeql.MaintainResult) error {
	retention, grace := t.retention(), readerGrace
	if options.KeepSnapshots > 0 || options.KeepFor != nil {
		retention = Retention{KeepSnapshots: options.KeepSnapshots, KeepFor: valueOf(options.KeepFor), MaxSnapshots: noLimit}
	}
	if options.KeepFor != nil {
		grace = min(grace, *options.KeepFor)
	}
	var x *expiry
	base, err := l.commit(ctx, t, func(_ context.Context, base *table) (*edit, error) {
		if x = base.expiry(retention, 0, grace); x == nil || options.DryRun {
			return nil, nil
		}
		return &edit{expiry: x}, nil
	})
	if err != nil {
		return err
	}
	if x != nil {
		if options.DryRun {
			x.rehearse(ctx, base)
		}
		result.SnapshotsExpired += int64(len(x.snapshots))
		if result.FilesRemoved += int64(x.removed); x.err != nil {
			return x.err
		}
	}
	due, err := base.emptyTrash(ctx, grace, noLimit, options.DryRun)
	result.FilesRemoved += int64(due)
	return err
}

// rehearse counts what release would remove.
func (x *expiry) rehearse(ctx context.Context, t *table) {
	expired := x.ids()
	kept := slices.DeleteFunc(t.meta.Snapshots(), func(s itable.Snapshot) bool { return slices.Contains(expired, s.SnapshotID) })
	if x.recent(t, kept) {
		return
	}
	files, err := x.unused(ctx, t, kept)
	x.removed, x.err = len(files), err
}

func (l *Lake) removeAbandoned(ctx context.Context, t *table, options lakeql.Maintain, result *lakeql.MaintainResult) error {
	minAge := load.MinAge(options)
	orphans, notice, err := t.orphans(ctx, minAge)
	if err != nil {
		return err
	}
	if notice != "" {
		result.Notices = append(result.Notices, notice)
	}
	if len(orphans) > 0 && !options.DryRun {
		if err := l.store.Delete(ctx, orphans...); err != nil {
			return err
		}
	}
	result.FilesRemoved += int64(len(orphans))
	aborted, err := t.abortUploads(ctx, minAge, options.DryRun)
	result.UploadsAborted += aborted
	return err
}
