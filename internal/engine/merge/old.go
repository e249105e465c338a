package merge

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// needed returns the columns of the old rows that the outcome depends on. If there are none, the table
// is not read.
func (m *Merge) needed() (columns schema.Schema) {
	if m.History != nil {
		return m.Columns
	}
	if len(m.order) == 0 && !m.keeps() {
		return nil
	}
	for _, c := range m.cells {
		if m.holdsDecisive(c.Field.Name) || m.Partial && c.incomplete() {
			columns = append(columns, c.Field)
		}
	}
	return columns
}

// readOld emits the rows of a table that the outcome may depend on, as batches of r.needs.
func (r *Round) readOld(ctx context.Context, table driver.Table, emit func(arrow.RecordBatch) error) error {
	if len(r.needs) == 0 || !table.State().Exists {
		return nil
	}
	reading := Reading{Columns: r.needs, Memory: r.ReadMemory}
	if r.History == nil && len(r.order) == 0 { // a key that is there twice keeps the values of its last row
		reading.LastWins = r.Key
	}
	if !r.closesMissing() {
		reading.Key, reading.Keys = r.Key, r.spool.Keys()
	}
	var encoded keys.Encoded
	return reading.From(ctx, table, func(record arrow.RecordBatch) error {
		kept, err := r.relevant(record, &encoded)
		if len(kept) == 0 || err != nil {
			return err
		}
		if int64(len(kept)) < record.NumRows() {
			record = batch.Take(record, kept)
		}
		return emit(record)
	})
}

// relevant returns the rows of a batch of the table that the outcome may depend on.
func (r *Round) relevant(record arrow.RecordBatch, encoded *keys.Encoded) (kept []int, err error) {
	key := r.oldKey.Values(record.Columns())
	if r.closesMissing() {
		kept = make([]int, record.NumRows())
		for row := range kept {
			kept[row] = row
		}
		return r.current(record, key, kept)
	}
	if err := encoded.Encode(key); err != nil {
		return nil, err
	}
	kept = r.spool.Keys().Holding(nil, encoded)
	if r.History == nil {
		return kept, nil
	}
	return r.current(record, key, kept)
}

// digest tells apart sets of rows, whatever their order.
type digest struct{ rows, high, low uint64 }

func (d *digest) add(record arrow.RecordBatch) error {
	exact, err := keys.Exact(record.Columns())
	if err != nil {
		return err
	}
	var data []byte
	for row := range int(record.NumRows()) {
		data = exact(data[:0], row)
		hash := xxh3.Hash128(data)
		d.rows, d.high, d.low = d.rows+1, d.high+hash.Hi, d.low+hash.Lo
	}
	return nil
}

// Holds reports whether the round's outcome is right for the table as a transaction finds it. Unless
// that has the same snapshot, it reads the old rows again.
func (r *Round) Holds(ctx context.Context, tx driver.Tx) (bool, error) {
	then, now := r.table.State(), tx.Table().State()
	switch {
	case len(r.needs) == 0:
		return true, nil
	case then.Exists != now.Exists, !(schema.Type{Fields: then.Schema}).Equal(schema.Type{Fields: now.Schema}):
		return false, nil
	case r.History != nil && !then.Checkpoint.LoadedAt.Equal(now.Checkpoint.LoadedAt):
		return false, nil // its boundary must be the later one
	case !now.Exists, now.Versioned && then.Snapshot == now.Snapshot:
		return true, nil
	}
	if freezer, ok := tx.(driver.Freezer); ok {
		if err := freezer.Freeze(ctx); err != nil {
			return false, err
		}
	}
	var before, after digest
	if err := r.old.each(before.add); err != nil {
		return false, err
	}
	err := r.readOld(ctx, tx.Table(), after.add)
	return before == after, err
}
