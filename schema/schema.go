package schema

import (
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
)

// Field is a column, or a part of a nested one.
type Field struct {
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Required bool   `json:"required"`
	// ID is the Iceberg field id, and 0 where there is none. A load assigns ids itself.
	ID int `json:"-"`
}

// Schema is the columns of a table, or the fields of a nested type, in order.
type Schema []Field

// SameName reports whether two names mean one column: case and surrounding spaces do not count.
func SameName(a, b string) bool { return fold.Same(a, b) }

// Index returns the position of the field with that name by [SameName], or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return SameName(f.Name, name) })
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Clone returns a copy that shares nothing with s.
func (s Schema) Clone() Schema {
	clone := slices.Clone(s)
	for i := range clone {
		clone[i].Type.Fields = clone[i].Type.Fields.Clone()
	}
	return clone
}
