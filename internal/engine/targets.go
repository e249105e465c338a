package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// openTables returns the tables that the load changes, and settles its strategy's changes.
func (l *loader) openTables(ctx context.Context) (tables []driver.Table, err error) {
	l.strategy = strategies[l.Strategy]
	for _, role := range rolesOf(l.changes) {
		table, err := l.toChange()(ctx, role.of(l.name))
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	switch {
	case tables[0].State().Exists:
	case tables[len(tables)-1].State().Exists:
		err = checkLatest(ctx, tables[1])
	case l.adds():
		err = l.checkNamesake(ctx)
	default:
		tables, err = l.openPairToDelete(ctx, tables[0].State())
	}
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		tableResult(&l.result, table.State())
		switch name := table.State().Name; {
		case table.State().Exists:
		case l.routes.NoCreate:
			return nil, errs.Hint(errs.New(lakeql.ErrNotFound, "no table %s, and this source is set not to create tables", name),
				"Create the table on the server, or let the source create tables.")
		case l.Stage:
			return nil, errs.Hint(errs.Unsupported("Load.Stage needs an existing table, and there is no %s", name),
				"Create it with a first load. A header line alone will do, with Load.Strategy full_load Load.AllowEmpty, and its types in Load.Types or Load.Columns.")
		}
	}
	if len(l.TableProperties) > 0 && tables[0].State().Exists {
		l.notices.add("Load.TableProperties is only for a new table; `lakeql alter` changes the properties of " + tables[0].State().Name.String())
	}
	return tables, cmp.Or(l.checkRememberedKey(ctx, tables[0]), l.borrowKey(ctx, tables[0].State()), l.settleMissingKeys(ctx, tables[0]))
}

// toLookAt returns the opener of tables that the load does not change, and toChange that of the others.
func (l *loader) toLookAt() opener {
	return through(l.path, driver.Hints{Columns: l.declared(), Folders: l.Folders})
}

func (l *loader) toChange() opener {
	if l.DryRun {
		return l.toLookAt()
	}
	return recovering(l.toLookAt(), l.owns)
}

// existing returns those of the tables with these roles that exist.
func (l *loader) existing(ctx context.Context, open opener, roles ...role) (tables []driver.Table, err error) {
	for _, role := range roles {
		name, err := l.driver.Resolve(ctx, role.of(l.name))
		if err != nil { // no table has a name that is refused
			continue
		}
		table, err := open(ctx, name)
		if errors.Is(err, lakeql.ErrUnsupported) { // no load of this path made it
			continue
		}
		if err != nil {
			return nil, err
		}
		if table.State().Exists {
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// pair returns what there is of the pair with the load's name. One table alone, such as sales_all, is
// half a pair only if a full_load_append wrote it.
func (l *loader) pair(ctx context.Context, open opener) ([]driver.Table, error) {
	tables, err := l.existing(ctx, open, all, latest)
	if len(tables) == 1 && tables[0].State().Checkpoint.Sequence == 0 {
		return nil, nil
	}
	return tables, err
}

// checkNamesake refuses a new table beside a pair of its name, or the reverse. That is what a
// forgotten Load.Strategy gives, and other commands would then pass over the pair.
func (l *loader) checkNamesake(ctx context.Context) error {
	if l.paired() {
		tables, err := l.existing(ctx, l.toLookAt(), single)
		if len(tables) == 0 {
			return err
		}
		return errs.Hint(errs.Config("%s is a table, and full_load_append would create a pair of the same name beside it", l.name),
			"Use another Load.Strategy for this table, or another name for the pair.")
	}
	tables, err := l.pair(ctx, l.toLookAt())
	if len(tables) == 0 {
		return err
	}
	return errs.Hint(errs.Config("%s is the pair of a full_load_append, and %s would create a table of the same name beside it", l.name, l.Strategy),
		"Use Load.Strategy full_load_append, or name one of its tables: %s or %s.", all.of(l.name).Table, latest.of(l.name).Table)
}

// checkLatest refuses to replace the rows of a table that only happens to have the name of a new pair's T_latest.
func checkLatest(ctx context.Context, table driver.Table) error {
	if table.State().Checkpoint.Sequence > 0 {
		return nil
	}
	count, err := table.Rows(ctx)
	if count == 0 || err != nil {
		return err
	}
	return errs.Hint(errs.Config("%s is a table of its own, and full_load_append would replace its rows", table.State().Name), "Give the pair another name.")
}

// openPairToDelete follows a delete whose name is no table's.
func (l *loader) openPairToDelete(ctx context.Context, missing driver.State) ([]driver.Table, error) {
	tables, err := l.pair(ctx, l.toChange())
	switch {
	case err != nil:
		return nil, err
	case len(tables) == 0:
		return nil, errs.NoTable(missing.Name, missing.Location)
	case len(tables) == 1:
		return tables, nil
	case l.NewestBy != "":
		return nil, errs.Hint(errs.Unsupported("a delete from the pair %s cannot go by Load.NewestBy", l.name), "Name each of its tables.")
	case l.Stage:
		return nil, errs.Hint(errs.Unsupported("a delete from the pair %s cannot be staged", l.name), "Leave Load.Stage out, or name each of its tables.")
	}
	l.strategy = pairDelete
	return tables, nil
}

// errPairBehind holds a delete back until T_latest has all that T_all has. The delete's higher number
// would otherwise keep that load out of T_latest for good.
var errPairBehind = errors.New("the pair's last load has not reached both tables")

// pairPatience is how long a delete waits for that before each new attempt.
const pairPatience = 200 * time.Millisecond

func (l *loader) pairBehind() error {
	return errs.Hint(errs.New(lakeql.ErrConflict, "%s has a load that %s does not have yet", all.of(l.name), latest.of(l.name)),
		"Run that load again with its id, which `lakeql history` shows, and then this one. Or delete from each table by its own name.")
}
