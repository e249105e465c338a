package check

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/render"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// field is the checks on one column, or on one part of a nested column.
type field struct {
	path     string
	notNull  string // why null is bad, if it is
	rules    []rule
	children []*field // nil where there is nothing to check
}

// compile returns the checks on f and its parts, or nil if there are none. declared is the user's
// schema on f's level. An element of a list or a map has the path of its container.
func (c Config) compile(f schema.Field, path string, declared schema.Schema, notNull string, element bool) (*field, error) {
	var stated schema.Field
	if i := declared.Index(f.Name); i >= 0 {
		stated = declared[i]
	}
	if notNull == "" && (f.Required || stated.Required) {
		notNull = "a value is required"
	}
	rules, err := c.rulesFor(path, f.Type, element)
	if err != nil {
		return nil, err
	}
	checks := &field{path: path, notNull: notNull, rules: rules}
	children := make([]*field, len(f.Type.Fields))
	for i, part := range f.Type.Fields {
		partPath := path
		if f.Type.Kind == schema.Struct {
			partPath += "." + part.Name
		}
		if children[i], err = c.compile(part, partPath, stated.Type.Fields, "", f.Type.Kind != schema.Struct); err != nil {
			return nil, err
		}
		if children[i] != nil {
			checks.children = children
		}
	}
	if notNull == "" && checks.onlyNotNull() {
		return nil, nil
	}
	return checks, nil
}

// rulesFor gives a list the bounds on its length, and its elements the other rules.
func (c Config) rulesFor(path string, t schema.Type, element bool) ([]rule, error) {
	here := func(name string) bool { return schema.SameName(name, path) }
	var rules []rule
	if !element && slices.ContainsFunc(c.ReadOnly, here) {
		rules = append(rules, rule{fault: "is given for a read-only field", holds: func(arrow.Array, int) bool { return false }})
	}
	for _, v := range c.Validations {
		bound := v.Rule == lakeql.RuleMin || v.Rule == lakeql.RuleMax
		if !here(v.Field) || bound && element || !bound && t.Kind == schema.List {
			continue
		}
		r, err := newRule(v, t)
		if err != nil {
			return nil, errs.Config("validation %s of field %q: %w", v.Rule, path, err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func (f *field) onlyNotNull() bool { return len(f.rules) == 0 && f.children == nil }

// check returns the first fault of one value, without its Row.
func (f *field) check(values arrow.Array, i int) (fault rows.Bad, ok bool) {
	if f == nil {
		return fault, true
	}
	if values.IsNull(i) {
		return rows.Bad{Column: f.path, Reason: f.notNull}, f.notNull == ""
	}
	for _, r := range f.rules {
		if !r.holds(values, i) {
			value := string(render.Text(nil, values, i))
			return rows.Bad{Column: f.path, Value: value, Reason: errs.Quote(value) + " " + r.fault}, false
		}
	}
	for n, child := range f.children {
		part, start, end := partOf(values, i, n)
		for j := start; j < end; j++ {
			if fault, ok = child.check(part, int(j)); !ok {
				return fault, false
			}
		}
	}
	return fault, true
}

// partOf returns where the nth part of a nested value is.
func partOf(values arrow.Array, i, n int) (part arrow.Array, start, end int64) {
	if record, ok := values.(*array.Struct); ok {
		return record.Field(n), int64(i), int64(i) + 1
	}
	list := values.(array.ListLike)
	start, end = list.ValueOffsets(i)
	if entries, ok := values.(*array.Map); ok {
		return []arrow.Array{entries.Keys(), entries.Items()}[n], start, end
	}
	return list.ListValues(), start, end
}
