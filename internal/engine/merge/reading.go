package merge

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Reading reads a table's rows as they will be once a load has added and widened columns.
type Reading struct {
	Columns schema.Schema
	// Keys, unless nil, lets it pass over rows whose Key is not in the set.
	Key  []string
	Keys *keys.Set
	// LastWins is as in [driver.Read].
	LastWins []string
	Memory   int64
}

// From emits batches of Columns. Emit must copy what it keeps.
func (r Reading) From(ctx context.Context, table driver.Table, emit func(arrow.RecordBatch) error) error {
	stored := table.State().Schema
	key := keys.LocateAll(stored, r.Key)
	if len(key) < len(r.Key) { // it is null in every row
		return nil
	}
	read := driver.Read{LastWins: r.LastWins, Memory: r.Memory}
	for _, f := range r.Columns {
		if i := stored.Index(f.Name); i >= 0 {
			read.Columns = append(read.Columns, stored[i].Name)
		}
	}
	if slices.EqualFunc(key, keys.LocateAll(r.Columns, r.Key), func(a, b keys.Path) bool { return a.Field.Type.Equal(b.Field.Type) }) && r.Keys != nil {
		read.Key, read.Keys = r.Key, r.Keys
	}
	reader, err := table.Read(ctx, read)
	if err != nil {
		return err
	}
	defer reader.Release()
	layout, places := r.Columns.Arrow(), convert.Match(reader.Schema().Fields(), r.Columns, nil)
	for reader.Next() {
		record, err := r.convert(reader.RecordBatch(), layout, places)
		if err != nil {
			return err
		}
		if err := emit(record); err != nil {
			return err
		}
	}
	return reader.Err()
}

func (r Reading) convert(record arrow.RecordBatch, layout *arrow.Schema, places []int) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(r.Columns))
	for i, f := range r.Columns {
		if places[i] < 0 {
			columns[i] = batch.Nulls(layout.Field(i).Type, int(record.NumRows()))
			continue
		}
		columns[i] = record.Column(places[i])
		if arrow.TypeEqual(columns[i].DataType(), layout.Field(i).Type) {
			continue
		}
		var misfit, err error
		columns[i], err = convert.Column(columns[i], f.Type, convert.Options{Name: f.Name}, func(bad rows.Bad) {
			misfit = errs.Validation("column %q of the table's rows: %s", bad.Column, bad.Reason)
		})
		if err := errors.Join(err, misfit); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(layout, columns, record.NumRows()), nil
}
