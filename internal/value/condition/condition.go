// Package condition is the small part of SQL that says which rows are meant: columns and nested
// fields, literals, comparisons, BETWEEN, IN, IS NULL, AND, OR and NOT, with SQL's nulls.
//
// Parse makes a tree of the text, and Bind fits it to a table's columns. The result tests rows, rules
// out files, or is written for a SQL server, and gives the same answer each way: strings compare by
// their bytes, -0 equals 0, and NaN equals itself and is above every other number.
package condition

import (
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
)

// Condition is a parsed one.
type Condition struct{ root node }

// Operator is a comparison, as SQL spells it.
type Operator string

// The operators.
const (
	Equal    Operator = "="
	NotEqual Operator = "<>"
	Less     Operator = "<"
	AtMost   Operator = "<="
	Greater  Operator = ">"
	AtLeast  Operator = ">="
)

var (
	opposite = map[Operator]Operator{Equal: NotEqual, NotEqual: Equal, Less: AtLeast, AtLeast: Less, Greater: AtMost, AtMost: Greater}
	mirrored = map[Operator]Operator{Equal: Equal, NotEqual: NotEqual, Less: Greater, Greater: Less, AtMost: AtLeast, AtLeast: AtMost}
)

// passes says whether the operator holds if its left side is below, equal to and above its right.
func (op Operator) passes() [3]bool {
	return [3]bool{op[0] == '<', op[len(op)-1] == '=', strings.Contains(string(op), ">")}
}

// node is a junction, a comparison, a membership or a nullTest. There is no NOT: the parser turns it
// into the opposite tests. That lets all later steps take SQL's unknown for false.
type node interface{ String() string }

type (
	// junction is an AND of its parts if all is set, and else an OR.
	junction struct {
		all   bool
		parts []node
	}
	comparison struct {
		left, right operand
		op          Operator
	}
	membership struct {
		left    operand
		items   []operand
		negated bool
	}
	nullTest struct {
		left    operand
		negated bool
	}
)

// operand is the path of a column or a nested field, or else a literal.
type operand struct {
	path []string
	form form
	text string
}

// form is how a literal was written.
type form string

const (
	nullForm    form = "NULL"
	booleanForm form = "BOOLEAN"
	numberForm  form = "NUMBER"
	stringForm  form = "STRING"
	bytesForm   form = "X"
	dateForm    form = "DATE"
	timeForm    form = "TIME"
	momentForm  form = "TIMESTAMP"
	uuidForm    form = "UUID"
)

// String returns one text for all the spellings of a condition that differ in spaces, quotes, or the
// case of names and keywords. It goes into the identity of loads, and so is a stored format.
func (c *Condition) String() string { return c.root.String() }

func (j junction) String() string {
	return "(" + strings.Join(texts(j.parts), pick(j.all, " AND ", " OR ")) + ")"
}

func (c comparison) String() string {
	return c.left.String() + " " + string(c.op) + " " + c.right.String()
}

func (m membership) String() string {
	return m.left.String() + pick(m.negated, " NOT IN (", " IN (") + strings.Join(texts(m.items), ", ") + ")"
}

func (n nullTest) String() string {
	return n.left.String() + pick(n.negated, " IS NOT NULL", " IS NULL")
}

func (o operand) String() string {
	switch o.form {
	case "":
		names := make([]string, len(o.path))
		for i, name := range o.path {
			names[i] = quote(fold.Name(name), `"`)
		}
		return strings.Join(names, ".")
	case nullForm, booleanForm, numberForm:
		return strings.ToUpper(o.text)
	case stringForm:
		return quote(o.text, "'")
	}
	return string(o.form) + " " + quote(o.text, "'")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func texts[T node](nodes []T) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.String()
	}
	return all
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// Columns returns the top-level columns that the condition names, each once, as it first spells them.
func (c *Condition) Columns() []string {
	var names []string
	for _, o := range operands(c.root) {
		if o.path != nil && !slices.ContainsFunc(names, func(name string) bool { return fold.Same(name, o.path[0]) }) {
			names = append(names, o.path[0])
		}
	}
	return names
}

func operands(n node) (all []operand) {
	switch n := n.(type) {
	case junction:
		for _, part := range n.parts {
			all = append(all, operands(part)...)
		}
	case comparison:
		all = []operand{n.left, n.right}
	case membership:
		all = []operand{n.left}
	case nullTest:
		all = []operand{n.left}
	}
	return all
}

// Orders reports whether the condition compares a top-level column by its order, as < does.
func (c *Condition) Orders(column string) bool { return orders(c.root, column) }

func orders(n node, column string) bool {
	switch n := n.(type) {
	case junction:
		return slices.ContainsFunc(n.parts, func(part node) bool { return orders(part, column) })
	case comparison:
		named := func(o operand) bool { return len(o.path) == 1 && fold.Same(o.path[0], column) }
		return n.op != Equal && n.op != NotEqual && (named(n.left) || named(n.right))
	}
	return false
}
