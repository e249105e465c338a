package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// key returns the key as columns spells it.
func (r request) key(table driver.State, columns schema.Schema, notice func(string)) ([]string, error) {
	key := slices.Clone(r.Key)
	switch {
	case r.keyed() && len(key) == 0:
		key = slices.Clone(table.Checkpoint.Key)
		if len(key) == 0 {
			key = slices.Clone(r.inputKey)
		}
		if len(key) == 0 {
			return nil, errs.Hint(errs.Config("%s needs a key, and %s remembers none", r.Strategy, table.Name), "Name its columns with Load.Key.")
		}
	case !r.keyed() && len(key) > 0:
		notice(string(r.Strategy) + " does not use a key, and only an upsert sets the table's")
	}
	for n, name := range key {
		path, ok := keys.Locate(columns, name)
		switch {
		case !ok:
			return nil, errs.Hint(errs.Config("the key has column %q, which is not there", name), "There are %s.", errs.Columns(columns.Names()))
		case path.Field.Type.Nested():
			return nil, errs.Config("column %q is a %s, and cannot be part of a key", name, path.Field.Type.Kind)
		case slices.Contains(key[:n], path.String()):
			return nil, errs.Config("the key has column %q twice", name)
		case path.Nested() && r.Stage:
			return nil, errs.Hint(errs.Unsupported("a load with the nested key %q cannot be staged", name), "Leave Load.Stage out.")
		}
		key[n] = path.String()
	}
	if err := r.checkVersionKey(table, key); err != nil {
		return nil, err
	}
	if old := table.Checkpoint.Key; r.setsKey(table) && len(old) > 0 && !slices.EqualFunc(key, old, schema.SameName) {
		notice("the key changes from " + strings.Join(old, ", ") + " to " + strings.Join(key, ", "))
	}
	return key, nil
}

// setsKey reports whether the table is to remember the load's key. A history keeps its own.
func (r request) setsKey(table driver.State) bool {
	return r.versions || r.Strategy == lakeql.Upsert && !keepsVersions(table)
}

// newestBy returns Load.NewestBy as columns spells it.
func (r request) newestBy(columns schema.Schema) (string, error) {
	if r.NewestBy == "" {
		return "", nil
	}
	path, ok := keys.Locate(columns, r.NewestBy)
	if !ok {
		return "", errs.Hint(errs.Config("Load.NewestBy names column %q, which the table does not have", r.NewestBy),
			"It must be loaded, so that later rows can be compared with it. There are %s.", errs.Columns(columns.Names()))
	}
	if path.Field.Type.Nested() {
		return "", errs.Config("column %q is a %s, which has no order for Load.NewestBy", r.NewestBy, path.Field.Type.Kind)
	}
	return path.String(), nil
}

// checkRememberedKey keeps an upsert from matching by a key that an earlier version took from a delete
// or an append, since rows need not be unique in it.
func (l *loader) checkRememberedKey(ctx context.Context, table driver.Table) error {
	checkpoint := table.State().Checkpoint
	if !l.keyed() || !l.adds() || len(l.Key) > 0 || len(checkpoint.Key) == 0 || checkpoint.UniqueKey {
		return nil
	}
	setter, err := table.KeySetter(ctx)
	if setter == nil || setter.Strategy == lakeql.Upsert {
		return err
	}
	return errs.Hint(errs.Config("upsert needs a key, and the one that %s remembers (%s) comes from a load with Load.Strategy %s",
		table.State().Name, strings.Join(checkpoint.Key, ", "), setter.Strategy), "Name the columns that tell its rows apart with Load.Key.")
}

// borrowKey gives a load that has no key the one that an upsert by another path has set, since auto
// moves between the paths.
func (l *loader) borrowKey(ctx context.Context, table driver.State) error {
	if !l.keyed() || len(l.Key)+len(table.Checkpoint.Key) > 0 || len(l.routes.Paths) == 1 {
		return nil
	}
	other, err := l.driver.Open(ctx, table.Name)
	if err != nil || len(other.State().Checkpoint.Key) == 0 {
		return err
	}
	setter, err := other.KeySetter(ctx)
	if setter != nil && setter.Strategy == lakeql.Upsert {
		l.Key = other.State().Checkpoint.Key
	}
	return err
}
