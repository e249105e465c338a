// Package mapping says which of an input's columns and nested fields are loaded, and under which names.
package mapping

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
)

// Rules name fields by paths such as "user.mail", which pass over lists. All go by the new names, but
// for the last part of a key of Renames.
type Rules struct {
	Select, Exclude []string
	Renames, Units  map[string]string
	SnakeCase       bool
	// Twins are renames of one exact spelling, which the others come before.
	Twins map[string]string
	// Keep names the columns that are read whole, whatever Select and Exclude say.
	Keep []string
}

// reserved starts the names of the columns that carry a load's own marks.
const reserved = "_lakeql_"

// book is the rules, with folded paths.
type book struct {
	selected, excluded, keep []string
	renames, units, twins    map[string]string
	// given holds the names that renames give, which are taken as they are.
	given     map[string]bool
	snakeCase bool
	// met holds those paths of the rules that the input has shown, and renamed those keys of renames.
	met, renamed sync.Map
}

// Map is the rules for one value: a record, or a field of one. Nil changes nothing. It is safe for
// concurrent use.
type Map struct {
	*book
	// prefix is what the paths of the value's fields start with.
	prefix, unit string
	// partial means that only the selected fields stay, and kept that all do.
	partial, kept, omits bool
}

// New returns the map of a record.
func New(rules Rules) *Map {
	if len(rules.Select)+len(rules.Exclude)+len(rules.Renames)+len(rules.Units)+len(rules.Twins) == 0 && !rules.SnakeCase {
		return nil
	}
	b := &book{
		selected: folded(rules.Select), excluded: folded(rules.Exclude), keep: folded(rules.Keep), snakeCase: rules.SnakeCase,
		renames: map[string]string{}, units: map[string]string{}, given: map[string]bool{}, twins: rules.Twins,
	}
	for from, to := range rules.Renames {
		b.renames[fold.Name(from)] = strings.TrimSpace(to)
		b.given[strings.TrimSpace(to)] = true
	}
	for path, unit := range rules.Units {
		b.units[fold.Name(path)] = unit
	}
	return &Map{book: b, partial: len(b.selected) > 0, omits: len(b.selected)+len(b.excluded) > 0}
}

func folded(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, fold.Name(path))
	}
	return all
}

// Name returns what a field of the input is called.
func (m *Map) Name(field string) string {
	if m == nil || strings.HasPrefix(field, reserved) {
		return field
	}
	if name, ok := m.rename(field); ok {
		return name
	}
	if name, ok := m.twins[m.prefix+field]; ok {
		return name
	}
	if !m.snakeCase || m.given[field] {
		return field
	}
	field = Snake(field)
	if name, ok := m.rename(field); ok {
		return name
	}
	return field
}

func (m *Map) rename(field string) (string, bool) {
	path := m.prefix + fold.Name(field)
	name, ok := m.renames[path]
	if ok {
		m.renamed.Store(path, true)
	}
	return name, ok
}

// Field returns what a field of the input is called, and whether it is loaded.
func (m *Map) Field(field string) (name string, loaded bool) {
	name = m.Name(field)
	return name, m.Loads(name)
}

// Loads reports whether the field with this new name is loaded.
func (m *Map) Loads(name string) bool {
	if m == nil || strings.HasPrefix(name, reserved) {
		return true
	}
	path := m.prefix + fold.Name(name)
	selected, excluded := slices.Contains(m.selected, path), slices.Contains(m.excluded, path)
	if selected || excluded || m.units[path] != "" {
		m.met.Store(path, true)
	}
	if m.kept || slices.Contains(m.keep, path) {
		return true
	}
	return !excluded && (!m.partial || selected || within(m.selected, path+"."))
}

// LoadsAgain reports whether a field repeats an excluded name, and would load under the unique name that it was given.
func (m *Map) LoadsAgain(written, unique string) bool {
	written = strings.TrimSpace(written)
	if !m.Omits() || written == unique || !slices.Contains(m.excluded, m.prefix+fold.Name(m.Name(written))) {
		return false
	}
	_, loaded := m.Field(unique)
	return loaded && !m.Renamed(unique)
}

func within(paths []string, prefix string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, prefix) })
}

// Inner returns the map of the field with this new name. It serves a list's elements too.
func (m *Map) Inner(name string) *Map {
	if m == nil {
		return nil
	}
	path := m.prefix + fold.Name(name)
	inner := &Map{book: m.book, prefix: path + ".", unit: m.units[path], kept: m.kept || slices.Contains(m.keep, path)}
	inner.partial = m.partial && !slices.Contains(m.selected, path) && within(m.selected, inner.prefix)
	inner.omits = !inner.kept && (inner.partial || within(m.excluded, inner.prefix))
	return inner
}

// Values returns the map of a map's values.
func (m *Map) Values() *Map { return m.Inner("value") }

// Omits reports whether some of the value's fields may be left out, at any depth.
func (m *Map) Omits() bool { return m != nil && m.omits }

// HasUnits reports whether any field has a unit.
func (m *Map) HasUnits() bool { return m != nil && len(m.units) > 0 }

// Unit returns the symbol that the value's numbers have, or "".
func (m *Map) Unit() string {
	if m == nil {
		return ""
	}
	return m.unit
}

// Renamed reports whether the input has so far shown a key of Rules.Renames.
func (m *Map) Renamed(path string) bool {
	_, met := m.renamed.Load(fold.Name(path))
	return met
}

// Met reports whether the input has so far shown a path of the other rules.
func (m *Map) Met(path string) bool {
	_, met := m.met.Load(fold.Name(path))
	return met
}

// Source returns a name that an input's column may have, so as to be called name.
func (m *Map) Source(name string) string {
	if fold.Same(m.Name(name), name) {
		return name
	}
	for from, to := range m.renames {
		if fold.Same(to, name) {
			return from
		}
	}
	return name
}

var numbered = regexp.MustCompile(`(?i)^column_\d+$`)

// Numbered reports whether the rules name a column by its number, as those of a file without a header are.
func (m *Map) Numbered() bool {
	return m != nil && slices.ContainsFunc(slices.Concat(m.selected, m.excluded, slices.Collect(maps.Keys(m.renames))), numbered.MatchString)
}
