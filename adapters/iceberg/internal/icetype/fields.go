package icetype

import (
	"cmp"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
)

// parts returns the fields of a nested type, and none for another.
func parts(t ice.Type) []ice.NestedField {
	if nested, ok := t.(ice.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// Flat returns every field of a schema, each before its parts.
func Flat(s *ice.Schema) []ice.NestedField { return flat(nil, s.Fields()) }

func flat(all, fields []ice.NestedField) []ice.NestedField {
	for _, f := range fields {
		all = flat(append(all, f), parts(f.Type))
	}
	return all
}

// Edited returns a copy of a schema, in which edit has seen every field of a struct.
func Edited(s *ice.Schema, edit func(*ice.NestedField)) *ice.Schema {
	top := edited(&ice.StructType{FieldList: s.Fields()}, edit).(*ice.StructType)
	return ice.NewSchemaWithIdentifiers(s.ID, s.IdentifierFieldIDs, top.FieldList...)
}

func edited(t ice.Type, edit func(*ice.NestedField)) ice.Type {
	switch t := t.(type) {
	case *ice.StructType:
		fields := slices.Clone(t.FieldList)
		for i := range fields {
			fields[i].Type = edited(fields[i].Type, edit)
			edit(&fields[i])
		}
		return &ice.StructType{FieldList: fields}
	case *ice.ListType:
		list := *t
		list.Element = edited(t.Element, edit)
		return &list
	case *ice.MapType:
		entries := *t
		entries.KeyType, entries.ValueType = edited(t.KeyType, edit), edited(t.ValueType, edit)
		return &entries
	}
	return t
}

// Origins returns, by id, the earlier field that each field of next stands for: itself, or the one
// that it replaces. Replaced has the old id of each column that has a new one.
func Origins(next, earlier *ice.Schema, replaced map[int]int) map[int]ice.NestedField {
	old, origins := map[int]ice.NestedField{}, map[int]ice.NestedField{}
	for _, f := range Flat(earlier) {
		old[f.ID] = f
	}
	for _, f := range Flat(next) {
		if origin, kept := old[f.ID]; kept {
			origins[f.ID] = origin
		} else if origin, ok := old[replaced[f.ID]]; ok {
			pairUp(origins, f, origin)
		}
	}
	return origins
}

// pairUp finds the parts of a replaced field by their names, or by their places if they are as many.
func pairUp(origins map[int]ice.NestedField, f, origin ice.NestedField) {
	origins[f.ID] = origin
	now, before := parts(f.Type), parts(origin.Type)
	for i, part := range now {
		at := slices.IndexFunc(before, func(old ice.NestedField) bool { return old.Name == part.Name })
		if at < 0 && len(now) == len(before) {
			at = i
		}
		if at >= 0 {
			pairUp(origins, part, before[at])
		}
	}
}

// Carry gives the fields of next the comments and write defaults of their origins, and their place
// among the identifier fields. Those go as a whole if one is gone or optional, as the rest would not
// tell rows apart.
func Carry(next, earlier *ice.Schema, origins map[int]ice.NestedField) (*ice.Schema, error) {
	var failure error
	successors := map[int]ice.NestedField{}
	next = Edited(next, func(f *ice.NestedField) {
		origin, ok := origins[f.ID]
		if !ok {
			return
		}
		successors[origin.ID] = *f
		if origin.ID == f.ID {
			if f.Type.Equals(ice.PrimitiveTypes.Float64) { // the digits of a float stand for another number as a double
				initial, err := convertDefault(origin, origin.InitialDefault, f.Type)
				write, other := convertDefault(origin, origin.WriteDefault, f.Type)
				f.InitialDefault, f.WriteDefault, failure = initial, write, cmp.Or(failure, err, other)
			}
			return
		}
		value, err := convertDefault(origin, origin.WriteDefault, f.Type)
		if err != nil {
			failure = errs.Hint(errs.Validation("the default of column %s is no %s", errs.Quote(origin.Name), f.Type),
				"Change the default first, with the engine that set it.")
		}
		f.Doc, f.WriteDefault = origin.Doc, value
	})
	var identifiers []int
	for _, id := range earlier.IdentifierFieldIDs {
		f := successors[id]
		if !f.Required {
			return ice.NewSchema(next.ID, next.Fields()...), failure
		}
		switch f.Type.(type) {
		case ice.Float32Type, ice.Float64Type, ice.NestedType:
			return nil, errs.Hint(errs.Validation("column %s is an identifier field, which Iceberg does not allow to be a %s", errs.Quote(f.Name), f.Type),
				"Choose another type, such as a decimal or a string.")
		}
		identifiers = append(identifiers, f.ID)
	}
	return ice.NewSchemaWithIdentifiers(next.ID, identifiers, next.Fields()...), failure
}

// Identifiers returns the names of the identifier fields.
func Identifiers(s *ice.Schema) (names []string) {
	for _, id := range s.IdentifierFieldIDs {
		name, _ := s.FindColumnName(id)
		names = append(names, name)
	}
	return names
}

// Remap returns a name mapping that has these fields too, under their present names. A name stays
// with the field that has it, or the values of files without ids would move to another column.
func Remap(mapping []ice.MappedField, fields []ice.NestedField) []ice.MappedField {
	mapping = slices.Clone(mapping)
	places, taken := map[int]int{}, map[string]bool{}
	for i, m := range mapping {
		if m.FieldID != nil {
			places[*m.FieldID] = i
		}
		for _, name := range m.Names {
			taken[name] = true
		}
	}
	for _, f := range fields {
		at, mapped := places[f.ID]
		if !mapped {
			at, mapping = len(mapping), append(mapping, ice.MappedField{FieldID: &f.ID, Names: []string{}})
		}
		if !taken[f.Name] {
			mapping[at].Names = append(slices.Clone(mapping[at].Names), f.Name)
		}
		mapping[at].Fields = Remap(mapping[at].Fields, parts(f.Type))
	}
	return mapping
}
