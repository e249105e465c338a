package engine

import (
	"context"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
)

// role is a table's part in what a name stands for. It is also the end of the table's name.
type role string

const (
	single role = ""
	all    role = "_all"
	latest role = "_latest"
)

// of returns the name of the table that has this role in the pair called name.
func (r role) of(name driver.Name) driver.Name {
	name.Table += string(r)
	return name
}

// PairOf returns the names of the tables of the pair called name.
func PairOf(name driver.Name) (history, current driver.Name) { return all.of(name), latest.of(name) }

// twinOf returns the T_all of a table that is named like a T_latest.
func twinOf(name driver.Name) (twin driver.Name, ok bool) {
	name.Table, ok = strings.CutSuffix(name.Table, string(latest))
	return all.of(name), ok
}

// target is what a command's TABLE argument stands for.
type target struct {
	name driver.Name
	// tables is the table of that name, or else T_all and T_latest, as far as they exist.
	tables []driver.Table
}

// history is the table that has every load, and current the one that has the present rows.
func (t target) history() driver.Table { return t.tables[0] }
func (t target) current() driver.Table { return t.tables[len(t.tables)-1] }
func (t target) paired() bool          { return len(t.tables) == 2 }

func (t target) names() []string {
	names := []string{}
	for _, table := range t.tables {
		names = append(names, table.State().Name.String())
	}
	return names
}

// opener opens a table.
type opener func(context.Context, driver.Name) (driver.Table, error)

func (e Engine) resolve(ctx context.Context, table string) (driver.Name, error) {
	name, err := driver.ParseName(table)
	if err != nil {
		return name, err
	}
	return e.Driver.Resolve(ctx, name)
}

// lookup opens what a TABLE argument stands for. With no such table it returns lakeql.ErrNotFound.
func (e Engine) lookup(ctx context.Context, table string, open opener) (target, error) {
	name, err := e.resolve(ctx, table)
	if err != nil {
		return target{}, err
	}
	return find(ctx, name, open)
}

func find(ctx context.Context, name driver.Name, open opener) (target, error) {
	found := target{name: name}
	own, err := open(ctx, name)
	if err != nil {
		return found, err
	}
	if own.State().Exists {
		found.tables = []driver.Table{own}
		return found, nil
	}
	for _, role := range []role{all, latest} {
		t, err := open(ctx, role.of(name))
		if err != nil {
			return found, err
		}
		if t.State().Exists {
			found.tables = append(found.tables, t)
		}
	}
	if len(found.tables) == 0 {
		return found, errs.NoTable(name, own.State().Location)
	}
	return found, nil
}

// toChange returns the opener of a command that changes tables, or in a dry run would.
func (e Engine) toChange(dryRun bool) opener {
	if dryRun {
		return e.Driver.Open
	}
	return recovering(e.Driver.Open, func(context.Context, driver.Table, driver.CommitRecord) bool { return false })
}

// recovering returns an opener that first ends what an earlier writer left unfinished. If own says
// that it is an earlier run of this very load, it does not wait for that to end by itself.
func recovering(open opener, own func(context.Context, driver.Table, driver.CommitRecord) bool) opener {
	return func(ctx context.Context, name driver.Name) (driver.Table, error) {
		t, err := open(ctx, name)
		recoverer, ok := t.(driver.Recoverer)
		if err != nil || !ok || recoverer.Unfinished() == nil {
			return t, err
		}
		if err := recoverer.Recover(ctx, own(ctx, t, *recoverer.Unfinished())); err != nil {
			return nil, err
		}
		return open(ctx, name)
	}
}

// through returns the opener of a path.
func through(path driver.Path, hints driver.Hints) opener {
	return func(ctx context.Context, name driver.Name) (driver.Table, error) { return path.Open(ctx, name, hints) }
}
