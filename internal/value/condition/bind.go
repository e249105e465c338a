package condition

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Bound is a condition that fits some columns. It is safe for concurrent use.
type Bound struct {
	root    test
	columns schema.Schema
}

// Field is a column or a nested field that a condition reads.
type Field struct {
	schema.Field
	// Path leads to it from the top-level column, and is spelled as the schema is.
	Path []string
}

// test is a part of a bound condition. A row passes if SQL's answer is true.
type test interface {
	// run sets the answer for every row.
	run(record arrow.RecordBatch, passed []bool)
	// possible reports whether any of the rows that summarize describes may pass.
	possible(summarize func(Field) Summary) bool
	sql(w *writer) string
}

type (
	constant bool
	// joined passes if all of its parts do, or without all, any.
	joined struct {
		all   bool
		parts []test
	}
	// isNull passes for null, or if negated for all else.
	isNull struct {
		field   Field
		negated bool
	}
	// against compares a field with a value. With several, which are sorted, Equal is IN and NotEqual is NOT IN.
	against struct {
		field  Field
		op     Operator
		values []value
		array  arrow.Array
	}
	// across compares two fields.
	across struct {
		left, right Field
		op          Operator
	}
)

// Bind finds the condition's names among columns, and gives each literal the type that it is compared with.
func (c *Condition) Bind(columns schema.Schema) (*Bound, error) {
	root, err := bind(c.root, columns)
	if err != nil {
		return nil, err
	}
	bound := &Bound{root: root}
	for _, name := range c.Columns() {
		bound.columns = append(bound.columns, columns[columns.Index(name)])
	}
	return bound, nil
}

// Columns returns the top-level columns that the condition reads.
func (b *Bound) Columns() schema.Schema { return slices.Clone(b.columns) }

func bind(n node, columns schema.Schema) (test, error) {
	switch n := n.(type) {
	case comparison:
		return bindComparison(n, columns)
	case membership:
		return bindMembership(n, columns)
	case nullTest:
		if n.left.path == nil {
			return constant((n.left.form == nullForm) != n.negated), nil
		}
		field, err := find(n.left.path, columns)
		return isNull{field, n.negated}, err
	}
	j := n.(junction)
	parts := make([]test, len(j.parts))
	for i, part := range j.parts {
		var err error
		parts[i], err = bind(part, columns)
		if err != nil {
			return nil, err
		}
	}
	return joined{j.all, parts}, nil
}

func find(path []string, columns schema.Schema) (Field, error) {
	var found Field
	fields := columns
	for _, name := range path {
		i := fields.Index(name)
		if i < 0 {
			return found, notFound(path, found, columns)
		}
		found = Field{fields[i], append(found.Path, fields[i].Name)}
		fields = pick(found.Type.Kind == schema.Struct, found.Type.Fields, nil)
	}
	return found, nil
}

func notFound(path []string, parent Field, columns schema.Schema) error {
	name := strings.Join(path, ".")
	err := errs.Config("the condition names %s, and there is no such column", errs.Quote(name))
	switch {
	case columns.Index(name) >= 0:
		return errs.Hint(err, "A dot leads to a nested field. Put the whole name in double quotes.")
	case parent.Path == nil:
		return errs.Hint(err, "It can name %s. Text goes in single quotes.", errs.Columns(columns.Names()))
	}
	return errs.Hint(err, "%s is %s. A dot leads to a field of a struct.", parent.name(), errs.Quote(parent.Type.String()))
}

func (f Field) name() string { return errs.Quote(strings.Join(f.Path, ".")) }

// findScalar is find for a field that is to be compared.
func findScalar(path []string, columns schema.Schema) (Field, error) {
	field, err := find(path, columns)
	if err == nil && field.Type.Nested() {
		return field, errs.Hint(errs.Config("the condition compares column %s, which is a %s", field.name(), field.Type.Kind),
			"It can be tested with IS NULL, and the fields of a struct can be compared.")
	}
	return field, err
}

func (f Field) locate(o operand) (place, error) {
	at, ok := locate(o, f.Type)
	if !ok {
		return at, errs.Hint(errs.Config("the condition compares column %s, of type %s, with %s", f.name(), f.Type, o.shown()),
			"Write a value such as %s.", examples[f.Type.Kind])
	}
	return at, nil
}

func (o operand) shown() string {
	return "the " + strings.ToLower(string(pick(o.form == bytesForm, "bytes", o.form))) + " " + errs.Quote(o.text)
}

func bindComparison(c comparison, columns schema.Schema) (test, error) {
	if c.left.path == nil {
		c = comparison{c.right, c.left, mirrored[c.op]}
	}
	if c.left.path == nil {
		return bindLiterals(c)
	}
	field, err := findScalar(c.left.path, columns)
	if err != nil || c.right.form == nullForm {
		return constant(false), err
	}
	if c.right.path != nil {
		return bindAcross(field, c, columns)
	}
	at, err := field.locate(c.right)
	if err != nil {
		return nil, err
	}
	below := c.op == Less || c.op == AtMost
	switch {
	case at.side == 0:
	case c.op == Equal:
		return constant(false), nil
	case c.op == NotEqual:
		return isNull{field, true}, nil
	case at.side > 0:
		c.op = pick(below, AtMost, Greater)
	default:
		c.op = pick(below, Less, AtLeast)
	}
	return newAgainst(field, c.op, at.value), nil
}

func newAgainst(field Field, op Operator, values ...value) test {
	slices.SortFunc(values, value.compare)
	values = slices.Compact(values)
	return against{field, op, values, arrayOf(field.Type, values)}
}

func bindLiterals(c comparison) (test, error) {
	if c.left.form == nullForm || c.right.form == nullForm {
		return constant(false), nil
	}
	t := ownType(c.left, c.right)
	left, leftOK := locate(c.left, t)
	right, rightOK := locate(c.right, t)
	if !leftOK || !rightOK || left.side != 0 && left == right {
		return nil, errs.Hint(errs.Config("the condition compares %s with %s", c.right.shown(), c.left.shown()),
			"A column's name goes in double quotes, or in none.")
	}
	return constant(c.op.passes()[1+cmp.Or(left.compare(right.value), cmp.Compare(left.side, right.side))]), nil
}

func bindAcross(left Field, c comparison, columns schema.Schema) (test, error) {
	right, err := findScalar(c.right.path, columns)
	if err != nil {
		return nil, err
	}
	numeric := func(t schema.Type) bool { return isFloat(t) || isExact(t) }
	if left.Type.Kind != right.Type.Kind && (!numeric(left.Type) || !numeric(right.Type)) {
		return nil, errs.Config("the condition compares column %s, of type %s, with column %s, of type %s", left.name(), left.Type, right.name(), right.Type)
	}
	return across{left, right, c.op}, nil
}

func bindMembership(m membership, columns schema.Schema) (test, error) {
	field, err := findScalar(m.left.path, columns)
	if err != nil {
		return nil, err
	}
	var values []value
	var hasNull bool
	for _, item := range m.items {
		if item.form == nullForm {
			hasNull = true
			continue
		}
		at, err := field.locate(item)
		if err != nil {
			return nil, err
		}
		if at.side == 0 {
			values = append(values, at.value)
		}
	}
	switch {
	case m.negated && hasNull, !m.negated && values == nil:
		return constant(false), nil
	case values == nil:
		return isNull{field, true}, nil
	}
	return newAgainst(field, pick(m.negated, NotEqual, Equal), values...), nil
}
