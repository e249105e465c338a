package engine

import (
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// noteColumns has an append remember the columns that it loads, and compare the late ones last.
func (r *newRowsReader) noteColumns(ctx context.Context, target schema.Schema) error {
	next, state := &r.step.Next, r.source.table.State()
	next.Columns, next.Late, r.late = map[string]schema.Kind{}, slices.Clone(r.last.Late), nil
	var through *big.Int
	for _, column := range target {
		name, kind := column.Name, column.Type.Kind
		if r.Columns().Index(name) < 0 {
			continue
		}
		next.Columns[name] = kind
		was, loaded := r.last.Columns[name]
		had := state.Schema.Index(name) >= 0 && (loaded || r.last.Columns == nil)
		respelled := loaded && was != kind && kind == schema.String
		if had && !respelled || len(r.columns) == 0 {
			continue
		}
		if through == nil {
			var err error
			if through, err = r.tableHighest(ctx, target); err != nil {
				return err
			}
		}
		next.Late = append(slices.DeleteFunc(next.Late, func(c lateColumn) bool { return c.Name == name }), lateColumn{name, through, respelled})
	}
	for _, late := range next.Late {
		if i := r.columns.Index(late.Name); i >= 0 {
			r.columns, r.late = slices.Concat(r.columns[:i], r.columns[i+1:], r.columns[i:i+1]), append(r.late, late)
		}
	}
	return nil
}

// tableHighest returns a value that no cursor of the table's rows is above.
func (r *newRowsReader) tableHighest(ctx context.Context, target schema.Schema) (*big.Int, error) {
	top, end := new(big.Int), time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC).UnixMicro()
	if from := r.step.From; from != nil && from.Sign() > 0 {
		top = from
	}
	column := target[target.Index(r.source.stat.Cursor)]
	err := r.readTable(ctx, r.source.table, schema.Schema{column}, r.step.From, func(h *rowHasher, _ int) error {
		if value := highestOf(h.columns[0], end); value != nil && value.Cmp(top) > 0 {
			top = value
		}
		return nil
	})
	return top, err
}

// older marks the rows that may have been loaded before a late column, the last one first.
func (r *newRowsReader) older(columns []arrow.Array) (marks [][]bool, err error) {
	at := r.columns.Index(r.source.stat.Cursor)
	for _, late := range slices.Backward(r.late) {
		where, err := beside(r.columns[at], "<=", late.Through, true)
		if err != nil {
			return nil, err
		}
		bound, err := where.Bind(r.columns)
		if err != nil {
			return nil, err
		}
		older, err := bound.Test(array.NewRecordBatch(r.columns[at:at+1].Arrow(), columns[at:at+1], -1))
		if err != nil {
			return nil, err
		}
		marks = append(marks, older)
	}
	return marks, nil
}
