package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/partition"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Alteration changes a table's columns and partitioning. It goes by the present names or paths.
type Alteration struct {
	Types   map[string]schema.Type
	Renames map[string]string
	Drop    []string
	// PartitionBy is the new partitioning, or nil for no change.
	PartitionBy *partition.Spec
	// SortBy is the new sort order, or nil for no change.
	SortBy *partition.Order
	// Properties are set on an Iceberg table.
	Properties map[string]string
	// Rewrite is the user's consent to what a RewriteChooser cannot do in place.
	Rewrite bool
	// Memory is the bytes that it may hold.
	Memory int64
}

// Apply returns a table's state after the alteration, and its steps in words; no steps means that
// nothing changes. Every field has its ID and the position that it has in Kept, but the parts of a
// nested type that was given anew have ID 0.
func (a Alteration) Apply(table State) (after State, steps []string, err error) {
	table, err = a.Kept(table)
	if err != nil {
		return after, nil, err
	}
	for _, path := range a.Drop {
		steps = append(steps, fmt.Sprintf("drop column %q of %s", path, table.Name))
	}
	columns, retyped, err := a.change(table)
	if err != nil {
		return after, nil, err
	}
	relabelled, _, err := Alteration{Renames: a.Renames}.change(table)
	if err != nil {
		return after, nil, err
	}
	moves := movesOf(table.Schema, relabelled)
	after, steps = table.moved(columns, moves), append(steps, retyped...)
	for _, key := range slices.Sorted(maps.Keys(a.Properties)) {
		steps = append(steps, fmt.Sprintf("set property %q of %s", key, table.Name))
	}
	sorted, err := a.sort(&after, moves)
	if err != nil {
		return after, nil, err
	}
	steps = append(steps, sorted...)
	if a.PartitionBy == nil && table.AnyPartitioning {
		return after, steps, nil
	}
	if a.PartitionBy == nil {
		return after, steps, after.Partitioning.Check(columns)
	}
	spec, err := a.partitioning(columns, moves)
	if !spec.Equal(after.Partitioning) || table.AnyPartitioning || a.Rewrite {
		steps = append(steps, fmt.Sprintf("partition %s by %s", table.Name, cmp.Or(spec.String(), "nothing")))
	}
	after.Partitioning, after.AnyPartitioning = spec, false
	return after, steps, err
}

// change returns the table's columns with their new types and names.
func (a Alteration) change(table State) (columns schema.Schema, steps []string, err error) {
	columns = table.Schema.Clone()
	// All paths are found before any name changes, so that two columns can swap theirs.
	fields := map[string]*schema.Field{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(a.Types)), slices.Collect(maps.Keys(a.Renames))) {
		fields[path] = FieldAt(columns, path)
		if fields[path] == nil {
			return nil, nil, noColumn(table, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(a.Types)) {
		if f, t := fields[path], a.Types[path]; !f.Type.Equal(t) {
			steps = append(steps, fmt.Sprintf("change column %q of %s from %s to %s", path, table.Name, f.Type, t))
			f.Type = Optional(schema.Field{Type: t}).Type
		}
	}
	for _, path := range slices.Sorted(maps.Keys(a.Renames)) {
		if f, name := fields[path], strings.TrimSpace(a.Renames[path]); f.Name != name {
			steps = append(steps, fmt.Sprintf("rename column %q of %s to %q", path, table.Name, name))
			f.Name = name
		}
	}
	return columns, steps, checkNames(columns)
}

// Relabelled returns the columns that a table keeps, with their new names and their old types.
func (a Alteration) Relabelled(table State) (schema.Schema, error) {
	kept, err := a.Kept(table)
	if err != nil {
		return nil, err
	}
	columns, _, err := Alteration{Renames: a.Renames}.change(kept)
	return columns, err
}

// Optional returns a copy of f, without ids, in which only the keys of maps are required.
func Optional(f schema.Field) schema.Field {
	f.ID, f.Required, f.Type.Fields = 0, false, slices.Clone(f.Type.Fields)
	for i, part := range f.Type.Fields {
		f.Type.Fields[i] = Optional(part)
	}
	if f.Type.Kind == schema.Map {
		f.Type.Fields[0].Required = true
	}
	return f
}

// FieldAt finds a field by its name, or by a path through structs, lists and maps.
func FieldAt(fields schema.Schema, path string) *schema.Field {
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
			if f := FieldAt(t.Fields, path[dot+1:]); f != nil {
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
	taken := map[string]bool{}
	for _, f := range fields {
		if f.Name == "" {
			return errs.Config("a column's name cannot be empty")
		}
		if taken[fold.Name(f.Name)] {
			return errs.Config("there would be two columns called %q", f.Name)
		}
		taken[fold.Name(f.Name)] = true
		if err := checkNames(f.Type.Fields); err != nil {
			return err
		}
	}
	return nil
}

// moved returns the state of a table whose columns have become these.
func (s State) moved(columns schema.Schema, moves map[string]move) State {
	rename := func(name string) string {
		if m, ok := moves[fold.Name(name)]; ok {
			return m.path()
		}
		return name
	}
	after := s
	after.Schema, after.Checkpoint.Key, after.Partitioning = columns, slices.Clone(s.Checkpoint.Key), slices.Clone(s.Partitioning)
	for i, name := range s.Checkpoint.Key {
		after.Checkpoint.Key[i] = rename(name)
	}
	for i, field := range s.Partitioning {
		after.Partitioning[i].Column = rename(field.Column)
	}
	after.SortOrder = slices.Clone(s.SortOrder)
	for i, field := range s.SortOrder {
		after.SortOrder[i].Column = rename(field.Column)
	}
	// A table that goes by the default name must not lose its load times to a rename.
	after.Checkpoint.LoadedAtColumn = ""
	inputs := maps.Clone(moves)
	if name := s.LoadedAtColumn(); name != "" {
		after.Checkpoint.LoadedAtColumn = rename(name)
		delete(inputs, fold.Name(name))
	}
	after.Checkpoint.Shaping = s.Checkpoint.Shaping.after(inputs)
	after.Checkpoint.Conventions.Durations = movedDurations(s.Checkpoint.Conventions.Durations, moves)
	return after
}
