package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/engine/merge"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// keepsVersions reports whether scd2 has made a table a history.
func keepsVersions(table driver.State) bool {
	return table.Checkpoint.MissingKeys != "" && table.Schema.Index(merge.ValidFrom) >= 0 && table.Schema.Index(merge.ValidTo) >= 0
}

func (r request) closesMissing() bool { return r.versions && r.replaces }

// settleMissingKeys decides whether the input of an scd2 load is the whole state.
func (l *loader) settleMissingKeys(ctx context.Context, table driver.Table) error {
	if !l.versions {
		return nil
	}
	state := table.State()
	var remembered lakeql.Policy
	if keepsVersions(state) {
		remembered = state.Checkpoint.MissingKeys
	}
	policy := cmp.Or(l.MissingKeys, remembered)
	l.replaces = policy == lakeql.Close
	switch {
	case policy == "":
		return errs.Hint(errs.Config("the first scd2 load of %s must say what becomes of a key that an input lacks", state.Name),
			"Use Load.MissingKeys keep if each input has only changes, or Load.MissingKeys close if it is the whole state.")
	case l.replaces && (l.NewFilesOnly || l.Writer != ""):
		return errs.Hint(errs.Config("this load reads only what is new, and scd2 would close every other key"), "Use Load.MissingKeys keep.")
	case remembered != "" && policy != remembered:
		l.notices.add(fmt.Sprintf("Load.MissingKeys %s holds for this load only; %s remembers %s", policy, state.Name, remembered))
	}
	if !state.Exists || state.Schema.Index(merge.ValidFrom) >= 0 {
		return nil
	}
	count, err := table.Rows(ctx)
	if count == 0 || err != nil {
		return err
	}
	return errs.Hint(errs.Config("%s has rows with no %s, so it cannot keep their versions", state.Name, merge.ValidFrom),
		"Start the history in a new table.")
}

// withVersions adds the columns of a history to a table's, unless it has them.
func withVersions(table driver.State, columns, input schema.Schema) (schema.Schema, error) {
	for _, name := range []string{merge.ValidFrom, merge.ValidTo} {
		i := columns.Index(name)
		switch {
		case input.Index(name) >= 0:
			return nil, errs.Hint(errs.Validation("the input has column %q, which scd2 fills", name), "Give it another name with Load.Renames, or use Load.Exclude.")
		case i < 0:
			// Being required keeps other strategies from adding rows that are no versions.
			columns = append(columns, schema.Field{Name: name, Type: schema.Type{Kind: schema.Timestamptz}, Required: name == merge.ValidFrom && !table.Exists})
		case !driver.IsInstant(columns[i].Type):
			return nil, errs.Config("column %q is a %s, and cannot hold the time of a load", name, columns[i].Type)
		}
	}
	return columns, nil
}

// checkVersionKey refuses a key by which a load would replace versions that it does not mean.
func (r request) checkVersionKey(table driver.State, key []string) error {
	has := func(name string) bool {
		return slices.ContainsFunc(key, func(part string) bool { return schema.SameName(part, name) })
	}
	old := table.Checkpoint.Key
	switch {
	case r.versions && (has(merge.ValidFrom) || has(merge.ValidTo)):
		return errs.Hint(errs.Config("%s and %s cannot be part of the key of scd2", merge.ValidFrom, merge.ValidTo), "Name its columns with Load.Key.")
	case !keepsVersions(table):
		return nil
	case r.Strategy == lakeql.Upsert && !has(merge.ValidFrom):
		return errs.Hint(errs.Config("%s is a history, and an upsert would replace every version of a key", table.Name),
			"Use Load.Strategy scd2. To correct single versions, add %s to Load.Key.", merge.ValidFrom)
	case r.versions && len(old) > 0 && keyHash(key) != keyHash(old):
		return errs.Hint(errs.Config("the history %s has the key %s, which cannot change", table.Name, strings.Join(old, ", ")),
			"Leave Load.Key out, or start a history with the other key in a new table.")
	}
	return nil
}

// checkOrder refuses a load into a history that has a later one. That may have changed no row, and so
// have left no boundary for the merge to find.
func (l *loader) checkOrder(ctx context.Context, table driver.Table, at time.Time) error {
	if !l.versions || !table.State().Checkpoint.LoadedAt.After(at) {
		return nil
	}
	ids, err := table.Last(ctx)
	if len(ids) == 0 || err != nil {
		return err
	}
	last, err := table.Find(ctx, ids[0])
	if last == nil || last.Strategy != lakeql.SCD2 || !last.LoadedAt.After(at) {
		return err
	}
	return merge.OutOfOrder(table.State().Name.String(), last.LoadedAt, at)
}

// checkClosed holds the current versions of a history to Load.MaxShrinkPercent.
func (l *loader) checkClosed(table driver.State, counts merge.Counts) error {
	if !l.closesMissing() || l.MaxShrinkPercent == nil {
		return nil
	}
	return checkLoss("the current versions of "+table.Name.String(), *l.MaxShrinkPercent, counts.Current, counts.Closed-counts.Begun)
}
