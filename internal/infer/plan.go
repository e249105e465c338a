package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/cell"
	"github.com/lakeqlgo/lakeql-go/internal/convert"
	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/internal/literal"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Plan is the columns that a shape gives, and how to read them.
type Plan struct {
	Columns schema.Schema
	// Whole tells that the shape is that of the whole input.
	Whole bool

	options  rows.Options
	spelling *Spelling
	around   conventions
	root     *node
	used     tally
}

// node is a field of the plan.
type node struct {
	field schema.Field
	shape *Shape
	// keys are the field's spellings in the input.
	keys []string
	// children go with the type's fields, and at finds them by their folded names.
	children []*node
	at       map[string]int
}

// tally finds the conventions that some columns agree on.
type tally struct {
	marks  []byte
	orders []literal.Order
}

func (t *tally) add(c conventions) {
	if c.mark != 0 && !slices.Contains(t.marks, c.mark) {
		t.marks = append(t.marks, c.mark)
	}
	if c.order != "" && !slices.Contains(t.orders, c.order) {
		t.orders = append(t.orders, c.order)
	}
}

func (t *tally) agreed() (c conventions) {
	if len(t.marks) == 1 {
		c.mark = t.marks[0]
	}
	if len(t.orders) == 1 {
		c.order = t.orders[0]
	}
	return c
}

// Plan decides on the columns.
func (s *Shape) Plan(options rows.Options, whole bool) *Plan {
	p := &Plan{Whole: whole, options: options, spelling: s.tree.spelling}
	var shown tally
	for _, field := range s.fields {
		shown.add(field.judge(field.settled(), conventions{}).conventions)
	}
	remembered := conventions{order: literal.Order(options.Conventions.DateOrder)}
	if options.Conventions.Decimal != "" {
		remembered.mark = options.Conventions.Decimal[0]
	}
	p.around = conventions{p.spelling.Mark, p.spelling.Dates.Order}.or(shown.agreed()).or(remembered)
	p.root = p.resolve(s, "", s.known)
	p.Columns = p.root.field.Type.Fields
	return p
}

func (s *Shape) settled() schema.Kind { return cmp.Or(s.known.Kind, s.stated.Kind) }

func (p *Plan) resolve(s *Shape, name string, known schema.Type) *node {
	n := &node{field: schema.Field{Name: name, Type: known}, shape: s}
	v := s.judge(cmp.Or(known.Kind, s.stated.Kind), p.around)
	switch {
	case s.stated.Kind != "" && known.Kind == "":
		n.field.Type = s.stated
	case s.stated.Kind != "":
		n.field.Type = extended(known, s.stated)
	case v.kind == schema.Struct:
		p.resolveFields(n, known.Fields)
	case v.kind == schema.List:
		n.children = []*node{p.resolve(s.elements(), "element", elementOf(known))}
		n.field.Type = schema.ListOf(n.children[0].field.Type)
	case v.kind == schema.Map:
		n.children = []*node{nil, p.resolve(s.elements(), "value", elementOf(known))}
		n.field.Type = schema.MapOf(known.Fields[0].Type, n.children[1].field.Type)
	case known.Kind == "":
		if n.field.Type = (schema.Type{Kind: v.kind, Scale: v.scale}); v.kind == schema.Decimal {
			n.field.Type.Precision = literal.MaxPrecision
		}
	}
	return n
}

func elementOf(t schema.Type) schema.Type {
	if len(t.Fields) == 0 {
		return schema.Type{}
	}
	return t.Fields[len(t.Fields)-1].Type
}

// extended returns a known type with the further struct fields of a file's own.
func extended(known, own schema.Type) schema.Type {
	return convert.Settle(schema.Schema{{Type: own}}, schema.Schema{{Type: known}})[0].Type
}

// resolveFields gives a struct its fields: at the top those of the input, and below it the known ones
// first.
func (p *Plan) resolveFields(n *node, known schema.Schema) {
	shapes, keys := p.distinct(n.shape)
	names := make([]string, len(shapes))
	for i := range shapes {
		names[i] = keys[i][0]
	}
	knownAt, isTop := positions(known), n.shape.family == nil && n.field.Name == ""
	if !isTop {
		for _, field := range known {
			n.children = append(n.children, &node{field: field, shape: n.shape.child(field.Name, field.Type)})
		}
	}
	for i, name := range cell.UniqueNames(names, p.options.Notice) {
		at, isKnown := knownAt[cell.Fold(name)]
		var t schema.Type
		if isKnown {
			t = known[at].Type
		}
		child := p.resolve(shapes[i], name, t)
		switch child.keys = keys[i]; {
		case isKnown && !isTop:
			child.field.Name, child.field.Required = known[at].Name, known[at].Required
			n.children[at] = child
		case isKnown || !shapes[i].nameless || shapes[i].traits&hasValue != 0 || p.options.Table == "":
			n.children = append(n.children, child) // else it is only a delimiter at the end of each line
		}
	}
	n.field.Type = schema.Type{Kind: schema.Struct}
	for _, child := range n.children {
		n.field.Type.Fields = append(n.field.Type.Fields, child.field)
	}
	n.at = positions(n.field.Type.Fields)
}

// distinct returns a struct's fields, each with its spellings.
func (p *Plan) distinct(s *Shape) (shapes []*Shape, keys [][]string) {
	for _, field := range s.fields {
		switch members := field.family.members; {
		case len(members) == 1 || field.family.split:
			shapes, keys = append(shapes, field), append(keys, []string{field.name})
		case members[0] == field:
			merged := &Shape{name: field.name, known: field.known, family: field.family, tree: &tree{spelling: p.spelling}}
			var names []string
			for _, member := range members {
				merged.Merge(member)
				names = append(names, member.name)
			}
			shapes, keys = append(shapes, merged), append(keys, names)
		}
	}
	return shapes, keys
}

// Foresees reports whether a typed file with these columns leaves the plan as it is.
func (p *Plan) Foresees(columns schema.Schema) bool {
	for _, column := range columns {
		i, ok := p.root.at[cell.Fold(column.Name)]
		if !ok {
			return false
		}
		n := p.root.children[i]
		needed := common(n.shape.stated, column.Type)
		if n.shape.known.Kind != "" {
			needed = extended(n.field.Type, column.Type)
		}
		if n.shape.settled() == "" || !needed.Equal(n.field.Type) {
			return false
		}
	}
	return true
}

// Rule returns how to read the input's records into target. It fails if a column reads two ways.
func (p *Plan) Rule(target schema.Schema) (*cell.Rule, error) {
	p.used = tally{}
	return p.rule(p.root, "", schema.Type{Kind: schema.Struct, Fields: target}, false)
}

// Conventions returns those that the last Rule relies on.
func (p *Plan) Conventions() (c rows.Conventions) {
	used := p.used.agreed()
	if used.mark != 0 {
		c.Decimal = string(used.mark)
	}
	if used.order != literal.YearFirst {
		c.DateOrder = string(used.order)
	}
	return c
}

func (p *Plan) rule(n *node, path string, t schema.Type, declared bool) (*cell.Rule, error) {
	if n == nil {
		n = &node{shape: &Shape{known: t}}
	}
	e := &n.shape.evidence
	v := e.judge(t.Kind, p.around)
	if v.twoWay {
		return nil, twoWay(path, t.Kind)
	}
	p.note(n, path, v)
	rule := &cell.Rule{Declared: declared, Truncate: p.options.TruncateTimestamps, Table: p.options.Table,
		Mark: v.mark, Dates: p.spelling.Dates, Null: p.spelling.Null}
	rule.Dates.Order = v.order
	if !p.Whole && n.shape.settled() == "" && n.field.Type.Kind == t.Kind && !e.isText() {
		rule.Guess = &guess{evidence: *e, verdict: e.judge("", p.around), around: p.around, spelling: p.spelling}
	}
	if t.Kind == schema.Struct {
		rule.Keys = n.keysFor(t.Fields)
	}
	for i, field := range t.Fields {
		isDeclared := declared || path == "" && slices.ContainsFunc(p.options.Declared, func(name string) bool {
			return schema.SameName(name, field.Name)
		})
		name := field.Name
		if path != "" {
			name = path + "." + name
		}
		child, err := p.rule(n.childFor(t.Kind, i, field.Name), name, field.Type, isDeclared)
		if err != nil {
			return nil, err
		}
		rule.Fields = append(rule.Fields, child)
	}
	return rule, nil
}

func (n *node) childFor(kind schema.Kind, i int, name string) *node {
	found := kind == n.field.Type.Kind
	if found && kind == schema.Struct {
		i, found = n.at[cell.Fold(name)]
	}
	if !found || i >= len(n.children) {
		return nil
	}
	return n.children[i]
}

func (n *node) keysFor(target schema.Schema) map[string]int {
	keys, at := map[string]int{}, positions(target)
	for _, child := range n.children {
		if child == nil {
			continue
		}
		field, ok := at[cell.Fold(child.field.Name)]
		if !ok {
			field = cell.Passed
		}
		for _, key := range child.keys {
			keys[key] = field
		}
	}
	return keys
}

func twoWay(path string, kind schema.Kind) error {
	if isNumber(kind) {
		return errs.Hint(errs.Validation("column %s: its numbers read two ways, as 1,234 does", errs.Quote(path)),
			"Name the decimal mark with --decimal . or --decimal , or keep the text with --type %s=string.", path)
	}
	return errs.Hint(errs.Validation("column %s: its dates read two ways, as 03/04/2025 does", errs.Quote(path)),
		"Say which comes first with --date-format %s or --date-format %s.", "%d/%m/%Y", "%m/%d/%Y")
}

// note records the conventions that a column relies on, and reports what a user may not expect.
func (p *Plan) note(n *node, path string, v verdict) {
	e := &n.shape.evidence
	notice := func(format string, args ...any) {
		p.options.Notice("column " + errs.Quote(path) + " " + fmt.Sprintf(format, args...))
	}
	switch inferred := n.shape.settled() == ""; {
	case isNumber(v.kind) && e.traits&hasSeparator != 0:
		p.used.add(conventions{mark: cmp.Or(v.mark, '.')})
		if v.mark == ',' && e.shown().mark == 0 && p.spelling.Mark == 0 {
			notice("is read with a decimal comma, like the numbers around it; --decimal . says otherwise")
		}
	case isMoment(v.kind) && e.traits&hasOrder != 0:
		p.used.add(conventions{order: v.order})
	case v.kind != schema.String || !inferred || e.traits&hasValue == 0:
	case e.ruledOut&(asShortYear|asDate) == asDate:
		notice("is kept as string: its dates have two-digit years or mixed orders; --date-format, such as %s, reads them", "%m/%d/%y")
	case e.traits&(hasZone|hasNoZone) == hasZone|hasNoZone && !e.isText():
		notice("is kept as string: only some of its times have a zone")
	case e.typed >= max(2, e.untyped) && e.spoiler != "":
		notice("is kept as string, because of the value %s", errs.Quote(e.spoiler))
	}
}
