package iceberg

import (
	"context"
	"slices"

	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/icetype"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/manifest"
	"github.com/lakeqlgo/lakeql-go/adapters/iceberg/internal/tableread"
	"github.com/lakeqlgo/lakeql-go/internal/driver"
	"github.com/lakeqlgo/lakeql-go/internal/rows/keys"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// newMatcher returns the remover of the rows whose key is among those of a change.
func newMatcher(l *warehouse, plan driver.Plan, change driver.Change) *remover {
	m := l.newRemover(plan.Workers, plan.Memory)
	m.find = func(ctx context.Context, base *table, files []manifest.File) (tableread.Positions, error) {
		key, err := keyIn(base.state.Schema, change)
		if key == nil {
			return nil, err
		}
		return m.reader.Match(ctx, files, key, plan.Keys)
	}
	return m
}

// keyIn returns a change's key columns as the table has them now, or none if the change adds one of
// them: that is null in every old row, and so matches no key.
func keyIn(columns schema.Schema, change driver.Change) (key schema.Schema, err error) {
	for _, name := range change.Key {
		path, _ := keys.Locate(change.Schema, name)
		column, err := keyColumn(columns, keys.Paths{path}.Only(change.Schema)[0])
		if column == nil {
			return nil, err
		}
		key = append(key, *column)
	}
	return key, nil
}

// keyColumn finds a planned column among columns. Of a struct it returns only the way to the planned field.
func keyColumn(columns schema.Schema, planned schema.Field) (*schema.Field, error) {
	i := slices.IndexFunc(columns, func(f schema.Field) bool { return f.ID == planned.ID })
	if planned.ID == 0 {
		i = columns.Index(planned.Name)
		if i < 0 {
			return nil, nil
		}
		planned.ID = columns[i].ID
	}
	if i < 0 {
		return nil, driver.ErrStale
	}
	column := columns[i]
	if planned.Type.Kind == schema.Struct && column.Type.Kind == schema.Struct {
		inner, err := keyColumn(column.Type.Fields, planned.Type.Fields[0])
		if inner == nil {
			return nil, err
		}
		column.Type.Fields = schema.Schema{*inner}
		return &column, nil
	}
	if !icetype.Holds(schema.Schema{column}, schema.Schema{planned}) {
		return nil, driver.ErrStale
	}
	return &column, nil
}
