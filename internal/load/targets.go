package load

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

// open returns the tables that the load changes, and settles its strategy's changes.
func (r *run) open(ctx context.Context) ([]Table, error) {
	r.strategy = strategies[r.Strategy]
	tables := make([]Table, len(r.changes))
	for i, change := range r.changes {
		name, err := r.dest.Resolve(r.name.As(change.Role))
		if err != nil {
			return nil, err
		}
		if tables[i], err = r.dest.Open(ctx, name, r.declared()); err != nil {
			return nil, err
		}
	}
	var err error
	switch {
	case tables[0].State().Exists || tables[len(tables)-1].State().Exists:
	case r.adds():
		err = r.checkNamesake(ctx)
	default:
		tables, err = r.openPairToDelete(ctx, tables[0].State())
	}
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		tableResult(&r.result, table.State())
		if r.Stage && !table.State().Exists {
			return nil, errs.Hint(errs.Unsupported("--stage needs an existing table, and there is no %s", table.State().Name),
				"Create it with a first load. A header line alone will do, with --strategy full_load --allow-empty, and its types in --type or --endpoint.")
		}
	}
	return tables, r.checkRememberedKey(ctx, tables[0])
}

// existing returns those of the tables with these roles that exist.
func (r *run) existing(ctx context.Context, roles ...Role) (tables []Table, err error) {
	for _, role := range roles {
		name, err := r.dest.Resolve(r.name.As(role))
		if err != nil || strings.HasPrefix(name.Table, Reserved) { // neither a name that is refused nor a pending table has a namesake
			continue
		}
		table, err := r.dest.Open(ctx, name, r.declared())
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
func (r *run) pair(ctx context.Context) ([]Table, error) {
	tables, err := r.existing(ctx, All, Latest)
	if len(tables) == 1 && tables[0].State().Memory.Sequence == 0 {
		return nil, nil
	}
	return tables, err
}

// checkNamesake refuses a new table beside a pair of its name, or the reverse. That is what a
// forgotten --strategy gives, and other commands would then pass over the pair.
func (r *run) checkNamesake(ctx context.Context) error {
	if r.paired() {
		tables, err := r.existing(ctx, Single)
		if len(tables) == 0 {
			return err
		}
		return errs.Hint(errs.Config("%s is a table, and full_load_append would create a pair of the same name beside it", r.name),
			"Use another --strategy for this table, or another name for the pair.")
	}
	tables, err := r.pair(ctx)
	if len(tables) == 0 {
		return err
	}
	return errs.Hint(errs.Config("%s is the pair of a full_load_append, and %s would create a table of the same name beside it", r.name, r.Strategy),
		"Use --strategy full_load_append, or name one of its tables: %s or %s.", r.name.As(All).Table, r.name.As(Latest).Table)
}

// openPairToDelete follows a delete whose name is no table's.
func (r *run) openPairToDelete(ctx context.Context, missing State) ([]Table, error) {
	tables, err := r.pair(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(tables) == 0:
		return nil, errs.NoTable(missing.Name, missing.Location)
	case len(tables) == 1:
		return tables, nil
	case r.Stage:
		return nil, errs.Hint(errs.Unsupported("a delete from the pair %s cannot be staged", r.name), "Leave --stage out, or name each of its tables.")
	}
	r.strategy = pairDelete
	return tables, nil
}

// errPairBehind holds a delete back until T_latest has all that T_all has. The delete's higher number
// would otherwise keep that load out of T_latest for good.
var errPairBehind = errors.New("the pair's last load has not reached both tables")

// pairPatience is how long a delete waits for that before each new attempt.
const pairPatience = 200 * time.Millisecond

func (r *run) pairBehind() error {
	return errs.Hint(errs.New(lakeql.ErrConflict, "%s has a load that %s does not have yet", r.name.As(All), r.name.As(Latest)),
		"Run that load again with its id, which `lakeql history` shows, and then this one. Or delete from each table by its own name.")
}

// checkRememberedKey keeps an upsert from matching by a key that an earlier version took from a delete
// or an append, since rows need not be unique in it.
func (r *run) checkRememberedKey(ctx context.Context, table Table) error {
	memory := table.State().Memory
	if r.Strategy != lakeql.Upsert || len(r.Key) > 0 || len(memory.Key) == 0 || memory.UpsertKey {
		return nil
	}
	setter, err := table.KeySetter(ctx)
	if setter == nil || setter.Strategy == lakeql.Upsert {
		return err
	}
	return errs.Hint(errs.Config("upsert needs a key, and the one that %s remembers (%s) comes from a load with --strategy %s",
		table.State().Name, strings.Join(memory.Key, ", "), setter.Strategy), "Name the columns that tell its rows apart with --key.")
}
