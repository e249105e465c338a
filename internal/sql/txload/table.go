package txload

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/driver/lineage"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/sql/sqlload"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// stateEntry is the kind of a table's one remembered entry.
const stateEntry sqlload.Kind = "state"

// remembered is what the server's catalog cannot say about a table. Its JSON is a stored format.
type remembered struct {
	// Number is that of the newest entry, and Loads counts the loads that were no stream's batch.
	Number     int64             `json:"number"`
	Loads      int64             `json:"loads"`
	Checkpoint driver.Checkpoint `json:"memory"`
	// Last is the id of the last load. The first release did not store it.
	Last string `json:"last,omitempty"`
	// Deleted means that rows have been deleted since that load.
	Deleted bool `json:"deleted,omitempty"`
	// Types holds the columns whose type the server stores as another.
	Types map[string]schema.Type `json:"types,omitempty"`
	// Partitioning only says which rows driver.RemovePartitions removes. Until it is Settled, by creating
	// the table or by giving one, a load may bring any.
	Partitioning []partitionField `json:"partitioning,omitempty"`
	Settled      bool             `json:"settled,omitempty"`
	// Batches holds the number of each stream writer's entry.
	Batches map[string]int64 `json:"batches,omitempty"`
}

type partitionField struct {
	Column    string              `json:"column"`
	Transform partition.Transform `json:"transform"`
	N         int                 `json:"n,omitempty"`
}

// setLayout remembers the types and the partitioning that a table has from now on.
func (r *remembered) setLayout(columns schema.Schema, spec partition.Spec) {
	r.Types, r.Partitioning = map[string]schema.Type{}, nil
	for _, f := range columns {
		if f.Type.Nested() || f.Type.Kind == schema.Timestamptz || f.Type.Kind == schema.UUID {
			r.Types[f.Name] = f.Type
		}
	}
	for _, field := range spec {
		r.Partitioning = append(r.Partitioning, partitionField(field))
	}
}

// table is a driver.Table. It reads through the connection that opened it.
type table struct {
	driver *Driver
	name   driver.Name
	shape  Shape
	log    sqlload.Log
	known  remembered
	state  driver.State
	// next is the one that the same transaction changes after it, or nil.
	next *table
	// transaction is the one that opened it, or nil.
	transaction *transaction
}

func (d *Driver) open(ctx context.Context, conn sqlload.Conn, name driver.Name, declared schema.Schema) (*table, error) {
	if err := d.Dialect.CheckName(name); err != nil { // it may have grown since Resolve
		return nil, err
	}
	shape, err := d.Dialect.Inspect(ctx, conn, name)
	if err != nil {
		return nil, err
	}
	t := &table{driver: d, name: name, shape: shape, log: sqlload.Log{Server: d.server(conn), Table: name, TableID: shape.ID}}
	t.known, err = t.recall(ctx)
	if err != nil {
		return nil, err
	}
	t.state = driver.State{Name: name, Exists: shape.ID != "", Location: d.Location, Checkpoint: t.known.Checkpoint}
	for i := range shape.Columns {
		c := &shape.Columns[i]
		meant, ok := t.known.Types[c.Name]
		if at := declared.Index(c.Name); !ok && at >= 0 {
			meant, ok = declared[at].Type, true
		}
		if ok && d.Dialect.Type(meant) == c.Native {
			c.Type, c.Read, c.Write, c.Lossy, c.Refuse = meant, nil, nil, nil, nil
		}
		if !c.Computed {
			t.state.Schema = append(t.state.Schema, c.Field)
		}
	}
	t.recallPartitioning()
	return t, nil
}

// recall reads what the table remembers. Its Number is 0 if that is nothing.
func (t *table) recall(ctx context.Context) (remembered, error) {
	if !t.logged() {
		return remembered{}, nil
	}
	states, err := sqlload.Bodies[remembered](ctx, t.log, t.log.From(stateEntry))
	if err != nil || len(states) == 0 {
		return remembered{}, err
	}
	return states[len(states)-1], nil
}

// recallPartitioning forgets a partitioning whose column another program has dropped.
func (t *table) recallPartitioning() {
	var spec partition.Spec
	for _, field := range t.known.Partitioning {
		if t.state.Schema.Index(field.Column) < 0 {
			spec, t.known.Settled = nil, false
			break
		}
		spec = append(spec, partition.Field(field))
	}
	t.state.Partitioning, t.state.AnyPartitioning = spec, t.state.Exists && !t.known.Settled
}

func (t *table) logged() bool { return t.shape.ID != "" && t.shape.ReadsLog }

func (t *table) State() driver.State { return t.state }

func (t *table) Find(ctx context.Context, id string) (*driver.CommitRecord, error) {
	record, err := t.record(ctx, id)
	if record == nil {
		return nil, err
	}
	return &record.CommitRecord, nil
}

func (t *table) record(ctx context.Context, id string) (*sqlload.Record, error) {
	if !t.logged() {
		return nil, nil
	}
	records, err := t.log.Find(ctx, id)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return &records[len(records)-1], nil
}

// Last reads the state anew, as Find does not read the table as it was when it was opened.
func (t *table) Last(ctx context.Context) ([]string, error) {
	known, err := t.recall(ctx)
	if known.Number == 0 || known.Deleted {
		return nil, err
	}
	if known.Last != "" {
		return []string{known.Last}, nil
	}
	records, err := t.log.Records(ctx)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return []string{records[len(records)-1].ID}, nil
}

func (t *table) KeySetter(ctx context.Context) (*driver.CommitRecord, error) {
	records, err := t.log.Records(ctx)
	for _, record := range slices.Backward(records) {
		if len(record.Key) > 0 {
			return &record.CommitRecord, err
		}
	}
	return nil, err
}

func (t *table) Ledger(ctx context.Context) (map[string]rows.File, error) {
	if !t.logged() {
		return nil, nil
	}
	return t.log.Ledger(ctx)
}

func (t *table) Rows(ctx context.Context) (int64, error) {
	if !t.state.Exists {
		return 0, nil
	}
	return t.log.Count(ctx, t.log.Name(t.name))
}

func (t *table) Measure(ctx context.Context, info *lakeql.TableInfo) (err error) {
	info.Catalog = t.driver.Catalog
	info.Rows, err = t.Rows(ctx)
	if err != nil {
		return err
	}
	info.Bytes, err = t.driver.Dialect.Size(ctx, t.log.Conn, t.name)
	return err
}

func (t *table) Lineage(ctx context.Context) (lineage.Lineage, error) {
	if !t.logged() {
		return lineage.Lineage{}, nil
	}
	records, err := t.log.Records(ctx)
	return sqlload.Lineage(records), err
}

func (t *table) Read(ctx context.Context, read driver.Read) (array.RecordReader, error) {
	return t.scan(ctx, read)
}

// Refuse reports the values that the server, or a column with a narrower type than lakeql's, cannot hold.
func (t *table) Refuse(name string, values arrow.Array, report func(row int, reason string)) {
	t.driver.Dialect.Refuse(values, report)
	if c := t.column(name); c != nil && c.Refuse != nil && arrow.TypeEqual(c.Type.Arrow(), values.DataType()) {
		Each(values, report, func(row int) string { return c.Refuse(values, row) })
	}
}

// Respells implements driver.Respeller.
func (t *table) Respells() bool {
	return t.shape.InPlace || slices.ContainsFunc(t.shape.Columns, func(c Column) bool {
		return c.Type.Nested() || c.Native != t.driver.Dialect.Type(c.Type)
	})
}

// CheckOrder implements driver.Unorderer.
func (t *table) CheckOrder(column string) error {
	if c := t.column(column); c != nil {
		return c.CheckOrder()
	}
	return nil
}

func (t *table) column(name string) *Column {
	if i := slices.IndexFunc(t.shape.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.shape.Columns[i]
	}
	return nil
}

func (t *table) relation() sqlload.Relation {
	relation := sqlload.Relation{State: t.state, Position: t.shape.Position}
	for _, c := range t.shape.Columns {
		relation.Columns = append(relation.Columns, c.Column)
	}
	return relation
}

// remember replaces the table's state, and adds entries, in the transaction that opened it.
func (d *Driver) remember(ctx context.Context, t *table, known remembered, entries ...sqlload.Entry) error {
	var statements []string
	if !t.shape.HasLog {
		statements = d.Dialect.CreateLog(t.name)
	}
	if t.next != nil {
		t.next.shape.HasLog = true
	}
	if t.known.Number == 0 {
		statements = append(statements, t.log.Forget()) // what earlier tables of this name left
	} else {
		statements = append(statements, "DELETE FROM "+t.log.From(stateEntry))
	}
	if err := sqlload.Run(ctx, t.log.Conn, statements...); err != nil {
		return err
	}
	return t.log.Add(ctx, append(entries, sqlload.Entry{Kind: stateEntry, Number: known.Number, Body: known})...)
}

// follow notes the id that a table has after it was created or rebuilt, and takes its entries along.
func (d *Driver) follow(ctx context.Context, t *table) error {
	shape, err := d.Dialect.Inspect(ctx, t.log.Conn, t.name)
	if err != nil {
		return err
	}
	if t.logged() && shape.ID != t.shape.ID {
		err = sqlload.Run(ctx, t.log.Conn, t.log.Move(shape.ID))
	}
	t.log.TableID = shape.ID
	return err
}
