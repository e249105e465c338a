package infer

import (
	"regexp"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/rows/mapping"
	"github.com/lakeqlgo/lakeql-go/internal/value/cell"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// mapped is what a load's mapping makes of a field.
type mapped struct {
	// label is its new name.
	label   string
	mapping *mapping.Map
	omitted bool
	// symbol is the unit of the first value that had one, and measures counts the values with it.
	symbol   string
	measures int64
}

// Mapped makes a new shape name and leave out fields as m says, and returns it.
func (s *Shape) Mapped(m *mapping.Map) *Shape {
	s.mapping = m
	return s
}

// Column returns the shape of a header's column. Nameless tells that the name is made up.
func (s *Shape) Column(name string, nameless bool) *Shape {
	label, loaded := s.mapping.Field(name)
	if loaded {
		return s.column(name, label, nameless)
	}
	field := s.child(name, schema.Type{Kind: schema.String})
	field.omitted, field.family = true, &family{}
	if s.byName != nil && len(s.byName) < 2*rows.MaxColumns {
		s.byName[name] = field
	}
	return field
}

// field returns the shape of a struct's field with this new name. One that has a unit is a double, unless its
// type is known.
func (s *Shape) field(name, label string, known schema.Type) *Shape {
	inner := s.mapping.Inner(label)
	if known.Kind == "" && inner.Unit() != "" {
		known.Kind = schema.Double
	}
	field := s.child(name, known)
	field.label, field.mapping = label, inner
	return field
}

// addMeasure takes in a scalar without its column's unit. In a column that has none, it notes the value's own.
func (s *Shape) addMeasure(text []byte, form cell.Form) {
	if unit := s.mapping.Unit(); unit != "" {
		text, _ = cell.WithoutUnit(text, unit)
	}
	untyped := s.untyped
	s.add(text, form, s.tree.spelling)
	if s.untyped == untyped || s.known.Kind != "" {
		return
	}
	if unit := unitOf(text); unit != "" && (s.symbol == "" || s.symbol == unit) {
		s.symbol = unit
		s.measures++
	}
}

// measure matches a number with a short word after it, such as 12.5 kg.
var measure = regexp.MustCompile(`^-?[\d.,]+ ([a-z]{1,3})$`)

// unitOf returns the symbol or the word that a number has, or "".
func unitOf(text []byte) string {
	if match := measure.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return cell.UnitOf(text)
}

func (m *mapped) mergeSymbols(later *mapped) {
	if m.symbol == "" || m.symbol == later.symbol {
		m.symbol, m.measures = later.symbol, m.measures+later.measures
	}
}

// measured reports whether most of the values that keep the column from being numbers have one unit.
func (s *Shape) measured() bool { return s.symbol != "" && 2*s.measures >= s.untyped }
