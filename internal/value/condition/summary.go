package condition

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// Summary is what is known of a field's values in some rows, such as a file's. The zero value is nothing.
type Summary struct {
	// Lower and Upper are in Iceberg's binary form. They leave out null and NaN.
	Lower, Upper               []byte
	NoNulls, OnlyNulls, NoNaNs bool
	// Excludes, unless nil, reports that no value stands in this relation to that of a row of literals.
	Excludes func(op Operator, literals arrow.Array, row int) bool
}

// Possible reports false if the condition is true for none of the rows that summarize describes.
func (b *Bound) Possible(summarize func(Field) Summary) bool { return b.root.possible(summarize) }

func (c constant) possible(func(Field) Summary) bool { return bool(c) }

func (j joined) possible(summarize func(Field) Summary) bool {
	for _, part := range j.parts {
		if part.possible(summarize) != j.all {
			return !j.all
		}
	}
	return j.all
}

func (n isNull) possible(summarize func(Field) Summary) bool {
	s := summarize(n.field)
	return !pick(n.negated, s.OnlyNulls, s.NoNulls)
}

func (a across) possible(summarize func(Field) Summary) bool {
	return !summarize(a.left).OnlyNulls && !summarize(a.right).OnlyNulls
}

func (a against) possible(summarize func(Field) Summary) bool {
	s := summarize(a.field)
	if s.OnlyNulls {
		return false
	}
	lower, hasLower := boundValue(a.field.Type, s.Lower)
	upper, hasUpper := boundValue(a.field.Type, s.Upper)
	if isFloat(a.field.Type) && !s.NoNaNs {
		upper, hasUpper = nan, true
	}
	allowed := func(row int) bool { return s.Excludes == nil || !s.Excludes(a.op, a.array, row) }
	switch a.op {
	case NotEqual:
		return !hasLower || !hasUpper || lower != upper || !a.has(lower)
	case Less, AtMost:
		return (!hasLower || a.op.passes()[1+lower.compare(a.values[0])]) && allowed(0)
	case Greater, AtLeast:
		return (!hasUpper || a.op.passes()[1+upper.compare(a.values[0])]) && allowed(0)
	}
	var first int
	if hasLower {
		first, _ = slices.BinarySearchFunc(a.values, lower, value.compare)
	}
	for row := first; row < len(a.values) && (!hasUpper || a.values[row].compare(upper) <= 0); row++ {
		if allowed(row) {
			return true
		}
	}
	return false
}

// Compare orders two values of one type that are not null.
func Compare(a arrow.Array, i int, b arrow.Array, j int) int {
	return valuesOf(a)(i).compare(valuesOf(b)(j))
}
