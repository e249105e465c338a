package condition

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// Dialect spells the parts of a condition for one table of a SQL server.
type Dialect interface {
	// Field is the expression for a field's value. Of a nested value, only whether it is null counts.
	Field(field Field) (string, error)
	// Constant is the expression for a value of type t.
	Constant(values arrow.Array, row int, t schema.Type) (string, error)
	// Ordered returns expressions that, compared one after the other, order the values of t as this
	// package does. They are null for null.
	Ordered(expression string, t schema.Type) []string
	Type(t schema.Type) string
}

// SQL returns an expression that is true for the rows that meet the condition, and false or null for the
// rest. None of the user's text is in it but as the dialect spells it.
func (b *Bound) SQL(dialect Dialect) (string, error) {
	w := &writer{Dialect: dialect}
	text := b.root.sql(w)
	return text, w.err
}

// writer keeps the first error of its dialect.
type writer struct {
	Dialect
	err error
}

func (w *writer) keep(text string, err error) string {
	w.err = cmp.Or(w.err, err)
	return text
}

func group(all bool, parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, pick(all, " AND ", " OR ")) + ")"
}

// compare compares two lists of expressions, in which the first that differ decide.
func compare(left []string, op Operator, right []string) string {
	first := func(op Operator) string { return left[0] + " " + string(op) + " " + right[0] }
	if len(left) == 1 {
		return first(op)
	}
	rest := compare(left[1:], op, right[1:])
	if op == Equal || op == NotEqual {
		return group(op == Equal, []string{first(op), rest})
	}
	return "(" + first(op[:1]) + " OR " + first(Equal) + " AND " + rest + ")"
}

func (c constant) sql(*writer) string { return pick(bool(c), "1 = 1", "1 = 0") }

func (j joined) sql(w *writer) string {
	parts := make([]string, len(j.parts))
	for i, part := range j.parts {
		parts[i] = part.sql(w)
	}
	return group(j.all, parts)
}

func (n isNull) sql(w *writer) string {
	return w.keep(w.Field(n.field)) + pick(n.negated, " IS NOT NULL", " IS NULL")
}

func (a against) sql(w *writer) string {
	t, field := a.field.Type, w.keep(w.Field(a.field))
	left := w.Ordered(field, t)
	plain, ordered, each := make([]string, len(a.values)), make([]string, len(a.values)), make([]string, len(a.values))
	for row := range a.values {
		plain[row] = w.keep(w.Constant(a.array, row, t))
		right := w.Ordered(plain[row], t)
		ordered[row], each[row] = right[0], compare(left, a.op, right)
	}
	exact := group(a.op == NotEqual, each)
	if len(left) == 1 && len(each) > 1 {
		exact = left[0] + pick(a.op == Equal, " IN (", " NOT IN (") + strings.Join(ordered, ", ") + ")"
	}
	if a.op != Equal || t.Kind != schema.String || slices.Equal(left, []string{field}) {
		return exact
	}
	// The same bytes are equal in any collation, and so the server can use an index.
	return "(" + field + " IN (" + strings.Join(plain, ", ") + ") AND " + exact + ")"
}

func (a across) sql(w *writer) string {
	t, left, right := a.left.Type, w.keep(w.Field(a.left)), w.keep(w.Field(a.right))
	if t.Kind != a.right.Type.Kind && (isFloat(t) || isFloat(a.right.Type)) {
		t = schema.Type{Kind: schema.Double}
		left, right = "CAST("+left+" AS "+w.Type(t)+")", "CAST("+right+" AS "+w.Type(t)+")"
	}
	exact := compare(w.Ordered(left, t), a.op, w.Ordered(right, t))
	return group(true, []string{left + " IS NOT NULL", right + " IS NOT NULL", exact})
}
