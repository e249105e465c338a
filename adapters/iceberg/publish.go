package iceberg

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// publication is the driver.Publication of some staged loads. Their files join the tables as they are.
// They are written again only if they have keys to match, or no longer agree with a table's columns or
// partitioning.
type publication struct {
	lake   *warehouse
	memory int64
	// tables are those of the loads, in the order of their parts.
	tables []*table
	loads  []*stagedLoad
	plan   driver.Plan
	// write is set by Prepare, and spool with it if there are keys.
	write *write
	spool *keys.Spool
}

func (t *table) Publish(ctx context.Context, ids []string, tables []driver.Table, memory int64) (driver.Publication, error) {
	p := &publication{lake: t.lake, memory: memory}
	for _, other := range tables {
		p.tables = append(p.tables, other.(*table))
	}
	for _, id := range ids {
		s, err := t.staged(ctx, stagedKey(id))
		if s == nil {
			return nil, cmp.Or(err, driver.ErrStale)
		}
		if !slices.EqualFunc(s.Parts, p.tables, func(part stagedPart, t *table) bool { return part.Table == t.meta.TableUUID() }) {
			return nil, errs.Hint(errs.New(lakeql.ErrConflict, "the load %s was staged for other tables than %s", errs.Quote(id), t.name),
				"Publish it under the name that it was loaded with, or discard it.")
		}
		p.loads = append(p.loads, s)
	}
	p.plan = p.newPlan()
	return p, nil
}

func (p *publication) Changes() []driver.Change              { return p.plan.Changes }
func (p *publication) Committer(change int) driver.Committer { return p.write.Committer(change) }

func (p *publication) Prepare(ctx context.Context) (records []driver.CommitRecord, err error) {
	if change := p.plan.Changes[0]; change.Remove == driver.RemoveKeys {
		p.spool = keys.NewSpool(p.plan.Columns, change.Key, p.plan.Memory)
		p.plan.Keys = p.spool.Keys()
	}
	p.write, err = p.lake.newWrite(p.plan)
	if err != nil {
		return nil, err
	}
	if err := p.fill(ctx, p.write, p.spool); err != nil {
		return nil, err
	}
	for _, s := range p.loads {
		records = append(records, renaming{s.Parts[0].columns, p.plan.Changes[0].Schema, s.Parts[0].oldIDs()}.commitRecord(s.CommitRecord))
	}
	for _, part := range p.write.parts {
		part.finish = p.follow
	}
	p.write.parts[0].finish = p.claim
	return records, nil
}

func (p *publication) Close(ctx context.Context) (err error) {
	if p.write != nil {
		err = p.write.Close(ctx)
	}
	if p.spool != nil {
		err = errors.Join(err, p.spool.Close())
	}
	return err
}

// claim makes the commit of the first table take the loads, unless one was discarded meanwhile.
func (p *publication) claim(base *table, e *edit) error {
	e.set = map[string]string{}
	for _, s := range p.loads {
		key := stagedKey(s.CommitRecord.ID)
		switch {
		case s.begun:
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s was published in part and rolled back", errs.Quote(s.CommitRecord.ID)), "Discard it, and stage it again.")
		case base.properties()[key] != s.value:
			return driver.ErrStale
		case len(p.tables) > 1:
			e.set[key] = begunMark + s.value
		default:
			e.unset = append(e.unset, key)
		}
	}
	return nil
}

// follow guards the commits after the first. Only a load that is marked as begun keeps its files once
// a later table has them.
func (p *publication) follow(*table, *edit) error {
	if !p.write.keeps(p.write.parts[0]) && slices.ContainsFunc(p.loads, func(s *stagedLoad) bool { return !s.begun }) {
		return driver.ErrStale
	}
	return nil
}

func (p *publication) Unstage() driver.Update {
	var unused []string
	w := p.write
	u := p.tables[0].newUpdate(func(ctx context.Context, base *table) (*edit, error) {
		e := &edit{}
		unused = nil
		for _, s := range p.loads {
			key := stagedKey(s.CommitRecord.ID)
			own, data, err := s.locations(ctx, base.manifests)
			if err != nil {
				return nil, err
			}
			// An id can also be taken by a load that was not staged. Then nothing ever had the files.
			value := base.properties()[key]
			untouched := value == s.value && !s.begun && base.lake.catalog.Exact()
			copied := len(w.outputs) > 0 && !slices.ContainsFunc(w.parts, func(p *part) bool { return !w.keeps(p) })
			if unused = append(unused, own...); untouched || copied || !s.Parts[0].Add && w.keeps(w.parts[0]) {
				unused = append(unused, data...)
			}
			if strings.TrimPrefix(value, begunMark) == strings.TrimPrefix(s.value, begunMark) {
				e.unset = append(e.unset, key)
			}
		}
		if e.unset == nil {
			return nil, nil
		}
		return e, nil
	})
	u.unused = func() []string { return unused }
	return u
}
