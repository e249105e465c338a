package infer

import (
	"cmp"
	"slices"

	"github.com/lakeqlgo/lakeql-go/internal/base/fold"
	"github.com/lakeqlgo/lakeql-go/internal/value/literal"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// common returns the type for a column that two files give different types. It is a string where no
// other type suits both. A value that the type does not hold after all, such as a long beyond 2^53
// among doubles, makes a bad row.
func common(a, b schema.Type) schema.Type {
	either := func(kind schema.Kind) bool { return a.Kind == kind || b.Kind == kind }
	switch {
	case a.Kind == "":
		return b
	case b.Kind == "" || a.Equal(b):
		return a
	case a.Kind == b.Kind && a.Nested():
		return schema.Type{Kind: a.Kind, Fields: commonFields(a.Fields, b.Fields)}
	case isMoment(a.Kind) && isMoment(b.Kind) && !either(schema.Timestamptz):
		return schema.Type{Kind: schema.Timestamp}
	case !isNumber(a.Kind) || !isNumber(b.Kind):
	case either(schema.Float) || either(schema.Double):
		return schema.Type{Kind: schema.Double}
	case !either(schema.Decimal):
		return schema.Type{Kind: schema.Long}
	default:
		scale := max(a.Scale, b.Scale)
		if precision := max(wholeDigits(a), wholeDigits(b)) + scale; precision <= literal.MaxPrecision {
			return schema.Type{Kind: schema.Decimal, Precision: precision, Scale: scale}
		}
	}
	return schema.Type{Kind: schema.String}
}

func wholeDigits(t schema.Type) int {
	switch t.Kind {
	case schema.Int:
		return 10
	case schema.Long:
		return 19
	}
	return t.Precision - t.Scale
}

func commonFields(a, b schema.Schema) schema.Schema {
	fields, at := slices.Clone(a), positions(a)
	for _, field := range b {
		if i, ok := at[fold.Name(field.Name)]; ok {
			fields[i].Type = common(fields[i].Type, field.Type)
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

// nullsAsStrings gives a type to the fields that typed files have only nulls for.
func nullsAsStrings(t schema.Type) schema.Type {
	t.Kind, t.Fields = cmp.Or(t.Kind, schema.String), slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type = nullsAsStrings(field.Type)
	}
	return t
}
