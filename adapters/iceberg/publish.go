package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// publishTries is how often a publish starts again because the table's columns have changed.
const publishTries = 5

// Publish commits staged loads in one step, with their own strategy, and exactly once. Their files
// join the table as they are. They are written again only if they have keys to match, or no longer
// agree with the table's columns or partitioning.
func (l *Lake) Publish(ctx context.Context, table string, publish lakeql.Publish) (lakeql.Result, error) {
	if len(publish.IDs) == 0 {
		return lakeql.Result{}, errs.Config("publish needs the id of a staged load")
	}
	for try := 1; ; try++ {
		p := &publication{lake: l, options: publish}
		result, err := p.run(ctx, table)
		if try < publishTries && (p.stale || outlived(err)) {
			continue
		}
		if result.LoadIDs = slices.Clone(publish.IDs); len(publish.IDs) == 1 {
			result.LoadID = publish.IDs[0]
		}
		if errors.Is(err, lakeql.ErrOutcomeUnknown) {
			err = errs.Hint(err, "Publish the same ids again.")
		}
		return result, l.public(err)
	}
}

// publication is one attempt to publish.
type publication struct {
	lake    *Lake
	options lakeql.Publish
	// tables are those of the loads, in the order of their parts.
	tables []*table
	loads  []*stagedLoad
	// stale is set if the table changed in a way that a new attempt can follow.
	stale bool
}

func (p *publication) run(ctx context.Context, name string) (lakeql.Result, error) {
	result := lakeql.Result{Status: lakeql.AlreadyLoaded, WriteStrategy: lakeql.WriteStorage}
	var err error
	if p.tables, err = p.lake.lookup(ctx, name); err != nil {
		return lakeql.Result{}, err
	}
	if result.Strategy, err = p.gather(ctx); err != nil {
		return lakeql.Result{}, err
	}
	for _, t := range p.tables {
		result.Tables = append(result.Tables, lakeql.TableResult{Table: t.name.String(), Location: t.state.Location})
	}
	if len(p.loads) == 0 {
		return result, nil
	}
	plan, err := p.plan()
	if err != nil {
		return lakeql.Result{}, err
	}
	if p.options.DryRun {
		for _, s := range p.loads {
			result.RowsWritten += s.Receipt.Rows
		}
		step := fmt.Sprintf("Publish %d staged loads of %d rows in all, as one %s.", len(p.loads), result.RowsWritten, result.Strategy)
		result.Status, result.Plan = lakeql.Planned, &lakeql.Plan{Columns: plan.Changes[0].Schema, Partitioning: plan.Changes[0].Partitioning, Steps: []string{step}}
		return result, nil
	}
	return p.commit(ctx, plan)
}

// gather finds the loads that are still to be published, and returns their strategy.
func (p *publication) gather(ctx context.Context) (strategy lakeql.Strategy, err error) {
	host, published := p.tables[0], ""
	for i, id := range p.options.IDs {
		if slices.Contains(p.options.IDs[:i], id) {
			continue
		}
		s, err := host.staged(ctx, stagedKey(id))
		if err != nil {
			return "", err
		}
		if s != nil {
			p.loads = append(p.loads, s)
			continue
		}
		receipt, err := host.Find(ctx, id)
		if receipt == nil {
			return "", cmp.Or(err, host.notStaged(id))
		}
		strategy, published = receipt.Strategy, id
	}
	if len(p.loads) == 0 {
		return strategy, nil
	}
	first := p.loads[0]
	for _, s := range p.loads {
		if err := p.check(s, first); err != nil {
			return "", err
		}
	}
	if err := p.checkUnfinished(ctx); err != nil {
		return "", err
	}
	// What is left of a replacing load would remove the part that is there.
	if remove := first.Parts[len(first.Parts)-1].Remove; published != "" && (remove == load.RemoveAll || remove == load.RemovePartitions) {
		return "", errs.Hint(errs.New(lakeql.ErrConflict, "load %s is published already, but not %s", errs.Quote(published), errs.Quote(first.Receipt.ID)),
			"The parts of one %s are published together. Publish the others without it to replace its rows.", first.Receipt.Strategy)
	}
	return first.Receipt.Strategy, nil
}

func (p *publication) check(s, first *stagedLoad) error {
	id := errs.Quote(s.Receipt.ID)
	if s.Receipt.Strategy != first.Receipt.Strategy || !slices.Equal(s.Parts[0].Key, first.Parts[0].Key) || s.Parts[0].ResetSchema != first.Parts[0].ResetSchema {
		return errs.Hint(errs.Config("the staged loads %s and %s differ in their strategy, key or --reset-schema", errs.Quote(first.Receipt.ID), id), "Publish them one by one.")
	}
	if !slices.EqualFunc(s.Parts, p.tables, func(part stagedPart, t *table) bool { return part.Table == t.meta.TableUUID() }) {
		return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s was staged for other tables than %s", id, p.tables[0].name),
			"Publish it under the name that it was loaded with, or discard it.")
	}
	return nil
}

// checkUnfinished makes sure that where TABLE_all has a load and TABLE_latest does not yet, this
// publish gives it the very same rows.
func (p *publication) checkUnfinished(ctx context.Context) error {
	if len(p.tables) == 1 {
		return nil
	}
	all, latest := p.tables[0], p.tables[1]
	inAll, err := all.Find(ctx, p.loads[0].Receipt.ID)
	if inAll == nil || inAll.Sequence <= latest.state.Memory.Sequence {
		return err
	}
	staged, err := all.allStaged(ctx)
	if err != nil {
		return err
	}
	for _, s := range staged {
		receipt, err := all.Find(ctx, s.Receipt.ID)
		switch id := errs.Quote(s.Receipt.ID); {
		case err != nil:
			return err
		case receipt == nil || receipt.Sequence != inAll.Sequence:
		case !s.begun:
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s also ran without --stage, and is half done", id), "Run that load again to finish it.")
		case !slices.Contains(p.options.IDs, s.Receipt.ID):
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s is part of the same half-done publish", id), "Publish them all again.")
		}
	}
	return nil
}

func (p *publication) commit(ctx context.Context, plan load.Plan) (result lakeql.Result, err error) {
	w, release, err := p.write(ctx, plan)
	defer release()
	if err != nil {
		return result, err
	}
	var receipts []load.Receipt
	for _, s := range p.loads {
		written, err := icetype.Columns(s.Parts[0].Schema)
		if err != nil {
			return result, err
		}
		receipts = append(receipts, renaming{written, plan.Changes[0].Schema, s.Parts[0].oldIDs()}.receipt(s.Receipt))
	}
	w.parts[0].finish = p.claim
	if len(w.parts) > 1 {
		// Only a load that is marked as begun keeps its files once TABLE_latest has them.
		w.parts[1].finish = func(*table, *edit) error {
			if !w.parts[0].keep && slices.ContainsFunc(p.loads, func(s *stagedLoad) bool { return !s.begun }) {
				return load.ErrStale
			}
			return nil
		}
	}
	result, err = load.Publish(ctx, destination{p.lake}.Path(), w, plan.Changes, receipts)
	if p.stale = w.stale; err == nil {
		p.unstage(ctx, w)
	}
	return result, err
}

// claim makes the commit of the first table take the loads, unless one was discarded meanwhile.
func (p *publication) claim(base *table, e *edit) error {
	e.set = map[string]string{}
	for _, s := range p.loads {
		key := stagedKey(s.Receipt.ID)
		switch {
		case s.begun:
			return errs.Hint(errs.New(lakeql.ErrConflict, "the load %s was published in part and rolled back", errs.Quote(s.Receipt.ID)), "Discard it, and stage it again.")
		case base.properties()[key] != s.value:
			return load.ErrStale
		case len(p.tables) > 1:
			e.set[key] = begunMark + s.value
		default:
			e.unset = append(e.unset, key)
		}
	}
	return nil
}

// unstage removes what is left of the published loads. If it fails, they stay in the way of nothing.
func (p *publication) unstage(ctx context.Context, w *write) {
	var unused []string
	_, err := p.lake.commit(ctx, p.tables[0], func(ctx context.Context, base *table) (*edit, error) {
		e := &edit{}
		unused = nil
		for _, s := range p.loads {
			key := stagedKey(s.Receipt.ID)
			own, data, err := s.locations(ctx, base.manifests)
			if err != nil {
				return nil, err
			}
			// An id can also be taken by a load that was not staged. Then nothing ever had the files.
			value := base.properties()[key]
			untouched := value == s.value && !s.begun && base.lake.catalog.Exact()
			copied := len(w.outputs) > 0 && !slices.ContainsFunc(w.parts, func(p *part) bool { return !p.keep })
			if unused = append(unused, own...); untouched || copied || !s.Parts[0].Add && w.parts[0].keep {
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
	if err == nil {
		p.lake.tidy(ctx, unused)
	}
}
