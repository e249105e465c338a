package mapping

import (
	"fmt"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// CollisionHint is the remedy for two fields that get one name.
const CollisionHint = "Give one of them another name with Load.Renames OLD=NEW."

// Names returns the new names of those fields that are loaded. It refuses two that get the same.
func (m *Map) Names(fields []string) (names []string, err error) {
	if m == nil {
		return fields, nil
	}
	owners := make(map[string]string, len(fields))
	for _, field := range fields {
		name, loaded := m.Field(field)
		if !loaded {
			continue
		}
		if other, taken := owners[fold.Name(name)]; taken {
			return nil, fmt.Errorf("columns %q and %q would both be called %q", other, field, name)
		}
		owners[fold.Name(name)], names = field, append(names, name)
	}
	return names, nil
}

// Columns returns what becomes of a typed input's columns. Text that has a unit becomes a double.
func (m *Map) Columns(own schema.Schema) (columns schema.Schema, err error) {
	if m == nil {
		return own, nil
	}
	if _, err := m.Names(own.Names()); err != nil {
		return nil, err
	}
	for _, field := range own {
		name, loaded := m.Field(field.Name)
		if !loaded {
			continue
		}
		field.Name = name
		field.Type, err = m.Inner(name).typeOf(field.Type)
		if err != nil {
			return nil, err
		}
		columns = append(columns, field)
	}
	return columns, nil
}

func (m *Map) typeOf(own schema.Type) (t schema.Type, err error) {
	switch {
	case own.Kind == schema.String && m.unit != "":
		return schema.Type{Kind: schema.Double}, nil
	case own.Kind == schema.Struct:
		own.Fields, err = m.Columns(own.Fields)
		return orText(own), err
	case own.Kind == schema.List:
		t, err = m.typeOf(own.Fields[0].Type)
		return schema.ListOf(t), err
	case own.Kind == schema.Map:
		t, err = m.Values().typeOf(own.Fields[1].Type)
		return schema.MapOf(own.Fields[0].Type, t), err
	}
	return own, nil
}

// orText stands in for a struct without fields, which Parquet cannot store.
func orText(t schema.Type) schema.Type {
	if len(t.Fields) == 0 {
		return schema.Type{Kind: schema.String}
	}
	return t
}

// Prune returns columns that have their new names already, without what is left out.
func (m *Map) Prune(columns schema.Schema) (pruned schema.Schema) {
	if !m.Omits() {
		return columns
	}
	for _, field := range columns {
		if m.Loads(field.Name) {
			field.Type = m.Inner(field.Name).prune(field.Type)
			pruned = append(pruned, field)
		}
	}
	return pruned
}

func (m *Map) prune(t schema.Type) schema.Type {
	switch {
	case m.Omits() && t.Kind == schema.Struct:
		t.Fields = m.Prune(t.Fields)
		return orText(t)
	case m.Omits() && t.Kind == schema.List:
		return schema.ListOf(m.prune(t.Fields[0].Type))
	}
	return t
}
