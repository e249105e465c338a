// Package insert loads a table by sending its rows as SQL.
//
// Rows wait in a pending table, and one statement makes them visible. That statement cannot carry a
// load id, so its query id is recorded in _lakeql_loads before it can start; whether it committed
// is then read from the table itself.
package insert

import (
	"context"

	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/catalog"
	"github.com/lakeqlgo/lakeql-go/adapters/trino/internal/dialect"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Path implements driver.Path.
type Path struct {
	catalog.Catalog
	// BatchRows is 0 for no limit, and MaxLength the server's limit on a statement.
	BatchRows, MaxLength int
	KeepPending          bool
	// Lake is nil, or the same tables with no engine in between. With ParquetPending it writes the
	// pending table.
	Lake           driver.Path
	ParquetPending bool
	Outbox         *Outbox

	// foreign marks the path to a table of another Kind than the catalog's own, which _lakeql_loads has.
	foreign bool
}

func (d *Path) iceberg() bool { return d.Kind == catalog.Iceberg }

// Promises implements driver.Path.
func (d *Path) Promises() driver.Promises {
	promises := driver.Promises{
		WriteStrategy: lakeql.WriteInsert, Selective: d.iceberg(), Atomic: d.iceberg(),
		Limits: []string{
			"load ids hold for one writer at a time that stays on one write strategy, as Trino has no compare-and-swap",
			"new columns appear a moment before their rows, and stay if the load then fails",
		},
	}
	if d.ParquetPending {
		promises.WriteStrategy = lakeql.WriteStorage
	}
	if !d.iceberg() {
		promises.Limits = append(promises.Limits,
			"replacing all rows renames two tables, and between the renames the table is missing; if the writer dies there, until the next load",
			"adding rows is as atomic as the connector's INSERT: in Hive they appear file by file")
	}
	return promises
}

// Open implements driver.Path.
func (d *Path) Open(ctx context.Context, name driver.Name, hints driver.Hints) (driver.Table, error) {
	t := &Table{dest: d, declared: hints.Columns, state: driver.State{Name: name}}
	err := t.read(ctx)
	if kind := t.relation.Kind; kind != "" && kind != d.Kind {
		other := *d
		other.Kind, other.foreign = kind, true
		t.dest = &other
		err = t.read(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.unfinished = t.undecided()
	return t, t.describe(ctx)
}

// Explain implements driver.Path.
func (d *Path) Explain(_ context.Context, plan driver.Plan) ([]string, error) {
	name := plan.Changes[0].Table.State().Name
	pending := sqlload.ExamplePendingName(name)
	literal := d.literal(plan.Batch()).Of("...")
	statements := []string{createPending(pending, literal), fillPending(pending, literal)}
	if d.ParquetPending {
		statements = nil
	}
	if !plan.Changes[0].Table.(*Table).relation.Exists {
		statements = append([]string{dialect.CreateSchema(name)}, statements...)
	}
	for _, change := range plan.Changes {
		s, err := d.script(change, plan, rowQuery{query: readPending(pending), rows: 1}, true)
		if err != nil {
			return nil, err
		}
		statements = append(statements, s.statements()...)
		if t := change.Table.(*Table); t.rewrite != nil {
			plan.Notice(t.whereKept())
		}
	}
	return append(statements, dialect.SQL.DropTable(pending)), nil
}

// stored is the column in which this catalog keeps f. CREATE TABLE AS cannot say NOT NULL, so that
// is remembered in _lakeql_loads.
func (d *Path) stored(f schema.Field) dialect.Column {
	if d.Kind == catalog.Hive {
		return dialect.HiveColumn(f)
	}
	return dialect.Column{Field: schema.Field{Name: dialect.Fold(f.Name), Type: f.Type}}
}

func (d *Path) literal(columns schema.Schema) dialect.Literal {
	stored := make(schema.Schema, len(columns))
	for i, f := range columns {
		stored[i] = d.stored(f).Field
	}
	return dialect.NewLiteral(stored)
}
