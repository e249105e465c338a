package keys

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// SortKeys gives rows bytes that compare as the rows do in a sort order. It is for one goroutine.
type SortKeys struct{ fields []sortField }

type sortField struct {
	partition.SortField
	path    Path
	values  arrow.Array
	encoded Encoded
}

// NewSortKeys refuses an order that does not fit these columns.
func NewSortKeys(columns schema.Schema, order partition.Order) (*SortKeys, error) {
	k := &SortKeys{}
	for _, f := range order {
		f.Transform = cmp.Or(f.Transform, partition.Identity)
		path, ok := Locate(columns, f.Column)
		if !ok {
			return nil, errs.Hint(errs.Config("cannot sort by %s: there is no such column", f),
				"Name a column or a field of a struct. The table has %s.", errs.Columns(columns.Names()))
		}
		f.Column = path.String()
		if err := (partition.Spec{f.Field}).Check(schema.Schema{{Name: f.Column, Type: path.Field.Type}}); err != nil {
			return nil, errs.Config("cannot sort by %s: %w", f, errors.Unwrap(err))
		}
		k.fields = append(k.fields, sortField{SortField: f, path: path})
	}
	return k, nil
}

// SpellOrder returns an order as the columns spell it, if it fits them.
func SpellOrder(columns schema.Schema, order partition.Order) (partition.Order, error) {
	k, err := NewSortKeys(columns, order)
	if err != nil {
		return nil, err
	}
	order = slices.Clone(order)
	for i, f := range k.fields {
		order[i] = f.SortField
	}
	return order, nil
}

// Encode takes a batch's columns, in place of those before.
func (k *SortKeys) Encode(columns []arrow.Array) (err error) {
	for i := range k.fields {
		f := &k.fields[i]
		f.values = f.path.Values(columns)
		if rows := f.Overflows(f.values); len(rows) > 0 {
			return errs.Hint(errs.Validation("cannot sort by %s: its value for %s is out of range", f.SortField, f.values.ValueStr(rows[0])),
				"Sort by the column itself, or give it a wider type.")
		}
		if f.Transform != partition.Identity {
			f.values, err = f.Apply(f.values)
		}
		if err != nil {
			return err
		}
		if err := f.encoded.Encode([]arrow.Array{f.values}); err != nil {
			return err
		}
	}
	return nil
}

// Append appends a row's key. No key is the start of another.
func (k *SortKeys) Append(dst []byte, row int) []byte {
	for i := range k.fields {
		f, start := &k.fields[i], len(dst)
		dst = append(dst, f.encoded.Key(row)...)
		if dst[start] == null {
			if f.NullsLast {
				dst[start] = present + 1
			}
			continue
		}
		// Keys make one of both zeros, and Iceberg puts -0 first.
		switch values := f.values.(type) {
		case *array.Float32:
			dst = appendBool(dst, math.Float32bits(values.Value(row)) != 1<<31)
		case *array.Float64:
			dst = appendBool(dst, math.Float64bits(values.Value(row)) != signBit)
		}
		if f.Descending {
			for i := start + 1; i < len(dst); i++ {
				dst[i] = ^dst[i]
			}
		}
	}
	return dst
}
