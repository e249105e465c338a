package infer

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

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
	if len(p.twins) > 0 {
		all, _ := url.ParseQuery(p.options.Conventions.Twins) // what does not parse counts as not set
		for _, name := range p.twins {
			all.Set(name, "")
		}
		c.Twins = all.Encode()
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
		return nil, twoWay(path, t.Kind, e)
	}
	if isNumber(t.Kind) && n.shape.settled() == "" && e.judge("", p.around).lists {
		return nil, listsOrNumbers(path, e)
	}
	if t.Kind == schema.String && n.shape.settled() == "" && e.typed > 0 && schema.SameName(path, p.options.Order) {
		return nil, errs.Hint(errs.Validation("column %s would be a string, and Load.NewestBy would compare its values as text, in which 10 comes before 9", errs.Quote(path)),
			"Give it a type, as in Load.Types %s. If text is meant, use Load.Types %s.", setting(path, "long"), setting(path, "string"))
	}
	p.note(n, path, v)
	rule := &cell.Rule{Declared: declared, Strict: p.options.Strict && !declared, Truncate: p.options.TruncateTimestamps, Table: p.options.Table,
		Mark: v.mark, Dates: p.spelling.Dates, Null: p.spelling.Null}
	rule.Dates.Order = v.order
	if !p.Whole && n.shape.settled() == "" && n.field.Type.Kind == t.Kind && !e.isText() {
		rule.Guess = &guess{evidence: *e, verdict: e.judge("", p.around), around: p.around, spelling: p.spelling}
	}
	if !p.Whole && n.shape.settled() != "" && isNumber(t.Kind) && v.mark == 0 && e.traits&amongSemicolons != 0 {
		whole := t.Kind == schema.Int || t.Kind == schema.Long
		rule.Guess = &markGuess{evidence: *e, spelling: p.spelling, points: whole}
		if !whole {
			rule.Mark = ',' // which keeps 1.250 off the quick paths, where no guess is asked
		}
	}
	if t.Kind == schema.Struct {
		if err := n.checkTwins(); err != nil {
			return nil, err
		}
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
		i, found = n.at[fold.Name(name)]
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
		field, ok := at[fold.Name(child.field.Name)]
		if !ok {
			field = cell.Passed
		}
		for _, key := range child.keys {
			keys[key] = field
		}
	}
	return keys
}

// checkTwins refuses headers such as t,T and T,t in one load: each would give its first column the plain name.
func (n *node) checkTwins() error {
	for _, second := range n.children {
		if second == nil || len(second.keys) < 2 {
			continue
		}
		stem := mapping.Stem(second.keys[0])
		if at, ok := n.at[fold.Name(stem)]; ok && slices.Index(n.children[at].keys, stem) > 0 {
			return errs.Hint(errs.Validation("the columns %s and %s differ only in case, and the files have them in different orders", errs.Quote(n.children[at].keys[0]), errs.Quote(stem)),
				"Give one of them another name in the files.")
		}
	}
	return nil
}

func isAccounting(text string) bool {
	var n literal.Number
	return (strings.HasSuffix(text, ")") || strings.HasSuffix(text, "-")) && (n.Scan([]byte(text), '.') || n.Scan([]byte(text), ','))
}

func twoWay(path string, kind schema.Kind, e *evidence) error {
	if isNumber(kind) {
		example := "1,234"
		if e.traits&hasTwoWayNumber == 0 {
			example = "1.250"
		}
		return errs.Hint(errs.Validation("column %s: its numbers read two ways, as %s does", errs.Quote(path), example),
			"Name the decimal mark with Options.Decimal . or Options.Decimal , or keep the text with Load.Types %s.", setting(path, "string"))
	}
	return errs.Hint(errs.Validation("column %s: its dates read two ways, as 03/04/2025 does", errs.Quote(path)),
		"Say which comes first with Options.DateFormat %s or Options.DateFormat %s.", "%d/%m/%Y", "%m/%d/%Y")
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
			notice("is read with a decimal comma, like the numbers around it; Options.Decimal . says otherwise")
		}
	case isMoment(v.kind) && e.traits&hasOrder != 0:
		p.used.add(conventions{order: v.order})
	case v.kind != schema.String || !inferred || e.traits&hasValue == 0:
	case n.shape.measured():
		notice("is kept as string: its numbers have a unit; Load.Units '%s=%s' reads them", path, n.shape.symbol)
	case e.traits&isKey != 0 && e.traits&hasQuantity != 0 && e.untyped == 0:
		notice("is kept as string: it is a key, and as numbers 2.1 and 2.10 would be one")
	case e.traits&mayBeList != 0:
		notice("is kept as string: its values may be lists or codes, and not numbers with a decimal comma; Options.Decimal , reads them as such")
	case e.ruledOut&(asShortYear|asDate) == asDate:
		notice("is kept as string: its dates have two-digit years or mixed orders; Options.DateFormat, such as %s, reads them", "%m/%d/%y")
	case e.traits&(hasZone|hasNoZone) == hasZone|hasNoZone && !e.isText():
		notice("is kept as string: only some of its times have a zone")
	case e.typed > 0 && isAccounting(e.spoiler):
		notice("is kept as string, because of the value %s; Load.Types %s reads it as a negative number", errs.Quote(e.spoiler), setting(path, "double"))
	case e.typed >= max(2, e.untyped) && e.spoiler != "":
		notice("is kept as string, because of the value %s", errs.Quote(e.spoiler))
	}
}
