package values

import (
	"cmp"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakeqlgo/lakeql-go/schema"
)

// class is how the values of a Go type are read.
type class uint8

const (
	null class = iota
	boolean
	short // an integer that fits an int32
	long
	unsigned
	single
	double
	text
	binary
	uuid
	instant
	wallClock
	date
	timeOfDay
	record
	list
	pairs
	// lacking is for a key that a record does not have, if the load tells that from null.
	lacking
	// stored counts the classes above, in which values are kept. The rest lead to one of those.
	stored

	pointer
	dynamic
	valuer
	marshaler
	number
	rawJSON
)

// The times that a database has and Go has not. Each is read off its own clock, whatever its zone.
type (
	sqlTimestamp time.Time
	sqlDate      time.Time
	sqlTime      time.Time
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	valuerType    = reflect.TypeFor[driver.Valuer]()
	marshalerType = reflect.TypeFor[encoding.TextMarshaler]()

	typeClasses = map[reflect.Type]class{
		timeType: instant, reflect.TypeFor[sqlTimestamp](): wallClock, reflect.TypeFor[sqlDate](): date,
		reflect.TypeFor[sqlTime](): timeOfDay, reflect.TypeFor[json.Number](): number, reflect.TypeFor[json.RawMessage](): rawJSON,
	}
	kindClasses = map[reflect.Kind]class{
		reflect.Bool: boolean, reflect.String: text, reflect.Float32: single, reflect.Float64: double,
		reflect.Int8: short, reflect.Int16: short, reflect.Int32: short, reflect.Uint8: short, reflect.Uint16: short,
		reflect.Int: long, reflect.Int64: long, reflect.Uint32: long, reflect.Uint: unsigned, reflect.Uint64: unsigned,
		reflect.Slice: list, reflect.Array: list, reflect.Map: pairs, reflect.Struct: record,
	}
)

// plan is what there is to know about a Go type.
type plan struct {
	goType reflect.Type
	class  class
	// members are a struct's fields.
	members []member
	err     error
}

type member struct {
	name     string
	index    []int
	goType   reflect.Type
	omitZero bool
	// stated is the type in the tag, if there is one.
	stated schema.Type
}

var plans sync.Map

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	p := &plan{goType: t, class: classOf(t)}
	switch p.class {
	case null:
		p.err = fmt.Errorf("a table has no type for Go's %s", t)
	case record:
		p.members, p.err = membersOf(t)
	}
	plans.Store(t, p)
	return p
}

func classOf(t reflect.Type) class {
	if class, ok := typeClasses[t]; ok {
		return class
	}
	isBytes := (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
	switch {
	case t.Kind() == reflect.Pointer:
		return pointer
	case t.Kind() == reflect.Interface:
		return dynamic
	case isBytes && t.Kind() == reflect.Array && t.Len() == 16 && t.Name() == "UUID":
		return uuid
	case t.Kind() == reflect.Struct && t.ConvertibleTo(timeType):
		return instant
	case reflect.PointerTo(t).Implements(valuerType):
		return valuer
	case reflect.PointerTo(t).Implements(marshalerType):
		return marshaler
	case isBytes:
		return binary
	}
	return kindClasses[t.Kind()]
}

// membersOf lists a struct's exported fields, with those of an embedded struct in its place.
func membersOf(t reflect.Type) ([]member, error) {
	var members []member
	var whole [][]int // the embedded fields whose own fields are no columns
	for _, field := range reflect.VisibleFields(t) {
		if slices.ContainsFunc(whole, func(index []int) bool {
			return len(index) < len(field.Index) && slices.Equal(index, field.Index[:len(index)])
		}) {
			continue
		}
		tag, inner := tagOf(field), field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && tag == "" && classOf(inner) == record {
			continue
		}
		whole = append(whole, field.Index)
		if tag == "-" || !field.IsExported() {
			continue
		}
		m, err := parseTag(field, tag)
		if err != nil {
			return nil, fmt.Errorf("the tag of %s.%s: %w", t, field.Name, err)
		}
		if slices.ContainsFunc(members, func(other member) bool { return other.name == m.name }) {
			return nil, fmt.Errorf("two fields of %s are named %q", t, m.name)
		}
		members = append(members, m)
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%s has no exported field to load", t)
	}
	return members, nil
}

// tagOf returns a field's lakeql tag. Without one, a field that is kept out of JSON, as a secret often
// is, is kept out of the table too.
func tagOf(field reflect.StructField) string {
	tag, ok := field.Tag.Lookup("lakeql")
	if !ok && field.Tag.Get("json") == "-" {
		return "-"
	}
	return tag
}

func parseTag(field reflect.StructField, tag string) (m member, err error) {
	name, options, _ := strings.Cut(tag, ",")
	m = member{name: cmp.Or(name, field.Name), index: field.Index, goType: field.Type}
	for options != "" {
		if spelling, ok := strings.CutPrefix(options, "type="); ok { // last, as a type may hold commas
			m.stated, err = schema.ParseType(spelling)
			return m, err
		}
		var option string
		if option, options, _ = strings.Cut(options, ","); option != "omitzero" {
			return m, fmt.Errorf("option %q is unknown: there are omitzero and, last, type=TYPE", option)
		}
		m.omitZero = true
	}
	return m, nil
}

// nullable returns the type inside sql.NullString and its like, or nil.
func nullable(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid" && t.Field(0).IsExported() &&
		(t.PkgPath() == "database/sql" || classOf(t.Field(0).Type) == uuid) {
		return t.Field(0).Type
	}
	return nil
}

// addressed returns a value as the interface of its pointer, which has all its methods.
func addressed(v reflect.Value) any {
	if !v.CanAddr() {
		copied := reflect.New(v.Type())
		copied.Elem().Set(v)
		return copied.Interface()
	}
	return v.Addr().Interface()
}
