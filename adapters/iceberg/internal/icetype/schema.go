// Package icetype translates schemas and partitioning between lakeql and iceberg-go.
package icetype

import (
	"cmp"
	"fmt"

	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/schema"
)

var primitives = map[schema.Kind]ice.Type{
	schema.Boolean:     ice.PrimitiveTypes.Bool,
	schema.Int:         ice.PrimitiveTypes.Int32,
	schema.Long:        ice.PrimitiveTypes.Int64,
	schema.Float:       ice.PrimitiveTypes.Float32,
	schema.Double:      ice.PrimitiveTypes.Float64,
	schema.Date:        ice.PrimitiveTypes.Date,
	schema.Time:        ice.PrimitiveTypes.Time,
	schema.Timestamp:   ice.PrimitiveTypes.Timestamp,
	schema.Timestamptz: ice.PrimitiveTypes.TimestampTz,
	schema.String:      ice.PrimitiveTypes.String,
	schema.Binary:      ice.PrimitiveTypes.Binary,
	schema.UUID:        ice.PrimitiveTypes.UUID,
}

// Columns returns a schema's columns with their field ids. A fixed-length column reads as binary.
func Columns(s *ice.Schema) (schema.Schema, error) { return columns(s.Fields()) }

func columns(fields []ice.NestedField) (schema.Schema, error) {
	result := make(schema.Schema, len(fields))
	for i, f := range fields {
		t, err := typeOf(f.Type)
		if err == nil {
			_, initialErr := Default(f, f.InitialDefault)
			_, writeErr := Default(f, f.WriteDefault)
			err = cmp.Or(initialErr, writeErr)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", errs.Quote(f.Name), err)
		}
		result[i] = schema.Field{Name: f.Name, Type: t, Required: f.Required, ID: f.ID}
	}
	return result, nil
}

func typeOf(t ice.Type) (schema.Type, error) {
	nested := func(kind schema.Kind, fields []ice.NestedField) (schema.Type, error) {
		inner, err := columns(fields)
		return schema.Type{Kind: kind, Fields: inner}, err
	}
	switch t := t.(type) {
	case *ice.StructType:
		return nested(schema.Struct, t.Fields())
	case *ice.ListType:
		return nested(schema.List, t.Fields())
	case *ice.MapType:
		return nested(schema.Map, t.Fields())
	case ice.DecimalType:
		return schema.Type{Kind: schema.Decimal, Precision: t.Precision(), Scale: t.Scale()}, nil
	case ice.FixedType:
		return schema.Type{Kind: schema.Binary}, nil
	}
	for kind, primitive := range primitives {
		if primitive.Equals(t) {
			return schema.Type{Kind: kind}, nil
		}
	}
	return schema.Type{}, errs.Unsupported("lakeql has no type %s", t)
}

// Number returns a copy of columns in which each field without an id has one above last. As in
// Iceberg's Java library, a struct's fields come before what is nested in them.
func Number(columns schema.Schema, last int) schema.Schema {
	var number func(schema.Schema)
	number = func(fields schema.Schema) {
		for i := range fields {
			if fields[i].ID == 0 {
				last++
				fields[i].ID = last
			}
		}
		for _, f := range fields {
			number(f.Type.Fields)
		}
	}
	columns = columns.Clone()
	number(columns)
	return columns
}

// Unnumbered returns a copy of columns without field ids.
func Unnumbered(columns schema.Schema) schema.Schema {
	columns = columns.Clone()
	for i := range columns {
		columns[i].ID, columns[i].Type.Fields = 0, Unnumbered(columns[i].Type.Fields)
	}
	return columns
}

// ByID returns every field of columns, at any depth.
func ByID(columns schema.Schema) map[int]schema.Field {
	all := map[int]schema.Field{}
	var add func(schema.Schema)
	add = func(fields schema.Schema) {
		for _, f := range fields {
			all[f.ID] = f
			add(f.Type.Fields)
		}
	}
	add(columns)
	return all
}

// Schema returns numbered columns as the Iceberg schema with this id. What lakeql has no word for,
// such as a column's comment, is kept from the earlier schema. [Carry] adds the identifier fields.
func Schema(id int, columns schema.Schema, earlier *ice.Schema) *ice.Schema {
	return ice.NewSchema(id, fields(columns, earlier)...)
}

func fields(columns schema.Schema, earlier *ice.Schema) []ice.NestedField {
	result := make([]ice.NestedField, len(columns))
	for i, f := range columns {
		field, _ := earlier.FindFieldByID(f.ID)
		if _, fixed := field.Type.(ice.FixedType); !fixed || f.Type.Kind != schema.Binary {
			field.Type = iceType(f.Type, earlier)
		}
		field.ID, field.Name, field.Required = f.ID, f.Name, f.Required
		result[i] = field
	}
	return result
}

func iceType(t schema.Type, earlier *ice.Schema) ice.Type {
	inner := fields(t.Fields, earlier)
	switch t.Kind {
	case schema.Decimal:
		return ice.DecimalTypeOf(t.Precision, t.Scale)
	case schema.Struct:
		return &ice.StructType{FieldList: inner}
	case schema.List:
		return &ice.ListType{ElementID: inner[0].ID, Element: inner[0].Type, ElementRequired: inner[0].Required}
	case schema.Map:
		return &ice.MapType{KeyID: inner[0].ID, KeyType: inner[0].Type, ValueID: inner[1].ID, ValueType: inner[1].Type, ValueRequired: inner[1].Required}
	}
	return primitives[t.Kind]
}

// Holds reports whether a file that was written with these numbered columns reads rightly in a
// table that has those.
func Holds(table, written schema.Schema) bool {
	fields := make(map[int]schema.Type, len(written))
	for _, f := range written {
		fields[f.ID] = f.Type
	}
	for _, f := range table {
		t, ok := fields[f.ID]
		delete(fields, f.ID)
		if ok && !widens(t, f.Type) || !ok && f.Required {
			return false
		}
	}
	return len(fields) == 0
}

// widens reports whether readers can take a value of one type as the other.
func widens(from, to schema.Type) bool {
	if from.Kind != to.Kind {
		return from.Kind == schema.Int && to.Kind == schema.Long || from.Kind == schema.Float && to.Kind == schema.Double
	}
	return from.Scale == to.Scale && from.Precision <= to.Precision && Holds(to.Fields, from.Fields)
}
