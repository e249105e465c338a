package dialect

import (
	"slices"
	"strings"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// typeComment starts the comment of a column whose type the table cannot state.
const typeComment = "lakeql type: "

// HiveType is the type in which a Hive table stores t. Hive has no zones, times of day or UUIDs.
func HiveType(t schema.Type) schema.Type {
	switch t.Kind {
	case schema.Timestamptz:
		t.Kind = schema.Timestamp
	case schema.Time, schema.UUID:
		t.Kind = schema.String
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = HiveType(t.Fields[i].Type)
	}
	return t
}

// HiveColumn is the column in which a Hive table stores f. Its comment keeps what the type loses.
func HiveColumn(f schema.Field) Column {
	c := Column{Field: schema.Field{Name: Fold(f.Name), Type: HiveType(f.Type)}}
	if !c.Type.Equal(f.Type) {
		c.Comment = typeComment + f.Type.String()
	}
	return c
}

// Schema returns the columns as loads know them. Trino lower-cases names, and not every table has
// every type or NOT NULL; known, which is what earlier loads wrote, brings these and the order back.
// A timestamp that says nothing else is a timestamptz where declared has one.
func (d Definition) Schema(known, declared schema.Schema) schema.Schema {
	position := make(map[string]int, len(known))
	for i, f := range known {
		position[Fold(f.Name)] = i
	}
	place := func(name string) int {
		if i, ok := position[name]; ok {
			return i
		}
		return len(known)
	}
	columns := slices.Clone(d.Columns)
	slices.SortStableFunc(columns, func(a, b Column) int { return place(a.Name) - place(b.Name) })
	fields := make(schema.Schema, len(columns))
	for i, c := range columns {
		f := c.Field
		if text, ok := strings.CutPrefix(c.Comment, typeComment); ok {
			if t, err := schema.ParseType(text); err == nil && HiveType(t).Equal(c.Type) {
				f.Type = t
			}
		} else if at := declared.Index(c.Name); at >= 0 && place(c.Name) == len(known) {
			f.Type = withZones(f.Type, declared[at].Type)
		}
		if at := place(c.Name); at < len(known) {
			f = respell(f, known[at])
		}
		fields[i] = f
	}
	return fields
}

func respell(f, known schema.Field) schema.Field {
	f.Name, f.Required = known.Name, f.Required || known.Required
	f.Type.Fields = slices.Clone(f.Type.Fields)
	for i, inner := range f.Type.Fields {
		if at := known.Type.Fields.Index(inner.Name); at >= 0 {
			f.Type.Fields[i] = respell(inner, known.Type.Fields[at])
		}
	}
	return f
}

func withZones(t, declared schema.Type) schema.Type {
	if t.Kind == schema.Timestamp && declared.Kind == schema.Timestamptz {
		return declared
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		if at := declared.Fields.Index(f.Name); at >= 0 {
			t.Fields[i].Type = withZones(f.Type, declared.Fields[at].Type)
		}
	}
	return t
}

// Known is a schema in a stored format. Unlike schema.Schema's JSON, it keeps which nested fields
// are required. It has no types, as the table has the last word on those.
type Known []struct {
	Name     string `json:"name"`
	Required bool   `json:"required,omitempty"`
	Fields   Known  `json:"fields,omitempty"`
}

// Remember returns what a table cannot tell of its columns.
func Remember(fields schema.Schema) Known {
	if len(fields) == 0 {
		return nil
	}
	known := make(Known, len(fields))
	for i, f := range fields {
		known[i].Name, known[i].Required, known[i].Fields = f.Name, f.Required, Remember(f.Type.Fields)
	}
	return known
}

// Schema returns the columns without their types, as Definition.Schema takes them.
func (k Known) Schema() schema.Schema {
	fields := make(schema.Schema, len(k))
	for i, f := range k {
		fields[i] = schema.Field{Name: f.Name, Required: f.Required, Type: schema.Type{Fields: f.Fields.Schema()}}
	}
	return fields
}

// FolderComment starts the comment of a partition column that lakeql made to register folders.
const FolderComment = "lakeql folder: "

// IsFolder reports whether the column only names folders, and is none of the user's.
func (c Column) IsFolder() bool { return strings.HasPrefix(c.Comment, FolderComment) }
