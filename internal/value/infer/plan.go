package infer

import (
	"cmp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Plan is the columns that a shape gives, and how to read them.
type Plan struct {
	// twins are the names for [rows.Conventions.Twins].
	twins   []string
	Columns schema.Schema
	// Whole tells that the shape is that of the whole input.
	Whole bool
	// Tentative tells that a type rests on how common some values are, which only the whole input shows.
	Tentative bool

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
	for _, field := range s.fields {
		if slices.ContainsFunc(options.Key, func(name string) bool { return schema.SameName(name, field.label) }) {
			field.traits |= isKey
		}
	}
	if p.spelling.Mark == 0 && options.Conventions.Decimal != "," {
		p.doubtCommas(s.fields)
	}
	var shown tally
	for _, field := range s.fields {
		shown.add(field.judge(field.settled(), conventions{}).conventions)
	}
	remembered := conventions{order: literal.Order(options.Conventions.DateOrder)}
	if options.Conventions.Decimal != "" {
		remembered.mark = options.Conventions.Decimal[0]
	}
	p.around = conventions{p.spelling.Mark, p.spelling.Dates.Order}.or(shown.agreed()).or(remembered)
	p.Tentative = p.Tentative || slices.ContainsFunc(s.fields, p.awaitsMark)
	p.root = p.resolve(s, "", s.known)
	p.Columns = p.root.field.Type.Fields
	return p
}

// awaitsMark reports whether a later 980 or 1.250, which no guess is asked about, may put a column in doubt.
func (p *Plan) awaitsMark(s *Shape) bool {
	v := s.judge(s.settled(), p.around)
	return isNumber(v.kind) && v.mark == 0 && s.traits&(hasTwoWayPoint|amongOthers) == hasTwoWayPoint|amongOthers
}

func (s *Shape) settled() schema.Kind { return cmp.Or(s.known.Kind, s.stated.Kind) }

func (p *Plan) resolve(s *Shape, name string, known schema.Type) *node {
	n := &node{field: schema.Field{Name: name, Type: known}, shape: s}
	v := s.judge(cmp.Or(known.Kind, s.stated.Kind), p.around)
	switch {
	case s.stated.Kind != "" && known.Kind == "":
		n.field.Type = nullsAsStrings(s.stated)
	case s.stated.Kind != "":
		n.field.Type = nullsAsStrings(convert.Extend(known, s.stated))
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

// resolveFields gives a struct its fields: at the top those of the input, and below it the known ones
// first.
func (p *Plan) resolveFields(n *node, known schema.Schema) {
	shapes, keys := p.distinct(n.shape)
	names := make([]string, len(shapes))
	for i := range shapes {
		names[i] = shapes[i].label
	}
	knownAt, isTop := positions(known), n.shape.family == nil && n.field.Name == ""
	if !isTop {
		for _, field := range known {
			n.children = append(n.children, &node{field: field, shape: n.shape.child(field.Name, field.Type)})
		}
	}
	for i, name := range cell.UniqueNames(names, p.options.Notice) {
		if shapes[i].twin {
			p.twins = append(p.twins, shapes[i].name)
		} else if cell.IsTwin(names, i, name) {
			p.twins = append(p.twins, name)
		}
		at, isKnown := knownAt[fold.Name(name)]
		var t schema.Type
		if isKnown {
			t = known[at].Type
		}
		if t.Kind == "" && shapes[i].mapping.Unit() != "" && shapes[i].stated.Kind == "" {
			t.Kind = schema.Double
		}
		child := p.resolve(shapes[i], name, t)
		switch child.keys = keys[i]; {
		case isKnown && !isTop:
			child.field.Name, child.field.Required = known[at].Name, known[at].Required
			n.children[at] = child
		case isKnown || !shapes[i].nameless || shapes[i].traits&hasValue != 0 || p.options.Table == "" && shapes[i].traits&isMargin == 0:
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
			merged.label, merged.mapping = field.label, field.mapping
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
		i, ok := p.root.at[fold.Name(column.Name)]
		if !ok {
			return false
		}
		n := p.root.children[i]
		needed := common(n.shape.stated, column.Type)
		if n.shape.known.Kind != "" {
			needed = convert.Extend(n.field.Type, column.Type)
		}
		if column.Type.Kind == "" {
			continue
		}
		if n.shape.settled() == "" || !nullsAsStrings(needed).Equal(n.field.Type) {
			return false
		}
	}
	return true
}
