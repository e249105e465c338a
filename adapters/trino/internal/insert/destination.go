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
	"github.com/lakeqlgo/lakeql-go/internal/load"
	"github.com/lakeqlgo/lakeql-go/internal/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Lake is the tables of the catalog as seen with no engine in between.
type Lake interface {
	Describe(ctx context.Context, table string) (lakeql.TableInfo, error)
	Load(ctx context.Context, load lakeql.Load, in lakeql.Input) (lakeql.Result, error)
}

// Destination implements load.Destination, for one command.
type Destination struct {
	catalog.Catalog
	// BatchRows is 0 for no limit, and MaxLength the server's limit on a statement.
	BatchRows, MaxLength int
	KeepPending          bool
	// Lake may be nil. With ParquetPending it writes the pending table.
	Lake           Lake
	ParquetPending bool
	// Writing makes Open settle what an earlier writer left: it waits for its statement, or kills
	// it if that load had LoadID, and repairs its renames.
	Writing bool
	LoadID  string
	Outbox  *Outbox
}

func (d *Destination) iceberg() bool { return d.Connector == catalog.Iceberg }

// Path implements load.Destination.
func (d *Destination) Path() lakeql.Path {
	path := lakeql.Path{
		WriteStrategy: lakeql.WriteInsert,
		Strategies:    []lakeql.Strategy{lakeql.Append, lakeql.FullLoad, lakeql.FullLoadAppend},
		Atomic:        d.iceberg(),
		Limits: []string{
			"load ids hold for one writer at a time that stays on one write strategy, as Trino has no compare-and-swap",
			"new columns appear a moment before their rows, and stay if the load then fails",
		},
	}
	if d.ParquetPending {
		path.WriteStrategy = lakeql.WriteStorage
	}
	if d.iceberg() {
		path.Strategies = append(path.Strategies, lakeql.Upsert, lakeql.Delete, lakeql.ReplacePartitions)
	} else {
		path.Limits = append(path.Limits,
			"a full load renames two tables, and between the renames the table is missing; if the writer dies there, until the next load",
			"an append is as atomic as the connector's INSERT: in Hive it appears file by file")
	}
	return path
}

// Open implements load.Destination.
func (d *Destination) Open(ctx context.Context, name load.Name, declared schema.Schema) (load.Table, error) {
	t := &Table{dest: d, declared: declared, state: load.State{Name: name}}
	if err := t.read(ctx); err != nil {
		return nil, err
	}
	if d.Writing {
		if err := t.settle(ctx); err != nil {
			return nil, err
		}
	}
	return t, t.describe(ctx)
}

// Explain implements load.Destination.
func (d *Destination) Explain(_ context.Context, plan load.Plan) ([]string, error) {
	name := plan.Changes[0].Table.State().Name
	pending := sqlload.ExamplePendingName(name)
	literal := d.literal(plan.Columns).Of("...")
	statements := []string{createPending(pending, literal), fillPending(pending, literal)}
	if d.ParquetPending {
		statements = nil
	}
	if !plan.Changes[0].Table.(*Table).relation.Exists {
		statements = append([]string{dialect.CreateSchema(name)}, statements...)
	}
	for _, change := range plan.Changes {
		s, err := d.script(change, plan.Columns, source{query: readPending(pending), rows: 1}, true)
		if err != nil {
			return nil, err
		}
		statements = append(statements, s.statements()...)
	}
	return append(statements, dialect.SQL.DropTable(pending)), nil
}

// stored is the column in which this catalog keeps f. CREATE TABLE AS cannot say NOT NULL, so that
// is remembered in _lakeql_loads.
func (d *Destination) stored(f schema.Field) dialect.Column {
	if d.Connector == catalog.Hive {
		return dialect.HiveColumn(f)
	}
	return dialect.Column{Field: schema.Field{Name: dialect.Fold(f.Name), Type: f.Type}}
}

func (d *Destination) literal(columns schema.Schema) dialect.Literal {
	stored := make(schema.Schema, len(columns))
	for i, f := range columns {
		stored[i] = d.stored(f).Field
	}
	return dialect.NewLiteral(stored)
}

// LakeName is a table's name as a Lake takes it.
func LakeName(name load.Name) string {
	name.Catalog = ""
	return name.String()
}
