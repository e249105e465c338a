package values

import (
	"cmp"
	"math/bits"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeqlgo/lakeql-go/internal/rows"
	"github.com/lakeqlgo/lakeql-go/internal/value/convert"
	"github.com/lakeqlgo/lakeql-go/schema"
)

// declare learns what a Go type tells by itself, and reports whether its values can tell more.
func (c *column) declare(t reflect.Type) (open bool, err error) {
	p := planOf(t)
	switch {
	case p.err != nil:
		return false, p.err
	case c.depth > rows.MaxDepth+1:
		return false, errTooDeep
	case p.class == pointer && t.Elem() != t:
		return c.declare(t.Elem())
	case p.class == valuer && nullable(t) != nil:
		return c.declare(nullable(t))
	case p.class == marshaler, p.class == rawJSON:
		c.see(text)
		return false, nil
	case p.class > stored:
		return c.stated.Kind == "", nil
	case p.class == pairs && c.asRecord(t):
		c.see(record)
		return true, nil
	}
	c.see(p.class)
	switch p.class {
	case list:
		return c.part(&c.elements, schema.List, 0).declare(t.Elem())
	case pairs:
		openKeys, keyErr := c.part(&c.keys, schema.Map, 0).declare(t.Key())
		open, err = c.part(&c.values, schema.Map, 1).declare(t.Elem())
		return open || openKeys, cmp.Or(keyErr, err)
	}
	return c.declareMembers(p)
}

func (c *column) declareMembers(p *plan) (open bool, err error) {
	for _, m := range p.members {
		field, err := c.field(m.name, m.stated)
		if err != nil {
			return false, err
		}
		openField, err := field.declare(m.goType)
		if err != nil {
			return false, field.place(err)
		}
		open = open || openField
	}
	return open, p.err
}

// ownType returns the type that holds all that the column has seen: string if no other does.
func (c *column) ownType() schema.Type {
	const (
		integers = 1<<short | 1<<long | 1<<unsigned
		floats   = 1<<single | 1<<double
	)
	only := func(classes uint32) bool { return c.seen != 0 && c.seen&^classes == 0 }
	kind := schema.String
	switch {
	case c.stated.Kind != "":
		return c.stated
	case only(1<<record) && len(c.fields) > 0:
		return schema.Type{Kind: schema.Struct, Fields: c.columns(func(string) {})}
	case only(1 << list):
		return schema.ListOf(c.elements.ownType())
	case only(1 << pairs):
		return schema.MapOf(c.keys.ownType(), c.values.ownType())
	case only(integers) && c.seen&(1<<unsigned) != 0:
		return schema.Type{Kind: schema.Decimal, Precision: 20}
	case bits.OnesCount32(c.seen) == 1:
		kind = cmp.Or(kinds[class(bits.TrailingZeros32(c.seen))], kind)
	case only(integers):
		kind = schema.Long
	case only(integers|floats) && !c.huge:
		kind = schema.Double
	}
	return schema.Type{Kind: kind}
}

// columns returns the fields of a record, with their names made unique.
func (c *column) columns(notice func(string)) schema.Schema {
	fields := make([]arrow.Field, len(c.fields))
	for i, field := range c.fields {
		fields[i].Name = field.name
	}
	columns := make(schema.Schema, len(fields))
	for i, name := range convert.UniqueNames(fields, notice) {
		columns[i] = schema.Field{Name: name, Type: c.fields[i].ownType()}
	}
	return columns
}
