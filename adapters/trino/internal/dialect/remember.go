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
func (d Definition) Schema(known schema.Schema) schema.Schema {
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

// WithZones is for a Hive table that lakeql did not create, and whose timestamps do not say what
// they are. It makes a timestamptz of each that is one in stated.
func WithZones(fields, stated schema.Schema) schema.Schema {
	fields = slices.Clone(fields)
	for i := range fields {
		at, t := stated.Index(fields[i].Name), &fields[i].Type
		if at < 0 {
			continue
		}
		if t.Kind == schema.Timestamp && stated[at].Type.Kind == schema.Timestamptz {
			t.Kind = schema.Timestamptz
		}
		t.Fields = WithZones(t.Fields, stated[at].Type.Fields)
	}
	return fields
}

// Known is a schema in a stored format. Unlike schema.Schema's JSON, it keeps which nested fields
// are required. Of types it has only the zone, as the table has the last word on the rest.
type Known []struct {
	Name     string `json:"name"`
	Required bool   `json:"required,omitempty"`
	Zoned    bool   `json:"zoned,omitempty"`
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
		known[i].Zoned = f.Type.Kind == schema.Timestamptz
	}
	return known
}

// Schema returns the columns as Definition.Schema and WithZones take them.
func (k Known) Schema() schema.Schema {
	fields := make(schema.Schema, len(k))
	for i, f := range k {
		fields[i] = schema.Field{Name: f.Name, Required: f.Required, Type: schema.Type{Fields: f.Fields.Schema()}}
		if f.Zoned {
			fields[i].Type.Kind = schema.Timestamptz
		}
	}
	return fields
}

// FolderComment starts the comment of a partition column that lakeql made to register folders.
const FolderComment = "lakeql folder: "

// IsFolder reports whether the column only names folders, and is none of the user's.
func (c Column) IsFolder() bool { return strings.HasPrefix(c.Comment, FolderComment) }
