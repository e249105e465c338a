package keys

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeqlgo/lakeql-go/internal/rows/batch"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// Path is a column, or a field that lies in structs only.
type Path struct {
	// Places and Names lead from the column to the field.
	Places []int
	Names  []string
	Field  schema.Field
}

// Locate finds a column by its name, or else a field by a path with dots, such as user.id.
func Locate(columns schema.Schema, name string) (Path, bool) {
	if i := columns.Index(name); i >= 0 {
		return Path{Places: []int{i}, Names: []string{columns[i].Name}, Field: columns[i]}, true
	}
	for dot, c := range name {
		if c != '.' {
			continue
		}
		i := columns.Index(name[:dot])
		if i < 0 || columns[i].Type.Kind != schema.Struct {
			continue
		}
		if path, ok := Locate(columns[i].Type.Fields, name[dot+1:]); ok {
			path.Places, path.Names = slices.Insert(path.Places, 0, i), slices.Insert(path.Names, 0, columns[i].Name)
			return path, true
		}
	}
	return Path{}, false
}

// String returns the name by which Locate finds the path.
func (p Path) String() string { return strings.Join(p.Names, ".") }

// Nested reports whether the path leads into a struct.
func (p Path) Nested() bool { return len(p.Places) > 1 }

// Values returns the field's values, given all columns. They are null where a struct on the way is.
func (p Path) Values(columns []arrow.Array) arrow.Array {
	values := columns[p.Places[0]]
	for _, place := range p.Places[1:] {
		parent := values.(*array.Struct)
		values = parent.Field(place)
		if parent.NullN() > 0 {
			values = batch.Masked(values, parent.IsNull)
		}
	}
	return values
}

// Paths are those of a key.
type Paths []Path

// LocateAll is Locate for each of a key's names. It returns nil if any is missing.
func LocateAll(columns schema.Schema, names []string) (paths Paths) {
	for _, name := range names {
		path, ok := Locate(columns, name)
		if !ok {
			return nil
		}
		paths = append(paths, path)
	}
	return paths
}

// Fields returns the fields at the paths' ends.
func (ps Paths) Fields() (fields schema.Schema) {
	for _, p := range ps {
		fields = append(fields, p.Field)
	}
	return fields
}

// Values is Path.Values for each.
func (ps Paths) Values(columns []arrow.Array) []arrow.Array {
	values := make([]arrow.Array, len(ps))
	for i, p := range ps {
		values[i] = p.Values(columns)
	}
	return values
}

// Only returns columns with nothing but the paths' fields, and the structs on the way to them.
func (ps Paths) Only(columns schema.Schema) (only schema.Schema) {
	for n, p := range ps {
		if slices.ContainsFunc(ps[:n], func(earlier Path) bool { return earlier.Places[0] == p.Places[0] }) {
			continue
		}
		column := columns[p.Places[0]]
		if p.Nested() {
			column.Type.Fields = ps.within(p.Places[0]).Only(column.Type.Fields)
		}
		only = append(only, column)
	}
	return only
}

// within returns the rest of the paths that lead into a column.
func (ps Paths) within(place int) (inner Paths) {
	for _, p := range ps {
		if p.Nested() && p.Places[0] == place {
			inner = append(inner, Path{Places: p.Places[1:], Names: p.Names[1:], Field: p.Field})
		}
	}
	return inner
}
