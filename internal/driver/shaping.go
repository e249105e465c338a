package driver

import (
	"maps"
	"net/url"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// ShapingVersion is the newest format of Shaping.
const ShapingVersion = 1

// Shaping is how a table's inputs are shaped. Its JSON is a stored format. Paths pass over lists, and go by
// the table's names, but for the last part of a key of Renames.
type Shaping struct {
	Version   int               `json:"version"`
	Renames   map[string]string `json:"renames,omitempty"`
	SnakeCase bool              `json:"snake_case,omitempty"`
	Units     map[string]string `json:"units,omitempty"`
	// Strings are the columns that a user has stated to be strings. They stay so, also while they have only nulls.
	Strings []string `json:"strings,omitempty"`
}

// With returns s, which may be nil, with more in the place of what it has for the same paths. An empty unit
// removes one.
func (s *Shaping) With(more Shaping) Shaping {
	if s == nil {
		s = &Shaping{}
	}
	return Shaping{
		Version: max(s.Version, ShapingVersion), SnakeCase: s.SnakeCase || more.SnakeCase,
		Renames: overlay(s.Renames, more.Renames), Units: overlay(s.Units, more.Units), Strings: union(s.Strings, more.Strings),
	}
}

func union(base, more []string) (all []string) {
	for _, name := range slices.Concat(base, more) {
		all = append(all, fold.Name(name))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func overlay(base, more map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	for path, value := range more {
		maps.DeleteFunc(all, func(other, _ string) bool { return fold.Same(other, path) })
		if value != "" {
			all[path] = value
		}
	}
	return all
}

// Equal reports whether both shape alike.
func (s Shaping) Equal(other Shaping) bool {
	return s.SnakeCase == other.SnakeCase && maps.Equal(s.Renames, other.Renames) && maps.Equal(s.Units, other.Units) && slices.Equal(s.Strings, other.Strings)
}

// move is a field before and after an alteration.
type move struct{ oldName, parent, name string }

func (m move) path() string { return m.parent + m.name }

// movesOf returns each field's move by its folded old path. Both schemas have the same fields in the same places.
func movesOf(before, after schema.Schema) map[string]move {
	moves := map[string]move{}
	var walk func(before, after schema.Type, oldParent, parent string)
	walk = func(before, after schema.Type, oldParent, parent string) {
		for i, f := range before.Fields {
			now := after.Fields[i]
			if before.Kind == schema.List {
				walk(f.Type, now.Type, oldParent, parent)
				continue
			}
			moves[fold.Name(oldParent+f.Name)] = move{f.Name, parent, now.Name}
			walk(f.Type, now.Type, oldParent+f.Name+".", parent+now.Name+".")
		}
	}
	walk(schema.Type{Fields: before}, schema.Type{Fields: after}, "", "")
	return moves
}

// after returns the shaping by which the same inputs reach the same fields once these have moved. A name
// that a field takes over from another means its new owner.
func (s *Shaping) after(moves map[string]move) *Shaping {
	renamed := map[string]string{}
	for _, m := range moves {
		if m.name != m.oldName {
			renamed[m.parent+m.oldName] = m.name
		}
	}
	if len(renamed) == 0 {
		return s
	}
	old := s.With(Shaping{})
	next := Shaping{Version: old.Version, SnakeCase: old.SnakeCase, Renames: renamed, Units: map[string]string{}}
	for _, from := range slices.Sorted(maps.Keys(old.Renames)) {
		from, to := movedRename(from, old.Renames[from], moves)
		next.Renames = overlay(next.Renames, map[string]string{from: to})
	}
	for _, m := range moves {
		if !fold.Same(m.name, m.oldName) {
			next.Renames = overlay(next.Renames, map[string]string{m.path(): ""})
		}
	}
	for path, unit := range old.Units {
		if m, ok := moves[fold.Name(path)]; ok {
			path = m.path()
		}
		next.Units[path] = unit
	}
	for _, name := range old.Strings {
		if m, ok := moves[name]; ok {
			name = m.path()
		}
		next.Strings = union(next.Strings, []string{name})
	}
	return &next
}

// movedDurations returns [rows.Conventions.Durations] with the paths that its fields have moved to.
func movedDurations(remembered string, moves map[string]move) string {
	before, _ := url.ParseQuery(remembered) // what does not parse counts as not set
	after := url.Values{}
	for path, unit := range before {
		if m, ok := moves[path]; ok {
			after[fold.Name(m.path())] = unit
		} else if !after.Has(path) {
			after[path] = unit
		}
	}
	return after.Encode()
}

// movedRename tries each dot of from as the end of its parent's path, since a name may have dots of its own.
func movedRename(from, to string, moves map[string]move) (string, string) {
	for start := len(from); start >= 0; start-- {
		if start > 0 && from[start-1] != '.' {
			continue
		}
		if m, ok := moves[fold.Name(from[:start]+to)]; ok {
			return m.parent + from[start:], m.name
		}
	}
	return from, to
}
