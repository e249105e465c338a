// Package schema names the columns of a table and their types.
package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters. Its text is the name that Load.Types takes.
type Kind string

// The kinds. Times have microsecond precision.
const (
	Boolean     Kind = "boolean"
	Int         Kind = "int"
	Long        Kind = "long"
	Float       Kind = "float"
	Double      Kind = "double"
	Decimal     Kind = "decimal"
	Date        Kind = "date"
	Time        Kind = "time"
	Timestamp   Kind = "timestamp"
	Timestamptz Kind = "timestamptz"
	String      Kind = "string"
	Binary      Kind = "binary"
	UUID        Kind = "uuid"
	Struct      Kind = "struct"
	List        Kind = "list"
	Map         Kind = "map"
)

// Type is the type of a column. In JSON and YAML it is the text that [ParseType] reads.
type Type struct {
	Kind Kind
	// Precision and Scale are those of a Decimal.
	Precision, Scale int
	// Fields holds a Struct's fields, a List's "element", or a Map's "key" and "value".
	Fields Schema
}

// ListOf returns the type of a list whose elements may be null.
func ListOf(element Type) Type {
	return Type{Kind: List, Fields: Schema{{Name: "element", Type: element}}}
}

// MapOf returns the type of a map whose values may be null.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: Schema{{Name: "key", Type: key, Required: true}, {Name: "value", Type: value}}}
}

// Nested reports whether t is a struct, a list or a map.
func (t Type) Nested() bool { return t.Kind == Struct || t.Kind == List || t.Kind == Map }

// Equal reports whether both types hold the same values. It ignores field ids, the case of field
// names, and which fields are required.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return SameName(a.Name, b.Name) && a.Type.Equal(b.Type)
		})
}

// String spells the type as [ParseType] reads it.
func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	if !t.Nested() {
		return string(t.Kind)
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Type.String()
		if t.Kind == Struct {
			parts[i] = quoteName(f.Name) + ": " + parts[i]
		}
	}
	return string(t.Kind) + "<" + strings.Join(parts, ", ") + ">"
}

// MarshalText implements [encoding.TextMarshaler].
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
