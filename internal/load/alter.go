package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Altered checks an alter, and returns the table's schema after it and its steps in words; no steps
// means that nothing changes. Every field keeps its position and its ID, but the parts of a nested
// type that was given anew have ID 0.
func Altered(table State, alter lakeql.Alter) (columns schema.Schema, steps []string, err error) {
	if len(alter.Types)+len(alter.Renames) == 0 {
		return nil, nil, errs.Hint(errs.Config("nothing to alter"), "Give --type COLUMN=TYPE or --rename OLD=NEW.")
	}
	columns = table.Schema.Clone()
	// All paths are found before any name changes, so that two columns can swap theirs.
	fields := map[string]*schema.Field{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(alter.Types)), slices.Collect(maps.Keys(alter.Renames))) {
		if fields[path] = fieldAt(columns, path); fields[path] == nil {
			return nil, nil, errs.Hint(errs.Config("%s has no column %q", table.Name, path), "It has %s.", columnList(columns.Names()))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(alter.Types)) {
		if f, t := fields[path], alter.Types[path]; !f.Type.Equal(t) {
			steps = append(steps, fmt.Sprintf("change column %q of %s from %s to %s", path, table.Name, f.Type, t))
			f.Type = optional(schema.Field{Type: t}).Type
		}
	}
	if err := table.Partitioning.Check(columns); err != nil && !table.AnyPartitioning {
		return nil, nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(alter.Renames)) {
		if f, name := fields[path], strings.TrimSpace(alter.Renames[path]); f.Name != name {
			steps = append(steps, fmt.Sprintf("rename column %q of %s to %q", path, table.Name, name))
			f.Name = name
		}
	}
	return columns, steps, checkNames(columns)
}

// fieldAt finds a field by its name, or by a path through structs, lists and maps.
func fieldAt(fields schema.Schema, path string) *schema.Field {
	if i := fields.Index(path); i >= 0 {
		return &fields[i]
	}
	for dot, c := range path {
		if c != '.' {
			continue
		}
		i := fields.Index(path[:dot])
		if i < 0 {
			continue
		}
		// A path may name a list's "element" and a map's "value", or pass over them.
		for t := fields[i].Type; t.Nested(); t = t.Fields[len(t.Fields)-1].Type {
			if f := fieldAt(t.Fields, path[dot+1:]); f != nil {
				return f
			}
			if t.Kind == schema.Struct {
				break
			}
		}
	}
	return nil
}

func checkNames(fields schema.Schema) error {
	positions := positionsOf(fields)
	for i, f := range fields {
		if f.Name == "" {
			return errs.Config("a column's name cannot be empty")
		}
		if positions[fold(f.Name)] != i {
			return errs.Config("there would be two columns called %q", f.Name)
		}
		if err := checkNames(f.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// Renamed returns the memory of a table whose columns an alter has renamed, from before to after.
func (m Memory) Renamed(before, after schema.Schema) Memory {
	rename := func(name string) string {
		if i := before.Index(name); i >= 0 {
			return after[i].Name
		}
		return name
	}
	m.Key = slices.Clone(m.Key)
	for i, name := range m.Key {
		m.Key[i] = rename(name)
	}
	if m.LoadedAtColumn != "" {
		m.LoadedAtColumn = rename(m.LoadedAtColumn)
	}
	return m
}
