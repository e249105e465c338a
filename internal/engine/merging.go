package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/condition"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// conditionColumns returns the columns that Load.DeletedWhen names.
func (r request) conditionColumns() []string {
	if r.deletedWhen == nil {
		return nil
	}
	return r.deletedWhen.Columns()
}

// mergeIdentity spells, for a load's variant, the options that decide what its records do to the table.
func (r request) mergeIdentity() (parts []string) {
	if r.deletedWhen != nil {
		parts = append(parts, fmt.Sprintf("deleted-when %q", r.deletedWhen.String()))
	}
	if r.NewestBy != "" {
		parts = append(parts, fmt.Sprintf("newest-by %q", fold.Name(r.NewestBy)))
	}
	if r.Partial {
		parts = append(parts, "partial")
	}
	if r.closesMissing() {
		parts = append(parts, "missing-keys close")
	}
	if r.backfills() {
		parts = append(parts, "loaded-at-time "+r.LoadedAtTime.Format(time.RFC3339Nano))
	}
	return parts
}

// merges reports whether the options make more of a keyed load than that the last row of a key wins.
func (r request) merges() bool {
	return r.DeletedWhen != "" || r.NewestBy != "" || r.Partial || r.versions
}

// newMerge returns the rules of a load that merges, or nil.
func (l *loader) newMerge(reader rows.Reader, layout layout) (*merge.Merge, error) {
	if table, ok := layout.changes[0].Table.(driver.Unorderer); ok && layout.newestBy != "" {
		if err := table.CheckOrder(layout.newestBy); err != nil {
			return nil, err
		}
	}
	config := merge.Config{
		Columns: layout.batch, Key: layout.key, NewestBy: layout.newestBy, Partial: l.Partial,
		Workers: l.workers, Memory: l.Memory / inputShare, ReadMemory: l.Memory/inputShare + l.Memory/driverShare,
	}
	if changes, ok := reader.(rows.ChangeReader); ok && l.keyed() && l.adds() {
		config.Changes, config.Partial = changes.HasDeletes(), l.Partial || changes.HasDeletes()
	}
	if !l.merges() && !config.Changes {
		return nil, nil
	}
	if config.Changes && l.Stage {
		return nil, errs.Config("Load.Stage cannot take an input whose rows may be deletes")
	}
	// A column that is read only for Load.Where arrives as null, with no mark.
	omissions := mapping.New(mapping.Rules{Select: l.Select, Exclude: l.Exclude})
	for _, f := range layout.batch {
		if l.Where != "" && !omissions.Loads(f.Name) {
			config.Omitted = append(config.Omitted, rows.Lack{Path: []string{f.Name}})
		}
	}
	if defaulter, ok := layout.changes[0].Table.(driver.Defaulter); ok {
		config.Defaults = defaulter.Defaults()
	}
	if l.versions {
		config.History = &merge.History{CloseMissing: l.closesMissing(), Stamped: slices.Sorted(maps.Keys(layout.generated))}
	}
	var err error
	config.DeletedWhen, err = l.bindDeletedWhen(reader, layout)
	return merge.New(config), err
}

// bindDeletedWhen binds the condition to the columns that are read from the input, loaded or not.
func (l *loader) bindDeletedWhen(reader rows.Reader, layout layout) (*condition.Bound, error) {
	if l.deletedWhen == nil || len(reader.Columns()) == 0 {
		return nil, nil
	}
	var columns schema.Schema
	for i, f := range layout.batch {
		if _, generated := layout.generated[i]; !generated {
			columns = append(columns, f)
		}
	}
	others := reader.Columns()
	if shaped, ok := reader.(interface{ Hidden() schema.Schema }); ok {
		others = slices.Concat(others, shaped.Hidden())
	}
	loaded := len(columns)
	for _, f := range others {
		if layout.batch.Index(f.Name) < 0 {
			columns = append(columns, f)
		}
	}
	// A feed may name its marker only in the records that delete, and today have none.
	for _, name := range l.Exclude {
		if columns.Index(name) < 0 {
			columns = append(columns, schema.Field{Name: name, Type: schema.Type{Kind: schema.String}})
		}
	}
	bound, err := l.deletedWhen.Bind(columns)
	if err == nil {
		return bound, nil
	}
	// A column with no value is taken for text. If it has values after all, they must fit.
	for _, kind := range []schema.Kind{schema.Boolean, schema.Long} {
		retyped := slices.Clone(columns)
		for i, f := range columns[loaded:] {
			if f.Type.Kind == schema.String && l.declared().Index(f.Name) < 0 {
				retyped[loaded+i].Type = schema.Type{Kind: kind}
			}
		}
		if bound, err := l.deletedWhen.Bind(retyped); err == nil {
			return bound, nil
		}
	}
	return nil, fmt.Errorf("in Load.DeletedWhen: %w", err)
}

// errOldRows means that another writer has changed the rows that a merge has read.
var errOldRows = errors.New("the old rows changed")

// landMerged works a merge out and commits it, and does so again from the spool for as long as other
// writers change the rows that it builds on.
func (l *loader) landMerged(ctx context.Context, a *attempt, s *writeStage, commitRecord driver.CommitRecord) error {
	for race := newRace(); ; {
		commitRecord.LoadedAt = s.plan.LoadedAt
		failure := l.landRound(ctx, a, s, commitRecord)
		// A later commit may have removed the files of the snapshot that was being read.
		vanished := errors.Is(failure, fs.ErrNotExist) && !errors.Is(failure, lakeql.ErrOutcomeUnknown)
		if !errors.Is(failure, errOldRows) && !vanished {
			return failure
		}
		l.Logger.Debug("the table's rows changed; merging again", "table", l.name.String())
		l.closeWrite(ctx, s)
		if err := race.wait(ctx); err != nil {
			return err
		}
		before := s.plan.Changes[0].Table.State().Snapshot
		if err := l.replan(ctx, a, s); err != nil {
			return err
		}
		if vanished && s.plan.Changes[0].Table.State().Snapshot == before {
			return failure
		}
	}
}

func (l *loader) landRound(ctx context.Context, a *attempt, s *writeStage, commitRecord driver.CommitRecord) error {
	table := s.plan.Changes[0].Table
	if err := l.checkOrder(ctx, table, s.plan.LoadedAt); err != nil {
		return err
	}
	round, err := s.merge.Start(ctx, s.spool, table, s.plan.LoadedAt)
	if err != nil {
		return err
	}
	defer round.Close() //nolint:errcheck // its files are only scratch
	s.round, s.plan.Mixed, s.plan.Keys = round, round.Mixed, round.Keys
	sink, err := l.sink(ctx, s)
	if err != nil {
		return err
	}
	s.merged, err = round.Send(ctx, sink)
	if err != nil {
		return err
	}
	if err := l.checkClosed(table.State(), s.merged); err != nil {
		return err
	}
	s.count, s.deletes = s.merged.Sent, s.merged.Deletes
	if err := l.land(ctx, a, s, commitRecord); err != nil {
		return err
	}
	l.tellMerged(s.merged)
	return nil
}

// tellMerged puts what a merge did into the result.
func (l *loader) tellMerged(counts merge.Counts) {
	if l.result.Status == lakeql.AlreadyLoaded {
		return
	}
	if l.versions {
		l.result.RowsWritten, l.result.RowsDeleted = counts.Begun, counts.Closed
	}
	if !l.Partial && l.DeletedWhen == "" && l.Writer == "" {
		l.tellRepeats(counts.Repeats)
	}
	if counts.Late > 0 {
		l.notices.add(fmt.Sprintf("left out %s, as the table has a newer %s for the key", errs.Rows(counts.Late), l.NewestBy))
	}
}

// replan turns a write stage to the table as it is now. The rows in its spool must still fit that.
func (l *loader) replan(ctx context.Context, a *attempt, s *writeStage) error {
	closes := l.closesMissing()
	tables, err := l.openTables(ctx)
	if err != nil {
		return err
	}
	layout, err := l.layout(tables, a.reader.Columns(), l.notices.add)
	if err != nil {
		return err
	}
	if !sameColumns(layout.batch, s.layout.batch) || !slices.Equal(layout.key, s.layout.key) ||
		!maps.Equal(layout.generated, s.layout.generated) || closes != l.closesMissing() {
		return driver.ErrStale
	}
	s.layout, s.plan.Changes, s.plan.Columns = layout, layout.changes, layout.batch
	if l.versions && !l.backfills() {
		s.plan.LoadedAt = now(tables)
	}
	return nil
}
