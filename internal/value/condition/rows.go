package condition

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Test says for each row whether the condition is true, and not false or null. It finds its columns by
// their names, so the batch may have others.
func (b *Bound) Test(record arrow.RecordBatch) ([]bool, error) {
	for _, c := range b.columns {
		i := indexOf(record.Schema(), c.Name)
		if i < 0 || !arrow.TypeEqual(record.Column(i).DataType(), c.Type.Arrow()) {
			return nil, fmt.Errorf("the rows have no column %s of type %s for the condition", errs.Quote(c.Name), c.Type)
		}
	}
	passed := make([]bool, record.NumRows())
	if len(passed) > 0 {
		b.root.run(record, passed)
	}
	return passed, nil
}

// Filter returns the rows for which the condition is true. They may share memory with record.
func (b *Bound) Filter(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	passed, err := b.Test(record)
	if err != nil {
		return nil, err
	}
	return batch.Filter(record, func(row int) bool { return passed[row] })
}

func indexOf(columns *arrow.Schema, name string) int {
	if exact := columns.FieldIndices(name); len(exact) > 0 {
		return exact[0]
	}
	return slices.IndexFunc(columns.Fields(), func(f arrow.Field) bool { return schema.SameName(f.Name, name) })
}

// in returns the field's values, and whether a row has one: it has none if a struct around it is null.
func (f Field) in(record arrow.RecordBatch) (values arrow.Array, valid func(row int) bool) {
	values = record.Column(indexOf(record.Schema(), f.Path[0]))
	valid = values.IsValid
	for _, name := range f.Path[1:] {
		i, _ := values.DataType().(*arrow.StructType).FieldIdx(name)
		outer, inner := valid, values.(*array.Struct).Field(i)
		values, valid = inner, func(row int) bool { return outer(row) && inner.IsValid(row) }
	}
	return values, valid
}

func (c constant) run(_ arrow.RecordBatch, passed []bool) {
	for row := range passed {
		passed[row] = bool(c)
	}
}

func (j joined) run(record arrow.RecordBatch, passed []bool) {
	j.parts[0].run(record, passed)
	next := make([]bool, len(passed))
	for _, part := range j.parts[1:] {
		part.run(record, next)
		for row, answer := range next {
			if answer != j.all {
				passed[row] = answer
			}
		}
	}
}

func (n isNull) run(record arrow.RecordBatch, passed []bool) {
	_, valid := n.field.in(record)
	for row := range passed {
		passed[row] = valid(row) == n.negated
	}
}

func (a against) run(record arrow.RecordBatch, passed []bool) {
	column, valid := a.field.in(record)
	read, passes := valuesOf(column), a.op.passes()
	if len(a.values) == 1 {
		for row := range passed {
			passed[row] = valid(row) && passes[1+read(row).compare(a.values[0])]
		}
		return
	}
	for row := range passed {
		passed[row] = valid(row) && a.has(read(row)) == (a.op == Equal)
	}
}

func (a against) has(v value) bool {
	_, found := slices.BinarySearchFunc(a.values, v, value.compare)
	return found
}

func (a across) run(record arrow.RecordBatch, passed []bool) {
	left, leftValid := a.left.in(record)
	right, rightValid := a.right.in(record)
	readLeft, readRight, passes, compare := valuesOf(left), valuesOf(right), a.op.passes(), a.comparer()
	for row := range passed {
		passed[row] = leftValid(row) && rightValid(row) && passes[1+compare(readLeft(row), readRight(row))]
	}
}

// comparer compares numbers of different types as SQL does: as doubles if one is a float, and else exactly.
func (a across) comparer() func(left, right value) int {
	l, r := a.left.Type, a.right.Type
	if isFloat(l) == isFloat(r) && l.Scale == r.Scale {
		return value.compare
	}
	leftUnit, rightUnit := tenTo(l.Scale), tenTo(r.Scale)
	exact := func(v value, unit *big.Int) *big.Rat { return new(big.Rat).SetFrac(v.decimal().BigInt(), unit) }
	double := func(v value, unit *big.Int) value {
		nearest, _ := exact(v, unit).Float64()
		return floatValue(nearest)
	}
	switch {
	case isFloat(l):
		return func(left, right value) int { return left.compare(double(right, rightUnit)) }
	case isFloat(r):
		return func(left, right value) int { return double(left, leftUnit).compare(right) }
	}
	return func(left, right value) int { return exact(left, leftUnit).Cmp(exact(right, rightUnit)) }
}
